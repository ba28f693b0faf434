// Sends each report to standard output in the chosen form, and each refusal to standard error too.

#include "report_printer.hpp"

#include <utility>

#include "console.hpp"

namespace plumbline::cli {
namespace {

/// Explaining may take as long again as the check did.
constexpr double noticeable_seconds = 1;

}  // namespace

Flags report_format_flag() {
  return {{"--format", "text|json|junit", "The form of the report (default: text)"}};
}

std::string json_refusal(const Refusal& refusal, std::string_view /*subject*/) {
  return json_text(refusal_report(refusal), 2) + "\n";
}

std::string junit_refusal(const Refusal& refusal, std::string_view subject) {
  JunitSuite suite;
  suite.add(refusal_report(refusal), subject.empty() ? "plumbline" : subject);
  return suite.document();
}

ReportPrinter::ReportPrinter(const Arguments& arguments) {
  const std::string format = arguments.text("--format").value_or("text");
  if (format != "text" && format != "json" && format != "junit") {
    refuse_usage("--format takes text, json or junit, not `" + format + "`");
  }
  json_ = format == "json";
  if (format == "junit") junit_.emplace();
  if (json_) detail_ = arguments.has("--witness") ? Detail::with_witness : Detail::whole;
  if (!json_ && arguments.has("--witness"))
    refuse_usage("--witness adds to the JSON report, so it needs --format json");
}

bool ReportPrinter::is_refused(const Value& report, std::string_view path) {
  tally_.add(report);
  if (junit_) junit_->add(report, path);
  const Value* code = report.find("refused");
  if (code != nullptr) print_refusal(Refusal(code->text(), report["detail"].text()), path);
  return code != nullptr;
}

void ReportPrinter::announce_violation(double seconds) {
  if (std::exchange(announced_, true)) return;
  if (is_brief()) print("verdict: Violation\n");
  if (!is_brief() && seconds >= noticeable_seconds)
    print_diagnostic("verdict: Violation; explaining it");
}

void ReportPrinter::print_alone(const Value& report, std::string_view path) {
  const bool refused = is_refused(report, path);
  if (json_) print(json_text(report, 2) + "\n");
  if (junit_) print(junit_->document());
  if (!is_brief() || refused) return;
  const std::string text = text_report(report);
  print(announced_ ? text.substr(text.find('\n') + 1) : text);
}

void ReportPrinter::print_line(const Value& report) {
  if (report.find("history") == nullptr) {
    if (!junit_) print(json_ ? json_text(report) + "\n" : "this shard has no history\n");
    return;
  }
  is_refused(report, report["history"].text());
  if (!junit_) print(json_ ? json_text(report) + "\n" : text_line(report));
}

void ReportPrinter::print_summary(std::size_t left_out) const {
  std::string summary = tally_.summary();
  if (left_out > 0) {
    summary += "; " + std::to_string(left_out) + (left_out == 1 ? " file" : " files") + " left out";
  }
  if (junit_) print(junit_->document());
  if (!is_brief()) {
    print_diagnostic(summary);
  } else {
    print(summary + "\n");
  }
}

}  // namespace plumbline::cli
