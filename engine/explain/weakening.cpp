#include "explain/weakening.hpp"

#include <algorithm>
#include <limits>
#include <unordered_set>
#include <utility>

#include <plumbline/executor.hpp>

namespace plumbline::explaining {
namespace {

constexpr Instant dawn = std::numeric_limits<Instant>::min();
/// With so few calls the search is quicker than asking the model about them.
constexpr std::size_t not_worth_sifting = 16;

// An order can end with its last mandatory call, so what is invoked after that has no use. An
// overwrite hides all that was placed before it. If only other overwrites, which are legal
// anywhere, must be placed before it, then the optional calls that precede it have no use either.
void drop_calls_out_of_reach(const History& history, Executor& executor, Entries& entries) {
  Entries required;
  std::copy_if(entries.begin(), entries.end(), std::back_inserter(required),
               [](Entry entry) { return entry.role == Role::mandatory; });
  const auto kinds = executor.load(required, Fidelity::exact);
  const auto overwrites = [&](std::size_t i) { return executor.kinds()[kinds[i]].overwrites; };

  Instant first_demand = never;
  Instant end = dawn;
  for (std::size_t i = 0; i < required.size(); ++i) {
    end = std::max(end, history.returned[required[i].call]);
    if (!overwrites(i)) first_demand = std::min(first_demand, history.invoked[required[i].call]);
  }
  Instant begin = dawn;
  for (std::size_t i = 0; i < required.size(); ++i) {
    if (overwrites(i) && history.returned[required[i].call] < first_demand) {
      begin = std::max(begin, history.invoked[required[i].call]);
    }
  }
  std::erase_if(entries, [&](Entry entry) {
    return history.invoked[entry.call] > end ||
           (entry.role == Role::optional && history.returned[entry.call] < begin);
  });
}

// Deleting all the calls on one element keeps an order valid, so an element that no mandatory call
// touches has no use.
void drop_other_elements(const BoundModel& model, Entries& entries) {
  std::unordered_set<ValueId> touched{absent};
  for (const Entry entry : entries) {
    if (entry.role == Role::mandatory) touched.insert(model.element(entry));
  }
  std::erase_if(entries, [&](Entry entry) {
    if (entry.role == Role::mandatory) return false;
    const ValueId element = model.element(entry);
    return element != absent && !touched.contains(element);
  });
}

// If every call needs one state or none, a call that may be left out has a use only if it leaves a
// state that a mandatory call needs, or that another useful call does.
void drop_unneeded_states(Executor& executor, Entries& entries) {
  const auto kinds = executor.load(entries, Fidelity::exact);
  const auto facts = executor.kinds();
  std::vector<bool> useful(facts.size());
  std::vector<bool> listed(facts.size());
  std::vector<std::pair<StateId, KindId>> leaving;
  std::vector<StateId> wanted;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Kind& kind = facts[kinds[i]];
    const bool mandatory = entries[i].role == Role::mandatory;
    if (!mandatory && (kind.read_only || listed[kinds[i]])) continue;
    if (kind.leaves == no_state || (kind.needs == no_state && !kind.overwrites)) return;
    if (mandatory) {
      wanted.push_back(kind.needs);
    } else {
      listed[kinds[i]] = true;
      leaving.emplace_back(kind.leaves, kinds[i]);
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
  std::size_t kept = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].role == Role::mandatory || useful[kinds[i]]) entries[kept++] = entries[i];
  }
  entries.resize(kept);
}

}  // namespace

Entries prefix_ending_in(const History& history, std::span<const CallId> calls, CallId last) {
  const Instant cut = history.returned[last];
  Entries entries;
  entries.reserve(calls.size());
  for (const CallId call : calls) {
    if (history.invoked[call] > cut) continue;
    const bool returned = history.status[call] == Status::ok &&
                          std::pair{history.returned[call], call} <= std::pair{cut, last};
    entries.push_back({call, returned ? Role::mandatory : Role::open});
  }
  return entries;
}

Entries with_rest_optional(const History& history, std::span<const Entry> kept,
                           std::span<const CallId> calls) {
  Entries entries;
  entries.reserve(calls.size());
  auto next = kept.begin();
  for (const CallId call : calls) {
    for (; next != kept.end() && next->call <= call; ++next) entries.push_back(*next);
    if (!entries.empty() && entries.back().call == call) continue;
    entries.push_back({call, history.status[call] == Status::ok ? Role::optional : Role::open});
  }
  entries.insert(entries.end(), next, kept.end());
  return entries;
}

Entries with_open(std::span<const Entry> entries, CallId call) {
  Entries changed(entries.begin(), entries.end());
  for (Entry& entry : changed) {
    if (entry.call == call) entry.role = Role::open;
  }
  return changed;
}

Entries without_irrelevant(const BoundModel& model, Entries entries) {
  if (entries.size() <= not_worth_sifting) return entries;
  Executor executor(model.machine());
  drop_calls_out_of_reach(model.history(), executor, entries);
  drop_other_elements(model, entries);
  drop_unneeded_states(executor, entries);
  return entries;
}

std::vector<CallId> calls_on_elements_of(const BoundModel& model, std::span<const CallId> chosen,
                                         std::span<const CallId> calls) {
  const History& history = model.history();
  std::vector<ValueId> elements;
  for (const CallId call : chosen) elements.push_back(model.element(entry_of(history, call)));
  std::erase(elements, absent);
  if (elements.empty()) return {};
  std::sort(elements.begin(), elements.end());
  std::vector<CallId> named(chosen.begin(), chosen.end());
  std::sort(named.begin(), named.end());

  std::vector<CallId> found;
  for (const CallId call : calls) {
    const ValueId element = model.element(entry_of(history, call));
    if (element != absent ? std::binary_search(elements.begin(), elements.end(), element)
                          : history.status[call] != Status::ok ||
                                std::binary_search(named.begin(), named.end(), call)) {
      found.push_back(call);
    }
  }
  return found;
}

std::vector<CallId> calls_of(std::span<const Entry> entries) {
  std::vector<CallId> calls(entries.size());
  std::transform(entries.begin(), entries.end(), calls.begin(),
                 [](Entry entry) { return entry.call; });
  return calls;
}

}  // namespace plumbline::explaining
