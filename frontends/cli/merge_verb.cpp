// The verb merge, which joins the reports of shards.

#include "report_printer.hpp"
#include "shard.hpp"
#include "shared_flags.hpp"

namespace plumbline::cli {
namespace {

int run_merge(const Arguments& arguments) {
  ReportPrinter printer(arguments);
  Merged merged = merge_shards(arguments.words("REPORT"));
  if (merged.is_batch) {
    for (const Value& report : merged.reports) printer.print_line(report);
    printer.print_summary();
  } else {
    Value& report = merged.reports.front();
    const std::string path = report["history"].text();
    report.erase("history");
    printer.print_alone(report, path);
  }
  return printer.tally().exit_status();
}

}  // namespace

Verb merge_verb() {
  const Flag reports = {.name = "REPORT",
                        .help = "What each `check --shard` printed, or - for standard input",
                        .required = true,
                        .many = true};
  return {"merge", "Join the JSON reports of the shards of one run",
          "plumbline check --model kv --format json --shard 1/2 history.edn > 1.json\n"
          "plumbline check --model kv --format json --shard 2/2 history.edn > 2.json\n"
          "plumbline merge 1.json 2.json",
          Flags{reports} + report_format_flag(), run_merge};
}

}  // namespace plumbline::cli
