#pragma once

// Two pruning rules that ask Machine::may_explain() about calls still to come.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "search/frontier.hpp"

namespace plumbline {

struct Plan;

/// Rejects a configuration from which a mandatory call can no longer become legal. That call takes
/// its state either from the present one or from an overwrite that is not placed yet, through calls
/// that do not overwrite. If Machine::may_explain() rules out all of those, no witness goes on from
/// here.
class Lookahead {
 public:
  void reset() {
    sources_.clear();
    culprits_.clear();
    remembers_ = false;
  }
  /// From now on, an observer that has rejected a state is asked from any distance. So when a far
  /// read shows that an open call was misplaced, the search backs up to it without trying the
  /// orders in between, and then places it as the read demands.
  void remember_culprits() { remembers_ = true; }

  /// Asks the next few observers and the latest culprit, or after an open call all culprits. Adds
  /// its work to `effort`.
  bool hopeless(const Plan& plan, const Frontier& frontier, StateId state, bool after_open_call,
                std::uint64_t& effort);
  /// Whether one call is an unplaced observer that can no longer become legal.
  bool rejects(const Plan& plan, const Frontier& frontier, StateId state, Deadline observer,
               std::uint64_t& effort);
  [[nodiscard]] std::size_t bytes() const { return sources_.capacity() * sizeof(Sources); }

 private:
  /// The overwrites that may explain a call, among those that return at `scanned` or later.
  struct Sources {
    Deadline scanned = no_deadline;
    Deadline last = no_deadline;  ///< the one that returns last
    Deadline others_end = 0;      ///< the others all return before this
  };

  bool has_source(const Plan& plan, const Frontier& frontier, Deadline observer,
                  std::uint64_t& effort);
  void blame(Deadline observer);

  std::vector<Sources> sources_;
  std::vector<Deadline> culprits_;  ///< the latest is last
  bool remembers_ = false;
};

/// Tells whether any call could depend on a state, were the search to move there now. If none
/// could, a total or overwriting call that is not due need not be placed to get there: all that
/// follows it up to the next overwrite is legal without it, so it can wait for its own deadline.
class Observers {
 public:
  /// Call whenever the frontier has changed.
  void reset() { listed_ = false; }
  bool may_observe(const Plan& plan, const Frontier& frontier, StateId state,
                   std::uint64_t& effort);

 private:
  void list(const Plan& plan, const Frontier& frontier, std::uint64_t& effort);

  std::vector<KindId> kinds_;
  StateId unobserved_ = no_state;
  bool listed_ = false;
  bool complete_ = false;
};

}  // namespace plumbline
