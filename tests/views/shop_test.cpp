// Reads of a shop's views, through the whole ESS checker: filters on fields, parameters, a command
// that changes many rows, and calls without inputs. The brute force here uses nothing of the
// engine.

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/ess.hpp>
#include <plumbline/formats.hpp>

#include "support/paths.hpp"

namespace plumbline::ess {
namespace {

struct ShopCall {
  int client = 0;
  std::string name;
  std::string subject;
  std::string outcome;  ///< empty if it never answered
  Value input;          ///< null if it was not recorded
  std::set<std::string> rows;
  Instant invoked = -1;  ///< by default, after all earlier calls
  Instant returned = -1;
};
using ShopCalls = std::vector<ShopCall>;

/// The benchmark's shop, with more text at the end of its list of views.
Specification shop_plus(const std::string& more = "") {
  const auto text = [](const char* file) {
    return testing::file_text(testing::source_path(std::string("bench/workloads/shop/") + file));
  };
  return Specification::parse(text("system.yaml") + text("stock.yaml") + more);
}

Result check_shop(const Specification& shop, const ShopCalls& calls, bool inputs = true) {
  Value operations = Value::array();
  for (const ShopCall& call : calls) {
    const std::size_t number = operations.items().size();
    const Instant invoked = call.invoked < 0 ? 10 * static_cast<Instant>(number) : call.invoked;
    Value operation =
        Value::object({{"operation_id", fmt::format("00000000-0000-4000-8000-{:012}", number)},
                       {"client", call.client},
                       {"command", "shop.stock." + call.name},
                       {"subject_key", call.subject},
                       {"invoked_at", invoked},
                       {"completion", call.outcome.empty() ? "Indeterminate" : "Returned"}});
    if (!call.outcome.empty()) {
      operation.put("returned_at", std::max(call.returned, invoked + 1));
      operation.put("outcome", call.outcome);
    }
    if (call.outcome == "read")
      operation.put("rows", Value::array({call.rows.begin(), call.rows.end()}));
    if (inputs && !call.input.is_null()) operation.put("input", call.input);
    operations.push(operation);
  }
  const Value document = Value::object({{"format", "ess-history/3"},
                                        {"history_id", "00000000-0000-4000-8000-000000000000"},
                                        {"spec_digest", shop.digest()},
                                        {"seed", 0},
                                        {"clients", 3},
                                        {"operations", operations}});
  return check(*make_checker(shop, {.settle = 0}), parse_history(to_json(document)),
               {.shrink = false});
}

std::string shop_verdict(const Specification& shop, const ShopCalls& calls, bool inputs = true) {
  const Result result = check_shop(shop, calls, inputs);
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

/// One product, `a`, and orders of two customers.
struct PlainShop {
  int on_hand = -1;  ///< -1 before it is added
  bool listed = false;
  std::map<std::string, std::pair<int, bool>> orders;  ///< the customer, and whether it is open

  /// `number` is the count of a new product, or the customer.
  std::string apply(const ShopCall& call, int number) {
    if (call.name == "PlaceOrder") {
      orders[call.subject] = {number, true};
      return "placed";
    }
    if (call.name == "CancelAll") {
      for (auto& [name, order] : orders) order.second &= order.first != number;
      return "done";
    }
    if (call.name == "Cancel") {
      if (!orders.contains(call.subject)) return "not-found";
      return std::exchange(orders[call.subject].second, false) ? "done" : "wrong-state";
    }
    if (call.name == "AddProduct") {
      on_hand = number;
      listed = true;
      return "added";
    }
    if (on_hand < 0) return "not-found";
    if (call.name == "Discontinue") return std::exchange(listed, false) ? "done" : "wrong-state";
    if (call.name == "Restock" ? !listed : on_hand == 0)
      return call.name == "Pick" ? "sold-out" : "discontinued";
    on_hand += call.name == "Pick" ? -1 : 1;
    return call.name == "Pick" ? "picked" : "restocked";
  }

  [[nodiscard]] bool shows(const std::string& view, const std::string& row) const {
    if (view == "OpenOrders") return orders.contains(row) && orders.at(row).second;
    return row == "a" && (view == "InStock" ? on_hand > 0 : listed);
  }
};

/// The numbers that a call may have had.
std::vector<int> numbers_of(const ShopCall& call, bool inputs) {
  const std::string& customer = call.input["customer_id"].text();
  if (inputs)
    return {customer.empty() ? static_cast<int>(call.input["on_hand"].integer())
                             : customer[1] - '0'};
  if (call.name == "AddProduct") return {0, 1, 2, 3, 4, 5, 6, 7};
  if (call.name == "CancelAll") return {1, 2, 3};
  return call.name == "PlaceOrder" ? std::vector{1, 2} : std::vector{0};
}

/// Tries every order, every input and every prefix, for each read and row.
class ShopOracle {
 public:
  ShopOracle(const ShopCalls& commands, const ShopCalls& reads, bool inputs)
      : commands_(commands), reads_(reads), inputs_(inputs) {
    extend(0);
  }

  [[nodiscard]] bool passes() const { return explained_.size() == reads_.size() * rows.size(); }

  static inline const std::vector<std::string> rows = {"a", "o1", "o2"};

 private:
  static bool precedes(const ShopCall& a, const ShopCall& b) {
    return !a.outcome.empty() && a.returned < b.invoked;
  }

  void extend(unsigned placed) {
    bool complete = true;
    for (std::size_t i = 0; i < commands_.size(); ++i) {
      if ((placed >> i & 1) != 0) continue;
      const ShopCall& call = commands_[i];
      complete &= call.outcome.empty();
      bool eligible = true;
      for (std::size_t j = 0; j < commands_.size(); ++j)
        eligible &= (placed >> j & 1) != 0 || !precedes(commands_[j], call);
      for (const int number : eligible ? numbers_of(call, inputs_) : std::vector<int>()) {
        PlainShop next = states_.back();
        const std::string outcome = next.apply(call, number);
        if (!call.outcome.empty() && outcome != call.outcome) continue;
        states_.push_back(next);
        order_.push_back(&call);
        extend(placed | 1U << i);
        states_.pop_back();
        order_.pop_back();
      }
    }
    for (std::size_t read = 0; complete && read < reads_.size(); ++read) {
      for (const std::string& row : rows) {
        if (!explained_.contains({read, row}) && explains(reads_[read], row))
          explained_.emplace(read, row);
      }
    }
  }

  [[nodiscard]] bool explains(const ShopCall& read, const std::string& row) const {
    const bool converged =
        read.name == "Catalogue" && std::ranges::all_of(commands_, [&](const ShopCall& call) {
          return call.outcome.empty() ? call.invoked < read.invoked : precedes(call, read);
        });
    for (std::size_t length = 0; length < states_.size(); ++length) {
      bool fits = states_[length].shows(read.name, row) == read.rows.contains(row);
      for (std::size_t i = 0; i < order_.size(); ++i) {
        const ShopCall& call = *order_[i];
        const bool changes =
            states_[i].shows(read.name, row) != states_[i + 1].shows(read.name, row);
        const bool own = read.name != "Catalogue" && call.client == read.client &&
                         (call.subject == row || changes);
        fits &= i < length ? call.invoked <= read.returned
                           : !(precedes(call, read) && (own || converged));
      }
      if (fits) return true;
    }
    return false;
  }

  const ShopCalls& commands_;
  const ShopCalls& reads_;
  bool inputs_;
  std::vector<PlainShop> states_{1};
  std::vector<const ShopCall*> order_;
  std::set<std::pair<std::size_t, std::string>> explained_;
};

/// A correct run of the commands, and reads that may lag or be wrong.
std::pair<ShopCalls, ShopCalls> random_shop_run(std::mt19937& random) {
  const auto below = [&](unsigned end) { return static_cast<int>(random() % end); };
  const auto customer = [&] { return "c" + std::to_string(1 + below(2)); };
  const bool orders = below(2) == 0;
  ShopCalls commands = {orders ? ordering("o1", customer()) : adding("a", below(3))};
  if (orders) commands.push_back(ordering("o2", customer()));
  while (commands.size() < 5) {
    const std::string order = "o" + std::to_string(1 + below(2));
    commands.push_back(
        !orders
            ? on_product(std::array{"Pick", "Pick", "Restock", "Discontinue"}[below(4)], "a", "")
        : below(2) == 0 ? cancelling_all(customer())
                        : ShopCall{0, "Cancel", order, "", Value::object({{"order_id", order}})});
  }
  std::vector<PlainShop> states(1);
  for (ShopCall& call : commands) {
    const Instant at = 100 + 10 * std::ssize(states);
    const bool unanswered = call.outcome.empty() && below(6) == 0;
    states.push_back(states.back());
    if (!unanswered || below(2) == 0)
      call.outcome = states.back().apply(call, numbers_of(call, true)[0]);
    if (unanswered) call.outcome.clear();
    call.client = below(2);
    call.invoked = at - 1 - below(12);
    call.returned = at + 1 + below(12);
  }
  ShopCalls reads;
  for (int count = 1 + below(2); count > 0; --count) {
    const int at = 1 + below(8);
    ShopCall& read = reads.emplace_back(listing(below(2),
                                                orders          ? "OpenOrders"
                                                : below(2) == 0 ? "InStock"
                                                                : "Catalogue",
                                                {}));
    read.invoked = 100 + 10 * at;
    read.returned = read.invoked + 1 + below(8);
    for (const std::string& row : ShopOracle::rows) {
      const bool shown = states[std::clamp(at - below(4), 0, 5)].shows(read.name, row);
      if (shown != (below(12) == 0)) read.rows.insert(row);
    }
  }
  return {commands, reads};
}

TEST_CASE("the shop's reads are judged as brute force judges them, with inputs and without") {
  const Specification shop = shop_plus();
  std::map<std::pair<bool, bool>, unsigned> seen;
  for (unsigned seed = 0; seed < testing::scaled(1000); ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto [commands, reads] = random_shop_run(random);
    ShopCalls calls = customers;
    for (const ShopCalls* part : {&commands, &reads})
      calls.insert(calls.end(), part->begin(), part->end());
    const bool with = ShopOracle(commands, reads, true).passes();
    const bool without = ShopOracle(commands, reads, false).passes();
    REQUIRE(check_shop(shop, calls, true).verdict ==
            (with ? Verdict::linearizable : Verdict::violation));
    REQUIRE(check_shop(shop, calls, false).verdict ==
            (without ? Verdict::linearizable : Verdict::violation));
    ++seen[{with, without}];
  }
  CHECK(!seen.contains({true, false}));
  CHECK((seen.size() == 3 || testing::scaled_down()));
}

}  // namespace
}  // namespace plumbline::ess
