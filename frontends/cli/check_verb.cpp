// The verbs check and check-history: one history, a batch, or one shard of either.

#include <algorithm>
#include <charconv>
#include <chrono>
#include <filesystem>

#include <fmt/format.h>

#include <plumbline/ltl/text.hpp>

#include "artifacts.hpp"
#include "console.hpp"
#include "report_printer.hpp"
#include "shard.hpp"
#include "shared_flags.hpp"

namespace plumbline::cli {
namespace {

/// The model and those of its flags that can change a verdict.
std::string verdict_settings(const Arguments& arguments, const FileCheck& check) {
  std::string settings = check.reading.spec_digest.value_or(check.model);
  for (const char* flag :
       {"--initial", "--independent", "--no-independent", "--settle", "--open-start", "--ltl"}) {
    settings += '\0' + arguments.text(flag).value_or("");
  }
  for (const char* flag : {"--answers", "--ignore-errors", "--allow-vacuous", "--order",
                           "--clock-skew", "--rename", "--adapter"}) {
    if (arguments.has(flag)) settings += '\0' + std::string(flag) + *arguments.text(flag);
  }
  return settings;
}

std::optional<Shard> read_shard(const Arguments& arguments, const FileCheck& check) {
  const auto text = arguments.text("--shard");
  if (!text) return std::nullopt;
  Shard shard = {.index = 0, .count = 0, .settings = verdict_settings(arguments, check)};
  shard.initial = parse_json(arguments.text("--initial").value_or("null"));
  shard.open_start = arguments.has("--open-start");
  const char* const last = text->data() + text->size();
  const char* const slash = std::from_chars(text->data(), last, shard.index).ptr;
  if (*slash != '/' || std::from_chars(slash + 1, last, shard.count).ptr != last ||
      shard.index < 1 || shard.index > shard.count) {
    refuse_usage("--shard takes K/N with K from 1 to N, such as 2/8, not `" + *text + "`");
  }
  return shard;
}

class CheckRun {
 public:
  CheckRun(const Arguments& arguments, const Arguments::Words& paths)
      : arguments_(arguments),
        printer_(arguments),
        shrunk_path_(arguments.text("--shrunk")),
        listing_(list_histories(paths)),
        is_batch_(!arguments.has("--join") && (files_.size() > 1 || files_.front().in_directory)) {
    if (std::count(paths.begin(), paths.end(), "-") > 1) refuse_usage("give - only once");
    if (shrunk_path_) require_room_for_shrunk();
    require_one_stream_to_follow();
    check_ = read_model(arguments, files_.front());
    check_.options.witness = arguments.has("--witness");
    shard_ = read_shard(arguments, check_);
    if (shard_) require_files_to_shard();
    if (const auto formula = arguments.text("--ltl")) {
      check_.checker = ltl::keeping(check_.checker, *formula);
      if (shard_) shard_->whole_subjects = true;
    }
    if (const auto directory = arguments.text("--out")) {
      artifacts_.emplace(*directory, paths, files_, check_.options);
    }
  }

  [[noreturn]] void run() {
    if (is_batch_) {
      check_many();
    } else if (shard_) {
      check_one_share(files_.front().path);
    } else {
      check_alone(arguments_.has("--join") ? "joined" : files_.front().path);
    }
    if (arguments_.has("--stats")) {
      print_diagnostic(fmt::format(
          R"({{"read_seconds":{:.6f},"search_seconds":{:.6f},"shrink_seconds":{:.6f}}})",
          timings_.read_seconds, timings_.search_seconds, timings_.shrink_seconds));
    }
    exit_now(artifacts_ && artifacts_->failed() ? exit_refused : printer_.tally().exit_status());
  }

 private:
  void require_room_for_shrunk() const {
    arguments_.forbid_together("--shrunk", "--no-shrink");
    if (is_batch_) refuse_usage("--shrunk names one file, so it takes one history");
    std::vector<std::string> inputs{arguments_.text("--path").value_or(""),
                                    arguments_.text("--adapter").value_or("")};
    for (const BatchFile& file : files_)
      inputs.push_back(file.path == "-" ? "/dev/stdin" : file.path);
    for (const std::string& input : inputs) {
      std::error_code absent;
      if (std::filesystem::equivalent(*shrunk_path_, input, absent)) {
        refuse_usage("--shrunk would overwrite " + input + "; name another file");
      }
    }
  }

  void require_one_stream_to_follow() const {
    if (!arguments_.has("--follow")) {
      if (arguments_.has("--window")) refuse_usage("--window is for a check with --follow");
      return;
    }
    for (const char* flag :
         {"--path", "--adapter", "--join", "--clock-skew", "--ltl", "--shard", "--witness"}) {
      arguments_.forbid_together("--follow", flag);
    }
    if (arguments_.text("--order") == "time") {
      refuse_usage("--follow takes events in the order in which they come, not --order time");
    }
    if (is_batch_) refuse_usage("--follow takes one file, or - for standard input");
    if (own_model() == nullptr && !arguments_.has("--model")) {
      refuse_usage("--follow reads Jepsen events, so it needs --model");
    }
  }

  CheckedFile follow() const {
    const BatchFile& file = files_.front();
    if (file.refusal) throw Refusal(*file.refusal);
    LiveOptions live;
    live.window = arguments_.count("--window", 1, max_calls / 16).value_or(live.window);
    live.on_unknown = [](const std::string& reason) {
      print_diagnostic("note: this can no longer be a pass, but the check goes on. " +
                       printable(reason));
    };
    return follow_file(file.path, check_, std::move(live));
  }

  void require_files_to_shard() const {
    arguments_.forbid_together("--shard", "--join");
    if (!is_batch_) arguments_.forbid_together("--shard", "--witness");
    if (!is_batch_ && check_.specification && check_.reading.adapter) {
      refuse_usage("to shard one ESS log, first turn it into a history with import-history");
    }
    for (const BatchFile& file : files_) {
      std::error_code absent;
      if (file.path == "-" ||
          (!file.in_directory && std::filesystem::is_other(file.path, absent))) {
        refuse_usage("--shard needs files that every shard can read, and " + file.path +
                     " is a stream; save it to a file first");
      }
    }
  }

  void check_one_share(const std::string& path) {
    CheckedShare share = check_share(path, check_, *shard_, printer_.detail());
    checked_ = std::move(share.file);
    conclude(share.report, path);
  }

  void check_alone(const std::string& path) {
    check_.options.on_violation = [this, began = std::chrono::steady_clock::now()] {
      printer_.announce_violation(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
    };
    try {
      checked_ = arguments_.has("--follow") ? follow() : check_as_one(files_, arguments_, check_);
    } catch (const Refusal& refusal) {
      printer_.print_alone(refusal_report(refusal), path);
      if (artifacts_) artifacts_->save_refusal(path, refusal_report(refusal));
      return;
    }
    conclude(json_report(checked_.result, checked_.model.get(), printer_.detail()), path);
  }

  void conclude(const Value& report, const std::string& path) {
    timings_ = checked_.timings;
    printer_.print_alone(report, path);
    if (artifacts_ && report.find("refused") != nullptr) {
      artifacts_->save_refusal(path, report);
    } else if (artifacts_) {
      // Shards may share one directory.
      const std::string name = shard_ ? fmt::format("{}.shard-{}", path, shard_->index) : path;
      with_threads(check_.options.threads, [&] { artifacts_->save(name, checked_); });
    }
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
    if (check_.reading.adapter) {
      print_diagnostic("note: " + printable(*shrunk_path_) +
                       " is a history and no log, so check it without --adapter");
    }
    if (const auto& initial = explanation->shrunk->initial) {
      print_diagnostic("note: check " + printable(*shrunk_path_) +
                       " with this as its --initial: " + printable(to_json(*initial)));
    }
  }

  void check_many() {
    // A line of text has no room for a shrunk history.
    if (printer_.is_brief() && !artifacts_) check_.options.shrink = false;
    if (artifacts_) {
      check_.inspect = [&](const std::string& path, const CheckedFile& file) {
        artifacts_->save(path, file);
      };
    }
    const std::size_t total =
        shard_ ? (files_.size() + shard_->count - shard_->index) / shard_->count : files_.size();
    std::atomic<std::size_t> done = 0;
    check_.options.progress = [&](Progress now) {
      now.calls_done = done;
      now.calls = total;
      draw_progress(now, "histories");
    };
    const ReportSink sink = [&](const Value& report, const Timings& timings) {
      printer_.print_line(report);
      if (artifacts_ && report.find("refused") != nullptr)
        artifacts_->save_refusal(report["history"].text(), report);
      timings_ += timings;
      draw_progress(++done, total, "histories");
    };
    if (shard_) {
      check_batch_share(files_, check_, *shard_, printer_.detail(), sink);
    } else {
      check_batch(files_, check_, printer_.detail(), sink);
    }
    printer_.print_summary(listing_.left_out);
  }

  const Arguments& arguments_;
  ReportPrinter printer_;
  std::optional<std::string> shrunk_path_;
  Listing listing_;
  const std::vector<BatchFile>& files_ = listing_.files;
  bool is_batch_;
  FileCheck check_;
  std::optional<Shard> shard_;
  std::optional<Artifacts> artifacts_;
  CheckedFile checked_;
  Timings timings_;
};

Flags check_flags() {
  return model_flags() + report_format_flag() + limit_flags() +
         Flags{
             {"--ltl", "FORMULA", "Each subject's order must keep this temporal formula"},
             {"--shrunk", "FILE", "Write the shrunk history of a violation, for check to read"},
             {"--out", "DIR",
              "Save the page, report and shrunk history of each file that does not pass"},
             {"--witness", "",
              "Give the JSON of a pass its order, and the unanswered calls in that"},
             {"--follow", "", "Check Jepsen events as they come, from a pipe or a growing file"},
             {"--window", "CALLS",
              "With --follow, how many calls are held at once (default: 131,072)"},
             {"--shard", "K/N", "Check only the K-th of N shares; merge joins the JSON reports"},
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
