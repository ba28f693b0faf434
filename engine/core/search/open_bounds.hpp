#pragma once

// Which open calls a bounded search may place, and how many in a row.

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "search/timeline.hpp"

namespace plumbline {

/// A *run* is the open calls that have been placed since a read last confirmed the state, or since
/// a generation of the calls in flight passed without one. Each deadline has a level, which bounds
/// the length of the run and the age of the calls in it. The bounds leave orders out, so a search
/// under them can find a witness but never proves a violation.
class OpenBounds {
 public:
  struct Arrival {
    Deadline from;
    std::uint32_t open_class;
  };

  /// Sets every level to 0.
  void reset(const Timeline& timeline);
  [[nodiscard]] unsigned level(Deadline deadline) const { return levels_[deadline]; }
  /// Where the stretch begins in which a search that is stuck at a deadline has most likely gone
  /// wrong. It is longer for a higher level.
  [[nodiscard]] Deadline stretch(Deadline stuck) const;
  /// Raises the level at a deadline by one, and that of its stretch to match.
  void widen(Deadline stuck);

  /// The calls that may follow a run of `placed` calls, in the order of their invocations.
  [[nodiscard]] std::span<const Arrival> allowed(Deadline deadline, unsigned placed) const {
    const unsigned level = levels_[deadline];
    if (placed >= tuning::first_run_length << level) return {};
    const std::size_t age = span_ << (placed == 0 ? 3 * level : level);
    return {arrivals_.data() + arrived_[deadline - std::min<std::size_t>(deadline, age)],
            arrivals_.data() + arrived_[deadline + 1]};
  }
  [[nodiscard]] std::size_t bytes() const {
    return arrivals_.capacity() * sizeof(Arrival) + arrived_.capacity() * (sizeof(Deadline) + 1);
  }

 private:
  const Timeline* timeline_ = nullptr;
  std::vector<Arrival> arrivals_;
  std::vector<std::uint32_t> arrived_;  ///< how many were invoked before each deadline
  std::vector<std::uint8_t> levels_;
  std::size_t span_ = 0;  ///< the greatest age at level 0, in deadlines
};

}  // namespace plumbline
