// Turns the search's trail into an order of calls.

#include <algorithm>
#include <cassert>

#include "search/search.hpp"

namespace plumbline {

/// Called before the trail is cut back. Copies only what differs from the order kept before.
void Search::keep_furthest_order() {
  furthest_trail_.resize(shared_with_furthest_);
  furthest_trail_.insert(furthest_trail_.end(),
                         trail_.begin() + static_cast<std::ptrdiff_t>(shared_with_furthest_),
                         trail_.begin() + static_cast<std::ptrdiff_t>(furthest_length_));
  shared_with_furthest_ = furthest_length_;
  furthest_length_ = 0;
}

std::vector<CallId> Search::order() const {
  if (furthest_length_ > 0) return arrange({trail_.data(), furthest_length_}, furthest_).calls;
  return arrange(furthest_trail_, furthest_).calls;
}

std::vector<std::uint32_t> Search::overused() const {
  return arrange(trail_, frontier_.deadline()).overused;
}

Search::Ordered Search::arrange(std::span<const Placement> trail, Deadline deadline) const {
  const Timeline& calls = timeline();
  const std::span<const OpenClass> classes = calls.open_classes();

  // What went into the gap comes before the latest block.
  std::vector<Placement> placed;
  placed.reserve(trail.size());
  constexpr std::size_t no_block = ~std::size_t{0};
  std::size_t block = no_block;
  for (const Placement& made : trail) {
    if (made.action == Action::skip) continue;
    if (made.in_gap && block != no_block) {
      placed.insert(placed.begin() + static_cast<std::ptrdiff_t>(block++), made);
      continue;
    }
    const bool open = made.action == Action::place_open;
    const Effect effect = open ? classes[made.index].effect : calls[made.index].effect;
    block = effect == Effect::overwrite ? placed.size() : block;
    placed.push_back(made);
  }

  // A call must have been invoked by the earliest return among those that follow it.
  Ordered ordered;
  ordered.calls.resize(placed.size());
  for (std::size_t i = placed.size(); i-- > 0;) {
    if (placed[i].action != Action::place_open) deadline = std::min(deadline, placed[i].index);
    ordered.calls[i] = deadline;
  }
  std::vector<std::uint32_t> taken(classes.size());
  for (std::size_t i = 0; i < placed.size(); ++i) {
    const std::uint32_t index = placed[i].index;
    if (placed[i].action != Action::place_open) {
      assert(calls[index].from <= ordered.calls[i]);
      ordered.calls[i] = calls[index].call;
      continue;
    }
    const std::span<const OpenCall> members = calls.members(classes[index]);
    if (taken[index] < members.size() && members[taken[index]].from <= ordered.calls[i]) {
      ordered.calls[i] = members[taken[index]++].call;
    } else {
      assert(counting(index) == Counting::over);
      ordered.calls[i] = no_call;
      ordered.overused.push_back(index);
    }
  }
  std::sort(ordered.overused.begin(), ordered.overused.end());
  ordered.overused.erase(std::unique(ordered.overused.begin(), ordered.overused.end()),
                         ordered.overused.end());
  return ordered;
}

}  // namespace plumbline
