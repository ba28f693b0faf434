#pragma once

// Which open calls a configuration has used, in one word.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <plumbline/detail/column.hpp>

namespace plumbline {

/// Multisets of open classes, each held as one number: a node in a tree of all the uses that a
/// search has made. Sets that are compared mostly differ in their last few uses, so a comparison
/// walks only those, however many open calls the history has.
class OpenUses {
 public:
  using Set = std::uint32_t;
  static constexpr Set none = 0;

  void reset(std::size_t classes);
  [[nodiscard]] Set with(Set set, std::uint32_t open_class);

  /// Whether `a` has no class more often than `b`. Adds the nodes that it visits to `effort`.
  bool within(Set a, Set b, std::uint64_t& effort);

  /// Frees every set but those given, which it renumbers.
  void keep_only(std::span<Set* const> kept);
  [[nodiscard]] std::size_t bytes() const { return nodes_.size() * sizeof(Node); }
  /// Whether the numbers for sets are close to running out.
  [[nodiscard]] bool crowded() const { return nodes_.size() > (std::size_t{1} << 30); }

 private:
  struct Node {
    Set parent;
    std::uint32_t size;
    std::uint32_t open_class;
  };

  Column<Node> nodes_;
  std::vector<std::int32_t> tally_;
  std::vector<std::uint32_t> tallied_;
};

}  // namespace plumbline
