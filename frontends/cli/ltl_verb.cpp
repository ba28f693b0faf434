// The verb ltl, which evaluates a temporal formula on a trace.

#include <plumbline/files.hpp>
#include <plumbline/ltl/text.hpp>
#include <plumbline/report.hpp>

#include "console.hpp"
#include "shared_flags.hpp"

namespace plumbline::cli {
namespace {

int run_ltl(const Arguments& arguments) {
  arguments.forbid_together("--formula", "--formula-file");
  const std::optional<std::string> formula_path = arguments.text("--formula-file");
  if (!formula_path && !arguments.has("--formula")) {
    refuse_usage("give the formula with --formula or --formula-file");
  }
  const std::string trace = *arguments.text("TRACE");
  if (trace == "-" && formula_path == "-") refuse_usage("give - only once");
  const bool json = wants_json(arguments);
  const unsigned threads = arguments.count("--threads", 1, 4096).value_or(0);
  const std::string formula = formula_path ? read_file(*formula_path, ltl::max_formula_bytes)
                                           : *arguments.text("--formula");

  ltl::Report report;
  try {
    with_threads(threads, [&] { report = ltl::check_trace(formula, trace); });
  } catch (const ltl::SyntaxError& error) {
    print_refusal(error, formula_path.value_or("the formula"));
    print_diagnostic(error.picture());
    return exit_refused;
  } catch (const Refusal& refusal) {
    print_refusal(refusal, refusal.code() == "ltl.limit" ? "" : trace);
    return exit_refused;
  }
  print(json ? json_text(to_value(report)) + "\n" : to_text(report));
  if (!is_true(report.evaluation.validity)) return 1;
  return report.evaluation.requires_next ? 3 : 0;
}

}  // namespace

Verb ltl_verb() {
  const Flags flags = {
      {"TRACE", "", "JSON Lines or a JSON array of states, or - for standard input", true},
      {"--formula", "TEXT", "The formula"},
      {"--formula-file", "FILE", "A file that holds the formula"},
      {"--threads", "N", "The most threads to use for a large file"},
  };
  return {"ltl", "Check a trace of states against a temporal formula",
          "plumbline ltl --formula 'G (next.n >= n)' trace.jsonl\n"
          "tail -f states.jsonl | plumbline ltl --formula 'G (request -> within[100] reply)' -",
          flags + format_flag(), run_ltl};
}

}  // namespace plumbline::cli
