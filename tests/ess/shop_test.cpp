// Holds the checker to a shop that is written here by hand, with no use of the interpreter: stored
// fields, a guard on another row, and a set effect.

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include <doctest/doctest.h>

#include <plumbline/formats.hpp>

#include "check/model.hpp"
#include "recording.hpp"
#include "search/decide.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

struct ShopRow {
  std::string state;
  std::string customer;
  int number = 0;  ///< an order's total, or a product's stock
  auto operator<=>(const ShopRow&) const = default;
};
using ShopRows = std::map<std::string, ShopRow>;

struct ShopCall {
  std::string command;
  std::string row;  ///< the one that it addresses, or would make
  std::string customer;
  int number = 0;
  std::string outcome;  ///< empty if it never answered
  Instant invoked = 0;
  Instant returned = 0;

  [[nodiscard]] bool generates() const { return command == "Register" || command == "PlaceOrder"; }
  [[nodiscard]] bool names_its_row() const {
    return generates() ? outcome == "registered" || outcome == "placed" : command != "CancelAll";
  }
};

/// Returns the outcome, or nothing if the call would make a row that exists.
std::string serve(ShopRows& rows, const ShopCall& call) {
  const std::string& command = call.command;
  const auto create = [&](const ShopRow& row, const char* outcome, const char* otherwise) {
    return rows.emplace(call.row, row).second ? outcome : otherwise;
  };
  if (command == "Register") return create({"Active"}, "registered", "");
  if (command == "AddProduct")
    return call.number < 0 ? "negative" : create({"Listed", "", call.number}, "added", "duplicate");
  if (command == "PlaceOrder") {
    if (call.number < 1) return "bad-total";
    if (!rows.contains(call.customer)) return "no-customer";
    if (rows[call.customer].state == "Blocked") return "blocked";
    return create({"Placed", call.customer, call.number}, "placed", "");
  }
  if (command == "CancelAll") {
    for (auto& [name, row] : rows) {
      if (row.state == "Placed" && row.customer == call.customer) row.state = "Cancelled";
    }
    return "done";
  }
  if (!rows.contains(call.row)) return "not-found";
  ShopRow& row = rows[call.row];
  const auto move = [&](const char* from, const char* to, const char* outcome) {
    if (row.state != from) return "wrong-state";
    row.state = to;
    return outcome;
  };
  if (command == "Block") return move("Active", "Blocked", "done");
  if (command == "Unblock") return move("Blocked", "Active", "done");
  if (command == "Cancel") return move("Placed", "Cancelled", "done");
  if (command == "Pay")
    return row.number > call.number ? "too-little" : move("Placed", "Paid", "paid");
  if (row.number < 1) return "sold-out";
  --row.number;
  return "picked";
}

/// Tries every order, every input that is not recorded, and every identity for a creation that
/// never answered.
class ShopBruteForce {
 public:
  ShopBruteForce(const std::vector<ShopCall>& calls, bool inputs) : calls_(calls), inputs_(inputs) {
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (calls[i].names_its_row()) names_[calls[i].row[0]].insert(calls[i].row);
      if (!calls[i].customer.empty()) names_['c'].insert(calls[i].customer);
      if (calls[i].generates() && calls[i].outcome.empty())
        names_[calls[i].row[0]].insert(calls[i].row[0] + ("-spare-" + std::to_string(i)));
    }
    names_['c'].insert("c-nobody");
  }

  bool explains(unsigned placed = 0, const ShopRows& rows = {}) {
    Instant deadline = never;
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      if ((placed >> i & 1) == 0 && !calls_[i].outcome.empty())
        deadline = std::min(deadline, calls_[i].returned);
    }
    if (deadline == never) return true;
    if (!seen_.emplace(placed, rows).second) return false;
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      if ((placed >> i & 1) != 0 || calls_[i].invoked > deadline) continue;
      for (const ShopCall& call : variants(calls_[i])) {
        ShopRows after = rows;
        const std::string outcome = serve(after, call);
        const bool fits = call.outcome.empty() ? after != rows : outcome == call.outcome;
        if (fits && explains(placed | 1U << i, after)) return true;
      }
    }
    return false;
  }

 private:
  std::vector<ShopCall> variants(const ShopCall& recorded) {
    const auto choices = [&](bool unknown, const std::string& name) {
      return unknown ? names_[name[0]] : std::set{name};
    };
    const bool has_number =
        !inputs_ && (recorded.command == "PlaceOrder" || recorded.command == "Pay");
    const bool has_stock = !inputs_ && recorded.command == "AddProduct";
    const int least = has_stock ? -1 : has_number ? 0 : recorded.number;
    const int most = has_stock ? static_cast<int>(calls_.size()) : has_number ? 1 : recorded.number;
    std::vector<ShopCall> all;
    for (const std::string& row :
         choices(recorded.generates() && recorded.outcome.empty(), recorded.row)) {
      for (const std::string& customer :
           choices(!inputs_ && !recorded.customer.empty(), recorded.customer)) {
        for (int number = least; number <= most; ++number)
          all.push_back({recorded.command, row, customer, number, recorded.outcome});
      }
    }
    return all;
  }

  const std::vector<ShopCall>& calls_;
  bool inputs_;
  std::map<char, std::set<std::string>> names_;
  std::set<std::pair<unsigned, ShopRows>> seen_;
};

/// A correct run, in the order in which its calls take effect. Calls go to the newest few rows.
std::vector<ShopCall> shop_run(int count, double lost, std::mt19937& random) {
  const std::vector<std::string> commands = {
      "Register", "PlaceOrder", "PlaceOrder", "PlaceOrder", "Pay",     "Pay",        "Cancel",
      "Cancel",   "CancelAll",  "CancelAll",  "Block",      "Unblock", "AddProduct", "Pick"};
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  std::map<char, int> made;
  const auto recent = [&](char kind) {
    return kind + std::to_string(std::max(0, made[kind] - 1 - below(kind == 'o' ? 3 : 2)));
  };
  ShopRows rows;
  std::vector<ShopCall> calls;
  for (Instant now = 100; std::ssize(calls) < count; now += 10) {
    ShopCall call{calls.size() < 2 ? commands[calls.size()] : commands[random() % commands.size()]};
    const std::string& name = call.command;
    const char kind = name == "AddProduct" || name == "Pick"         ? 'p'
                      : name == "Register" || name.ends_with("lock") ? 'c'
                                                                     : 'o';
    call.row = call.generates() ? kind + std::to_string(made[kind]) : recent(kind);
    if (name == "PlaceOrder" || name == "CancelAll") call.customer = recent('c');
    call.number = name == "PlaceOrder" ? 1 + below(2) : below(3);
    call.invoked = now - below(25);
    call.returned = now + below(25);
    const bool is_lost = std::bernoulli_distribution(lost)(random);
    const std::size_t before = rows.size();
    if (!is_lost || below(3) > 0) call.outcome = serve(rows, call);
    made[kind] += static_cast<int>(rows.size() - before);
    if (is_lost) call.outcome.clear();
    calls.push_back(call);
  }
  return calls;
}

/// Gives one answered call another of its command's outcomes.
void change_an_answer(std::vector<ShopCall>& calls, std::mt19937& random) {
  static const std::map<std::string, std::vector<std::string>> outcomes = {
      {"PlaceOrder", {"no-customer", "blocked"}},
      {"Pay", {"too-little", "paid", "wrong-state", "not-found"}},
      {"Cancel", {"done", "wrong-state", "not-found"}},
      {"Block", {"done", "wrong-state"}},
      {"Unblock", {"done", "wrong-state"}},
      {"Pick", {"sold-out", "picked"}}};
  for (int tries = 0; tries < 8; ++tries) {
    ShopCall& call = calls[random() % calls.size()];
    if (call.outcome.empty() || !outcomes.contains(call.command)) continue;
    const std::vector<std::string>& others = outcomes.at(call.command);
    const std::string& other = others[random() % others.size()];
    if (std::exchange(call.outcome, other) != other) return;
  }
}

const ess::Specification& shop() {
  static const ess::Specification specification =
      ess::Specification::load(source_path("bench/workloads/shop"));
  return specification;
}

History shop_history(std::span<const ShopCall> calls, bool inputs) {
  std::vector<Operation> operations;
  for (const ShopCall& call : calls) {
    const std::string& name = call.command;
    std::vector<Member> input;
    if (!call.customer.empty()) input.push_back({"customer_id", call.customer});
    if (!call.generates() && call.names_its_row())
      input.push_back({call.row[0] == 'p'   ? "sku"
                       : call.row[0] == 'c' ? "customer_id"
                                            : "order_id",
                       call.row});
    if (name == "PlaceOrder" || name == "Pay" || name == "AddProduct")
      input.push_back({name == "Pay"          ? "amount"
                       : name == "AddProduct" ? "on_hand"
                                              : "total",
                       call.number});
    const Operation operation{"shop.stock." + name, call.names_its_row() ? call.row : "",
                              call.outcome,         Value::object(),
                              call.invoked,         call.returned};
    operations.push_back(inputs ? with_input(operation, input) : operation);
  }
  return recorded(shop(), operations);
}

TEST_CASE("small shop histories have the verdict of a brute force") {
  std::mt19937 random(1);
  std::map<bool, int> seen;
  for (unsigned round = 0; round < scaled(400); ++round) {
    std::vector<ShopCall> calls =
        shop_run(5 + static_cast<int>(round % 5), round % 3 * 0.15, random);
    if (round % 4 != 0) change_an_answer(calls, random);
    for (const bool inputs : {true, false}) {
      const History history = shop_history(calls, inputs);
      const Result result = checked(shop(), history, {}, {.shrink = false});
      const bool explained = ShopBruteForce(calls, inputs).explains();
      CAPTURE(history_text(history));
      CAPTURE(result);
      REQUIRE(result.verdict == (explained ? Verdict::linearizable : Verdict::violation));
      ++seen[explained];
      // The refutation on a few rows must never condemn what the brute force explains.
      const auto analysis = std::make_shared<ess::Analysis>(shop(), history, false);
      const ess::System& system = shop().system();
      const ess::Model few(analysis,
                           {{ess::index_of(system.entities, "shop.stock.Order"), "o0"},
                            {ess::index_of(system.entities, "shop.stock.Customer"), "c0"}});
      Watch watch({});
      if (explained)
        CHECK(decide_all(few, few.partitions(), {.budget = 5000}, watch).verdict !=
              Verdict::violation);
    }
  }
  CHECK(seen[true] > 0);
  CHECK(seen[false] > 0);
}

TEST_CASE("a correct shop passes without its inputs, its beginning or some answers") {
  std::mt19937 random(2);
  for (unsigned round = 0; round < scaled(24); ++round) {
    std::vector<ShopCall> calls = shop_run(round % 4 == 0 ? 600 : 60, 0.03, random);
    const auto passes = [&](std::size_t dropped, bool inputs) {
      const History history = shop_history(std::span(calls).subspan(dropped), inputs);
      const Result result =
          checked(shop(), history, {.open_start = dropped > 0}, {.witness = false});
      CAPTURE(round);
      CAPTURE(dropped);
      CAPTURE(inputs);
      CAPTURE(result);
      CHECK(result.verdict == Verdict::linearizable);
    };
    for (const bool inputs : {true, false}) {
      passes(0, inputs);
      passes(calls.size() / 3, inputs);
    }
    for (int i = 0; i < 3; ++i) calls[random() % calls.size()].outcome.clear();
    passes(0, round % 2 == 0);
  }
}

TEST_CASE("the witness search and the refutation on a few rows agree with the exact search") {
  std::mt19937 random(3);
  std::map<Verdict, int> seen;
  for (unsigned round = 0; round < scaled(60); ++round) {
    std::vector<ShopCall> calls = shop_run(70, 0.02, random);
    change_an_answer(calls, random);
    const History history = shop_history(calls, true);
    const auto analysis = std::make_shared<ess::Analysis>(shop(), history, false);
    ess::Grouping grouping = analysis->grouping;
    grouping.join_writers(grouping.candidates());
    const ess::Model model(analysis, ess::Approximation::exact, grouping);
    Watch watch({});
    const Verdict exact = decide_all(model, model.partitions(), {.budget = 100'000}, watch).verdict;
    if (exact == Verdict::unknown) continue;
    CAPTURE(history_text(history));
    CHECK(checked(shop(), history, {}, {.shrink = false}).verdict == exact);
    ++seen[exact];
  }
  CHECK(seen[Verdict::violation] > 0);
  if (!scaled_down()) CHECK(seen[Verdict::linearizable] > 0);
}

TEST_CASE("a fault between rows of a large partition is found on those rows") {
  std::mt19937 random(4);
  const std::vector<ShopCall> correct = shop_run(1500, 0.02, random);
  const auto ending_in = [&](const std::vector<ShopCall>& last, bool inputs) {
    std::vector<ShopCall> calls = correct;
    for (ShopCall call : last) {
      call.invoked = calls.back().returned + 100;
      call.returned = call.invoked + 1;
      calls.push_back(call);
    }
    return checked(shop(), shop_history(calls, inputs), {}, {.witness = false});
  };
  const ShopCall registered{"Register", "c-new", "", 0, "registered"};
  const ShopCall placed{"PlaceOrder", "o-new", "c-new", 1, "placed"};
  const ShopCall paid{"Pay", "o-new", "", 1, "paid"};
  for (const Result& result :
       {ending_in({registered, {"Block", "c-new", "", 0, "done"}, placed}, true),
        ending_in({registered, placed, {"CancelAll", "", "c-new", 0, "done"}, paid}, true),
        ending_in({registered, placed, paid, paid}, false)}) {
    CAPTURE(result);
    REQUIRE(result.verdict == Verdict::violation);
    CHECK(result.explanation->failing.call >= correct.size());
    CHECK(result.explanation->shrunk->calls.size() <= 6);
  }
}

TEST_CASE("a rotated log that is checked from an empty store suggests the open start") {
  std::mt19937 random(5);
  const std::vector<ShopCall> calls = shop_run(900, 0.01, random);
  for (const bool inputs : {true, false}) {
    const Result result = checked(shop(), shop_history(std::span(calls).subspan(300), inputs));
    CAPTURE(result);
    REQUIRE(result.verdict == Verdict::violation);
    CHECK(std::ranges::any_of(result.explanation->mistakes, [](const std::string& mistake) {
      return mistake.find("--open-start") != std::string::npos;
    }));
  }
}

}  // namespace
}  // namespace plumbline::testing
