#include "shared_flags.hpp"

#include <algorithm>

#include <sys/resource.h>

#include "console.hpp"

namespace plumbline::cli {
namespace {

std::size_t resident_bytes() {
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::size_t>(usage.ru_maxrss) * 1024;
}

}  // namespace

Flags path_flag() {
  return {{"--path", "SPEC", "An ESS directory, YAML file or ir.json (default: .)"}};
}

ess::Specification load_specification(const Arguments& arguments) {
  return ess::Specification::load(arguments.text("--path").value_or("."));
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
  if (const auto limit = arguments.bytes("--memory-limit")) {
    options.memory_limit = *limit - std::min(resident_bytes(), *limit - 1);
  }
  options.threads = arguments.count("--threads", 1, 4096).value_or(0);
  options.cancel = &cancel_on_interrupt();
  options.progress = [](const Progress& now) { draw_progress(now.calls_done, now.calls, "calls"); };
  options.witness = false;
  options.shrink = !arguments.has("--no-shrink");
  return options;
}

}  // namespace plumbline::cli
