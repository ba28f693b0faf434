// The corners of the monitors, which random histories seldom reach. Each history gets the wrong
// verdict if one condition of one monitor is left out or is off by a moment.

#include <doctest/doctest.h>

#include <plumbline/builtin.hpp>

#include "search/decide.hpp"
#include "support/brute_force.hpp"

namespace plumbline::testing {
namespace {

struct ContainerCall {
  bool inserts;
  Value value;
  Instant invoked;
  Instant returned;
};

ContainerCall put(int value, Instant from, Instant to) { return {true, value, from, to}; }
ContainerCall take(int value, Instant from, Instant to) { return {false, value, from, to}; }
ContainerCall find_empty(Instant from, Instant to) { return {false, nullptr, from, to}; }
ContainerCall lost_take(Instant from) { return {false, nullptr, from, never}; }

void require_pass(std::string_view name, const std::vector<ContainerCall>& calls) {
  const bool stack = name == "stack";
  History history;
  for (const ContainerCall& each : calls) {
    Call call{
        .operation = each.inserts ? (stack ? "push" : "enqueue") : (stack ? "pop" : "dequeue"),
        .invoked = each.invoked,
        .returned = each.returned};
    if (each.inserts) call.input = each.value;
    if (each.returned == never) {
      call.status = Status::unanswered;
    } else {
      call.output = each.value;
    }
    history.add(call);
  }
  const auto model = bind_builtin(name, history);
  const std::vector<Entry> entries = entries_of(history, model->partitions()[0]);
  Watch watch({});
  const Decision decision = decide(*model, entries, {}, watch);
  REQUIRE(to_string(decision.verdict) == "Linearizable");
  REQUIRE(fault_in_order(*model, entries, decision.order) == "");
}

}  // namespace

TEST_CASE("a value that may enter as an empty result begins need not leave for it") {
  require_pass("stack", {put(1, 0, 1), find_empty(1, 1), put(2, 2, 2), put(3, 4, 4), lost_take(5),
                         take(2, 5, 6)});
}

TEST_CASE("one matching of unanswered removals that fails refutes nothing") {
  require_pass("priority-queue", {put(2, 0, 1), put(1, 0, 4), put(3, 1, 5), take(3, 2, 9),
                                  put(4, 3, 3), lost_take(5), lost_take(7)});
  require_pass("stack", {put(1, 1, 1), put(2, 2, 2), find_empty(2, 3), lost_take(3), lost_take(3),
                         put(3, 4, 4), put(4, 5, 5), put(5, 6, 6), lost_take(7), take(4, 7, 7)});
}

TEST_CASE("a value in the way of a removal may stay until that returns") {
  require_pass("stack", {put(1, 0, 0), put(2, 0, 1), put(3, 1, 1), put(4, 3, 4), take(1, 3, 8),
                         lost_take(5), take(2, 5, 5), lost_take(6)});
  require_pass("priority-queue", {put(4, 1, 3), put(3, 4, 5), put(2, 5, 6), put(1, 8, 8),
                                  take(3, 8, 9), lost_take(9), lost_take(9)});
}

TEST_CASE("a value that may enter as a larger one leaves is not in its way") {
  require_pass("priority-queue", {put(3, 0, 2), put(2, 0, 5), lost_take(2), take(2, 5, 5),
                                  put(1, 5, 5), find_empty(5, 13)});
}

TEST_CASE("an empty result may need an unanswered dequeue to go before an answered one") {
  require_pass("fifo-queue", {put(1, 1, 2), put(1, 3, 4), lost_take(4), find_empty(4, 6),
                              put(1, 4, 4), take(1, 6, 6)});
}

TEST_CASE("more calls may overlap on a queue than its alignment can follow") {
  for (const bool insertions_overlap : {true, false}) {
    std::vector<ContainerCall> calls;
    for (int i = 0; i < 70; ++i) {
      calls.push_back(insertions_overlap ? put(i % 2, 0, 100 + i) : put(i % 2, i, i));
      calls.push_back(take(i % 2, insertions_overlap ? 200 + i : 200, 200 + i));
    }
    require_pass("fifo-queue", calls);
  }
}

TEST_CASE("of two reads of a set that only grows, one holds the other") {
  History history;
  for (const int element : {1, 2}) {
    history.add({0, "add", std::nullopt, element, element, 0, 9});
    history.add({1, "read", std::nullopt, nullptr, Value::array({element}), 0, 9});
  }
  CHECK(to_string(check(*builtin_checker("set"), history).verdict) == "Violation");
}

}  // namespace plumbline::testing
