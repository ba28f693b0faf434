#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "interning/interner.hpp"

namespace plumbline::interning {

/// Immutable maps between small numbers, which share structure. Equal maps have equal ids, and a
/// change takes logarithmic time. A key that a map lacks has the value 0.
class SharedMaps {
 public:
  using Map = std::uint32_t;
  struct Item {
    std::uint32_t key;
    std::uint32_t value;
  };
  static constexpr Map empty = 0;

  SharedMaps() { clear(); }
  /// Forgets every map but the empty one.
  void clear();

  [[nodiscard]] std::uint32_t get(Map map, std::uint32_t key) const;
  Map with(Map map, Item item);
  /// The items have distinct keys, and values other than 0.
  Map of(std::vector<Item> items);

  /// The item with the least key, of a map that has some.
  [[nodiscard]] Item first(Map map) const;
  /// In the order of their keys.
  [[nodiscard]] std::vector<Item> items(Map map) const;
  /// Whether `whole` has every item of `part`.
  [[nodiscard]] bool includes(Map whole, Map part) const;

  [[nodiscard]] std::size_t bytes() const { return nodes_.bytes(); }

 private:
  Map branch(std::uint32_t split, Map low, Map high);
  Map of_sorted(std::span<const Item> items);
  void collect(Map map, std::vector<Item>& out) const;

  /// A Patricia trie. A leaf is {key, value, 0}. A branch is {split, low, high}: the lowest set bit
  /// of `split` is the first in which its keys differ, and the bits above are those they share.
  Interner nodes_;
};

}  // namespace plumbline::interning
