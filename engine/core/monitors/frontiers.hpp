#pragma once

// Sets of placed calls on one side of a queue, for its alignment.

#include <cstdint>
#include <span>
#include <vector>

#include "monitors/dense_history.hpp"

namespace plumbline::monitors {

/// The ways to have placed some of a list of answered calls, in keeping with real time.
class Frontiers {
 public:
  /// Every call before `first` in the order of return is placed, and those in flight whose slots
  /// are set.
  struct Frontier {
    std::uint32_t first = 0;
    std::uint64_t slots = 0;
  };

  Frontiers(Column<DenseCall> calls, Moment end);

  /// False if more than 64 calls overlap; no other member may then be used.
  [[nodiscard]] bool fits() const { return fits_; }
  const DenseCall& operator[](std::uint32_t i) const { return calls_[i]; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(calls_.size()); }

  /// The earliest return among the calls that are not placed, or the history's end.
  [[nodiscard]] Moment deadline(Frontier frontier) const {
    return frontier.first < size() ? calls_[frontier.first].returned : end_;
  }
  [[nodiscard]] Frontier place(Frontier frontier, std::uint32_t i) const;
  /// The calls that are not placed and were invoked by `by`, which is at most the deadline, in the
  /// order of return. One is left out if `replaces(earlier, it)` for an earlier one that is given.
  template <class Replaces>
  void candidates(Frontier frontier, Moment by, const Replaces& replaces,
                  std::vector<std::uint32_t>& out) const {
    out.clear();
    if (frontier.first == size()) return;
    const std::uint32_t* bounds = &block_starts_[frontier.first / block];
    for (std::uint32_t at = bounds[0]; at < bounds[1]; ++at) {
      const std::uint32_t i = in_flight_[at];
      if (i < frontier.first || calls_[i].invoked > by || (frontier.slots & bit(i)) != 0) continue;
      const auto is_better = [&](std::uint32_t j) { return replaces(calls_[j], calls_[i]); };
      if (std::none_of(out.begin(), out.end(), is_better)) out.push_back(i);
    }
  }

 private:
  static constexpr std::uint32_t block = 16;

  [[nodiscard]] std::uint64_t bit(std::uint32_t i) const { return std::uint64_t{1} << slot_[i]; }
  void assign_slots(std::span<const std::uint32_t> by_invocation);
  void list_blocks(std::span<const std::uint32_t> by_invocation);

  Column<DenseCall> calls_;  ///< in the order of return
  Moment end_;
  bool fits_ = true;
  Column<std::uint8_t> slot_;
  /// For each block of deadlines, the calls in flight at any of them.
  Column<std::uint32_t> block_starts_;
  Column<std::uint32_t> in_flight_;
};

}  // namespace plumbline::monitors
