#pragma once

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

  /// Works towards the states in which all calls before `deadline` are placed, and none that is
  /// invoked later. Adds its steps to `steps`, and returns false if they reach `limit` first.
  bool advance(Deadline deadline, std::uint64_t& steps, std::uint64_t limit);
  /// After advance() has returned true. Empty if it gave up, or if no order comes so far.
  [[nodiscard]] std::span<const Successor> states() const { return states_; }

  [[nodiscard]] std::size_t bytes() const {
    return links_.capacity() * sizeof(Link) + after_links_.capacity() * sizeof(StateId) +
           kinds_.capacity() * sizeof(KindId);
  }

 private:
  struct Link {
    Deadline call;
    std::uint32_t states_end;  ///< in `after_links_`
  };

  void begin_stretch(std::size_t links, Deadline last);
  void add_link(Deadline call, std::uint64_t& steps);
  void reach(StateId state);
  [[nodiscard]] Deadline next_link(Deadline before) const;

  Plan plan_;
  std::vector<Link> links_;
  std::vector<StateId> after_links_;
  bool gave_up_ = false;

  // The stretch at hand: from a link to a return.
  Deadline last_ = no_deadline;
  std::vector<KindId> kinds_;
  Successors states_;
  std::size_t cell_ = 0;  ///< how many pairs of a state and a kind are stepped
};

}  // namespace plumbline
