// Users' models on cells: the example of docs/cells.md, the corners of the API, and the etcd model.

#include <limits>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "../../tools/harness/etcd_model.hpp"
#include "support/paths.hpp"

namespace {

// clang-format off
struct Warehouse {
  enum Kind { ship, restock, count };
  struct Input { Kind kind; std::string item; int units; };
  using Output = std::int64_t;  // the number of a shipment, or the units counted

  plumbline::Table<std::string, std::int64_t> stock{"stock"};
  plumbline::Cell<std::int64_t> shipments{"shipments"};

  plumbline::Legal step(plumbline::Cells& cells, const Input& in, const Output* seen) const {
    const auto held = cells.get(stock(in.item));
    if (in.kind == restock) cells.set(stock(in.item), held + in.units);
    if (in.kind == count && seen) cells.expect(held, *seen);
    if (in.kind == ship) {
      if (held < in.units) return plumbline::illegal("ships more than is in stock");
      cells.set(stock(in.item), held - in.units);
      cells.set(shipments, cells.get(shipments) + 1);
      if (seen) cells.expect(shipments, *seen);
    }
    return true;
  }
};
// clang-format on

/// A model whose step is given as a function of the cells, an input and an output.
template <class Step>
struct Stepping {
  using Input = std::int64_t;
  using Output = std::int64_t;
  plumbline::Legal step(plumbline::Cells& cells, Input input, const Output* seen) const {
    return run(cells, input, seen);
  }
  [[nodiscard]] bool read_only(Input input) const { return input < 0; }
  Step run;
};

/// One call after another, each an input and its output.
template <class Step>
plumbline::Result in_turn(Step step, const std::vector<std::array<std::int64_t, 2>>& calls) {
  plumbline::HistoryOf<Stepping<Step>> history;
  for (const auto& [input, output] : calls) history.ok(history.invoke(0, input), output);
  return plumbline::check(Stepping<Step>{step}, history);
}

template <class Step>
std::string refusal_of(Step step, const std::vector<std::array<std::int64_t, 2>>& calls) {
  try {
    return std::string(to_string(in_turn(step, calls).verdict));
  } catch (const plumbline::Refusal& refusal) {
    return refusal.code();
  }
}

using plumbline::Cells;
using Seen = const std::int64_t*;

}  // namespace

TEST_CASE("the manual's model on cells") {
  plumbline::HistoryOf<Warehouse> history;
  history.add_indeterminate(0, {Warehouse::restock, "nails", 5}, 0);
  history.add(1, {Warehouse::ship, "nails", 3}, 1, {1, 2});
  history.add(1, {Warehouse::count, "nails", 0}, 2, {3, 4});
  CHECK(plumbline::check(Warehouse{}, history).order == std::vector<plumbline::CallId>{0, 1, 2});

  history.add(1, {Warehouse::ship, "nails", 3}, 2, {5, 6});
  const plumbline::Result result = plumbline::check(Warehouse{}, history);
  REQUIRE(result.verdict == plumbline::Verdict::violation);
  CHECK(result.explanation->failing.call == 3);
  CHECK(result.explanation->reason.find("ships more than is in stock") != std::string::npos);
  CHECK(plumbline::is_lanes_page(plumbline::lanes_page(Warehouse{}, history, result)));

  using plumbline::testing::file_text;
  using plumbline::testing::source_path;
  const std::string page = file_text(source_path("docs/cells.md"));
  const std::size_t code = page.find("```cpp\n") + 7;
  CHECK(file_text(source_path("tests/cells/api_test.cpp"))
            .find(page.substr(code, page.find("```", code) - code)) != std::string::npos);
}

TEST_CASE("a cell holds any hashable type, and a step may take its plain value") {
  struct Row {
    std::string text;
    std::int64_t writes;
  };
  const plumbline::Table<int, Row> rows("rows");
  const auto step = [&](Cells& cells, std::int64_t key, Seen seen) {
    const Row row = cells.get(rows(key));
    cells.set(rows(key), {row.text + "x", row.writes + 1});
    return seen == nullptr || *seen == std::ssize(row.text);
  };
  CHECK(in_turn(step, {{1, 0}, {2, 0}, {1, 1}}));
  CHECK(in_turn(step, {{1, 0}, {2, 1}}).verdict == plumbline::Verdict::violation);
}

TEST_CASE("integers keep their order over their whole range") {
  constexpr std::uint64_t half = std::uint64_t{1} << 63;
  const plumbline::Cell<std::uint64_t> wide("wide", half - 1);
  const auto step = [&](Cells& cells, std::int64_t amount, Seen seen) {
    cells.set(wide, cells.get(wide) + amount);
    return seen == nullptr || (cells.get(wide) >= half) == (*seen == 1);
  };
  CHECK(in_turn(step, {{0, 0}, {1, 1}, {5, 1}}));
  CHECK(in_turn(step, {{1, 0}}).verdict == plumbline::Verdict::violation);

  const plumbline::Cell<std::int64_t> total("total", 1);
  const auto add = [&](Cells& cells, std::int64_t amount, Seen /*seen*/) {
    cells.set(total, cells.get(total) + amount);
    return cells.get(total) > 0;
  };
  CHECK(refusal_of(add, {{std::numeric_limits<std::int64_t>::max(), 0}}) == "model.value");
}

TEST_CASE("an unknown cell starts within its type") {
  const plumbline::Table<int, std::uint8_t> small("small", [](int) { return std::nullopt; });
  const auto above = [&](Cells& cells, std::int64_t bound, Seen /*seen*/) {
    return cells.get(small(0)) > bound;
  };
  CHECK(in_turn(above, {{254, 0}}));
  CHECK(in_turn(above, {{255, 0}}).verdict == plumbline::Verdict::violation);
}

TEST_CASE("keys that a step names after taking a plain value are listed") {
  const plumbline::Cell<std::int64_t> clock("clock");
  const plumbline::Table<std::int64_t, std::int64_t> rows("rows");
  const auto step = [&](Cells& cells, std::int64_t key, Seen seen) {
    const std::int64_t now = cells.get(clock) + 1;
    cells.set(clock, now);
    cells.set(rows(key), now);
    const auto is_set = [&](std::int64_t other) { return cells.get(rows(other)) != 0; };
    return seen == nullptr || *seen == std::ranges::count_if(cells.keys(rows, 0, 100), is_set);
  };
  CHECK(in_turn(step, {{5, 1}, {3, 2}, {5, 2}}));
  CHECK(in_turn(step, {{5, 1}, {3, 1}}).verdict == plumbline::Verdict::violation);
}

TEST_CASE("a model that breaks the rules of cells is refused, not misjudged") {
  const auto local_table = [](Cells& cells, std::int64_t value, Seen /*seen*/) {
    cells.set(plumbline::Cell<std::int64_t>("fresh"), value);
    return true;
  };
  CHECK(refusal_of(local_table, {{1, 0}, {2, 0}}) == "model.cells");

  const plumbline::Table<std::int64_t, std::int64_t> table("table");
  const auto computed_key = [&](Cells& cells, std::int64_t input, Seen /*seen*/) {
    cells.keys(table, 0, 100);
    cells.set(table(*cells.get(table(0)) + input), 1);
    cells.set(table(0), 1);
    return true;
  };
  CHECK(refusal_of(computed_key, {{7, 0}, {7, 0}}) == "model.cells");

  const auto false_fact = [&](Cells& cells, std::int64_t /*input*/, Seen /*seen*/) {
    cells.set(table(0), *cells.get(table(0)) + 1);
    return true;
  };
  CHECK(refusal_of(false_fact, {{-1, 0}}) == "model.fact");
}

TEST_CASE("the etcd model finds the revisions at which unanswered transactions took effect") {
  const auto put = [](const char* key, int expected, const char* value) {
    return fmt::format(
        R"({{"Call": 0, "Output": {{"Error": "timeout"}}, "Input": {{"Type": "txn", "Txn": {{
          "Conditions": [{{"Key": "{0}", "ExpectedRevision": {1}}}], "OperationsOnSuccess":
          [{{"Type": "put-operation", "Put": {{"Key": "{0}", "Value": {{"Value": "{2}"}}}}}}]}}}}}})",
        key, expected, value);
  };
  const auto verdict = [&](const char* value, int changed_at, int count, int revision) {
    plumbline::HistoryOf<etcd::Model> history;
    const std::string range = fmt::format(
        R"({{"Call": 1, "Return": 2, "Input": {{"Type": "range", "Range": {{"Start": "a", "End": "z",
          "Limit": 1}}}}, "Output": {{"Revision": {}, "Range": {{"Count": {}, "KVs":
          [{{"Key": "a", "Value": {{"Value": "{}"}}, "ModRevision": {}}}]}}}}}})",
        revision, count, value, changed_at);
    for (const std::string& line : {put("a", 0, "1"), put("b", 0, "2"), put("a", 3, "3"), range}) {
      etcd::add_call(history, plumbline::parse_json(line));
    }
    return to_string(plumbline::check(etcd::Model{}, history).verdict);
  };
  CHECK(verdict("1", 2, 1, 2) == "Linearizable");
  CHECK(verdict("3", 4, 2, 4) == "Linearizable");
  CHECK(verdict("3", 3, 1, 3) == "Violation");
  CHECK(verdict("3", 4, 1, 4) == "Violation");
  CHECK(verdict("9", 2, 1, 2) == "Violation");
}
