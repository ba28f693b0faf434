#include <filesystem>

#include <doctest/doctest.h>

#include <plumbline/ess.hpp>

#include "support/paths.hpp"

namespace plumbline::ess {
namespace {

using testing::file_text;

/// A published directory, or the one YAML file in it.
std::string source_in(const std::filesystem::path& directory) {
  if (exists(directory / "system.yaml")) return directory;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    if (entry.path().extension() == ".yaml") return entry.path();
  }
  return {};
}

TEST_CASE("every published specification has its published digest" *
          doctest::skip(testing::no_published_files())) {
  const std::string published = file_text(testing::published_path("ess/specs/SOURCES.md"));
  int specifications = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(testing::published_path("ess/specs"))) {
    if (!entry.is_directory()) continue;
    const std::string name = entry.path().filename();
    CAPTURE(name);
    const Specification lowered = Specification::load(source_in(entry.path()));
    const std::string ir_path = entry.path() / "ir.json";
    CHECK(lowered.compact_ir() == file_text(ir_path));
    CHECK(published.find("`" + name + "` | `" + lowered.digest() + "`") != std::string::npos);
    CHECK(lowered.digest_hint().empty());
    CHECK(Specification::load(ir_path).digest() == lowered.digest());
    CHECK(Specification::parse(to_json(lowered.ir(), 2) + "\r\n", "ir.json").digest() ==
          lowered.digest());
    ++specifications;
  }
  CHECK(specifications == 18);
}

}  // namespace
}  // namespace plumbline::ess
