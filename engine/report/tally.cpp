// Counts the verdicts of a run, for its summary and its exit status.

#include <fmt/format.h>

#include <plumbline/report.hpp>

namespace plumbline {

void Tally::add(const Value& report) {
  const std::string& verdict = report["verdict"].text();
  if (verdict == to_string(Verdict::linearizable)) {
    ++linearizable;
  } else if (verdict == to_string(Verdict::violation)) {
    ++violations;
  } else if (verdict == to_string(Verdict::unknown)) {
    ++unknown;
  } else {
    ++refused;
  }
}

int Tally::exit_status() const {
  return refused > 0 ? 2 : violations > 0 ? 1 : unknown > 0 ? 3 : 0;
}

std::string Tally::summary() const {
  return fmt::format("{} {}: {} Linearizable, {} Violation, {} Unknown, {} refused", total(),
                     total() == 1 ? "history" : "histories", linearizable, violations, unknown,
                     refused);
}

}  // namespace plumbline
