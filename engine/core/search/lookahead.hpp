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
  void reset() { sources_.clear(); }
  /// Looks at the next few selective calls, and adds its work to `effort`.
  bool hopeless(const Plan& plan, const Frontier& frontier, StateId state, std::uint64_t& effort);
  [[nodiscard]] std::size_t bytes() const { return sources_.capacity() * sizeof(Sources); }

 private:
  /// The overwrites that may explain a call.
  struct Sources {
    Deadline last = no_deadline;  ///< the one that returns last, if it is known
    Deadline others_end = 0;      ///< the others all return before this
    bool known = false;
  };

  static Sources find_sources(const Plan& plan, Deadline observer, std::uint64_t& effort);

  std::vector<Sources> sources_;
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
