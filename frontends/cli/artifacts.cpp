// Names and writes the page, the reports and the shrunk history of a file.

#include "artifacts.hpp"

#include <algorithm>
#include <utility>

#include <plumbline/files.hpp>
#include <plumbline/page.hpp>

#include "console.hpp"
#include "verb.hpp"

namespace plumbline::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* artifact_suffixes[] = {".html",        ".report.json",  ".report.txt",
                                             ".shrunk.json", ".shrunk.jsonl", ".shrunk.edn"};

/// The history's path, made to stay inside the directory.
fs::path artifact_name(const std::string& history) {
  if (history == "-") return "stdin";
  fs::path name;
  for (const fs::path& part : fs::path(history).lexically_normal().relative_path()) {
    if (!part.empty()) name /= part == ".." ? "__" : part == "." ? "_" : part;
  }
  return name;
}

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored) / "";
}

}  // namespace

void require_replaceable_page(const std::string& path) {
  std::error_code error;
  if (!fs::exists(fs::symlink_status(path, error))) return;
  if (fs::is_regular_file(path, error)) {
    std::string start(256, '\0');
    start.resize(InputFile(path).read(start.data(), start.size()));
    if (is_lanes_page(start)) return;
  }
  throw Refusal("output.not-ours", path +
                                       " is not a page that plumbline wrote, so it stays as it is; "
                                       "remove it, or give --out another directory");
}

void make_directories(const fs::path& directory) {
  std::error_code error;
  fs::create_directories(directory, error);
  if (!error) return;
  throw Refusal("file.unwritable",
                "cannot make the directory " + directory.string() + ": " + error.message());
}

Artifacts::Artifacts(const std::string& directory, std::span<const std::string> arguments,
                     std::span<const BatchFile> files, Options limits)
    : directory_(directory), limits_(std::move(limits)) {
  limits_.progress = nullptr;
  if (directory.empty()) refuse_usage("--out needs the name of a directory");
  for (const std::string& argument : arguments) {
    std::error_code ignored;
    if (fs::is_directory(argument, ignored) &&
        resolved(directory_).native().starts_with(resolved(argument).native())) {
      refuse_usage("--out lies within " + argument +
                   ", which is being checked; name a directory outside it");
    }
  }
  for (const BatchFile& file : files)
    inputs_.insert(resolved(file.path == "-" ? "/dev/stdin" : file.path));
  for (const BatchFile& file : files) require_no_input(file.path);
  make_directories(directory_);
}

void Artifacts::require_no_input(const std::string& history) const {
  const fs::path stem = resolved(directory_ / artifact_name(history)).parent_path();
  for (const char* suffix : artifact_suffixes) {
    if (!inputs_.contains(fs::path(stem.string() + suffix) / "")) continue;
    refuse_usage("--out would overwrite " + stem.string() + suffix + "; name another directory");
  }
}

void Artifacts::attempt(const std::string& history,
                        const std::function<void(const std::string& stem)>& write) {
  try {
    require_no_input(history);  // A joined history or a shard is not named as its files are.
    const fs::path stem = directory_ / artifact_name(history);
    make_directories(stem.parent_path());
    write(stem);
  } catch (const Refusal& refusal) {
    print_refusal(refusal);
    failed_ = true;
  }
}

void Artifacts::save(const std::string& history, const CheckedFile& checked) {
  if (checked.result) return;
  attempt(history, [&](const std::string& stem) {
    const Value report = json_report(checked.result, checked.model.get());
    write_file(stem + ".report.json", json_text(report, 2) + "\n");
    write_file(stem + ".report.txt", text_report(report));
    if (!checked.model) return;
    const auto& explanation = checked.result.explanation;
    if (explanation && explanation->shrunk) {
      const std::vector<Entry> calls = entries_of(*explanation->shrunk);
      const Format format = faithful_format(checked.model->history(), calls);
      const char* const suffix = format == Format::ess   ? ".json"
                                 : format == Format::edn ? ".edn"
                                                         : ".jsonl";
      save_history(stem + ".shrunk" + suffix, checked.model->history(), calls);
    }
    require_replaceable_page(stem + ".html");
    write_file(stem + ".html",
               lanes_page(*checked.model, checked.result, {.title = history, .limits = limits_}));
  });
}

void Artifacts::save_refusal(const std::string& history, const Value& report) {
  attempt(history, [&](const std::string& stem) {
    write_file(stem + ".report.json", json_text(report, 2) + "\n");
  });
}

}  // namespace plumbline::cli
