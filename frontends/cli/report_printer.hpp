#pragma once

// Prints reports as text, JSON or JUnit XML.

#include <optional>
#include <string>
#include <string_view>

#include <plumbline/report.hpp>

#include "junit.hpp"
#include "verb.hpp"

namespace plumbline::cli {

/// --format, with the three forms that a ReportPrinter has.
Flags report_format_flag();

/// A refusal that stands in place of a run's only report.
std::string json_refusal(const Refusal& refusal, std::string_view subject);
std::string junit_refusal(const Refusal& refusal, std::string_view subject);

/// Prints the reports of `check` and `merge`, and keeps the exit status.
class ReportPrinter {
 public:
  /// Reads --format and --witness.
  explicit ReportPrinter(const Arguments& arguments);

  [[nodiscard]] Detail detail() const { return detail_; }
  /// Whether a batch prints only one line for each history.
  [[nodiscard]] bool is_brief() const { return !json_ && !junit_; }
  [[nodiscard]] const Tally& tally() const { return tally_; }

  /// Gives the verdict of a run's only history before it is explained, `seconds` into the check.
  /// Text gets its first line early. JSON is printed whole, so a slow check says it on stderr.
  void announce_violation(double seconds);
  /// The report of a run's only history.
  void print_alone(const Value& report, std::string_view path);
  /// One report of a batch, on one line.
  void print_line(const Value& report);
  /// Ends a batch. Unless the form is text it goes to stderr, so that stdout holds only reports.
  void print_summary(std::size_t left_out = 0) const;

 private:
  /// Counts the report, and says on stderr why it was refused if it was.
  bool is_refused(const Value& report, std::string_view path);

  bool json_ = false;
  std::optional<JunitSuite> junit_;
  Detail detail_ = Detail::abridged;
  bool announced_ = false;
  Tally tally_;
};

}  // namespace plumbline::cli
