// Finds the histories that the arguments of a command stand for.

#include <algorithm>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "batch.hpp"

namespace plumbline {
namespace {

namespace fs = std::filesystem;

std::optional<std::uint64_t> regular_size(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  return error ? std::nullopt : std::optional<std::uint64_t>(size);
}

BatchFile unreadable_entry(const fs::path& path, const std::string& cause) {
  return {.path = path, .refusal = Refusal("file.unreadable", cause)};
}

/// Whether Jepsen or Maelstrom saved a run here. A history file alone does not show that, since a
/// user's own directory may hold other histories beside it.
bool is_run(const fs::path& directory) {
  const auto has = [&](const char* name) {
    std::error_code ignored;
    return fs::exists(directory / name, ignored);
  };
  // The link shows a directory of runs, whatever else has been left in it.
  std::error_code absent;
  if (fs::is_symlink(directory / "latest", absent) || fs::is_symlink(directory / "current", absent))
    return false;
  constexpr const char* signs[] = {"results.edn",   "jepsen.log",    "test.jepsen",    "node-logs",
                                   "test.fressian", "timeline.html", "latency-raw.png"};
  return std::ranges::any_of(signs, has) ||
         (has("history.edn") && (has("history.txt") || has("independent")));
}

/// The most faithful of the files in which a run saves its history.
BatchFile history_of_run(const fs::path& directory) {
  for (const char* name :
       {"history.edn", "history.jsonl", "history.json", "history.txt", "jepsen.log"}) {
    for (const char* compression : {"", ".gz", ".zst"}) {
      const fs::path path = (directory / name).concat(compression);
      const auto bytes = regular_size(path);
      if (bytes > 0U) return {.path = path, .bytes = bytes};
    }
  }
  return {.path = directory,
          .refusal = Refusal("history.no-events",
                             "this Jepsen run has no history.edn, history.txt or jepsen.log with "
                             "anything in it; the test may have stopped before it saved one")};
}

std::size_t count_files(const fs::path& directory) {
  std::size_t count = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    count += entry->is_directory(ignored) ? 0 : 1;
  }
  return count;
}

void list_directory(const fs::path& directory, Listing& listing) {
  std::vector<BatchFile>& files = listing.files;
  if (is_run(directory)) {
    const BatchFile& history = files.emplace_back(history_of_run(directory));
    listing.left_out += std::max<std::size_t>(count_files(directory), 1) - (history.bytes ? 1 : 0);
    return;
  }
  std::error_code error;
  for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path& path = entry->path();
    const std::string name = path.filename();
    std::error_code ignored;
    const bool link = entry->is_symlink(ignored);
    const bool subdirectory = !link && entry->is_directory(ignored);
    const auto bytes = regular_size(path);
    if (name.starts_with('.') || (link && !bytes && (name == "latest" || name == "current"))) {
      listing.left_out += subdirectory ? count_files(path) : 1;
    } else if (subdirectory) {
      list_directory(path, listing);
    } else if (bytes) {
      files.push_back({.path = path, .bytes = bytes});
    } else {
      // Nobody may ever write to a pipe that was only found, so it is not opened.
      files.push_back(unreadable_entry(path, "not a regular file; name it on its own to read it"));
    }
  }
  if (error) files.push_back(unreadable_entry(directory, error.message()));
}

}  // namespace

Listing list_histories(std::span<const std::string> paths) {
  Listing listing;
  std::vector<BatchFile>& files = listing.files;
  for (const std::string& path : paths) {
    const auto bytes = path == "-" ? std::nullopt : regular_size(path);
    std::error_code ignored;
    if (path == "-" || bytes || !fs::is_directory(path, ignored)) {
      files.push_back({.path = path, .bytes = bytes});
      continue;
    }
    const std::size_t first = files.size();
    list_directory(path, listing);
    if (files.size() == first) {
      files.push_back(unreadable_entry(path, "the directory has no files"));
    }
    const auto found = std::span(files).subspan(first);
    std::ranges::sort(found, {}, &BatchFile::path);
    const bool one_run = is_run(path);
    for (BatchFile& file : found) file.in_directory = !one_run;
  }
  return listing;
}

}  // namespace plumbline
