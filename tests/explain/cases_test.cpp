// Small histories whose explanations are easy to get wrong.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/builtin.hpp>
#include <plumbline/ess.hpp>
#include <plumbline/formats.hpp>

#include "properties.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

using doctest::Contains;

Explanation explanation_of(const std::string& file, const char* name,
                           const char* initial = nullptr) {
  const History history = read_history(source_path("tests/cases/" + file));
  const auto model = bind_builtin(
      name, history, initial != nullptr ? std::optional(parse_json(initial)) : std::nullopt);
  const Result result = checked(*model);
  CHECK(broken_promise(*model, result) == "");
  return result.explanation.value();
}

TEST_CASE("two swaps that race for one value are each named") {
  const Explanation explanation = explanation_of("reason-state-was-needed.edn", "cas-register");
  CHECK(explanation.reason.c_str() == Contains("needs the value 4, but the state was 1"));
  CHECK(explanation.conflict.value().other.place == "line 1");
}

TEST_CASE("a value of the initial state does not come from the future") {
  const Explanation explanation =
      explanation_of("reason-future-but-initial.edn", "fifo-queue", "[1,2]");
  CHECK(explanation.reason.c_str() == Contains("needs 2 at the front, but the state was [1 2]"));
  CHECK(explanation.reason.c_str() != Contains("enqueue"));
}

TEST_CASE("a state that only the shrunk history has is said to be its own") {
  CHECK(explanation_of("reason-state-from-shrunk.jsonl", "cas-register", "2")
            .reason.starts_with("In the shrunk history, "));
}

TEST_CASE("a drain is not blamed for an element that is dequeued twice") {
  const Explanation explanation = explanation_of("drain-blamed.edn", "fifo-queue");
  CHECK(explanation.failing.place == "line 5");
  CHECK(explanation.shrunk.value().calls.size() == 3);
}

TEST_CASE("a heap whose prefixes are too hard to search still shrinks, and has a reason") {
  const Explanation explanation =
      explanation_of("shrink-heap-82-of-82.jsonl", "priority-queue", "[2,3]");
  CHECK(explanation.certainty == Certainty::fails);
  CHECK(explanation.shrunk.value().calls.size() <= 12);
  CHECK(explanation.reason.c_str() == Contains("but the state was"));
}

TEST_CASE("two picks of a shop's last item name the guard that the second fails") {
  const auto shop = ess::Specification::load(source_path("bench/workloads/shop"));
  const auto call = [](int id, const char* command, const char* outcome, const char* more,
                       int invoked) {
    return fmt::format(
        R"({{"operation_id":"00000000-0000-4000-8000-{0:012}","client":{0},"subject_key":"p",)"
        R"("command":"shop.stock.{1}","outcome":"{2}","input":{{"sku":"p"{3}}},)"
        R"("invoked_at":{4},"returned_at":{5},"completion":"Returned"}})",
        id, command, outcome, more, invoked, invoked + 2);
  };
  const History history = parse_history(fmt::format(
      R"({{"format":"ess-history/3","history_id":"00000000-0000-4000-8000-00000000f001",)"
      R"("spec_digest":"{}","seed":0,"clients":4,"operations":[{},{},{}]}})",
      shop.digest(), call(1, "AddProduct", "added", R"(,"on_hand":1)", 1),
      call(2, "Pick", "picked", "", 5), call(3, "Pick", "picked", "", 6)));
  const Result result = check(*ess::make_checker(shop), history);
  CHECK(result.explanation.value().reason.c_str() ==
        Contains("needs the guard `on_hand < 1` of `sold-out` to be false (on_hand is 0)"));
}

}  // namespace
}  // namespace plumbline::testing
