// Prepares the calls on a container for its monitor, which knows only insertions, removals and
// empty results.

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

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
  add_start(initial);
  for (CallId call = 0, calls = uses(Verb::drain) ? history.size() : 0; call < calls; ++call) {
    if (request(call).verb != Verb::drain) continue;
    const auto drained = pool().items(request(call).output);
    pinned_.insert(pinned_.end(), drained.begin(), drained.end());
  }
  std::sort(pinned_.begin(), pinned_.end());
}

void ContainerModel::add_start(const Value& state) {
  std::vector<ValueId>& contents = first_contents_.emplace_back();
  for (const Value& held : state.items()) contents.push_back(adopt(held));
  pinned_.insert(pinned_.end(), contents.begin(), contents.end());
}

void ContainerModel::resume(const live::Starts& starts) {
  BuiltinModel::resume(starts);
  std::sort(pinned_.begin(), pinned_.end());
}

ValueId ContainerModel::element(Entry entry) const {
  const CallValues asked = request(entry);
  const ValueId value = asked.input | asked.output;
  const bool deletable = asked.verb != Verb::drain && value != null_id &&
                         marks().of(value) == Mark::none &&
                         !std::binary_search(pinned_.begin(), pinned_.end(), value);
  return deletable ? value : absent;
}

std::int64_t ContainerModel::priority(ValueId id) const { return value(id).integer(); }

std::optional<bool> ContainerModel::produces(CallId source, CallId observer) const {
  const CallValues made = request(source);
  const CallValues saw = request(observer);
  if (saw.verb == Verb::add || saw.output == absent) return false;
  if (saw.output == null_id && saw.verb != Verb::drain) return std::nullopt;
  if (marks().of(made.input) != Mark::none) return true;
  if (saw.verb != Verb::drain) {
    return made.verb == Verb::add && made.input == saw.output;
  }
  const auto items = pool().items(saw.output);
  return made.verb == Verb::add && std::find(items.begin(), items.end(), made.input) != items.end();
}

std::vector<CallId> ContainerModel::closing_drains(std::span<const Entry> entries) const {
  const History& calls = history();
  std::vector<CallId> drains;
  Instant others_end = std::numeric_limits<Instant>::min();
  Instant first_return = never;
  for (const Entry entry : entries) {
    if (request(entry).verb != Verb::drain) {
      others_end = std::max(
          others_end, (entry.role == Role::open ? calls.invoked : calls.returned)[entry.call]);
      continue;
    }
    if (entry.role != Role::mandatory) return {};
    drains.push_back(entry.call);
    first_return = std::min(first_return, calls.returned[entry.call]);
  }
  const bool close = std::ranges::all_of(drains, [&](CallId drain) {
    return others_end < calls.invoked[drain] &&
           (calls.invoked[drain] <= first_return || pool().items(request(drain).output).empty());
  });
  return close ? drains : std::vector<CallId>();
}

// In a FIFO queue the elements left in the order in which they entered. If they are distinct, any
// order will do that agrees with each drain and with the real-time order of their insertions, since
// those insertions are the last ones and can be rearranged freely. So the next element is the one,
// among the drains' next, whose insertion began first. If an element that is still to come was
// inserted wholly before even that one, then each candidate must wait for another, which is a
// cycle.
ContainerModel::Merged ContainerModel::merge_drains(std::span<const CallId> drains,
                                                    std::span<const Entry> entries) const {
  Merged merged;
  std::vector<std::span<const ValueId>> lists;
  for (const CallId drain : drains) {
    if (const auto list = pool().items(request(drain).output); !list.empty()) lists.push_back(list);
  }
  if (rule_.any_order || lists.size() < 2) {
    for (const auto list : lists) merged.order.insert(merged.order.end(), list.begin(), list.end());
    return merged;
  }
  struct Insertion {
    Instant invoked = never;
    Instant returned = never;
    CallId call = no_call;
  };
  boost::unordered_flat_map<ValueId, Insertion> insertion;
  Instant early = std::numeric_limits<Instant>::min();
  for (const ValueId value : first_contents(entries)) {
    merged.exact &= insertion.try_emplace(value, Insertion{early, early}).second;
    ++early;
  }
  for (const auto [call, role] : entries) {
    if (request(call).verb != Verb::add) continue;
    const Insertion made{history().invoked[call],
                         role == Role::open ? never : history().returned[call], call};
    merged.exact &= insertion.try_emplace(request(call).input, made).second;
  }
  Insertion latest{.invoked = std::numeric_limits<Instant>::min()};
  while (!lists.empty()) {
    const auto list =
        std::ranges::min_element(lists, {}, [&](auto rest) { return insertion[rest[0]].invoked; });
    const Insertion next = insertion[merged.order.emplace_back(list->front())];
    if (next.returned < latest.invoked && merged.conflict.empty()) {
      merged.conflict.assign(drains.begin(), drains.end());
      merged.conflict.insert(merged.conflict.end(), {latest.call, next.call});
      std::erase(merged.conflict, no_call);
      std::ranges::sort(merged.conflict);
    }
    if (next.invoked > latest.invoked) latest = next;
    *list = list->subspan(1);
    if (list->empty()) lists.erase(list);
  }
  return merged;
}

std::vector<ValueId> ContainerModel::never_inserted(std::span<const Entry> entries) const {
  boost::unordered_flat_set<ValueId> known(first_contents(entries).begin(),
                                           first_contents(entries).end());
  for (const Entry entry : entries) known.insert(request(entry).input);
  std::vector<ValueId> values;
  for (const Entry entry : entries) {
    const CallValues asked = request(entry);
    for (const ValueId value :
         asked.verb == Verb::drain ? pool().items(asked.output) : std::span(&asked.output, 1)) {
      if (value > null_id && known.insert(value).second) values.push_back(value);
    }
  }
  return values;
}

bool ContainerModel::join_steps(std::vector<CallId> drains, std::vector<CallId>& witness) const {
  const auto first = std::ranges::find(witness, drains[0]);
  const auto last = std::find(witness.rbegin(), witness.rend(), drains[0]).base();
  const auto removes = [&](CallId call) { return request(call).verb == Verb::remove; };
  if (!rule_.any_order && std::any_of(first, last, removes)) return false;
  witness.erase(std::remove(first, last, drains[0]), witness.end());
  std::ranges::stable_sort(drains, {}, [&](CallId drain) { return history().returned[drain]; });
  witness.insert(witness.end(), drains.begin(), drains.end());
  return true;
}

// A drain is a series of removals and then an empty result. Closing drains give each step a moment
// of its own. Any other drain gives each step its whole interval, and a peek at an element is left
// out. That allows more than the history does, so only a violation then counts. A guess at an
// unknown argument or at the order of repeated values allows less, so only a pass counts.
std::optional<MonitorVerdict> ContainerModel::monitor(std::span<const Entry> entries, bool witness,
                                                      Watch& watch) const {
  TimelineBuilder timeline(history(), entries.size() + first_contents(entries).size(), watch);
  if (timeline.too_large()) return std::nullopt;
  for (const ValueId value : first_contents(entries)) timeline.begin_with(value);
  const std::vector<ValueId> guesses =
      marks().any() ? never_inserted(entries) : std::vector<ValueId>();
  std::size_t guessed = 0;
  bool relaxed = false;
  std::vector<Entry> drains;
  std::optional<CallId> unsure_drain;
  for (const Entry entry : entries) {
    const CallValues asked = request(entry);
    const ValueId value = asked.input | asked.output;
    if (asked.verb == Verb::drain && entry.role != Role::mandatory) {
      if (!unsure_drain || history().invoked[entry.call] < history().invoked[*unsure_drain]) {
        unsure_drain = entry.call;
      }
    } else if (asked.verb == Verb::drain) {
      drains.push_back(entry);
    } else if (asked.verb == Verb::read && value != null_id) {
      relaxed |= value != absent;
    } else if (marks().of(value) != Mark::none) {
      if (guessed++ < guesses.size()) timeline.add(entry, Act::put, guesses[guessed - 1]);
    } else if (value > null_id) {
      timeline.add(entry, asked.verb == Verb::add ? Act::put : Act::take, value);
    } else {
      timeline.add(entry, value == absent ? Act::take_any : Act::see_nothing);
    }
  }
  // A drain that may not have answered does no more than an unanswered removal for each element.
  for (std::size_t i = 0; unsure_drain && i < entries.size() + first_contents(entries).size();
       ++i) {
    if (i < entries.size() && request(entries[i]).verb != Verb::add) continue;
    timeline.add({*unsure_drain, Role::open}, Act::take_any);
  }
  relaxed |= unsure_drain.has_value();
  bool narrowed = guessed > 0;
  const std::vector<CallId> closing =
      drains.empty() || unsure_drain ? std::vector<CallId>() : closing_drains(entries);
  if (!closing.empty()) {
    const Merged merged = merge_drains(closing, entries);
    narrowed |= !merged.exact;
    if (!narrowed && !merged.conflict.empty()) {
      return MonitorVerdict{.monitor = "queue monitor", .suspects = merged.conflict};
    }
    for (const ValueId value : merged.order) timeline.end_with(closing[0], Act::take, value);
    timeline.end_with(closing[0], Act::see_nothing);
    drains.clear();
  }
  for (const Entry drain : drains) {
    for (const ValueId value : pool().items(request(drain).output))
      timeline.add(drain, Act::take, value);
    timeline.add(drain, Act::see_nothing);
    relaxed = true;
  }
  if (rule_.by_priority) {
    timeline.number_values([this](ValueId id) { return priority(id); });
  } else {
    timeline.number_values();
  }

  auto verdict = timeline.decide(rule_.monitor, witness || !closing.empty());
  if (!verdict || (verdict->linearizable ? relaxed : narrowed)) return std::nullopt;
  if (!verdict->linearizable || closing.empty()) return verdict;
  if (!join_steps(closing, verdict->witness)) return std::nullopt;
  if (!witness) verdict->witness.clear();
  return verdict;
}

}  // namespace plumbline::builtin
