#include <filesystem>
#include <sstream>

#include <doctest/doctest.h>

#include "notation.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

std::string reference_path() { return source_path("../shared/reference/ltl.md"); }

/// The rows of the reference's tables of cases, without spaces or backquotes around the cells.
std::vector<std::vector<std::string>> reference_rows(std::size_t cells) {
  const std::string text = file_text(reference_path());
  const std::size_t start = text.find("## 4.");
  std::istringstream lines(text.substr(start, text.find("## 5.") - start));
  std::vector<std::vector<std::string>> rows;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("| ") || line.starts_with("| #") || line.starts_with("| Comm")) continue;
    std::istringstream row(line.substr(1));
    std::vector<std::string> found;
    for (std::string cell; std::getline(row, cell, '|');) {
      cell.erase(0, cell.find_first_not_of(" `"));
      found.push_back(cell.erase(cell.find_last_not_of(" `") + 1));
    }
    if (found.size() == cells) rows.push_back(found);
  }
  return rows;
}

std::string initials(const ltl::Evaluation& result) {
  return std::string(is_definite(result.validity) ? "D" : "P") +
         (is_true(result.validity) ? "T" : "F") + (result.requires_next ? "+" : "");
}

std::string trail(const ltl::Evaluation& result) {
  std::string text;
  for (const std::string& tag : result.tags) text += (text.empty() ? "" : ", ") + tag;
  return text.empty() ? "none" : text;
}

/// Trace, formula, validity and tags; the last may be left out. Repeats go through the cache.
void check_case(const std::string& states, const std::string& text, const std::string& validity,
                const std::string& tags) {
  INFO(states, " ", text);
  const Value trace = parse_json(states);
  const ltl::Formula<Value> formula = build(read_prefix(text));
  CHECK(initials(ltl::evaluate(formula, trace.items())) == validity);
  ltl::Monitor<Value> monitor(formula);
  for (int repeat = 0; repeat < 4; ++repeat) {
    monitor.reset();
    for (const Value& state : trace.items()) monitor.step(state);
    CHECK(initials(monitor.evaluation()) == validity);
    if (!tags.empty()) CHECK(trail(monitor.evaluation()) == tags);
  }
}

struct SetTo {
  std::optional<std::int64_t> number;
  [[nodiscard]] bool check(const Value& /*model*/) const { return number.has_value(); }
  void run(Value& model, int& /*real*/) const { model = *number; }
};

std::string run_outcome(const std::string& commands, const Prefix& formula,
                        ltl::OnProbablyFalse policy) {
  std::vector<SetTo> list;
  if (commands == "one, skipped") {
    list.emplace_back();
  } else if (commands != "none") {
    const Value numbers = parse_json("[" + commands + "]");
    for (const Value& number : numbers.items()) list.push_back({number.integer()});
  }
  const auto result =
      ltl::run_model([] { return std::pair(Value(0), 0); }, list, build(formula), policy);
  if (result) return "passes";
  return initials(result.report.evaluation) + " at step " +
         std::to_string(result.report.failure->step);
}

TEST_CASE("the published conformance cases hold" *
          doctest::skip(!std::filesystem::exists(reference_path()))) {
  std::size_t cases = 0;
  for (const std::size_t cells : {6, 7}) {
    for (const auto& row : reference_rows(cells)) {
      check_case(row[1], row[2], row[3], cells == 7 ? row[4] : "");
      ++cases;
    }
  }
  Prefix formula;
  for (const auto& row : reference_rows(5)) {
    if (row[1] != "the same") formula = read_prefix(row[1]);
    INFO(row[0], " ", formula.text());
    CHECK(run_outcome(row[0], formula, ltl::OnProbablyFalse::immediately) == row[2]);
    CHECK(run_outcome(row[0], formula, ltl::OnProbablyFalse::at_end) == row[3]);
    ++cases;
  }
  CHECK(cases == 126);
}

TEST_CASE("tags blame only the rules that failed") {
  check_case("[4,9]", "(tag o (always (and (tag even %2) (tag up inc) (tag some >0))))", "DF",
             "o, up, even");
  check_case("[4,6]", "(implies (tag guard %2) (tag then (next =5)))", "DF", "then");
  check_case("[4,6]", "(or (tag early =1) (tag late (next =1)))", "DF", "early, late");
  check_case("[4,6]", "(and (tag open (eventually =9)) (tag shut (next =1)))", "DF", "shut");
  check_case("[1,2,3,2]", "(tag u (always (bind v (tag once (next (always (not =v)))))))", "DF",
             "u, once");
  check_case("[1,2,1]", "(tag r (always (bind v (tag back (next (eventually =v))))))", "PF",
             "r, back");
  check_case("[5]", "(match! (%2 true) (>7 true))", "DF", "InexhaustiveMatch");
}

}  // namespace
}  // namespace plumbline::testing
