// Runs each row of tests/cases/INDEX.tsv through the command, in that directory. A row has the
// arguments, the exit statuses that are right, and the reason.

#include <sstream>

#include <doctest/doctest.h>

#include "cli/terminal.hpp"

namespace plumbline::testing {

TEST_CASE_FIXTURE(Terminal, "each small case exits as its index says") {
  const std::vector<std::string> rows = lines_of(file_text(source_path("tests/cases/INDEX.tsv")));
  REQUIRE(rows.size() > 30);
  for (std::size_t i = 1; i < rows.size(); ++i) {
    std::istringstream columns(rows[i]);
    std::string arguments;
    std::string exits;
    std::getline(std::getline(columns, arguments, '\t'), exits, '\t');
    const Ran ran = run("cd '" + source_path("tests/cases") + "' && plumbline " + arguments);
    INFO(rows[i], "\n", ran.out, ran.err);
    CHECK(has(" " + exits + " ", " " + std::to_string(ran.status) + " "));
    // A row that expects a refusal must not be met by a file or a flag that does not exist.
    CHECK_FALSE(has(ran.err, "No such file"));
    CHECK_FALSE(has(ran.err, "--help"));
  }
}

}  // namespace plumbline::testing
