// Reads logs through an adapter, into a History or into a file with its list of gaps.

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include <fmt/format.h>

#include <plumbline/files.hpp>
#include <plumbline/import.hpp>
#include <plumbline/refusal.hpp>

#include "history/late_arguments.hpp"
#include "import/log_calls.hpp"
#include "readers.hpp"
#include "writers.hpp"

namespace plumbline {
namespace importing {
namespace {

namespace fs = std::filesystem;

/// Runs `work`, and gives a refusal about a file the code that ESS has for it.
template <class Work>
auto as_refused(const std::string& code, const std::string& prefix, const Work& work) {
  try {
    return work();
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.code().starts_with("file.") ? code : refusal.code(),
                  prefix + refusal.what());
  }
}

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code missing;
  return fs::equivalent(a, b, missing);
}

bool belongs_to_specification(const fs::path& path, const fs::path& specification) {
  std::error_code error;
  if (!fs::is_directory(specification, error)) return same_file(path, specification);
  for (fs::path above = fs::weakly_canonical(fs::absolute(path), error);
       above.has_relative_path();) {
    above = above.parent_path();
    if (same_file(above, specification)) return true;
  }
  if (!fs::exists(path, error)) return false;
  constexpr auto options = fs::directory_options::skip_permission_denied;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(specification, options)) {
    if (same_file(entry.path(), path)) return true;
  }
  return false;
}

void require_no_input(const ImportJob& job, std::span<const std::string> logs,
                      const std::string& path) {
  const auto is_path = [&](const std::string& log) {
    return same_file(path, log == "-" ? "/dev/stdin" : log);
  };
  const char* const input = std::ranges::any_of(logs, is_path) ? "is the log"
                            : same_file(path, job.adapter)     ? "is the adapter"
                            : belongs_to_specification(path, job.spec_path)
                                ? "is, or lies within, the specification"
                                : nullptr;
  if (input == nullptr) return;
  throw Refusal("import-history.output-overwrites-input",
                path + " " + input + "; write the history somewhere else");
}

void write_document(const History& history, const std::function<void(std::string_view)>& sink) {
  if (!history.ess) return write_history(history, whole_history, Format::json_lines, sink);
  TextBlocks out(sink);
  write_ess_document(choose_calls(history, whole_history), out, Layout::indented);
  out.text += '\n';
  out.flush();
}

void write_gaps(const ImportJob& job, const LogCalls& calls,
                const std::function<void(std::string_view)>& sink) {
  TextBlocks out(sink);
  char before = '[';
  calls.for_each_gap(job.views, [&](const Gap& gap) {
    out.text += std::exchange(before, ',');
    out.text.append("\n  {\n    \"line\": ")
        .append(gap.line == 0 ? "null" : std::to_string(gap.line));
    if (!gap.file.empty()) append_json_string(out.text.append(",\n    \"file\": "), gap.file);
    out.text.append(",\n    \"field\": \"").append(gap.field).append("\",\n    \"written\": ");
    append_json_string(out.text, gap.written);
    out.text += "\n  }";
    out.flush_if_full();
  });
  out.text += before == '[' ? "[]\n" : "\n]\n";
  out.flush();
}

std::string summary_of_gaps(const ImportJob& job, const LogCalls& calls) {
  constexpr std::size_t shown_a_field = 5;
  std::string text;
  std::map<std::string_view, std::size_t> counts;
  calls.for_each_gap(job.views, [&](const Gap& gap) {
    if (gap.line != 0 && ++counts[gap.field] > shown_a_field) return;
    text += "coverage-gap: ";
    if (gap.line != 0) {
      text += fmt::format("line {}{}{}: ", gap.line, gap.file.empty() ? "" : " of ",
                          printable(gap.file));
    }
    text += fmt::format("`{}`: {}\n", gap.field, printable(gap.written));
  });
  for (const auto& [field, count] : counts) {
    if (count <= shown_a_field) continue;
    text += fmt::format(
        "coverage-gap: `{}`: and on {} more lines, which {}\n", field, count - shown_a_field,
        job.output ? printable(*job.output) + ".gaps.json lists" : "--output would list in a file");
  }
  return text;
}

void read_logs(std::span<const std::string> paths, LogCalls& calls, Watch& watch) {
  for_each_source(paths, watch,
                  [&](const std::string& path, Source& source) { calls.read(source, path); });
}

/// Gives `read` the calls to fill, for a history that is to be checked.
History checked_log(std::size_t files, const ReadOptions& options, Watch& watch,
                    const std::function<void(LogCalls&)>& read) {
  if (options.spec_digest && options.clock_skew) {
    throw Refusal("history.clock-skew",
                  "a clock skew cannot be allowed for with an ESS specification");
  }
  const Adapter adapter = load_adapter(*options.adapter);
  LogCalls calls(adapter, options.spec_digest ? LogTarget::ess_history : LogTarget::model,
                 options.spec_digest.value_or(""), files, watch);
  read(calls);
  History history = std::move(calls.finish(options.clock_skew));
  for (const auto& [from, to] : options.rename) {
    const std::optional<ValueId> old = history.values.find(Value(from));
    if (old) std::ranges::replace(history.operation, *old, history.values.intern_string(to));
  }
  if (!history.ess) take_late_arguments(history);
  return history;
}

void replace_files(const ImportJob& job, const History& history, const LogCalls& calls,
                   Watch& watch) {
  OutputFile document(*job.output);
  OutputFile gaps(*job.output + ".gaps.json");
  const auto into = [&](OutputFile& file) {
    return [&](std::string_view part) {
      watch.require_time();
      file.write(part);
    };
  };
  write_document(history, into(document));
  write_gaps(job, calls, into(gaps));
  document.finish();
  gaps.finish();
  watch.require_time();
  gaps.commit();
  document.commit();
}

}  // namespace
}  // namespace importing

History read_log_history(Source& source, const ReadOptions& options) {
  return importing::checked_log(1, options, source.watch(),
                                [&](importing::LogCalls& calls) { calls.read(source, ""); });
}

History read_joined_logs(std::span<const std::string> paths, const ReadOptions& options,
                         Watch& watch) {
  return importing::checked_log(paths.size(), options, watch, [&](importing::LogCalls& calls) {
    importing::read_logs(paths, calls, watch);
  });
}

void import_history(const ImportJob& job, const Options& options) {
  using namespace importing;
  Watch watch(options);
  std::vector<std::string> logs{job.log};
  logs.insert(logs.end(), job.more_logs.begin(), job.more_logs.end());
  if (job.output) {
    require_no_input(job, logs, *job.output);
    require_no_input(job, logs, *job.output + ".gaps.json");
  }
  const Adapter adapter = load_adapter(job.adapter);
  LogCalls calls(adapter, job.spec_digest.empty() ? LogTarget::model : LogTarget::ess_document,
                 job.spec_digest, logs.size(), watch);
  constexpr const char* unreadable = "import-history.log-unreadable";
  as_refused(unreadable, "", [&] { read_logs(logs, calls, watch); });
  History& history = *as_refused(unreadable, logs.size() == 1 ? job.log + ": " : "",
                                 [&] { return &calls.finish(); });
  if (!history.ess) take_late_arguments(history);
  if (job.output) {
    as_refused("import-history.output-unwritable", "",
               [&] { replace_files(job, history, calls, watch); });
  } else {
    write_document(history, [&](std::string_view part) {
      watch.require_time();
      job.write(part);
    });
  }
  const std::string summary = job.report_gaps ? summary_of_gaps(job, calls) : "";
  if (!summary.empty()) job.report_gaps(summary);
}

}  // namespace plumbline
