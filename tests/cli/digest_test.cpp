// The digest verb, and the upgrade of a history that was stored under an earlier digest.

#include <algorithm>

#include <doctest/doctest.h>

#include "cli/terminal.hpp"

namespace plumbline::testing {

TEST_CASE("digest --ir prints the bytes of the digest, which load as an ir.json") {
  const Terminal terminal;
  const std::string digest = terminal.run("plumbline digest --path corpus/library").out;
  const Ran hashed =
      terminal.run("plumbline digest --ir --path corpus/library | tee ir.json | sha256sum");
  CHECK(hashed.out.substr(0, 64) + "\n" == digest);
  CHECK(terminal.run("plumbline digest --path ir.json").out == digest);
}

TEST_CASE("a history under the digest that 0.1.0 gave opens after the changelog's step") {
  const Terminal terminal;
  const std::string history = file_text(source_path("tests/cases/old-digest.json"));
  const std::string variables = "SPEC='" + source_path("tests/cases/old-digest.yaml") +
                                "'; OLD=" + parse_json(history)["spec_digest"].text() + "; ";
  const std::string check = variables + R"(plumbline check --path "$SPEC" history.json)";
  REQUIRE(
      terminal.run("cp '" + source_path("tests/cases/old-digest.json") + "' history.json").status ==
      0);
  CHECK(has(terminal.run(check).err, "history.spec-digest-mismatch"));

  const std::vector<std::string> lines = lines_of(file_text(source_path("CHANGELOG.md")));
  const auto step =
      std::ranges::find_if(lines, [](const std::string& line) { return has(line, "s/$OLD/"); });
  REQUIRE(step != lines.end());
  REQUIRE(terminal.run(variables + *step).status == 0);
  const Ran upgraded = terminal.run(check);
  CHECK(upgraded.status == 0);
  CHECK(has(upgraded.out, "2 ok"));
}

}  // namespace plumbline::testing
