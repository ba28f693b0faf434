// The verb import-history, which writes the history that a log of calls stands for.

#include <plumbline/builtin.hpp>
#include <plumbline/import.hpp>

#include "console.hpp"
#include "ir/system.hpp"
#include "shared_flags.hpp"

namespace plumbline::cli {
namespace {

ImportJob job_for_specification(const Arguments& arguments) {
  std::optional<ess::Specification> specification;
  try {
    specification = load_specification(arguments);
  } catch (const Refusal& refusal) {
    throw Refusal("import-history.specification-unreadable", refusal.what());
  }
  for (const ess::Command& command : specification->system().commands) {
    for (const ess::Outcome& outcome : command.outcomes) {
      if (!outcome.one_time_response) continue;
      throw Refusal("import-history.one-time-response",
                    "`" + command.name + "` gives a one-time response, which a log must not hold");
    }
  }
  ImportJob job{.spec_digest = specification->digest(),
                .spec_path = arguments.text("--path").value_or(".")};
  for (const ess::View& view : specification->system().views) job.views.push_back(view.name);
  return job;
}

int run_import(const Arguments& arguments) {
  arguments.forbid_together("--model", "--path");
  const auto model = arguments.text("--model");
  if (model) builtin_checker(*model);  // It refuses an unknown name.
  ImportJob job = model || own_model() != nullptr ? ImportJob() : job_for_specification(arguments);
  const Arguments::Words logs = arguments.words("--log");
  job.log = logs.front();
  job.more_logs.assign(logs.begin() + 1, logs.end());
  job.adapter = arguments.text("--adapter").value_or("");
  job.output = arguments.text("--output");
  job.write = print;
  job.report_gaps = [](std::string_view lines) {
    print_diagnostic(lines.substr(0, lines.size() - 1));
  };
  try {
    import_history(job, {.cancel = &cancel_on_interrupt()});
  } catch (const Interrupted& interrupted) {
    throw Refusal("import-history.interrupted",
                  interrupted.limit() == Limit::memory
                      ? "the log's calls do not fit in memory, and no file has changed; split it"
                      : "the import was stopped, and no file has changed");
  }
  return 0;
}

}  // namespace

Verb import_verb() {
  const Flags target =
      own_model() != nullptr
          ? Flags()
          : path_flag() + Flags{{"--model", "NAME",
                                 "Write Jepsen events for this model, and no ess-history"}};
  return {"import-history", "Turn a JSON log of calls into a history",
          "plumbline import-history --path corpus/library --log corpus/library-log.jsonl "
          "--adapter corpus/library-adapter.yaml",
          target + Flags{{"--log", "FILE", "The log, or - for stdin; repeat it for each file", true,
                          true},
                         {"--adapter", "FILE", "Where each field lies in a line", true},
                         {"--output", "FILE", "Write FILE and FILE.gaps.json instead of stdout"}},
          run_import};
}

}  // namespace plumbline::cli
