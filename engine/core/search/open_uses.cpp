// Compares and collects the sets of used open calls.

#include "search/open_uses.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace plumbline {

void OpenUses::reset(std::size_t classes) {
  nodes_.assign(1, {none, 0, 0});
  tally_.assign(classes, 0);
}

OpenUses::Set OpenUses::with(Set set, std::uint32_t open_class) {
  nodes_.push_back({set, nodes_[set].size + 1, open_class});
  return static_cast<Set>(nodes_.size() - 1);
}

// A parent is older than its child, so stepping up from the younger node meets the common part.
bool OpenUses::within(Set a, Set b, std::uint64_t& effort) {
  if (nodes_[a].size > nodes_[b].size) return false;
  while (a != b) {
    Set& younger = a > b ? a : b;
    const Node& node = nodes_[younger];
    assert(node.parent < younger);
    tally_[node.open_class] += a > b ? 1 : -1;
    tallied_.push_back(node.open_class);
    younger = node.parent;
  }
  bool surplus = false;
  for (const std::uint32_t open_class : tallied_)
    surplus |= std::exchange(tally_[open_class], 0) > 0;
  effort += tallied_.size() / 2;
  tallied_.clear();
  return !surplus;
}

void OpenUses::keep_only(std::span<Set* const> kept) {
  std::vector<Set> old_sets;
  for (const Set* root : kept) {
    for (Set set = *root; set != none && nodes_[set].size != 0; set = nodes_[set].parent) {
      nodes_[set].size = 0;
      old_sets.push_back(set);
    }
  }
  std::sort(old_sets.begin(), old_sets.end());
  const Column<Node> old = std::exchange(nodes_, Column<Node>(1, {none, 0, 0}));
  const auto renumbered = [&](Set set) {
    return static_cast<Set>(std::upper_bound(old_sets.begin(), old_sets.end(), set) -
                            old_sets.begin());
  };
  for (const Set set : old_sets) {
    static_cast<void>(with(renumbered(old[set].parent), old[set].open_class));
  }
  for (Set* root : kept) *root = renumbered(*root);
}

}  // namespace plumbline
