// What the reports say of a model written in C++, whose history holds only numbers for its values.

#include <doctest/doctest.h>

#include <plumbline/plumbline.hpp>

#include "properties.hpp"

namespace plumbline::testing {
namespace {

struct Till {
  using State = int;
  using Input = int;  ///< what to pay in, or 0 to count
  using Output = int;
  static int initial() { return 0; }
  static Next<int> step(int held, int paid, const int* counted) {
    return paid != 0 ? Next<int>(held + paid)
                     : legal_if(counted == nullptr || *counted == held, held);
  }
  static std::string describe_state(int held) { return std::to_string(held) + " coins"; }
  static Spelling spell(int paid, const int* counted) {
    if (paid != 0) return {"pay", paid};
    return {"count", counted != nullptr ? Value(*counted) : Value()};
  }
};

/// 300 payments of 70, and a count that misses the last.
HistoryOf<Till> missed_payment() {
  HistoryOf<Till> history;
  for (int i = 0; i < 300; ++i) history.ok(history.invoke(0, 70), 0);
  history.ok(history.invoke(1, 0), 299 * 70);
  return history;
}

TEST_CASE("the shrunk history of a JSON report has a C++ model's own values") {
  const Till till;
  const auto history = missed_payment();
  const Value report = json_report(check(till, history), bind_model(till, history).get());
  std::string events;
  for (const Value& event : report["shrunk"].items()) {
    events += event["type"].text() + " " + event["f"].text() + " " + to_edn(event["value"]) + "; ";
  }
  CHECK(events == "invoke pay 70; ok pay 70; invoke count nil; ok count 20930; ");
}

TEST_CASE("the text and the page give the state that the shrunk history starts from") {
  const auto history = missed_payment();
  const Result result = check(Till{}, history);
  CHECK(text_report(result, nullptr).c_str() == doctest::Contains("from the state 20930 coins"));
  const std::string page = lanes_page(Till{}, history, result);
  CHECK(page.c_str() == doctest::Contains("from the state <code>20930 coins</code>"));
  CHECK(page.c_str() != doctest::Contains("<code>0 coins</code>"));
}

/// Sixteen keys under one revision, with no facts.
struct Store {
  using State = std::map<int, int>;
  using Input = std::pair<int, int>;  ///< a key, and what to put there or 0 to get
  using Output = int;
  static State initial() { return {}; }
  static Next<State> step(State rows, const Input& in, const int* seen) {
    if (in.second != 0) rows[in.first] = in.second;
    if (in.second != 0 || seen == nullptr || rows.at(in.first) == *seen) return rows;
    return illegal("Stale value.");
  }
  static Spelling spell(const Input& in, const int* seen) {
    if (in.second != 0) return {"put", Value::array({in.first, in.second})};
    return {"get", seen != nullptr ? *seen : in.first};
  }
};

TEST_CASE(
    "a stale read of a wide state keeps the newer write, and shows only the key that differs") {
  HistoryOf<Store> history;
  for (int i = 1; i <= 400; ++i) history.ok(history.invoke(0, {i % 16, 1000 + i}), 0);
  for (int i = 1; i <= 300; ++i) history.ok(history.invoke(0, {1 + i % 15, 2000 + i}), 0);
  history.ok(history.invoke(1, {0, 0}), 1384);
  const Result result = check(Store{}, history);
  const Explanation& explanation = result.explanation.value();
  CHECK(shrunk_words(result) == "put [0 1400]; get 0 -> 1384");
  CHECK(explanation.conflict.value().other.call == 399);
  CHECK(explanation.differences == std::vector<Difference>{{"key 0", "1400", "1384"}});
  CHECK(explanation.reason ==
        "`get 0 -> 1384` (call 700) is not possible: key 0 of the state was "
        "1400 and not 1384. The model says: \"Stale value\". It was possible until `put [0 1400]` "
        "(call 399) took effect and returned before the failing call began.");
  const std::string text = text_report(result, nullptr);
  CHECK(text.c_str() == doctest::Contains("key 0: expected 1400, seen 1384"));
  CHECK(text.c_str() != doctest::Contains("7 1"));
}

}  // namespace
}  // namespace plumbline::testing
