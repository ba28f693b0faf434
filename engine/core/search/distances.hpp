#pragma once

// The distance heuristic: how far each state is from one that a waiting call needs.

#include <cstddef>
#include <cstdint>
#include <vector>

#include <plumbline/detail/machine.hpp>

namespace plumbline {

/// The cheapest ways from states to some goals, over calls that each lead from one state to one
/// other. Starting afresh takes constant time.
class Distances {
 public:
  using Cost = std::uint32_t;
  static constexpr Cost unreachable = 1U << 30;

  void clear() {
    if (++edition_ == 0) {
      places_.clear();
      edition_ = 1;
    }
    edges_.clear();
    queue_.clear();
  }
  void add_call(StateId from, StateId to, Cost cost) {
    edges_.push_back({from, cost, place(to).first_edge});
    place(to).first_edge = static_cast<std::uint32_t>(edges_.size() - 1);
  }
  void add_goal(StateId state) { lower(state, 0); }

  /// Call once the calls and goals are added.
  void solve() {
    for (std::size_t next = 0; next < queue_.size(); ++next) {  // NOLINT: the queue grows
      const Place reached = places_[queue_[next]];
      for (std::uint32_t e = reached.first_edge; e != no_edge; e = edges_[e].next) {
        lower(edges_[e].from, reached.cost + edges_[e].cost);
      }
    }
  }
  [[nodiscard]] Cost cost(StateId state) const {
    const bool known = state < places_.size() && places_[state].edition == edition_;
    return known ? places_[state].cost : unreachable;
  }

  [[nodiscard]] std::size_t bytes() const { return places_.capacity() * sizeof(Place); }

 private:
  static constexpr std::uint32_t no_edge = ~std::uint32_t{0};

  struct Place {
    std::uint32_t edition = 0;
    Cost cost = unreachable;
    std::uint32_t first_edge = no_edge;  ///< of those that lead here
  };
  struct Edge {
    StateId from;
    Cost cost;
    std::uint32_t next;
  };

  Place& place(StateId state) {
    if (state >= places_.size()) places_.resize(2 * std::size_t{state} + 16);
    if (places_[state].edition != edition_) places_[state] = {.edition = edition_};
    return places_[state];
  }
  void lower(StateId state, Cost cost) {
    Place& known = place(state);
    if (cost >= known.cost) return;
    known.cost = cost;
    queue_.push_back(state);
  }

  std::vector<Place> places_;
  std::vector<Edge> edges_;
  std::vector<StateId> queue_;
  std::uint32_t edition_ = 0;
};

}  // namespace plumbline
