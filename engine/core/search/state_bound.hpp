#pragma once

// The states from which a window may begin, where facts and tables do not tell.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "search/search.hpp"

namespace plumbline {

/// A superset of the states that any order can be in at a deadline, for a model that has neither
/// a table nor a declared overwrite.
///
/// It follows a chain of mandatory calls, each invoked after the one before has returned, so every
/// order has them in that sequence. Between two of them it applies every call that can lie there,
/// in any order and as often as it likes. The next link then keeps only its own successors of those
/// states, which for a read or a write is one. It gives up where the states are too many, as they
/// soon are for a counter or a queue.
class StateBound {
 public:
  /// What `plan` points to must stay as it is until the next start().
  void start(const Plan& plan);

  /// Turns to the states in which all calls before `deadline` are placed, and none that is invoked
  /// later. `deadline` is not 0.
  void aim(Deadline deadline);
  /// Adds its steps to `steps`, and returns false if they reach `limit` before it is done.
  bool advance(std::uint64_t& steps, std::uint64_t limit);

  /// Once it is done. Empty if it gave up, or met an impasse.
  [[nodiscard]] std::span<const Successor> states() const { return states_; }
  /// A link that is legal in none of its states, which refutes the whole; or `no_deadline`.
  [[nodiscard]] Deadline impasse() const { return impasse_; }

  [[nodiscard]] std::size_t bytes() const {
    return links_.capacity() * sizeof(Link) + after_links_.capacity() * sizeof(StateId) +
           near_.capacity() * (sizeof(Deadline) + sizeof(KindId));
  }

 private:
  struct Link {
    Deadline call;
    std::uint32_t states_end;  ///< in `after_links_`
  };

  [[nodiscard]] Deadline next_link() const;
  void begin_stretch();
  void list_kinds(Deadline first, Deadline last);
  void add_link(std::uint64_t& steps);
  void reach(StateId state);

  Plan plan_;
  Deadline deadline_ = 0;
  std::vector<Link> links_;
  std::vector<StateId> after_links_;
  Deadline impasse_ = no_deadline;
  bool gave_up_ = false;

  // The stretch at hand: from a link to the next, or else to the deadline.
  Deadline next_ = no_deadline;
  std::vector<Deadline> near_;  ///< its timed calls
  Deadline listed_ = 0;         ///< `near_` has the arrivals before this
  std::vector<KindId> kinds_;
  Successors states_;
  std::size_t cell_ = 0;  ///< how many pairs of a state and a kind are stepped
};

}  // namespace plumbline
