#include "report_printer.hpp"

#include "console.hpp"

namespace plumbline::cli {

bool ReportPrinter::is_refused(const Value& report, std::string_view path) {
  tally_.add(report);
  const Value* code = report.find("refused");
  if (code != nullptr) print_refusal(Refusal(code->text(), report["detail"].text()), path);
  return code != nullptr;
}

void ReportPrinter::print_alone(const Value& report, std::string_view path) {
  const bool refused = is_refused(report, path);
  // A shard's refusal is also its report, which `merge` needs.
  if (json_ && (!refused || report.find("shard") != nullptr)) print(to_json(report, 2) + "\n");
  if (!json_ && !refused) print(text_report(report));
}

void ReportPrinter::print_line(const Value& report) {
  if (report.find("history") == nullptr) {
    print(json_ ? to_json(report) + "\n" : "this shard has no history\n");
    return;
  }
  is_refused(report, report["history"].text());
  print(json_ ? to_json(report) + "\n" : text_line(report));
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
