// Reads of the bundled library's views, through the whole ESS checker.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/ess.hpp>
#include <plumbline/formats.hpp>
#include <plumbline/report.hpp>

#include "search/live.hpp"
#include "support/paths.hpp"

namespace plumbline::ess {
namespace {

constexpr Instant lost = -1;

struct Line {
  int client;
  std::string name;
  std::string subject;
  Instant invoked;
  Instant returned;
  std::string outcome;
  Value rows;
};
using Lines = std::vector<Line>;

Line reading(int client, const std::string& view, Instant at, std::vector<Value> rows) {
  return {client, view, "", at, at + 1, "read", Value::array(std::move(rows))};
}

Lines operator+(Lines lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
  return lines;
}

History history_of(const Lines& lines) {
  Value operations = Value::array();
  for (const Line& line : lines) {
    const bool answered = line.returned != lost;
    operations.push(Value::object(
        {{"operation_id", fmt::format("00000000-0000-4000-8000-{:012}", operations.items().size())},
         {"client", line.client},
         {"command", "library.lending." + line.name},
         {"subject_key", line.subject},
         {"invoked_at", line.invoked},
         {"returned_at", answered ? Value(line.returned) : Value()},
         {"completion", answered ? "Returned" : "Indeterminate"},
         {"outcome", answered ? Value(line.outcome) : Value()},
         {"rows", line.rows}}));
  }
  Value document = parse_json(testing::file_text(testing::source_path("corpus/library-good.json")));
  document.put("clients", 64);
  document.put("operations", operations);
  return parse_history(to_json(document));
}

Specification library() { return Specification::load(testing::source_path("corpus/library")); }

Result check_library(const History& history, const CheckOptions& own = {},
                     const Options& options = {}) {
  return check(*make_checker(library(), own), history, options);
}

std::string outcome_of(const Result& result) {
  if (!result.read) return std::string(to_string(result.verdict));
  return result.read->anomaly + " of " + result.read->subject;
}

const Lines lent = {{0, "AddCopy", "a", 0, 1, "added"},
                    {1, "AddCopy", "b", 0, 1, "added"},
                    {0, "Borrow", "a", 2, 3, "too-long"},
                    {0, "Borrow", "a", 10, 12, "lent"}};

TEST_CASE("each anomaly is found, and its shrunk history is the same violation") {
  struct Case {
    Lines lines;
    std::string expected;
    std::size_t shrunk_calls;
  };
  const Lines later = {{1, "Borrow", "a", 40, 41, "unavailable"},
                       {1, "Return", "a", 50, 51, "returned"}};
  const std::vector<Case> cases = {
      {lent + Lines{reading(0, "OnLoan", 20, {})} + later, "stale-read of a", 3},
      {lent + Lines{reading(1, "OnLoan", 5, {"a"})} + later, "future-read of a", 2},
      {lent + Lines{reading(1, "Catalogue", 20, {"b", "c", "a"})}, "future-read of c", 1},
      {lent + Lines{reading(1, "Catalogue", 20, {"a", "b", "b"})}, "duplicate-row of b", 2},
      {lent + Lines{reading(2, "Catalogue", 20, {}), reading(2, "Catalogue", 30, {"b"})},
       "not-converged of a", 4},
  };
  for (const Case& each : cases) {
    CAPTURE(each.expected);
    const History history = history_of(each.lines);
    const Result result = check_library(history, {.settle = 1});
    REQUIRE(outcome_of(result) == each.expected);
    CHECK(result.explanation->failing.call == result.read->call);
    const std::vector<Entry> entries = entries_of(*result.explanation->shrunk);
    CHECK(entries.size() == each.shrunk_calls);
    const History shrunk = parse_history(history_text(history, entries));
    const Result again = check_library(shrunk, {.settle = 1});
    REQUIRE(outcome_of(again) == each.expected);
    CHECK(shrunk.place(again.read->call) == history.place(result.read->call));
  }
}

TEST_CASE("a stale read names the client's own call") {
  const Result result = check_library(history_of(lent + Lines{reading(0, "OnLoan", 20, {})}));
  REQUIRE(result.explanation->conflict);
  CHECK(result.explanation->conflict->other.call == 3);
  CHECK(result.explanation->reason.find("Borrow") != std::string::npos);
}

TEST_CASE("a stale read after a long life shrinks to its end") {
  Lines lines = {{0, "AddCopy", "a", 0, 1, "added"}};
  for (Instant at = 10; at < 5000; at += 10) {
    lines.push_back({0, "Borrow", "a", at, at + 1, "lent"});
    lines.push_back({1, "Return", "a", at + 2, at + 3, "returned"});
  }
  lines.push_back(reading(1, "OnLoan", 6000, {"a"}));
  const History history = history_of(lines);
  const std::vector<Entry> entries = entries_of(*check_library(history).explanation->shrunk);
  CHECK(entries.size() == 10);
  CHECK(entries[8].call == lines.size() - 2);
  CHECK(outcome_of(check_library(parse_history(history_text(history, entries)))) ==
        "stale-read of a");
}

TEST_CASE("only a client's own writes must show") {
  CHECK(check_library(history_of(lent + Lines{reading(1, "OnLoan", 20, {})})));
  CHECK(check_library(history_of(lent + Lines{reading(0, "OnLoan", 12, {})})));
  CHECK(check_library(history_of(lent + Lines{reading(0, "Catalogue", 20, {})})));
}

TEST_CASE("a write that returns as a read begins is not yet an own write") {
  const Lines returned = {{0, "Return", "a", 18, 20, "returned"}};
  CHECK(check_library(history_of(lent + returned + Lines{reading(0, "OnLoan", 20, {"a"})})));
  const Lines shelved = {{0, "AddCopy", "a", 0, 1, "added"},
                         {0, "Borrow", "a", 2, 3, "lent"},
                         {0, "Borrow", "a", 4, 30, "lent"},
                         {1, "Return", "a", 30, 31, "returned"},
                         {1, "Return", "a", 50, 51, "returned"}};
  CHECK(check_library(history_of(shelved + Lines{reading(0, "OnLoan", 30, {})})));
  CHECK(outcome_of(check_library(history_of(shelved + Lines{reading(0, "OnLoan", 31, {})}))) ==
        "stale-read of a");
}

TEST_CASE("an unanswered call is in no live configuration before it is invoked") {
  const History history = history_of({{0, "AddCopy", "a", 0, 1, "added"},
                                      {1, "Borrow", "a", 2, lost},
                                      {0, "Return", "a", 10, 11, "returned"},
                                      {0, "Borrow", "a", 20, 21, "too-long"},
                                      {2, "Borrow", "a", 100, lost}});
  Watch watch({});
  const Checked checked = make_checker(library())->run(history, {}, watch);
  LiveSearch search(*checked.model, Fidelity::merged, watch);
  const std::vector<CallId> calls = {0, 1, 2, 3, 4};
  REQUIRE(search.run(entries_of(history, calls), 1000).exhaustive);
  std::size_t late = 0;
  for (const LiveConfiguration& configuration : search.configurations()) {
    if (configuration.ready != 100) continue;
    CHECK(configuration.passed == search.deadlines());
    ++late;
  }
  CHECK(late == 1);
}

TEST_CASE("reads that cannot be held to their consistency are listed with the reason") {
  const Result result =
      check_library(history_of(lent + Lines{reading(0, "Catalogue", 11, {}),
                                            {0, "OnLoan", "", 20, lost},
                                            {0, "OnLoan", "", 21, 22, "read"},
                                            reading(0, "Catalogue", 30, {}),
                                            reading(0, "Catalogue", 40, {"a", "b"})}),
                    {.settle = 1});
  CHECK(result);
  CHECK(result.reads_judged == 1);
  REQUIRE(result.not_judged.size() == 4);
  CHECK(result.not_judged[0].reason.starts_with("before-writes-stop: "));
  CHECK(result.not_judged[1].reason == "the read never answered");
  CHECK(result.not_judged[2].reason == "the read recorded no rows");
  CHECK(result.not_judged[3].reason.starts_with("before-settle: "));
}

TEST_CASE("one lost creation explains one row") {
  const auto outcome = [](const Lines& lines) {
    return outcome_of(check_library(history_of(lines)));
  };
  const Lines early = {{0, "AddCopy", "", 0, lost}};
  const Lines late = {{1, "AddCopy", "", 20, lost}};
  CHECK(outcome(early + Lines{reading(1, "Catalogue", 10, {"x"})}) == "Linearizable");
  CHECK(outcome(late + Lines{reading(1, "Catalogue", 10, {"x"})}) == "future-read of x");
  CHECK(outcome(early + Lines{reading(1, "OnLoan", 10, {"x"})}) == "future-read of x");
  CHECK(outcome(early + Lines{reading(1, "Catalogue", 10, {"x", "y"})}) == "future-read of y");
  CHECK(outcome(early + Lines{{2, "Borrow", "x", 5, lost}, reading(1, "OnLoan", 10, {"x"})}) ==
        "Linearizable");

  // Whichever creation the commands gave `y`, the early one must go to the row that is read early.
  const Lines borrowed = {{2, "Borrow", "y", 30, 31, "lent"}};
  CHECK(outcome(early + late + borrowed + Lines{reading(1, "Catalogue", 10, {"x"})}) ==
        "Linearizable");
  CHECK(outcome(early + late + borrowed + Lines{reading(1, "Catalogue", 10, {"y"})}) ==
        "Linearizable");
  CHECK(outcome(early + borrowed + Lines{reading(1, "Catalogue", 10, {"x"})}) ==
        "future-read of x");
}

TEST_CASE("an open start explains rows from before the log") {
  const History history =
      history_of({{0, "Return", "a", 10, 11, "returned"}, reading(1, "OnLoan", 0, {"a", "old"})});
  CHECK(check_library(history, {.open_start = true}));
  const History stale =
      history_of({{0, "Return", "a", 10, 11, "returned"}, reading(0, "OnLoan", 20, {"a"})});
  CHECK(outcome_of(check_library(stale, {.open_start = true})) == "stale-read of a");
}

TEST_CASE("many unanswered calls on one subject leave its reads within the budget") {
  Lines lines = {{0, "AddCopy", "a", 0, 1, "added"}};
  for (int i = 0; i < 60; ++i)
    lines.push_back({i, i % 2 == 0 ? "Borrow" : "Return", "a", 10 + i, lost});
  lines.push_back(reading(0, "OnLoan", 100, {"a"}));
  CHECK(check_library(history_of(lines)));
  lines.push_back(reading(0, "OnLoan", 5, {"a"}));
  CHECK(outcome_of(check_library(history_of(lines))) == "future-read of a");
}

TEST_CASE("the first wrong read is reported on any number of threads") {
  Lines lines;
  for (Instant copy = 0; copy < 2000; ++copy) {
    const std::string name = std::to_string(copy);
    lines.push_back({0, "AddCopy", name, 10 * copy, 10 * copy + 1, "added"});
    lines.push_back({0, "Borrow", name, 10 * copy + 2, 10 * copy + 3, "lent"});
    lines.push_back(reading(0, "OnLoan", 10 * copy + 4,
                            copy % 700 == 699 ? std::vector<Value>{} : std::vector<Value>{name}));
    lines.push_back({0, "Return", name, 10 * copy + 6, 10 * copy + 7, "returned"});
  }
  const History history = history_of(lines);
  const Result alone = check_library(history, {}, {.threads = 1});
  const Result together = check_library(history, {}, {.threads = 7});
  CHECK(outcome_of(alone) == "stale-read of 699");
  CHECK(outcome_of(together) == outcome_of(alone));
  CHECK(together.steps == alone.steps);
}

}  // namespace
}  // namespace plumbline::ess
