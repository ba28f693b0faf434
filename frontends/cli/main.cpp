#include <algorithm>
#include <csignal>
#include <exception>
#include <new>

#include <tbb/global_control.h>
#include <tbb/info.h>

#include "console.hpp"
#include "limits/system.hpp"
#include "verb.hpp"

namespace plumbline::cli {

// Each verb is one file, <name>_verb.cpp.
Verb check_verb();
Verb check_history_verb();
Verb import_verb();
Verb digest_verb();
Verb explore_verb();
Verb ltl_verb();
Verb web_verb();
Verb merge_verb();

namespace {

int run(std::vector<std::string> words) {
  const std::vector<Verb> verbs = {
      check_verb(),  check_history_verb(), web_verb(), import_verb(),
      digest_verb(), explore_verb(),       ltl_verb(), merge_verb(),
  };
  const Invocation invocation = parse_command_line(verbs, std::move(words));
  const tbb::global_control threads(
      tbb::global_control::max_allowed_parallelism,
      std::min<std::size_t>(usable_threads(), tbb::info::default_concurrency()));
  if (invocation.verb != nullptr) return invocation.verb->run(invocation.arguments);
  print(invocation.help);
  return 0;
}

}  // namespace
}  // namespace plumbline::cli

int main(int argc, char** argv) {
  using namespace plumbline;
  // A closed pipe or a file size limit is then an error of the write that meets it.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  int status = cli::exit_refused;
  try {
    status = cli::run({argv + 1, argv + argc});
  } catch (const Refusal& refusal) {
    cli::print_refusal(refusal);
  } catch (const std::bad_alloc&) {
    cli::print_diagnostic("out-of-memory: the process may use no more memory");
  } catch (const std::exception& error) {
    cli::print_refusal(Refusal("failed", error.what()));
  }
  cli::exit_now(status);
}
