#pragma once

// Proves facts about a small model from its complete transition table.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/executor.hpp"
#include "search/timeline.hpp"

namespace plumbline {

/// Steps every kind of a timeline from every state that they can reach, where those are few. The
/// complete table proves the facts that a model did not declare: a single step never can, since a
/// call that leaves one state alone may change another.
class Tabulation {
 public:
  void reset(bool enabled) { phase_ = enabled ? Phase::fresh : Phase::needless; }
  [[nodiscard]] bool under_way() const { return phase_ <= Phase::running; }

  [[nodiscard]] bool too_large() const { return phase_ == Phase::too_large; }

  /// Takes about `effort` steps. Returns true when the table is completed by them and adds facts.
  bool advance(Executor& executor, const Timeline& timeline, std::span<const Successor> starts,
               std::uint64_t effort);
  /// All that it has ever taken.
  [[nodiscard]] std::uint64_t steps() const { return steps_; }

  /// Once the table is complete: every state, and the executor's kinds with the proven facts.
  [[nodiscard]] std::span<const Successor> states() const {
    return phase_ == Phase::complete ? std::span(states_) : std::span<const Successor>();
  }
  [[nodiscard]] std::span<const Kind> kinds() const { return kinds_; }

 private:
  enum class Phase : std::uint8_t { fresh, running, complete, too_large, needless };

  /// What the rows so far say about one kind.
  struct Evidence {
    KindId kind;
    std::size_t legal_states = 0;
    StateId legal_in = no_state;
    StateId successor = no_state;
    bool one_successor = true;
    bool changes_state = false;
    bool certain = true;
  };

  void begin(std::span<const Kind> declared, const Timeline& timeline,
             std::span<const Successor> starts);
  void reach(StateId state);
  void observe(Evidence& evidence, StateId state, std::span<const Successor> successors);
  bool conclude(std::span<const Kind> declared);

  Phase phase_ = Phase::fresh;
  std::vector<Evidence> evidence_;
  Successors states_;
  std::vector<StateId> sorted_states_;
  std::vector<Kind> kinds_;
  std::size_t cell_ = 0;
  std::uint64_t steps_ = 0;
};

}  // namespace plumbline
