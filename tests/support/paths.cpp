#include "support/paths.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace plumbline::testing {

std::string source_path(const std::string& relative) { return SOURCE_DIR "/" + relative; }

std::string build_path(const std::string& relative) { return BUILD_DIR "/" + relative; }

std::string published_path(const std::string& relative) {
  return source_path("../shared/corpus/" + relative);
}

bool no_published_files() { return !std::filesystem::exists(published_path("")); }

std::string file_text(const std::string& path) {
  const std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path);
  std::ostringstream text;
  text << in.rdbuf();
  return text.str();
}

unsigned scaled(unsigned usual) {
  const char* scale = std::getenv("PLUMBLINE_TEST_SCALE");
  if (scale == nullptr) return usual;
  return std::max(1U, static_cast<unsigned>(usual * std::stod(scale)));
}

ScratchDirectory::ScratchDirectory()
    : root_(std::filesystem::temp_directory_path() / "plumbline-XXXXXX") {
  if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot create " + root_);
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string ScratchDirectory::path(const std::string& name) const { return root_ + "/" + name; }

std::string ScratchDirectory::write(const std::string& name, const std::string& text) {
  const std::filesystem::path file = path(name);
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
  return file;
}

}  // namespace plumbline::testing
