#include "shared_flags.hpp"

#include <algorithm>
#include <fstream>
#include <thread>

#include <sys/prctl.h>
#include <unistd.h>

#include <plumbline/builtin.hpp>

#include "console.hpp"

namespace plumbline::cli {
namespace {

/// getrusage() will not do: its figure starts from that of the process that ran this one.
std::size_t resident_bytes() {
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

/// What a check may account for, if the whole process is to stay within `limit`.
std::size_t accountable_bytes(std::size_t limit, unsigned threads) {
  // The pieces of a file in flight, stacks and the allocator's slack. Eight threads read at most.
  constexpr std::size_t bytes_a_thread = std::size_t{3} << 20;
  const unsigned readers =
      std::min(threads > 0 ? threads : std::thread::hardware_concurrency(), 8U);
  const std::size_t overhead = resident_bytes() + readers * bytes_a_thread;
  // A limit below the program's own size still lets a tiny history through.
  return std::max(limit - std::min(limit, overhead), limit / 16 + 1);
}

std::optional<Value> read_initial(const Arguments& arguments) {
  const auto text = arguments.text("--initial");
  if (!text) return std::nullopt;
  try {
    return parse_json(*text);
  } catch (const Refusal& refusal) {
    refuse_usage(R"(--initial takes JSON, such as 0, '"text"' or '{"x":0}': )" +
                 std::string(refusal.what()));
  }
}

FileCheck builtin_check(const Arguments& arguments, const std::string& name) {
  for (const char* flag : {"--path", "--settle", "--open-start"}) {
    arguments.forbid_together("--model", flag);
  }
  arguments.forbid_together("--independent", "--no-independent");
  FileCheck check = {.checker = builtin_checker(name, read_initial(arguments)), .model = name};
  if (arguments.has("--independent")) check.reading.independent = true;
  if (arguments.has("--no-independent")) check.reading.independent = false;
  return check;
}

FileCheck specification_check(const Arguments& arguments) {
  for (const std::string flag : {"--initial", "--independent", "--no-independent"}) {
    if (arguments.has(flag)) refuse_usage(flag + " is for a built-in model; name one with --model");
  }
  ess::CheckOptions options;
  options.settle = arguments.count("--settle").value_or(options.settle);
  options.open_start = arguments.has("--open-start");
  const ess::Specification specification = load_specification(arguments);
  return {.checker = ess::make_checker(specification, options),
          .model = specification.ir()["system"].text(),
          .specification = specification,
          .reading = {specification.digest(), specification.digest_hint()}};
}

}  // namespace

Flags path_flag() {
  return {{"--path", "SPEC", "An ESS directory, YAML file or ir.json (default: .)"}};
}

ess::Specification load_specification(const Arguments& arguments) {
  if (const auto path = arguments.text("--path")) return ess::Specification::load(*path);
  try {
    return ess::Specification::load(".");
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.code(),
                  std::string(refusal.what()) +
                      "\nWithout --path, or --model for a Jepsen history, the working directory is "
                      "taken for an ESS specification.");
  }
}

Flags format_flag() {
  return {{"--format", "text|json", "The form of the report (default: text)"}};
}

bool wants_json(const Arguments& arguments) {
  const std::string format = arguments.text("--format").value_or("text");
  if (format != "text" && format != "json") {
    refuse_usage("--format takes text or json, not `" + format + "`");
  }
  return format == "json";
}

Flags limit_flags() {
  return {
      {"--budget", "N",
       "Steps for one history (default: none with --model; with --path 1,000,000, or 1,000 a call "
       "if that is more)"},
      {"--timeout", "SECONDS", "For one history, from reading to shrinking (default: none)"},
      {"--memory-limit", "SIZE",
       "Such as 512M or 4G (default: three quarters of what the process may use)"},
      {"--threads", "N", "The most threads to use (default: all that the process may use)"},
      {"--no-shrink", "", "Do not shrink a violation"},
  };
}

Options read_limits(const Arguments& arguments) {
  Options options;
  options.budget = arguments.count("--budget");
  options.timeout = arguments.seconds("--timeout");
  options.threads = arguments.count("--threads", 1, 4096).value_or(0);
  const auto limit = arguments.bytes("--memory-limit");
  options.memory_limit =
      accountable_bytes(limit ? *limit : default_memory_limit(), options.threads);
  options.cancel = &cancel_on_interrupt();
  options.progress = [](const Progress& now) { draw_progress(now.calls_done, now.calls, "calls"); };
  options.witness = false;
  options.shrink = !arguments.has("--no-shrink");
  return options;
}

Flags model_flags() {
  std::string names;
  for (const std::string_view name : builtin_names()) (names += names.empty() ? "" : ", ") += name;
  return path_flag() +
         Flags{
             {"--settle", "N", "Reads of an eventual view before it must converge (default: 4)"},
             {"--open-start", "", "An ESS log begins in mid-life: a subject starts in any state"},
             {"--model", "NAME", "A built-in model: " + names},
             {"--initial", "JSON", "The built-in model's initial state"},
             {"--independent", "", "Values are [key value] pairs"},
             {"--no-independent", "", "Values are not [key value] pairs"},
         };
}

FileCheck read_model(const Arguments& arguments) {
  const auto name = arguments.text("--model");
  FileCheck check = name ? builtin_check(arguments, *name) : specification_check(arguments);
  check.options = read_limits(arguments);
  // Rounding every column up to huge pages takes some 20 MB, which a small limit cannot spare.
  if (check.options.memory_limit < std::size_t{256} << 20) prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  return check;
}

}  // namespace plumbline::cli
