#include "interning/shared_maps.hpp"

#include <algorithm>
#include <bit>

namespace plumbline::interning {
namespace {

bool is_branch(Triple node) { return node.third != SharedMaps::empty; }
std::uint32_t lowest_bit(std::uint32_t split) { return split & (~split + 1); }

/// Whether a key belongs below the branch that has this split.
bool falls_under(std::uint32_t split, std::uint32_t key) {
  return ((split ^ key) >> 1) < lowest_bit(split);
}

std::uint32_t split_between(std::uint32_t a, std::uint32_t b) {
  const std::uint32_t bit = std::bit_floor(a ^ b);
  return (a | bit) & ~(bit - 1);
}

}  // namespace

void SharedMaps::clear() {
  nodes_.clear();
  nodes_.number({});
}

SharedMaps::Map SharedMaps::branch(std::uint32_t split, Map low, Map high) {
  if (low == empty) return high;
  return high == empty ? low : nodes_.number({split, low, high});
}

std::uint32_t SharedMaps::get(Map map, std::uint32_t key) const {
  Triple node = nodes_[map];
  while (is_branch(node)) node = nodes_[key < node.first ? node.second : node.third];
  return node.first == key ? node.second : 0;
}

SharedMaps::Map SharedMaps::with(Map map, Item item) {
  const Triple node = nodes_[map];
  if (is_branch(node) && falls_under(node.first, item.key)) {
    return item.key < node.first ? branch(node.first, with(node.second, item), node.third)
                                 : branch(node.first, node.second, with(node.third, item));
  }
  const Map leaf = item.value == 0 ? empty : nodes_.number({item.key, item.value});
  if (map == empty || node.first == item.key) return leaf;
  const std::uint32_t split = split_between(node.first, item.key);
  return item.key < split ? branch(split, leaf, map) : branch(split, map, leaf);
}

SharedMaps::Map SharedMaps::of(std::vector<Item> items) {
  std::sort(items.begin(), items.end(), [](Item a, Item b) { return a.key < b.key; });
  return items.empty() ? empty : of_sorted(items);
}

SharedMaps::Map SharedMaps::of_sorted(std::span<const Item> items) {
  if (items.size() == 1) return nodes_.number({items[0].key, items[0].value});
  const std::uint32_t split = split_between(items.front().key, items.back().key);
  const auto high =
      std::partition_point(items.begin(), items.end(), [&](Item item) { return item.key < split; });
  const Map low = of_sorted({items.begin(), high});
  return branch(split, low, of_sorted({high, items.end()}));
}

SharedMaps::Item SharedMaps::first(Map map) const {
  Triple node = nodes_[map];
  while (is_branch(node)) node = nodes_[node.second];
  return {node.first, node.second};
}

std::vector<SharedMaps::Item> SharedMaps::items(Map map) const {
  std::vector<Item> all;
  if (map != empty) collect(map, all);
  return all;
}

void SharedMaps::collect(Map map, std::vector<Item>& out) const {
  const Triple node = nodes_[map];
  if (!is_branch(node)) return out.push_back({node.first, node.second});
  collect(node.second, out);
  collect(node.third, out);
}

bool SharedMaps::includes(Map whole, Map part) const {
  if (part == whole || part == empty) return true;
  const Triple small = nodes_[part];
  if (!is_branch(small)) return get(whole, small.first) == small.second;
  const Triple large = nodes_[whole];
  if (!is_branch(large)) return false;
  if (large.first == small.first) {
    return includes(large.second, small.second) && includes(large.third, small.third);
  }
  return includes(small.first < large.first ? large.second : large.third, part);
}

}  // namespace plumbline::interning
