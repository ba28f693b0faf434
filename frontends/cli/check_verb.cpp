#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "console.hpp"
#include "report_printer.hpp"
#include "shared_flags.hpp"

namespace plumbline::cli {
namespace {

class CheckRun {
 public:
  CheckRun(const Arguments& arguments, const Arguments::Words& paths)
      : arguments_(arguments),
        printer_(wants_json(arguments)),
        shrunk_path_(arguments.text("--shrunk")),
        files_(list_histories(paths)),
        is_batch_(files_.size() > 1 || files_.front().in_directory) {
    if (std::count(paths.begin(), paths.end(), "-") > 1) refuse_usage("give - only once");
    if (shrunk_path_) require_room_for_shrunk();
    check_ = read_model(arguments);
  }

  [[noreturn]] void run() {
    if (is_batch_) {
      check_many();
    } else {
      check_alone(files_.front().path);
    }
    if (arguments_.has("--stats")) {
      print_diagnostic(fmt::format(
          R"({{"read_seconds":{:.6f},"search_seconds":{:.6f},"shrink_seconds":{:.6f}}})",
          timings_.read_seconds, timings_.search_seconds, timings_.shrink_seconds));
    }
    exit_now(printer_.tally().exit_status());
  }

 private:
  void require_room_for_shrunk() const {
    arguments_.forbid_together("--shrunk", "--no-shrink");
    if (is_batch_) refuse_usage("--shrunk names one file, so it takes one history");
    const std::string& history = files_.front().path;
    for (const std::string& input :
         {history == "-" ? "/dev/stdin" : history, arguments_.text("--path").value_or("")}) {
      std::error_code absent;
      if (std::filesystem::equivalent(*shrunk_path_, input, absent)) {
        refuse_usage("--shrunk would overwrite " + input + "; name another file");
      }
    }
  }

  void check_alone(const std::string& path) {
    try {
      checked_ = check_file(path, check_);
    } catch (const Refusal& refusal) {
      printer_.print_alone(refusal_report(refusal), path);
      return;
    }
    timings_ = checked_.timings;
    printer_.print_alone(json_report(checked_.result, checked_.model.get(), printer_.detail()),
                         path);
    if (shrunk_path_) save_shrunk();
  }

  void save_shrunk() const {
    const auto& explanation = checked_.result.explanation;
    if (!explanation || !explanation->shrunk) {
      print_diagnostic("note: nothing was shrunk, so " + printable(*shrunk_path_) +
                       " was not written");
      return;
    }
    const std::vector<Entry> calls = entries_of(*explanation->shrunk);
    save_history(*shrunk_path_, checked_.model->history(), calls);
    if (const auto& initial = explanation->shrunk->initial) {
      print_diagnostic("note: check " + printable(*shrunk_path_) +
                       " with this as its --initial: " + printable(to_json(*initial)));
    }
  }

  void check_many() {
    // A line of text has no room for a shrunk history.
    if (printer_.detail() == Detail::abridged) check_.options.shrink = false;
    std::atomic<std::size_t> done = 0;
    check_.options.progress = [&](const Progress&) {
      draw_progress(done, files_.size(), "histories");
    };
    check_batch(files_, check_, printer_.detail(),
                [&](const Value& report, const Timings& timings) {
                  printer_.print_line(report);
                  timings_ += timings;
                  draw_progress(++done, files_.size(), "histories");
                });
    printer_.print_summary();
  }

  const Arguments& arguments_;
  ReportPrinter printer_;
  std::optional<std::string> shrunk_path_;
  std::vector<BatchFile> files_;
  bool is_batch_;
  FileCheck check_;
  CheckedFile checked_;
  Timings timings_;
};

Flags check_flags() {
  return model_flags() + format_flag() + limit_flags() +
         Flags{
             {"--shrunk", "FILE", "Write the shrunk history of a violation, for check to read"},
             {"--stats", "", "End stderr with the seconds spent reading, searching and shrinking"},
         };
}

}  // namespace

Verb check_verb() {
  const Flag histories = {.name = "HISTORY",
                          .help = "Files, directories, or - for standard input",
                          .required = true,
                          .many = true};
  return {"check", "Check histories against an ESS specification or a built-in model",
          "plumbline check --path corpus/library corpus/library-good.json\n"
          "plumbline check --model cas-register --timeout 60 --format json histories/",
          Flags{histories} + check_flags(), [](const Arguments& arguments) -> int {
            CheckRun(arguments, arguments.words("HISTORY")).run();
          }};
}

Verb check_history_verb() {
  return {
      "check-history", "The same as check, as ESS spells it",
      "plumbline check-history --path corpus/library --history corpus/library-bad.json",
      Flags{{"--history", "FILE", "The history, or - for standard input", true}} + check_flags(),
      [](const Arguments& arguments) -> int {
        CheckRun(arguments, arguments.words("--history")).run();
      }};
}

}  // namespace plumbline::cli
