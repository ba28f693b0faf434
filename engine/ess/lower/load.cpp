// Finds the files that a path stands for, and tells an ir.json from source.

#include "lower/load.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <plumbline/files.hpp>
#include <plumbline/refusal.hpp>

#include "lower/lowering.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_spec_file_bytes = std::size_t{16} << 20;

std::string read_spec_file(const std::string& path) {
  try {
    return read_file(path, max_spec_file_bytes);
  } catch (const Refusal& refusal) {
    throw Refusal("spec.unreadable", refusal.what());
  }
}

YamlNode parse_spec_file(std::string_view text, const std::string& name) {
  YamlNode file = parse_yaml(text, {name, "spec.invalid"});
  if (file.value.is_null()) file.value = Value::object();
  return file;
}

/// The digest is of the bytes, so escapes and the spellings of numbers have to survive.
std::string without_whitespace(std::string_view json) {
  std::string compact;
  bool in_string = false;
  bool escaped = false;
  for (const char c : json) {
    if (in_string || !is_json_space(c)) compact += c;
    in_string ^= c == '"' && !escaped;
    escaped = c == '\\' && !escaped;
  }
  return compact;
}

/// The document if it is an IR. Source may be JSON too, but there `commands` is a list.
std::optional<Value> parse_ir(std::string_view text, const std::string& name) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos || text[first] != '{') return std::nullopt;
  try {
    Value document = parse_json(text);
    if (document.find("operations") != nullptr) {
      throw Refusal("spec.invalid", "this is a history, not a specification");
    }
    if (!document["commands"].is(Value::Type::object)) return std::nullopt;
    for (const std::string_view key : {"types", "entities", "events", "errors", "views"}) {
      if (document[key].is(Value::Type::object)) continue;
      throw Refusal("spec.invalid", "an ir.json has the object " + excerpt(key));
    }
    if (document.find("system") != nullptr && document.members()[0].name != "system") {
      throw Refusal(
          "spec.invalid",
          "its keys were reordered, which changes the digest; use the file as ESS wrote it");
    }
    return document;
  } catch (const Refusal& refusal) {
    if (refusal.code() != "spec.invalid" && !name.ends_with(".json")) return std::nullopt;
    throw Refusal("spec.invalid", name + ": " + refusal.what());
  }
}

std::vector<fs::path> listed_by_manifest(const fs::path& directory, const std::string& path) {
  const YamlNode manifest = parse_spec_file(read_spec_file(path), path);
  Lowering().allow_keys(manifest, {"format", "specification", "scenarios", "requires"});
  one_of(manifest["format"], {"ess-inputs/1", "ess-inputs/2"});
  std::vector<fs::path> paths;
  for (const YamlNode& entry : manifest["specification"].items()) {
    const fs::path relative = fs::path(entry.text()).lexically_normal();
    if (relative.empty() || relative.is_absolute() || *relative.begin() == "..") {
      entry.refuse(excerpt(entry.text()) + " must lie inside the directory");
    }
    paths.push_back(directory / relative);
  }
  if (paths.empty()) manifest["specification"].refuse("list the files of the specification");
  return paths;
}

std::vector<fs::path> yaml_files_under(const fs::path& directory) {
  if (!fs::exists(directory / "system.yaml")) {
    throw Refusal("spec.unreadable",
                  directory.string() +
                      " has neither system.yaml nor ess-inputs.yaml; give the directory of a "
                      "specification, its one YAML file or its ir.json");
  }
  // A directory that links lead to is read once, so that a link to a parent is harmless.
  std::set<fs::path> visited = {fs::canonical(directory)};
  std::vector<fs::path> paths;
  for (fs::recursive_directory_iterator entry(directory,
                                              fs::directory_options::follow_directory_symlink);
       entry != end(entry); ++entry) {
    if (!entry->is_directory()) {
      if (is_among(entry->path().extension().string(), {".yaml", ".yml"})) paths.push_back(*entry);
    } else if (!visited.insert(fs::canonical(*entry)).second) {
      entry.disable_recursion_pending();
    }
  }
  return paths;
}

LoadedSpec load_directory(const fs::path& directory) {
  const fs::path manifest = directory / "ess-inputs.yaml";
  std::vector<fs::path> paths =
      fs::exists(manifest) ? listed_by_manifest(directory, manifest) : yaml_files_under(directory);
  std::ranges::sort(paths);
  std::vector<YamlNode> files;
  files.reserve(paths.size());
  for (const fs::path& path : paths) files.push_back(parse_spec_file(read_spec_file(path), path));
  if (files.empty()) throw Refusal("spec.unreadable", directory.string() + " has no YAML file");
  return lower_files(files);
}

}  // namespace

LoadedSpec load_spec_text(std::string_view text, const std::string& name) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (std::optional<Value> ir = parse_ir(text, name)) {
    return {.ir = std::move(*ir), .compact = without_whitespace(text)};
  }
  const YamlNode file = parse_spec_file(text, name);
  return lower_files({&file, 1});
}

LoadedSpec load_spec(const std::string& path) {
  try {
    if (fs::is_directory(path)) return load_directory(path);
  } catch (const fs::filesystem_error& error) {
    throw Refusal("spec.unreadable", (error.path1().empty() ? path : error.path1().string()) +
                                         ": " + error.code().message());
  }
  return load_spec_text(read_spec_file(path), path);
}

}  // namespace plumbline::ess
