#include "support/random_history.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <functional>
#include <numeric>
#include <queue>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "support/plain_stores.hpp"

namespace plumbline::testing {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  std::size_t below(std::size_t bound) { return engine_() % bound; }
  double fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  bool chance(double share) { return fraction() < share; }
  double delay() { return -std::log(1 - fraction()); }

 private:
  std::mt19937_64 engine_;
};

/// The state of one subject, in whichever members its model uses.
struct Object {
  Value cell;
  std::array<Value, 3> cells;
  std::deque<std::int64_t> sequence;
  std::multiset<std::int64_t> sorted;
};

template <class Elements>
Value list_of(const Elements& elements) {
  return Value::array({elements.begin(), elements.end()});
}

/// Draws calls and answers them as a correct object would.
class Simulator {
 public:
  Simulator(const Recipe& recipe, Dice& dice) : recipe_(recipe), dice_(dice) {
    const bool transacts = is("multi-register") || is("list-append");
    fresh_.resize(recipe.values == 0 ? recipe.calls * (transacts ? 3 : 1) + 3 : 0);
    std::iota(fresh_.begin(), fresh_.end(), 0);
    if (!is("priority-queue")) return;
    for (std::size_t i = 1; i < fresh_.size(); ++i) std::swap(fresh_[i], fresh_[dice.below(i + 1)]);
  }

  /// Sets `object` to the initial state, which it returns unless it is the usual one.
  std::optional<Value> begin(Object& object) {
    if (is_store(recipe_.model)) {
      object.cell = store_.first_state();
      return store_.initial();
    }
    if (is("kv")) object.cell = "";
    if (is("counter")) object.cell = 0;
    if (is("mutex")) object.cell = false;
    if (!recipe_.random_initial) return std::nullopt;
    if (is("kv")) return object.cell = piece();
    if (is("mutex")) return object.cell = true;
    if (is("register") || is("cas-register") || is("counter")) return object.cell = draw();
    if (is("multi-register")) return Value::object({{"x", object.cells[0] = draw()}});
    for (std::size_t n = 1 + dice_.below(3); n > 0; --n) {
      const std::int64_t element = draw();
      object.sequence.push_back(element);
      if (!is("set") || !object.sorted.contains(element)) object.sorted.insert(element);
    }
    return list_of(object.sequence);
  }

  /// Makes up a call. It changes the object only if `acts`.
  void serve(Object& object, Call& call, bool acts) {
    acts_ = acts;
    if (is_store(recipe_.model)) return use_store(object, call);
    if (is("multi-register")) return transact(object, call);
    if (is("mutex")) return lock(object, call);
    if (is("counter")) return count(object, call);
    if (is("set")) return use_set(object, call);
    if (is("register") || is("cas-register") || is("kv")) return use_cell(object, call);
    use_container(object, call);
  }

 private:
  [[nodiscard]] bool is(std::string_view model) const { return recipe_.model == model; }
  std::int64_t draw() {
    return recipe_.values == 0 ? fresh_[drawn_++]
                               : static_cast<std::int64_t>(dice_.below(recipe_.values));
  }
  Value piece() {
    const std::int64_t n = draw();
    return recipe_.values == 0 ? std::to_string(n) + ","
                               : std::string(1 + n / 2, n % 2 ? 'b' : 'a');
  }
  void change(Value& cell, const Value& to) const {
    if (acts_) cell = to;
  }

  void use_cell(Object& object, Call& call) {
    const bool kv = is("kv");
    const double roll = dice_.fraction();
    if (roll < 0.45) {
      call.operation = kv ? "get" : "read";
      call.output = object.cell;
      return;
    }
    const Value drawn = kv ? piece() : Value(draw());
    call.input = drawn;
    if (roll < (kv ? 0.55 : 0.8) || is("register")) {
      call.operation = kv ? "put" : "write";
      change(object.cell, drawn);
    } else if (kv && roll < 0.9) {
      call.operation = "append";
      change(object.cell, object.cell.text() + drawn.text());
    } else if (kv && (roll < 0.95 || recipe_.values == 0)) {
      call.operation = "delete";
      call.input = nullptr;
      change(object.cell, "");
    } else {
      const Value expected = dice_.chance(0.7) ? object.cell : drawn;
      call.operation = "cas";
      call.input = Value::array({expected, drawn});
      if (expected == object.cell)
        change(object.cell, drawn);
      else
        call.status = Status::failed;
    }
    call.output = call.input;
  }

  void use_store(Object& object, Call& call) {
    store_.invent(
        object.cell, call, [&](std::size_t bound) { return dice_.below(bound); },
        [&] { return draw(); });
    Value after = object.cell;
    const std::optional<Value> answer = store_.serve(after, call);
    if (!answer) call.status = Status::failed;
    call.output = answer.value_or(Value());
    change(object.cell, after);
  }

  void transact(Object& object, Call& call) {
    auto cells = object.cells;
    call.operation = "txn";
    call.input = call.output = Value::array();
    for (std::size_t n = 1 + dice_.below(3) * dice_.below(2); n > 0; --n) {
      const std::size_t at = dice_.below(cells.size());
      const Value key = Value::keyword(std::string(1, "xyz"[at]));
      const bool writes = dice_.chance(0.5);
      if (writes) cells[at] = draw();
      const Value function = Value::keyword(writes ? "write" : "read");
      call.input.push(Value::array({function, key, writes ? cells[at] : Value()}));
      call.output.push(Value::array({function, key, cells[at]}));
    }
    if (acts_) object.cells = cells;
  }

  void lock(Object& object, Call& call) {
    const bool possible = dice_.chance(0.85);
    const bool acquires = possible != object.cell.boolean();
    call.operation = acquires ? "acquire" : "release";
    if (possible)
      change(object.cell, acquires);
    else
      call.status = Status::failed;
  }

  void count(Object& object, Call& call) {
    call.operation = dice_.chance(0.5) ? "read" : "add";
    call.output = object.cell;
    if (call.operation == "read") return;
    call.input = call.output = recipe_.values == 0 ? 1 : draw() - 1;
    change(object.cell, object.cell.integer() + call.input.integer());
  }

  void use_set(Object& object, Call& call) {
    if (recipe_.whole_reads && dice_.chance(std::min(0.35, 8.0 / recipe_.calls))) {
      call.operation = "read";
      call.output = list_of(object.sorted);
      return;
    }
    const bool unique = recipe_.values == 0;
    const std::size_t choice = unique && recipe_.whole_reads ? 0 : dice_.below(3);
    const std::int64_t element =
        unique && choice != 0 ? static_cast<std::int64_t>(drawn_ - dice_.below(drawn_ % 4 + 1))
                              : draw();
    const bool present = object.sorted.contains(element);
    call.operation = std::array{"add", "remove", "contains"}[choice];
    call.input = call.output = element;
    if (recipe_.reported_changes || choice == 2) call.output = choice == 0 ? !present : present;
    if (acts_ && choice == 0 && !present) object.sorted.insert(element);
    if (acts_ && choice == 1) object.sorted.erase(element);
  }

  void use_container(Object& object, Call& call) {
    auto& held = object.sequence;
    const bool by_priority = is("priority-queue");
    if (dice_.chance(0.5)) {
      call.operation = is("stack") ? "push" : "enqueue";
      call.input = call.output = draw();
      if (acts_ && by_priority) object.sorted.insert(call.input.integer());
      if (acts_ && !by_priority) held.push_back(call.input.integer());
      return;
    }
    if (recipe_.whole_reads && !is("stack") && !by_priority && dice_.chance(0.25)) {
      call.operation = "drain";
      call.output = list_of(held);
      if (acts_) held.clear();
      return;
    }
    call.operation = is("stack") ? "pop" : "dequeue";
    if (by_priority && !object.sorted.empty()) {
      call.output = *object.sorted.begin();
      if (acts_) object.sorted.erase(object.sorted.begin());
    } else if (!by_priority && !held.empty()) {
      if (is("unordered-queue")) std::swap(held.front(), held[dice_.below(held.size())]);
      call.output = is("stack") ? held.back() : held.front();
      if (acts_) is("stack") ? held.pop_back() : held.pop_front();
    }
  }

  const Recipe& recipe_;
  Dice& dice_;
  PlainStore store_{recipe_.model};
  std::vector<std::int64_t> fresh_;
  std::size_t drawn_ = 0;
  bool acts_ = true;
};

/// Gives each call its client and instants, and returns the moments at which they take effect.
std::vector<double> schedule(const Recipe& recipe, Dice& dice, std::vector<Call>& calls) {
  using Turn = std::pair<double, std::size_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> idle;
  for (unsigned client = 0; client < recipe.clients; ++client)
    idle.emplace(dice.fraction(), client);
  std::vector<double> effects;
  std::vector<std::pair<double, Instant*>> events;
  for (Call& call : calls) {
    const auto [invoked, client] = idle.top();
    idle.pop();
    call.client = client;
    effects.push_back(invoked + dice.delay());
    const double returned = effects.back() + dice.delay();
    events.emplace_back(invoked, &call.invoked);
    events.emplace_back(returned, &call.returned);
    idle.emplace(returned + 0.2 * dice.fraction(), client);
  }
  std::sort(events.begin(), events.end());
  for (std::size_t i = 0; i < events.size(); ++i) {
    *events[i].second = recipe.clock == 0 ? static_cast<Instant>(i)
                                          : std::llround(events[i].first * recipe.clock / 2);
  }
  return effects;
}

/// Spoils an answered call in a way that leaves it well formed.
void corrupt(std::vector<Call>& calls, Dice& dice) {
  for (int attempt = 0; attempt < 20; ++attempt) {
    const std::size_t at = dice.below(calls.size());
    Call& call = calls[at];
    Call& other = calls[(at + calls.size() * 6 - 6 + dice.below(13)) % calls.size()];
    if (call.status != Status::ok || other.status != Status::ok || &call == &other) continue;
    const std::size_t way = dice.below(4);
    if (way == 0) {
      std::swap(call.client, other.client);
      std::swap(call.invoked, other.invoked);
      std::swap(call.returned, other.returned);
      std::swap(call, other);
    } else if (way == 1 && !call.input.is_null()) {
      call.status = Status::failed;
    } else if (call.output.is(Value::Type::boolean)) {
      call.output = !call.output.boolean();
    } else if (call.operation == other.operation && call.input == other.input &&
               call.output != other.output) {
      if (way == 2)
        std::swap(call.output, other.output);
      else
        call.output = other.output;
    } else {
      continue;
    }
    return;
  }
}

}  // namespace

RandomHistory random_history(const Recipe& recipe) {
  Dice dice(recipe.seed);
  std::vector<Call> calls(recipe.calls);
  std::vector<double> effects = schedule(recipe, dice, calls);
  std::vector<bool> times_out(calls.size());
  for (std::size_t i = 0; i < calls.size(); ++i) {
    times_out[i] = dice.chance(recipe.unanswered);
    if (times_out[i] && recipe.unanswered_removals && dice.chance(0.3))
      effects[i] += 4 * dice.delay();
  }
  std::vector<std::size_t> order(calls.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](auto a, auto b) { return effects[a] < effects[b]; });

  RandomHistory made;
  Simulator simulator(recipe, dice);
  Object first;
  made.initial = simulator.begin(first);
  std::vector<Object> objects(recipe.keys, first);
  for (const std::size_t i : order) {
    Call& call = calls[i];
    const std::size_t key = dice.below(recipe.keys);
    if (recipe.keys > 1) call.key = key;
    const bool acts = !times_out[i] || dice.chance(0.5);
    simulator.serve(objects[key], call, acts);
    if (!times_out[i]) continue;
    const bool removes = call.operation == "dequeue" || call.operation == "pop";
    call.status = !removes || recipe.unanswered_removals ? Status::unanswered
                  : acts                                 ? Status::ok
                                                         : Status::failed;
  }
  for (unsigned n = 0; n < recipe.corruptions && !calls.empty(); ++n) corrupt(calls, dice);

  // A client that has timed out goes on under a new number, as in Jepsen.
  std::vector<std::int64_t> retirements(recipe.clients);
  for (Call& call : calls) {
    const std::int64_t client = call.client.integer();
    call.client = client + retirements[client] * recipe.clients;
    retirements[client] += call.status == Status::unanswered ? 1 : 0;
    made.history.add(call);
  }
  return made;
}

Recipe small_recipe(const std::string& model, std::uint64_t seed, std::size_t most_calls) {
  Dice dice(~seed);
  return {.model = model,
          .seed = seed,
          .calls = most_calls - dice.below(most_calls) * dice.below(2),
          .clients = 1 + static_cast<unsigned>(dice.below(4)),
          .values = std::array{0U, 0U, 1U, 2U, 2U, 4U}[dice.below(6)],
          .unanswered = std::array{0.0, 0.1, 0.25, 0.5}[dice.below(4)],
          .unanswered_removals = dice.chance(0.7),
          .clock = std::array{0U, 0U, 1U, 3U, 100000U}[dice.below(5)],
          .corruptions = static_cast<unsigned>(dice.below(4)),
          .random_initial = dice.chance(0.3),
          .reported_changes = dice.chance(0.6),
          .whole_reads = model == "set" && dice.chance(0.5)};
}

}  // namespace plumbline::testing
