// Words the progress of a long check.

#include "progress_line.hpp"

#include <fmt/format.h>

namespace plumbline {

std::string progress_line(const Progress& progress, std::string_view unit, double seconds) {
  std::string line = fmt::format("after {:.0f} s: ", seconds);
  if (progress.calls == 0) return line + "still reading";
  line += fmt::format("{} of {} {} done", progress.calls_done, progress.calls, unit);
  if (progress.in_flight == 0) return line;
  line += fmt::format("; the search is slow where {} calls are in flight and {} are unanswered. ",
                      progress.in_flight, progress.unanswered);
  return line + (progress.unanswered > progress.in_flight ? "Fewer timeouts" : "Fewer clients") +
         " on each key would help, as would distinct values. --timeout or --budget ends a check as "
         "Unknown.";
}

}  // namespace plumbline
