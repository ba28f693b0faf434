// Reads of a shop's views, through the whole ESS checker: filters on fields, parameters, a command
// that changes many rows, and calls without inputs.

#include <set>

#include <doctest/doctest.h>

#include "shop_history.hpp"

namespace plumbline::testing {
namespace {

using ess::Specification;

std::string shop_verdict(const Specification& shop, const ShopCalls& calls, bool inputs = true) {
  const Result result = check_shop(shop, inputs ? calls : without_inputs(calls));
  return result.read ? result.read->anomaly + " of " + result.read->subject
                     : std::string(to_string(result.verdict));
}

ShopCalls operator+(ShopCalls calls, const ShopCall& more) {
  calls.push_back(more);
  return calls;
}

ShopCall listing(int client, const std::string& view, std::set<std::string> rows,
                 const char* input = "null") {
  return {client, view, "", "read", parse_json(input), std::move(rows)};
}

ShopCall adding(const std::string& sku, int count) {
  return {0, "AddProduct", sku, "added", Value::object({{"sku", sku}, {"on_hand", count}})};
}

ShopCall ordering(const std::string& order, const std::string& customer) {
  return {1, "PlaceOrder", order, "placed",
          Value::object({{"customer_id", customer}, {"total", 5}})};
}

ShopCall cancelling_all(const std::string& customer) {
  return {0, "CancelAll", "", "done", Value::object({{"customer_id", customer}})};
}

ShopCall on_product(const std::string& command, const std::string& sku,
                    const std::string& outcome) {
  return {0, command, sku, outcome, Value::object({{"sku", sku}})};
}

const ShopCalls customers = {{1, "Register", "c1", "registered", Value::object()},
                             {1, "Register", "c2", "registered", Value::object()}};

TEST_CASE("a reader answers only for its own calls that name or change the row") {
  const Specification shop = shop_plus();
  const ShopCalls placed = customers + ordering("o1", "c1") + ordering("o2", "c1") +
                           ordering("o3", "c2") +
                           ShopCall{1, "Cancel", "o1", "done", parse_json(R"({"order_id":"o1"})")};
  const ShopCall refused = {0, "Pay", "o2", "too-little",
                            parse_json(R"({"order_id":"o2","amount":1})")};
  for (const bool inputs : {true, false}) {
    CHECK(shop_verdict(shop, placed + refused + listing(0, "OpenOrders", {"o1", "o2"}), inputs) ==
          "Linearizable");
    CHECK(shop_verdict(shop, placed + refused + listing(0, "OpenOrders", {"o1"}), inputs) ==
          "stale-read of o2");
    CHECK(shop_verdict(shop, placed + cancelling_all("c1") + listing(0, "OpenOrders", {"o1", "o3"}),
                       inputs) == "Linearizable");
  }
  const ShopCalls stale = placed + cancelling_all("c1") + listing(0, "OpenOrders", {"o2"});
  CHECK(shop_verdict(shop, stale) == "stale-read of o2");
  CHECK(shop_verdict(shop, stale, false) == "Linearizable");
  const ShopCall too_late = {2, "Cancel", "o2", "wrong-state"};
  CHECK(shop_verdict(shop, stale + too_late, false) == "stale-read of o2");
}

TEST_CASE(
    "a filter on a field is judged, on recorded values and on those that later calls reveal") {
  const Specification shop = shop_plus();
  const ShopCalls added = {adding("a", 1)};
  CHECK(check_shop(shop, added + listing(0, "InStock", {"a"})).reads_judged == 1);
  CHECK(shop_verdict(shop, added + listing(0, "InStock", {})) == "stale-read of a");
  CHECK(shop_verdict(shop, added + listing(0, "InStock", {}), false) == "Linearizable");
  CHECK(shop_verdict(shop, added + listing(0, "InStock", {"ghost"}), false) ==
        "future-read of ghost");
  CHECK(shop_verdict(shop,
                     added + listing(0, "InStock", {"a"}) + on_product("Pick", "a", "sold-out"),
                     false) == "future-read of a");
}

TEST_CASE("an unanswered call excuses only the rows that it could change") {
  const Specification shop = shop_plus();
  const ShopCalls added = {adding("a", 1), adding("b", 1)};
  const ShopCall without_a = listing(1, "Catalogue", {"b"});
  CHECK(shop_verdict(shop, added + ShopCall{1, "Register", "", "", Value::object()} + without_a) ==
        "not-converged of a");
  CHECK(shop_verdict(shop, added + on_product("Discontinue", "b", "") + without_a) ==
        "not-converged of a");
  CHECK(shop_verdict(shop, added + on_product("Restock", "a", "") + without_a) ==
        "not-converged of a");
  CHECK(shop_verdict(shop, added + on_product("Discontinue", "a", "") + without_a) ==
        "Linearizable");
}

TEST_CASE("a converged view holds an unanswered call on which another row's answer rests") {
  const Specification shop = shop_plus(more_views);
  const ShopCalls blocked =
      customers + ShopCall{0, "Block", "c1", "", parse_json(R"({"customer_id":"c1"})")};
  const ShopCall refused = {1, "PlaceOrder", "", "blocked", ordering("", "c1").input};
  const ShopCall both = listing(2, "Actives", {"c1", "c2"});
  CHECK(shop_verdict(shop, blocked + ordering("o1", "c1") + both) == "Linearizable");
  CHECK(shop_verdict(shop, blocked + refused + both) == "not-converged of c1");

  ShopCalls swept = customers + ordering("o1", "c1") + ordering("o2", "c1") + cancelling_all("c1");
  swept.back().outcome.clear();
  const ShopCall too_late = {1, "Cancel", "o2", "wrong-state", parse_json(R"({"order_id":"o2"})")};
  CHECK(shop_verdict(shop, swept + too_late + listing(2, "LaggingOrders", {})) == "Linearizable");
  CHECK(shop_verdict(shop, swept + too_late + listing(2, "LaggingOrders", {"o1"})) ==
        "not-converged of o1");
}

TEST_CASE("a read with parameters is judged as far as they were recorded") {
  const Specification shop = shop_plus(R"(
  - name: shop.stock.OrdersOf
    source: shop.stock.Order
    consistency: read_your_writes
    params: [{name: who, type: shop.stock.CustomerId}, {name: page, type: Optional<Integer>}, {name: size, type: Optional<Integer>}]
    filter: [state == Placed, customer_id == param.who]
    paging: {page: page, size: size}
    fields: [{name: order_id, type: shop.stock.OrderId}]
)");
  const ShopCalls placed = customers + ordering("o1", "c1") + ordering("o2", "c2");
  const auto verdict = [&](std::set<std::string> rows, const char* input) {
    return shop_verdict(shop, placed + listing(1, "OrdersOf", std::move(rows), input));
  };
  CHECK(verdict({"o1"}, R"({"who":"c1"})") == "Linearizable");
  CHECK(verdict({}, R"({"who":"c1"})") == "stale-read of o1");
  CHECK(verdict({"o1", "o2"}, R"({"who":"c1"})") == "future-read of o2");
  CHECK(verdict({}, R"({"who":"c1","page":3,"size":9})") == "Linearizable");
  CHECK(verdict({"o2"}, R"({"who":"c1","page":0,"size":9})") == "future-read of o2");
  CHECK(verdict({"o2"}, "null") == "Linearizable");
  CHECK(verdict({"ghost"}, "null") == "future-read of ghost");
  const Result unrecorded = check_shop(shop, placed + listing(1, "OrdersOf", {}));
  CHECK(unrecorded.reads_judged == 0);
  CHECK(unrecorded.not_judged.size() == 1);
}

TEST_CASE("a read may see the state before a binding fires") {
  const Specification shop = shop_plus(R"(
bindings:
  - {id: undo, when: {event: shop.stock.OrderPlaced}, invoke: {command: shop.stock.Cancel},
     mapping: {order_id: event.order_id}, delivery: at_most_once, on_failure: drop}
)");
  const ShopCalls placed = customers + ordering("o1", "c1");
  const ShopCall too_late = {1, "Cancel", "o1", "wrong-state"};
  CHECK(shop_verdict(shop, placed + listing(1, "OpenOrders", {"o1"}) + too_late) == "Linearizable");
  CHECK(shop_verdict(shop, placed + too_late + listing(1, "OpenOrders", {"o1"})) ==
        "stale-read of o1");
}

TEST_CASE("a parameter finds a field that holds the same number in another spelling") {
  const Specification shop = shop_plus(R"(
  - name: shop.stock.Exactly
    source: shop.stock.Product
    consistency: read_your_writes
    params: [{name: count, type: Decimal}]
    filter: on_hand == param.count
    fields: [{name: sku, type: shop.stock.Sku}]
)");
  for (const char* input : {R"({"count":2})", R"({"count":"2.00"})"}) {
    CAPTURE(input);
    const ShopCalls added = {adding("a", 2)};
    CHECK(shop_verdict(shop, added + listing(0, "Exactly", {"a"}, input)) == "Linearizable");
    CHECK(shop_verdict(shop, added + listing(0, "Exactly", {}, input)) == "stale-read of a");
  }
}

TEST_CASE("a client's reads let a view settle, whatever their parameters") {
  const Specification shop = shop_plus(R"(
  - name: shop.stock.AtLeast
    source: shop.stock.Product
    consistency: eventual
    params: [{name: count, type: Integer}]
    filter: on_hand >= param.count
    fields: [{name: sku, type: shop.stock.Sku}]
)");
  const ShopCalls polled = ShopCalls{adding("a", 5)} + listing(1, "AtLeast", {}, R"({"count":1})") +
                           listing(1, "AtLeast", {}, R"({"count":2})") +
                           listing(1, "AtLeast", {}, R"({"count":6})");
  CHECK(check_shop(shop, polled, {.settle = 2}).reads_judged == 1);
  const Result late =
      check_shop(shop, polled + listing(1, "AtLeast", {}, R"({"count":5})"), {.settle = 2});
  REQUIRE(late.read);
  CHECK(late.read->anomaly == "not-converged");
  CHECK(late.read->call == 4);
}

TEST_CASE("a view may lag behind an open start, until the reader writes the row or it converges") {
  const Specification shop = shop_plus(more_views);
  const ShopCalls late = {{0, "Cancel", "o1", "wrong-state", parse_json(R"({"order_id":"o1"})")}};
  for (const ShopCalls& calls : {late, late + cancelling_all("c1")}) {
    const auto anomaly = [&](const ShopCall& read, std::uint64_t settle) {
      const Result result = check_shop(shop, calls + read, {.settle = settle, .open_start = true});
      return result.read ? result.read->anomaly : std::string(to_string(result.verdict));
    };
    CHECK(anomaly(listing(1, "OpenOrders", {"o1"}), 0) == "Linearizable");
    CHECK(anomaly(listing(0, "OpenOrders", {"o1"}), 0) == "stale-read");
    CHECK(anomaly(listing(0, "LaggingOrders", {"o1"}), 1) == "Linearizable");
    CHECK(anomaly(listing(1, "LaggingOrders", {"o1"}), 0) == "not-converged");
  }
}

TEST_CASE("a view's time to converge counts from the invocation of a call that never answered") {
  const Specification shop = shop_plus();
  ShopCalls calls = {adding("a", 1), adding("b", 1), listing(1, "Catalogue", {})};
  calls[1].returned = 1000;
  CHECK(shop_verdict(shop, calls) == "Linearizable");
  calls[1].outcome.clear();
  CHECK(shop_verdict(shop, calls) == "not-converged of a");
}

TEST_CASE("under an open start, a row that a later call makes was not there before") {
  const ShopCalls early = ShopCalls{listing(0, "OpenOrders", {"o1"})} + ordering("o1", "c1");
  const Result result = check_shop(shop_plus(), early + cancelling_all("c1"), {.open_start = true});
  REQUIRE(result.read);
  CHECK(result.read->anomaly == "future-read");
}

TEST_CASE("a wrong read among many rows that touch each other is refuted on its own row") {
  const Specification shop = shop_plus();
  ShopCalls calls = customers;
  for (int i = 0; i < 150; ++i) {
    const std::string order = "o" + std::to_string(i);
    calls.push_back(ordering(order, "c1"));
    calls.push_back({1, "Pay", order, "paid", Value::object({{"order_id", order}, {"amount", 9}})});
    if (i % 10 == 0) calls.push_back(cancelling_all("c1"));
    // With these, the exact search of the whole group would not end.
    if (i % 5 == 0) calls.push_back({2, "PlaceOrder", "", "", ordering("", "c1").input});
  }
  calls.push_back(ordering("last", "c1"));
  const auto refuted = [&](const ShopCalls& all, bool inputs) {
    const Result result = check_shop(shop, inputs ? all : without_inputs(all));
    CAPTURE(result);
    REQUIRE(result.read);
    CHECK(result.subject_calls.size() < 20);
    return result.read->anomaly + " of " + result.read->subject;
  };
  for (const bool inputs : {true, false}) {
    CHECK(refuted(calls + listing(1, "OpenOrders", {"o77", "last"}), inputs) ==
          "stale-read of o77");
    CHECK(refuted(calls + listing(1, "OpenOrders", {}), inputs) == "stale-read of last");
  }
  const ShopCalls swept = calls + cancelling_all("c1");
  CHECK(refuted(swept + listing(0, "OpenOrders", {"last"}), true) == "stale-read of last");
  CHECK(shop_verdict(shop, swept + listing(1, "OpenOrders", {})) == "Linearizable");
}

}  // namespace
}  // namespace plumbline::testing
