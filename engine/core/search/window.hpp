#pragma once

// Cuts a stretch out of a timeline, and weakens it.

#include <optional>
#include <span>

#include "search/search.hpp"
#include "search/timeline.hpp"

namespace plumbline {

/// A stretch of a timeline, weakened so that any linearization of the whole gives one of the
/// window. If the window has none, neither has the whole; if it has one, that proves nothing.
///
/// Calls that may lie on either side of an end become optional, and open calls invoked before the
/// window all stay available. The window begins either from every state that is possible there, or
/// just before an overwriting call, where the state does not matter.
class Window {
 public:
  /// Cuts a window that holds at least the deadlines from `first` to `last`. `all_states` holds
  /// each state that is possible at `first`, or is empty if they are not known. With neither those
  /// nor an overwrite, it begins where the whole does. Unless `focus` is `no_state`, it is weakened
  /// further if that can be done: its model then tells the focus from all other states, and no
  /// more.
  void cut(const Plan& whole, std::span<const Successor> all_states, Deadline first, Deadline last,
           StateId focus);

  /// The plan for the whole, narrowed to the window.
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] bool coarse() const { return coarse_; }
  [[nodiscard]] bool begins_with_whole() const { return begins_with_whole_; }
  [[nodiscard]] std::size_t bytes() const {
    return timeline_.bytes() + intervals_.capacity() * sizeof(Interval);
  }

 private:
  bool coarsen(StateId focus);

  Plan plan_;
  Timeline timeline_;
  Column<Interval> intervals_;
  std::optional<Executor> coarse_executor_;
  Successor any_state_{};
  bool begins_with_whole_ = false;
  bool coarse_ = false;
};

}  // namespace plumbline
