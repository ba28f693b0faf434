#include "plain_models.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "support/plain_stores.hpp"

namespace plumbline::testing {
namespace {

using States = std::vector<Value>;

/// A call whose output is unknown if it is `open`.
struct PlainCall : Call {
  Role role;
  [[nodiscard]] bool may_return(const Value& value) const {
    return role == Role::open || output == value;
  }
};

States only_if(bool legal, const Value& state) { return legal ? States{state} : States{}; }

Value sorted(std::span<const Value> items) {
  States all(items.begin(), items.end());
  std::sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.integer() < b.integer(); });
  return Value::array(all);
}

Value without(const Value& list, std::size_t place) {
  States rest(list.items().begin(), list.items().end());
  rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(place));
  return Value::array(rest);
}

States step_cell(const Value& state, const PlainCall& call) {
  const std::string& f = call.operation;
  if (f == "read" || f == "get") return only_if(call.may_return(state), state);
  if (f == "cas") return only_if(call.input.items()[0] == state, call.input.items()[1]);
  if (f == "append") return {state.text() + call.input.text()};
  if (f == "add") return {state.integer() + call.input.integer()};
  if (f == "acquire" || f == "release") return only_if(state == (f == "release"), f == "acquire");
  return {f == "delete" ? Value("") : call.input};
}

States step_transaction(Value state, const PlainCall& call) {
  for (const Value& step : (call.role == Role::open ? call.input : call.output).items()) {
    const std::string& key = step.items()[1].text();
    if (step.items()[0].text() == "write") {
      state.put(key, step.items()[2]);
    } else if (call.role != Role::open && state[key] != step.items()[2]) {
      return {};
    }
  }
  return {state};
}

States step_set(const Value& state, const PlainCall& call) {
  const auto items = state.items();
  if (call.operation == "read") {
    const auto shown = call.output.items();
    const bool same =
        Value::set({items.begin(), items.end()}) == Value::set({shown.begin(), shown.end()});
    return only_if(same || call.role == Role::open, state);
  }
  const bool present = std::count(items.begin(), items.end(), call.input) > 0;
  const bool adds = call.operation == "add";
  if (call.output.is(Value::Type::boolean) && !call.may_return(adds != present)) return {};
  if (call.operation == "contains") return {state};
  States rest(items.begin(), items.end());
  std::erase(rest, call.input);
  if (adds) rest.push_back(call.input);
  return {sorted(rest)};
}

States step_container(const std::string& model, Value state, const PlainCall& call) {
  if (call.operation == "enqueue" || call.operation == "push") {
    state.push(call.input);
    return {state};
  }
  const bool any_order = model == "unordered-queue";
  if (any_order || model == "priority-queue") state = sorted(state.items());
  if (call.operation == "drain") {
    return only_if(call.may_return(state) || (any_order && sorted(call.output.items()) == state),
                   Value::array());
  }
  const std::size_t size = state.items().size();
  if (size == 0) return only_if(call.may_return(nullptr), state);
  States next;
  for (std::size_t place = 0; place < size; ++place) {
    const bool can_leave = any_order || place == (model == "stack" ? size - 1 : 0);
    if (can_leave && call.may_return(state.items()[place])) next.push_back(without(state, place));
  }
  return next;
}

class PlainSearch {
 public:
  PlainSearch(std::string model, const std::optional<Value>& initial) : model_(std::move(model)) {
    const std::map<std::string, Value> usual{
        {"register", nullptr}, {"cas-register", nullptr}, {"kv", ""},
        {"counter", 0},        {"mutex", false},          {"multi-register", Value::object()}};
    if (is_store(model_)) {
      initial_ = PlainStore(model_).first_state();
      return;
    }
    holds_list_ = !usual.contains(model_);
    initial_ = initial.value_or(holds_list_ ? Value::array() : usual.at(model_));
  }

  std::vector<PlainCall> calls;

  /// `subjects` has the state of each key that has been touched.
  bool succeeds(const Value& subjects, std::uint32_t placed) {
    Instant deadline = never;
    Instant now = std::numeric_limits<Instant>::min();
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (((placed >> i) & 1) != 0) {
        now = std::max(now, calls[i].invoked);
      } else if (calls[i].role == Role::mandatory) {
        deadline = std::min(deadline, calls[i].returned);
      }
    }
    if (deadline == never) return true;
    if (!seen_.emplace(placed, to_edn(subjects)).second) return false;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const PlainCall& call = calls[i];
      if (((placed >> i) & 1) != 0 || call.invoked > deadline) continue;
      if (call.role != Role::open && call.returned < now) continue;
      const std::string key = to_edn(call.key.value_or(Value()));
      for (const Value& state : step(subjects.find(key) ? subjects[key] : initial_, call)) {
        Value changed = subjects;
        changed.put(key, state);
        if (succeeds(changed, placed | 1U << i)) return true;
      }
    }
    return false;
  }

 private:
  [[nodiscard]] States step(const Value& state, const PlainCall& call) const {
    if (is_store(model_)) {
      const auto next = PlainStore(model_).step(state, call, call.role != Role::open);
      return next ? States{*next} : States{};
    }
    if (model_ == "multi-register") return step_transaction(state, call);
    if (model_ == "set") return step_set(state, call);
    return holds_list_ ? step_container(model_, state, call) : step_cell(state, call);
  }

  std::string model_;
  bool holds_list_ = false;
  Value initial_;
  std::set<std::pair<std::uint32_t, std::string>> seen_;
};

}  // namespace

bool plainly_linearizable(const std::string& model, const History& history,
                          const std::optional<Value>& initial, std::span<const Entry> entries) {
  PlainSearch search(model, initial);
  for (const Entry entry : entries) search.calls.push_back({history.call(entry.call), entry.role});
  return search.succeeds(Value::object(), 0);
}

}  // namespace plumbline::testing
