// What the reports say of a model written in C++, whose history holds only numbers for its values.

#include <doctest/doctest.h>

#include <plumbline/plumbline.hpp>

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

}  // namespace
}  // namespace plumbline::testing
