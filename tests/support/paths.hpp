#pragma once

#include <string>

namespace plumbline::testing {

/// A path in the checkout, or in the build directory.
std::string source_path(const std::string& relative);
std::string build_path(const std::string& relative);

/// A path among the published test files, which lie beside the checkout in `../shared/corpus`.
std::string published_path(const std::string& relative);
/// For `TEST_CASE("..." * doctest::skip(no_published_files()))`.
bool no_published_files();

std::string file_text(const std::string& path);

/// How many random cases a test should try: `usual`, times PLUMBLINE_TEST_SCALE if that is set.
unsigned scaled(unsigned usual);
/// Whether tests try fewer cases than usual, and so may miss a kind of case that they count.
inline bool scaled_down() { return scaled(1000) < 1000; }

/// A new directory that is removed with all it holds.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  [[nodiscard]] std::string path(const std::string& name = "") const;
  /// Writes a file, with any directories above it, and returns its path.
  std::string write(const std::string& name, const std::string& text);

 private:
  std::string root_;
};

}  // namespace plumbline::testing
