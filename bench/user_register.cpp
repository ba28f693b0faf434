// Checks a Jepsen file with a user-written register, or with the built-in one's general search, and
// prints the verdict and the seconds of the search.

#include "user_register.hpp"

#include <cstdio>
#include <exception>
#include <string>
#include <string_view>

#include "search/tuning.hpp"

namespace {

using namespace plumbline;

constexpr const char* usage =
    "usage: user_register none|read-only|overwrites|all|built-in FILE [TIMEOUT [THREADS]]";

Result check_with(std::string_view facts, const History& history, const Options& options) {
  if (facts == "built-in") {
    const auto model = bind_builtin("cas-register", history);
    use_techniques(*model, {.monitors = false});
    Watch watch(options);
    return check(*model, options, watch);
  }
  const auto calls = bench::register_calls(history);
  if (facts == "none") return check(bench::PlainRegister{}, calls, options);
  if (facts == "read-only") return check(bench::ReadOnlyRegister{}, calls, options);
  if (facts == "overwrites") return check(bench::OverwritingRegister{}, calls, options);
  if (facts == "all") return check(bench::FullRegister{}, calls, options);
  throw Refusal("usage", usage);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3 || argc > 5) throw Refusal("usage", usage);
  Options options{.witness = false, .shrink = false};
  if (argc > 3) options.timeout = std::stod(argv[3]);
  if (argc > 4) options.threads = std::stoi(argv[4]);
  const Result result = check_with(argv[1], read_history(argv[2]), options);
  std::printf("%s search_seconds=%.6f steps=%llu\n", std::string(to_string(result.verdict)).c_str(),
              result.search_seconds, static_cast<unsigned long long>(result.steps));
  return exit_status(result);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", printable(error.what()).c_str());
  return 2;
}
