#pragma once

// Union-find over the numbers from 0. To group other things, number them with an Interner first.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include <plumbline/detail/column.hpp>

namespace plumbline {

/// Sets of numbers, each named by one member, its leader. Paths are halved as they are followed,
/// so an operation takes amortised logarithmic time (Tarjan and van Leeuwen, 1984).
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size = 0) { grow_to(size); }

  /// Adds each number below `size` that is not here yet, as a set of its own.
  void grow_to(std::size_t size) {
    const std::size_t held = parents_.size();
    parents_.resize(std::max(held, size));
    std::iota(parents_.data() + held, parents_.data() + parents_.size(), held);
  }
  [[nodiscard]] std::size_t size() const { return parents_.size(); }

  std::uint32_t leader(std::uint32_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  /// Joins the sets of two members. The lesser of their leaders leads, whatever the order of joins.
  void join(std::uint32_t a, std::uint32_t b) {
    a = leader(a);
    b = leader(b);
    attach(std::max(a, b), std::min(a, b));
  }
  /// Puts the set that `former_leader` leads into that of `member`, whose leader stays.
  void attach(std::uint32_t former_leader, std::uint32_t member) {
    parents_[former_leader] = member;
  }

 private:
  Column<std::uint32_t> parents_;
};

}  // namespace plumbline
