#include <algorithm>
#include <filesystem>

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
  return {.path = path, .refusal = Refusal("file.unreadable", cause), .in_directory = true};
}

void list_directory(const fs::path& directory, std::vector<BatchFile>& files) {
  std::error_code error;
  for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.filename().native().starts_with('.')) continue;
    std::error_code ignored;
    if (!entry->is_symlink(ignored) && entry->is_directory(ignored)) {
      list_directory(path, files);
    } else if (const auto bytes = regular_size(path)) {
      files.push_back({.path = path, .bytes = bytes, .in_directory = true});
    } else {
      // Nobody may ever write to a pipe that was only found, so it is not opened.
      files.push_back(unreadable_entry(path, "not a regular file; name it on its own to read it"));
    }
  }
  if (error) files.push_back(unreadable_entry(directory, error.message()));
}

}  // namespace

std::vector<BatchFile> list_histories(std::span<const std::string> paths) {
  std::vector<BatchFile> files;
  for (const std::string& path : paths) {
    const auto bytes = path == "-" ? std::nullopt : regular_size(path);
    std::error_code ignored;
    if (path == "-" || bytes || !fs::is_directory(path, ignored)) {
      files.push_back({.path = path, .bytes = bytes});
      continue;
    }
    const std::size_t first = files.size();
    list_directory(path, files);
    if (files.size() == first)
      files.push_back(unreadable_entry(path, "the directory has no files"));
    std::sort(files.begin() + first, files.end(),
              [](const BatchFile& a, const BatchFile& b) { return a.path < b.path; });
  }
  return files;
}

}  // namespace plumbline
