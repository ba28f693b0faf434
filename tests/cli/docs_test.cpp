// Runs the manual's command examples that read only bundled files.

#include <filesystem>

#include <doctest/doctest.h>

#include "cli/terminal.hpp"

namespace plumbline::testing {
namespace {

struct Example {
  std::string command;
  std::string output;  ///< as shown after a `$` prompt; `...` stands for any lines
};

/// A command starts a line, after indentation or a prompt, and goes on past a backslash.
std::vector<Example> examples_in(const std::string& page) {
  std::vector<Example> examples;
  const std::vector<std::string> lines = lines_of(page);
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    const std::size_t start = line->find_first_not_of("$ ");
    if (start == std::string::npos || line->compare(start, 10, "plumbline ") != 0) continue;
    const bool prompted = line->starts_with('$');
    Example example{line->substr(start)};
    while (line->ends_with('\\')) example.command += "\n" + *++line;
    while (prompted && !line[1].starts_with("```") && !line[1].starts_with("$ ")) {
      example.output += *++line + "\n";
    }
    if (has(example.command, " corpus/")) examples.push_back(example);
  }
  return examples;
}

void check_shown(const std::string& shown, const std::string& printed) {
  if (!has(shown, "...\n")) {
    CHECK(printed == shown);
    return;
  }
  for (const std::string& line : lines_of(shown)) {
    INFO(line);
    CHECK((line.ends_with("...") || has(printed, line + "\n")));
  }
}

}  // namespace

TEST_CASE("the examples in the docs run, and print what is shown") {
  const bool no_sqlite = !std::filesystem::exists(build_path("tools/targets/sqlite_target"));
  std::size_t count = 0;
  for (const auto& page : std::filesystem::directory_iterator(source_path("docs"))) {
    if (page.path().extension() != ".md") continue;
    const Terminal terminal;
    std::filesystem::create_directory_symlink(source_path("tools"), terminal.path("tools"));
    std::filesystem::create_directory_symlink(build_path(""), terminal.path("build"));
    for (const Example& example : examples_in(file_text(page.path()))) {
      if (has(example.command, "sqlite_target") && no_sqlite) continue;
      const Ran ran = terminal.run("{ " + example.command + "\n} 2>&1");
      INFO(page.path().filename().string(), ": ", example.command, "\n", ran.out);
      if (example.output.empty()) {
        CHECK((ran.status == 0 || ran.status == 1));
      } else {
        check_shown(example.output, ran.out);
      }
      ++count;
    }
  }
  CHECK(count >= 8);
}

}  // namespace plumbline::testing
