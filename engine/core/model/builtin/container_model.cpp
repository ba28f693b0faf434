#include "model/builtin/container.hpp"

namespace plumbline::builtin {

bool is_contents(const Value& state) {
  return state.is(Value::Type::array) &&
         std::none_of(state.items().begin(), state.items().end(),
                      [](const Value& element) { return element.is_null(); });
}

ContainerModel::ContainerModel(const Definition& definition, const History& history,
                               const Value& initial, Rule rule)
    : BuiltinModel(definition, history, initial), rule_(rule) {
  for (const Value& element : initial.items()) first_contents_.push_back(adopt(element));
  pinned_ = first_contents_;
  for (CallId call = 0, calls = uses(Verb::drain) ? history.size() : 0; call < calls; ++call) {
    if (request(call).verb != Verb::drain) continue;
    const auto drained = pool().items(request(call).output);
    pinned_.insert(pinned_.end(), drained.begin(), drained.end());
  }
  std::sort(pinned_.begin(), pinned_.end());
}

ValueId ContainerModel::element(Entry entry) const {
  const Request asked = request(entry);
  const ValueId value = asked.input | asked.output;
  const bool deletable = asked.verb != Verb::drain && value != null_id &&
                         !std::binary_search(pinned_.begin(), pinned_.end(), value);
  return deletable ? value : absent;
}

std::int64_t ContainerModel::priority(ValueId id) const { return value(id).integer(); }

std::optional<bool> ContainerModel::produces(CallId source, CallId observer) const {
  const Request made = request(source);
  const Request saw = request(observer);
  if (saw.verb == Verb::add || saw.output == absent) return false;
  if (saw.verb == Verb::remove) {
    if (saw.output == null_id) return std::nullopt;
    return made.verb == Verb::add && made.input == saw.output;
  }
  const auto items = pool().items(saw.output);
  return made.verb == Verb::add && std::find(items.begin(), items.end(), made.input) != items.end();
}

bool ContainerModel::follows_all_others(Entry last, std::span<const Entry> entries) const {
  return std::all_of(entries.begin(), entries.end(), [&](Entry other) {
    const auto& ends = other.role == Role::open ? history().invoked : history().returned;
    return other == last || ends[other.call] < history().invoked[last.call];
  });
}

bool ContainerModel::join_steps(CallId drain, std::vector<CallId>& witness) const {
  const auto first = std::find(witness.begin(), witness.end(), drain);
  const auto last = std::find(witness.rbegin(), witness.rend(), drain).base() - 1;
  if (std::any_of(first, last, [&](CallId call) { return request(call).verb == Verb::remove; })) {
    return false;
  }
  witness.erase(std::remove(first, last, drain), last);
  return true;
}

// A drain is a series of removals and then an empty result. One that follows all other calls can be
// given a moment for each. Any other gives each its whole interval, which can only refute.
std::optional<MonitorVerdict> ContainerModel::monitor(std::span<const Entry> entries, bool witness,
                                                      Watch& watch) const {
  TimelineBuilder timeline(history(), entries.size() + first_contents_.size(), watch);
  if (timeline.too_large()) return std::nullopt;
  for (const ValueId value : first_contents_) timeline.begin_with(value);
  std::vector<Entry> drains;
  for (const Entry entry : entries) {
    const Request asked = request(entry);
    if (asked.verb == Verb::drain) {
      if (entry.role != Role::mandatory) return std::nullopt;
      drains.push_back(entry);
    } else if (const ValueId value = asked.input | asked.output; value > null_id) {
      timeline.add(entry, asked.verb == Verb::add ? Act::put : Act::take, value);
    } else {
      timeline.add(entry, value == absent ? Act::take_any : Act::see_nothing);
    }
  }
  const bool final_drain = drains.size() == 1 && follows_all_others(drains[0], entries);
  for (const Entry drain : drains) {
    const auto add_step = [&](Act act, ValueId value) {
      final_drain ? timeline.end_with(drain.call, act, value) : timeline.add(drain, act, value);
    };
    for (const ValueId value : pool().items(request(drain).output)) add_step(Act::take, value);
    add_step(Act::see_nothing, absent);
  }
  if (rule_.by_priority) {
    timeline.number_values([this](ValueId id) { return priority(id); });
  } else {
    timeline.number_values();
  }

  auto verdict = timeline.decide(rule_.monitor, witness || final_drain);
  if (!verdict || !verdict->linearizable || drains.empty()) return verdict;
  if (!final_drain || !join_steps(drains[0].call, verdict->witness)) return std::nullopt;
  if (!witness) verdict->witness.clear();
  return verdict;
}

}  // namespace plumbline::builtin
