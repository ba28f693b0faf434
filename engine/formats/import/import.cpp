#include <filesystem>

#include <plumbline/files.hpp>
#include <plumbline/import.hpp>
#include <plumbline/refusal.hpp>

#include "import/log_calls.hpp"
#include "writers.hpp"

namespace plumbline {
namespace importing {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_adapter_bytes = std::size_t{1} << 20;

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

void require_no_input(const ImportJob& job, const std::string& path) {
  const char* const input = same_file(path, job.log == "-" ? "/dev/stdin" : job.log) ? "is the log"
                            : same_file(path, job.adapter) ? "is the adapter"
                            : belongs_to_specification(path, job.spec_path)
                                ? "is, or lies within, the specification"
                                : nullptr;
  if (input == nullptr) return;
  throw Refusal("import-history.output-overwrites-input",
                path + " " + input + "; write the history somewhere else");
}

void write_document(const History& history, const std::function<void(std::string_view)>& sink) {
  TextBlocks out(sink);
  write_ess_document(choose_calls(history, whole_history), out, Layout::indented);
  out.text += '\n';
  out.flush();
}

void write_gaps(const LogCalls& calls, const std::function<void(std::string_view)>& sink) {
  TextBlocks out(sink);
  char before = '[';
  calls.for_each_gap([&](const Gap& gap) {
    out.text += std::exchange(before, ',');
    out.text.append("\n  {\n    \"line\": ")
        .append(gap.line == 0 ? "null" : std::to_string(gap.line));
    out.text.append(",\n    \"field\": \"").append(gap.field).append("\",\n    \"written\": ");
    append_json_string(out.text, gap.written);
    out.text += "\n  }";
    out.flush_if_full();
  });
  out.text += "\n]\n";
  out.flush();
}

void report_gaps(const LogCalls& calls, const std::function<void(std::string_view)>& sink) {
  TextBlocks out(sink);
  calls.for_each_gap([&](const Gap& gap) {
    out.flush_if_full();
    out.text += "coverage-gap: ";
    if (gap.line != 0) out.text.append("line ").append(std::to_string(gap.line)).append(": ");
    out.text.append("`").append(gap.field).append("`: ");
    // Only what is quoted comes from the log.
    const std::size_t quoted = std::min(gap.written.find('`'), gap.written.size());
    out.text.append(gap.written.substr(0, quoted)).append(printable(gap.written.substr(quoted)));
    out.text += '\n';
  });
  out.flush();
}

void replace_files(const std::string& path, const History& history, const LogCalls& calls,
                   Watch& watch) {
  OutputFile document(path);
  OutputFile gaps(path + ".gaps.json");
  const auto into = [&](OutputFile& file) {
    return [&](std::string_view part) {
      watch.require_time();
      file.write(part);
    };
  };
  write_document(history, into(document));
  write_gaps(calls, into(gaps));
  document.finish();
  gaps.finish();
  watch.require_time();
  gaps.commit();
  document.commit();
}

}  // namespace
}  // namespace importing

void import_history(const ImportJob& job, const Options& options) {
  using namespace importing;
  Watch watch(options);
  if (job.output) {
    require_no_input(job, *job.output);
    require_no_input(job, *job.output + ".gaps.json");
  }
  const Adapter adapter = as_refused("import-history.adapter-unreadable", "", [&] {
    return parse_adapter(read_file(job.adapter, max_adapter_bytes), job.adapter);
  });
  LogCalls calls(job, adapter, watch);
  const History& history = *as_refused("import-history.log-unreadable", job.log + ": ", [&] {
    InputFile file(job.log);
    Source source(file, watch);
    read_pieces(source, "", [&] {
      return make_log_parser(adapter, [&](const LogBatch& batch, const PieceStart& start) {
        calls.add(batch, start);
      });
    });
    return &calls.finish();
  });
  if (job.output) {
    as_refused("import-history.output-unwritable", "",
               [&] { replace_files(*job.output, history, calls, watch); });
  } else {
    write_document(history, [&](std::string_view part) {
      watch.require_time();
      job.write(part);
    });
  }
  if (job.report_gaps) importing::report_gaps(calls, job.report_gaps);
}

}  // namespace plumbline
