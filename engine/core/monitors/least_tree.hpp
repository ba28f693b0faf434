#pragma once

// A segment tree for the monitors.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include <plumbline/detail/column.hpp>

namespace plumbline::monitors {

/// A row of numbers, from which all that are small enough can be taken out in logarithmic time
/// each. A segment tree whose nodes hold their least number less their parent's.
class LeastTree {
 public:
  /// No number may be further from zero than this.
  static constexpr std::uint32_t greatest = 1U << 28;

  explicit LeastTree(std::span<const std::int32_t> numbers)
      : leaves_(std::bit_ceil(numbers.size() + 2)), excess_(2 * leaves_, taken) {
    std::copy(numbers.begin(), numbers.end(), &excess_[leaves_ + 1]);
    for (std::size_t node = leaves_ - 1; node > 0; --node) {
      excess_[node] = 0;
      settle(node);
    }
  }

  /// Subtracts one from the numbers at `from` and on, up to but not including `to`.
  void lower(std::size_t from, std::size_t to) {
    std::size_t left = leaves_ + from;
    std::size_t right = leaves_ + to + 1;
    for (; (left ^ right) > 1; left /= 2, right /= 2) {
      excess_[left ^ 1] -= static_cast<std::int32_t>(~left & 1);
      excess_[right ^ 1] -= static_cast<std::int32_t>(right & 1);
      settle(left / 2);
      settle(right / 2);
    }
    for (left /= 2; left > 0 && settle(left);) left /= 2;
  }

  /// Takes out the numbers before `to` that are at most `bound`, and visits their places in order.
  template <class Visit>
  void take(std::size_t to, std::int32_t bound, const Visit& visit) {
    if (excess_[1] <= bound) take_below(1, leaves_, leaves_ + 1 + to, bound, visit);
  }

 private:
  static constexpr std::int32_t taken = 1 << 30;

  /// Moves what two children have in common up into their parent; returns whether there was any.
  bool settle(std::size_t node) {
    const std::int32_t least = std::min(excess_[2 * node], excess_[2 * node + 1]);
    excess_[2 * node] -= least;
    excess_[2 * node + 1] -= least;
    excess_[node] += least;
    return least != 0;
  }

  template <class Visit>
  void take_below(std::size_t node, std::size_t width, std::size_t stop, std::int32_t bound,
                  const Visit& visit) {
    if (width == 1) {
      excess_[node] += taken;
      visit(node - leaves_ - 1);
      return;
    }
    bound -= excess_[node];
    for (const std::size_t child : {2 * node, 2 * node + 1}) {
      if (excess_[child] <= bound && child * (width / 2) < stop) {
        take_below(child, width / 2, stop, bound, visit);
      }
    }
    settle(node);
  }

  std::size_t leaves_;
  Column<std::int32_t> excess_;
};

}  // namespace plumbline::monitors
