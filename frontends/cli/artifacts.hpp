#pragma once

// What `check --out` saves for a history that does not pass.

#include <atomic>
#include <filesystem>
#include <set>
#include <span>
#include <string>

#include "batch.hpp"

namespace plumbline::cli {

/// Throws Refusal if there is anything at the path but a page of ours.
void require_replaceable_page(const std::string& path);
/// Makes a directory with those above it, or throws Refusal.
void make_directories(const std::filesystem::path& directory);

/// A history's files are named after its path, under one directory. Members are safe from many
/// threads. A file that cannot be written is reported on stderr, and the run goes on.
class Artifacts {
 public:
  /// `arguments` are the paths that the user gave, and `files` what they stand for. Throws Refusal
  /// if the directory cannot be made, or if what goes there could be taken for an input or replace
  /// one.
  Artifacts(const std::string& directory, std::span<const std::string> arguments,
            std::span<const BatchFile> files, Options limits);

  void save(const std::string& history, const CheckedFile& checked);
  void save_refusal(const std::string& history, const Value& report);
  [[nodiscard]] bool failed() const { return failed_; }

 private:
  void require_no_input(const std::string& history) const;
  void attempt(const std::string& history,
               const std::function<void(const std::string& stem)>& write);

  std::filesystem::path directory_;
  std::set<std::filesystem::path> inputs_;
  Options limits_;
  std::atomic<bool> failed_ = false;
};

}  // namespace plumbline::cli
