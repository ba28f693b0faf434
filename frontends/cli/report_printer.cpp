#include "report_printer.hpp"

#include <utility>

#include "console.hpp"

namespace plumbline::cli {
namespace {

/// Explaining may take as long again as the check did.
constexpr double noticeable_seconds = 1;

}  // namespace

bool ReportPrinter::is_refused(const Value& report, std::string_view path) {
  tally_.add(report);
  const Value* code = report.find("refused");
  if (code != nullptr) print_refusal(Refusal(code->text(), report["detail"].text()), path);
  return code != nullptr;
}

void ReportPrinter::announce_violation(double seconds) {
  if (std::exchange(announced_, true)) return;
  if (!json_) print("verdict: Violation\n");
  if (json_ && seconds >= noticeable_seconds) print_diagnostic("verdict: Violation; explaining it");
}

void ReportPrinter::print_alone(const Value& report, std::string_view path) {
  const bool refused = is_refused(report, path);
  // A shard's refusal is also its report, which `merge` needs.
  if (json_ && (!refused || report.find("shard") != nullptr)) print(json_text(report, 2) + "\n");
  if (json_ || refused) return;
  const std::string text = text_report(report);
  print(announced_ ? text.substr(text.find('\n') + 1) : text);
}

void ReportPrinter::print_line(const Value& report) {
  if (report.find("history") == nullptr) {
    print(json_ ? json_text(report) + "\n" : "this shard has no history\n");
    return;
  }
  is_refused(report, report["history"].text());
  print(json_ ? json_text(report) + "\n" : text_line(report));
}

void ReportPrinter::print_summary(std::size_t left_out) const {
  std::string summary = tally_.summary();
  if (left_out > 0) {
    summary += "; " + std::to_string(left_out) + (left_out == 1 ? " file" : " files") + " left out";
  }
  if (json_) {
    print_diagnostic(summary);
  } else {
    print(summary + "\n");
  }
}

}  // namespace plumbline::cli
