// Each way of leaving calls out has its argument above it.

#include "explain/weakening.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include <boost/unordered/unordered_flat_set.hpp>

#include "explain/tuning.hpp"
#include "model/executor.hpp"

namespace plumbline::explaining {
namespace {

constexpr Instant dawn = std::numeric_limits<Instant>::min();
/// With so few calls the search is quicker than asking the model about them.
constexpr std::size_t not_worth_sifting = 16;
/// A model that names no element for this many calls is taken to have none.
constexpr std::size_t element_sample = 1024;

/// Entries with what is known of each.
struct Described {
  std::span<const Entry> entries;
  std::span<const KindId> kinds;
  std::span<const Kind> facts;

  const Kind& operator[](std::size_t i) const { return facts[kinds[i]]; }
};

/// The time in which a call that may be left out can be of use.
struct UsefulTime {
  Instant begin = dawn;
  Instant end = dawn;

  [[nodiscard]] bool excludes(const History& history, Entry entry) const {
    return history.invoked[entry.call] > end ||
           (entry.role == Role::optional && history.returned[entry.call] < begin);
  }
};

// An order can end with its last mandatory call, so what is invoked after that has no use. An
// overwrite hides all that was placed before it. If only other overwrites, which are legal
// anywhere, must be placed before it, then the optional calls that precede it have no use either.
UsefulTime useful_time(const History& history, const Described& calls) {
  UsefulTime time;
  Instant first_demand = never;
  std::vector<CallId> overwrites;
  for (std::size_t i = 0; i < calls.entries.size(); ++i) {
    const auto [call, role] = calls.entries[i];
    if (role != Role::mandatory) continue;
    time.end = std::max(time.end, history.returned[call]);
    if (calls[i].overwrites) {
      overwrites.push_back(call);
    } else {
      first_demand = std::min(first_demand, history.invoked[call]);
    }
  }
  for (const CallId call : overwrites) {
    if (history.returned[call] < first_demand) {
      time.begin = std::max(time.begin, history.invoked[call]);
    }
  }
  return time;
}

// Deleting all the calls on one element keeps an order valid, so an element that no mandatory call
// touches has no use.
void drop_other_elements(const BoundModel& model, Entries& entries) {
  boost::unordered_flat_set<ValueId> touched{absent};
  for (const Entry entry : entries) {
    if (entry.role == Role::mandatory) touched.insert(model.element(entry));
  }
  if (touched.size() == 1 && !has_elements(model, entries)) return;
  std::erase_if(entries, [&](Entry entry) {
    if (entry.role == Role::mandatory) return false;
    const ValueId element = model.element(entry);
    return element != absent && !touched.contains(element);
  });
}

// If every call needs one state or none, a call that may be left out has a use only if it leaves a
// state that a mandatory call needs, or that another useful call does.
std::vector<bool> useful_kinds(const Described& calls) {
  const auto facts = calls.facts;
  std::vector<bool> useful(facts.size());
  std::vector<bool> listed(facts.size());
  std::vector<std::pair<StateId, KindId>> leaving;
  std::vector<StateId> wanted;
  for (std::size_t i = 0; i < calls.entries.size(); ++i) {
    const Kind& kind = calls[i];
    const bool mandatory = calls.entries[i].role == Role::mandatory;
    if (!mandatory && (kind.read_only || listed[calls.kinds[i]])) continue;
    if (kind.leaves == no_state || (kind.needs == no_state && !kind.overwrites)) {
      for (KindId other = 0; other < facts.size(); ++other) useful[other] = !facts[other].read_only;
      return useful;
    }
    if (mandatory) {
      wanted.push_back(kind.needs);
    } else {
      listed[calls.kinds[i]] = true;
      leaving.emplace_back(kind.leaves, calls.kinds[i]);
    }
  }
  std::sort(leaving.begin(), leaving.end());
  while (!wanted.empty()) {
    const StateId state = wanted.back();
    wanted.pop_back();
    auto next = std::lower_bound(leaving.begin(), leaving.end(), std::pair{state, KindId{0}});
    for (; next != leaving.end() && next->first == state && !useful[next->second]; ++next) {
      useful[next->second] = true;
      wanted.push_back(facts[next->second].needs);
    }
  }
  return useful;
}

}  // namespace

Entries prefix_ending_in(const History& history, std::span<const Entry> entries, CallId last) {
  Entries prefix;
  prefix.reserve(entries.size());
  for (const auto [call, role] : entries) {
    if (history.invoked[call] > history.returned[last]) continue;
    const bool returned = returns_before(history, call, last);
    prefix.push_back({call, call == last || returned ? role : Role::open});
  }
  return prefix;
}

// Take any order of all the entries. The calls that it places before `begin` lead to some state.
// The rest are an order of the window from that state, as far as they come before `end`.
Entries window_between(const History& history, std::span<const Entry> entries, Instant begin,
                       Instant end) {
  Entries window;
  for (const auto [call, role] : entries) {
    if (history.invoked[call] > end || (role != Role::open && history.returned[call] < begin))
      continue;
    const bool inside = history.invoked[call] >= begin && history.returned[call] <= end;
    window.push_back({call, role == Role::mandatory && !inside ? Role::optional : role});
  }
  return window;
}

Entries with_rest_optional(const History& history, std::span<const Entry> kept,
                           std::span<const Entry> background) {
  Entries entries(background.begin(), background.end());
  auto next = kept.begin();
  for (Entry& entry : entries) {
    while (next != kept.end() && next->call < entry.call) ++next;
    if (next == kept.end() || next->call != entry.call) {
      entry.role = history.status[entry.call] == Status::ok ? Role::optional : Role::open;
    } else if (next->role != Role::mandatory) {
      entry.role = next->role;
    }
  }
  return entries;
}

Entries merged(std::span<const Entry> entries, std::span<const Entry> more) {
  Entries both;
  std::ranges::set_union(entries, more, std::back_inserter(both), by_call);
  return both;
}

Entries with_open(std::span<const Entry> entries, CallId call) {
  Entries changed(entries.begin(), entries.end());
  for (Entry& entry : changed) {
    if (entry.call == call) entry.role = Role::open;
  }
  return changed;
}

Entries without_irrelevant(const BoundModel& model, Entries entries, Trials& trials) {
  trials.charge(entries.size() / calls_a_step);
  drop_other_elements(model, entries);
  if (entries.size() <= not_worth_sifting) return entries;
  const History& history = model.history();
  Executor executor(model.machine(), trials.watch());

  // What the model declares of the mandatory calls often spares loading most of the others.
  Entries required;
  std::copy_if(entries.begin(), entries.end(), std::back_inserter(required),
               [](Entry entry) { return entry.role == Role::mandatory; });
  auto kinds = executor.load(required, Fidelity::exact);
  const UsefulTime time = useful_time(history, {required, kinds, executor.kinds()});
  std::erase_if(entries, [&](Entry entry) { return time.excludes(history, entry); });
  if (entries.size() <= not_worth_sifting) return entries;

  trials.charge(entries.size() / 2);
  kinds = executor.load(entries, Fidelity::exact);
  const std::vector<bool> useful = useful_kinds({entries, kinds, executor.kinds()});
  Entries kept;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].role == Role::mandatory || useful[kinds[i]]) kept.push_back(entries[i]);
  }
  return kept;
}

std::vector<CallId> readers_among(const BoundModel& model, std::span<const Entry> entries,
                                  Trials& trials) {
  trials.charge(entries.size());
  Executor executor(model.machine(), trials.watch());
  const auto kinds = executor.load(entries, Fidelity::exact);
  std::vector<CallId> readers;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (executor.kinds()[kinds[i]].read_only) readers.push_back(entries[i].call);
  }
  return readers;
}

Entries without_idle(Entries entries, std::span<const CallId> readers) {
  std::erase_if(entries, [&](Entry entry) {
    return entry.role != Role::mandatory && std::ranges::binary_search(readers, entry.call);
  });
  return entries;
}

bool has_elements(const BoundModel& model, std::span<const Entry> entries) {
  const auto sample = entries.first(std::min(entries.size(), element_sample));
  return std::any_of(sample.begin(), sample.end(),
                     [&](Entry entry) { return model.element(entry) != absent; });
}

Entries on_elements_of(const BoundModel& model, std::span<const CallId> chosen,
                       std::span<const Entry> entries) {
  const History& history = model.history();
  boost::unordered_flat_set<ValueId> elements{absent};
  for (const CallId call : chosen) elements.insert(model.element(entry_of(history, call)));
  Entries found;
  std::ranges::copy_if(entries, std::back_inserter(found), [&](Entry entry) {
    return elements.contains(model.element(entry_of(history, entry.call)));
  });
  return found;
}

std::vector<CallId> calls_of(std::span<const Entry> entries) {
  std::vector<CallId> calls(entries.size());
  std::transform(entries.begin(), entries.end(), calls.begin(),
                 [](Entry entry) { return entry.call; });
  return calls;
}

}  // namespace plumbline::explaining
