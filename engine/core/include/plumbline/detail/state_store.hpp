#pragma once

// Numbers a user's states, and keeps whole only those near where the search is.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <plumbline/detail/interned.hpp>
#include <plumbline/detail/rules.hpp>

namespace plumbline::typed {

/// How a state was first reached: it is a successor of `parent` under `action`.
struct Origin {
  StateId parent = no_state;  ///< `no_state` for a state that is never dropped
  Action action{};
};

/// Appends the number that `intern` gives each state of a step. A model may list several in any
/// order, as from a hash table, so one is made again by its hash. If two share a hash, none of them
/// is ever dropped.
template <class State, class Intern>
void keep_successors(Next<State>& found, Origin origin, Successors& out, const Intern& intern) {
  std::size_t count = 0;
  found.take_each([&](const State& /*state*/) { ++count; });
  if (count > 1) {
    std::vector<std::uint64_t> hashes;
    found.take_each([&](const State& state) { hashes.push_back(hash_of(state, 0)); });
    std::ranges::sort(hashes);
    if (std::ranges::adjacent_find(hashes) != hashes.end()) origin = {};
  }
  found.take_each([&](State&& state) { out.push_back({intern(std::move(state), origin)}); });
}

/// Throws Refusal (`model.impure`).
[[noreturn]] void refuse_impure_step();

/// Chooses the states to drop. A dropped state keeps its number and its origin, and is made again
/// from its nearest kept ancestor when it is needed.
class Lineage {
 public:
  struct Record {
    std::uint64_t hash;
    std::size_t bytes;
    Origin origin;
    std::uint32_t depth;
    std::uint32_t used;  ///< the clock, when the state was last asked for
  };

  void add(Origin origin, std::uint64_t hash, std::size_t bytes);
  /// Notes that a dropped state is held again.
  void restore(StateId state);
  void touch(StateId state) { records_[state].used = clock_; }
  const Record& operator[](StateId state) const { return records_[state]; }

  [[nodiscard]] bool crowded() const { return held_bytes_ > room_; }
  /// Returns the states to drop now, which never include the one that was last added or restored.
  std::vector<StateId> evict(const Watch* watch);
  [[nodiscard]] std::size_t bytes() const;

 private:
  void hold(StateId state);

  std::vector<Record> records_;
  std::vector<StateId> held_;
  std::size_t held_bytes_ = 0;
  std::size_t root_bytes_ = 0;
  std::size_t room_ = std::size_t{1} << 20;
  std::uint32_t clock_ = 0;  ///< counts the states added and restored
  std::size_t added_ = 0;    ///< since the last eviction
  std::size_t restored_ = 0;
};

/// `Step` gives the Next<State> of a state and an action, and the same every time. A reference to a
/// state is valid until the next call of any member.
template <class State>
class StateStore {
 public:
  template <class Step>
  StateId intern(State&& state, Origin origin, const Step& step, const Watch* watch) {
    // Comparing is cheaper than hashing, and many calls change nothing.
    if (origin.parent != no_state && same(get(origin.parent, step, watch), state)) {
      return origin.parent;
    }
    const std::uint64_t hash = hash_of(state, 0);
    const auto matches = [&](StateId known) {
      return lineage_[known].hash == hash && same(get(known, step, watch), state);
    };
    return index_.find_or_add(hash, static_cast<StateId>(states_.size()), matches, [&] {
      lineage_.add(origin, hash, sizeof(State) + heap_bytes(state));
      states_.push_back(std::make_unique<State>(std::move(state)));
      trim(watch);
    });
  }

  template <class Step>
  const State& get(StateId state, const Step& step, const Watch* watch) {
    if (!states_[state]) remake(state, step, watch);
    lineage_.touch(state);
    return *states_[state];
  }

  [[nodiscard]] std::size_t bytes() const {
    return lineage_.bytes() + states_.capacity() * sizeof(void*) + index_.bytes();
  }

 private:
  template <class Step>
  void remake(StateId state, const Step& step, const Watch* watch) {
    std::vector<StateId> dropped;
    for (; !states_[state]; state = lineage_[state].origin.parent) dropped.push_back(state);
    for (; !dropped.empty(); dropped.pop_back()) {
      const StateId child = dropped.back();
      const Origin origin = lineage_[child].origin;
      Next<State> found = step(*states_[origin.parent], origin.action);
      std::size_t count = 0;
      found.take_each([&](const State& /*state*/) { ++count; });
      found.take_each([&](State&& made) {
        if (count > 1 && hash_of(made, 0) != lineage_[child].hash) return;
        states_[child] = std::make_unique<State>(std::move(made));
      });
      if (!states_[child]) refuse_impure_step();
      lineage_.restore(child);
      trim(watch);
    }
  }
  void trim(const Watch* watch) {
    if (!lineage_.crowded()) return;
    for (const StateId state : lineage_.evict(watch)) states_[state].reset();
  }

  std::vector<std::unique_ptr<State>> states_;
  Lineage lineage_;
  HashIndex index_;
};

/// A state that is no larger than the record of its origin is always kept.
template <class State>
  requires(std::is_trivially_destructible_v<State> && sizeof(State) <= 2 * sizeof(Lineage::Record))
class StateStore<State> {
 public:
  StateId intern(State&& state, Origin /*origin*/, const auto& /*step*/, const Watch* /*watch*/) {
    return states_.intern(std::move(state));
  }
  const State& get(StateId state, const auto& /*step*/, const Watch* /*watch*/) const {
    return states_[state];
  }
  [[nodiscard]] std::size_t bytes() const { return states_.bytes(); }

 private:
  Interned<State> states_;
};

}  // namespace plumbline::typed
