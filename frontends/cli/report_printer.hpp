#pragma once

#include <string_view>

#include <plumbline/report.hpp>

namespace plumbline::cli {

/// Prints the reports of `check` and `merge`, and keeps the exit status.
class ReportPrinter {
 public:
  explicit ReportPrinter(bool json) : json_(json) {}

  [[nodiscard]] Detail detail() const { return json_ ? Detail::whole : Detail::abridged; }
  [[nodiscard]] const Tally& tally() const { return tally_; }

  /// Gives the verdict of a run's only history before it is explained, `seconds` into the check.
  /// Text gets its first line early. JSON is printed whole, so a slow check says it on stderr.
  void announce_violation(double seconds);
  /// The report of a run's only history.
  void print_alone(const Value& report, std::string_view path);
  /// One report of a batch, on one line.
  void print_line(const Value& report);
  /// Ends a batch. Under JSON it goes to stderr, so that every line of stdout is a report.
  void print_summary(std::size_t left_out = 0) const;

 private:
  /// Counts the report, and says on stderr why it was refused if it was.
  bool is_refused(const Value& report, std::string_view path);

  bool json_;
  bool announced_ = false;
  Tally tally_;
};

}  // namespace plumbline::cli
