// Runs the examples of the page that teaches the language.

#include <regex>
#include <sstream>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/ess.hpp>
#include <plumbline/formats.hpp>

#include "ir/system.hpp"
#include "support/paths.hpp"

namespace plumbline::ess {
namespace {

/// The lines of the page's fenced blocks of one language.
std::string fenced(const std::string& language) {
  std::istringstream page(testing::file_text(testing::source_path("docs/ess-language.md")));
  std::string text;
  bool inside = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) {
      inside = line == "```" + language;
    } else if (inside) {
      text += line + "\n";
    }
  }
  return text;
}

/// As operations of one client, one after another.
std::vector<Value> operations_in(const std::string& calls) {
  const std::regex form(R"re((\w+) +"(.*?)" +([\[{].*[\]}]) +(\S+))re");
  std::vector<Value> operations;
  std::istringstream lines(calls);
  for (std::string line; std::getline(lines, line);) {
    std::smatch parts;
    REQUIRE_MESSAGE(std::regex_match(line, parts, form), line);
    const std::size_t number = operations.size();
    operations.push_back(
        Value::object({{"operation_id", fmt::format("00000000-0000-4000-8000-{:012}", number)},
                       {"client", 0},
                       {"command", "hotel.desk." + parts.str(1)},
                       {"subject_key", parts.str(2)},
                       {"invoked_at", 2 * number},
                       {"returned_at", 2 * number + 1},
                       {"completion", "Returned"},
                       {"outcome", parts.str(4)},
                       {parts[4] == "read" ? "rows" : "input", parse_json(parts.str(3))}}));
  }
  return operations;
}

Verdict hotel_verdict(const Specification& hotel, const std::vector<Value>& operations) {
  const Value document = Value::object({{"format", "ess-history/3"},
                                        {"history_id", "00000000-0000-4000-8000-000000000000"},
                                        {"spec_digest", hotel.digest()},
                                        {"seed", 0},
                                        {"clients", 1},
                                        {"operations", Value::array(operations)}});
  return check(*make_checker(hotel), parse_history(to_json(document)), {.shrink = false}).verdict;
}

TEST_CASE("each call on the language's page has the answer shown, and could have no other") {
  const Specification hotel = Specification::parse(fenced("yaml"));
  const std::vector<Command>& commands = hotel.system().commands;
  std::vector<Value> run;
  for (const Value& shown : operations_in(fenced("calls"))) {
    CAPTURE(to_json(shown));
    run.push_back(shown);
    if (shown["outcome"] == "read") {
      run.back().put("rows", Value::array({"s1", "s2"}));
      CHECK(hotel_verdict(hotel, run) == Verdict::violation);
    } else {
      for (const Outcome& other :
           commands.at(index_of(commands, shown["command"].text())).outcomes) {
        run.back().put("outcome", other.name);
        CHECK((shown["outcome"] == other.name || hotel_verdict(hotel, run) == Verdict::violation));
      }
    }
    run.back() = shown;
    CHECK(hotel_verdict(hotel, run) == Verdict::linearizable);
  }
  CHECK(run.size() == 20);
}

TEST_CASE("a binding fires only for an event that passes its `where`") {
  const Specification hotel = Specification::parse(fenced("yaml"));
  const auto verdict = [&](const std::string& reason, bool recorded) {
    std::vector<Value> run = operations_in(R"(AddRoom "101" {"room": "101", "beds": 2} added
Book "s1" {"room": "101", "rate": "Flexible"} booked
Close "101" {"room": "101", "reason": ")" + reason +
                                           R"("} closed
Cancel "s1" {"stay": "s1"} too-late)");
    if (!recorded) run[2].erase("input");
    return hotel_verdict(hotel, run);
  };
  CHECK(verdict("flood", true) == Verdict::linearizable);
  CHECK(verdict("paint", true) == Verdict::violation);
  CHECK(verdict("paint", false) == Verdict::linearizable);
}

}  // namespace
}  // namespace plumbline::ess
