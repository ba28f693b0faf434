#include <filesystem>
#include <sstream>

#include <doctest/doctest.h>

#include <plumbline/ess.hpp>

#include "support/paths.hpp"
#include "value/sha256.hpp"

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

TEST_CASE("every published fixture has the published hash of its indented IR" *
          doctest::skip(testing::no_published_files())) {
  std::istringstream table(file_text(testing::published_path("ess/fixtures/expected.tsv")));
  int fixtures = 0;
  for (std::string name, hash, bytes; table >> name >> hash >> bytes;) {
    if (!name.ends_with(".yaml")) continue;
    CAPTURE(name);
    const Specification lowered =
        Specification::load(testing::published_path("ess/fixtures/" + name));
    CHECK(to_hex(sha256(to_json(lowered.ir(), 2) + "\n")) == hash);
    CHECK(lowered.digest_hint() == "");
    CHECK(Specification::parse(lowered.compact_ir()).digest() == lowered.digest());
    ++fixtures;
  }
  CHECK(fixtures == 25);
}

}  // namespace
}  // namespace plumbline::ess
