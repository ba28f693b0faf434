#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "search/problem.hpp"
#include "search/search.hpp"
#include "search/state_bound.hpp"
#include "search/window.hpp"

namespace plumbline {

/// The strategy in reserve. It looks for a cheap proof that no order gets past the deadline at
/// which the first strategy is stuck, by searching a weaker problem: a window around that deadline,
/// in which open calls can be used without limit. When that has a witness, it counts the open calls
/// that the witness used too often and tries again; when there were none, it widens the window. The
/// first few windows are on an Abstraction that keeps only the state that the stuck call needs.
///
/// In the end it searches the whole problem, in another order of candidates, so it can find a real
/// witness too.
class Refuter {
 public:
  void reset();
  /// Starts again with a narrow window, unless `stuck` has hardly moved: a wide one that covers it
  /// may never be decided. `problem` must stay as it is until the next reset().
  void aim(Problem& problem, bool possible_steps, Deadline stuck);

  /// As Search::run(). `found` and `exhausted` hold for the whole problem.
  Search::Status run(std::uint64_t step_limit, std::uint64_t effort_limit);

  /// These count on across reset().
  [[nodiscard]] std::uint64_t steps() const {
    return past_steps_ + (searching() ? search_.steps() : 0);
  }
  [[nodiscard]] std::uint64_t effort() const {
    return past_effort_ + (searching() ? search_.effort() : 0);
  }

  [[nodiscard]] const Search& search() const { return search_; }
  /// After `exhausted`: the call whose return no order of the weaker problem got past.
  [[nodiscard]] CallId obstacle() const;

  [[nodiscard]] std::size_t bytes() const {
    return search_.bytes() + window_.bytes() + bound_.bytes();
  }
  bool forget() { return searching() && search_.forget(); }

 private:
  enum class Phase : std::uint8_t { idle, bounding, searching };

  [[nodiscard]] bool searching() const { return phase_ == Phase::searching; }
  void enter(Phase phase);
  void place_window();
  void cut_window(std::span<const Successor> states);
  void bound_states(std::uint64_t most_steps);
  void widen();
  void attempt();
  [[nodiscard]] std::uint64_t first_margin() const;

  Problem* problem_ = nullptr;
  Plan plan_;
  StateBound bound_;
  Window window_;
  Search search_;
  std::vector<std::uint32_t> counted_;
  Deadline stuck_ = 0;
  Deadline first_ = 0;
  Deadline last_ = 0;
  StateId focus_ = no_state;
  std::uint64_t margin_ = 0;
  bool possible_steps_ = false;
  Phase phase_ = Phase::idle;
  bool has_overwrites_ = false;
  bool whole_ = false;
  std::uint64_t past_steps_ = 0;
  std::uint64_t past_effort_ = 0;
};

}  // namespace plumbline
