#pragma once

// The search for plans under which no task fails.
//
// Tasks are placed a block at a time, each in the middle of its interval and with its usual names.
// Each failure is then mended by the first move that lowers the sum of the failures' weights
// (min-conflicts; Minton, Johnston, Philips and Laird, 1992). If there is none, the failure gains
// weight and the least harmful move is made all the same (breakout; Morris, 1993). So a call that
// is hard to explain comes to outweigh those in its way, which are then mended in their turn.
//
// It may miss a witness, so its failure proves nothing.

#include <functional>
#include <optional>
#include <random>
#include <vector>

#include "check/witness/moves.hpp"

namespace plumbline::ess::witness {

class Repairer {
 public:
  /// Is told how many steps the present block has taken, and returns whether to go on.
  using Persists = std::function<bool(std::uint64_t steps)>;

  /// The timeline must have begun on `budget`.
  Repairer(Board& board, Timeline& timeline, Meter& budget)
      : board_(board), timeline_(timeline), budget_(budget), proposer_(board, timeline, random_) {}

  /// Places the tasks that were added since the last call. Returns whether no task fails.
  bool place_new_tasks(const Persists& persists);
  /// The tasks that have been hardest to mend in the present block, the hardest first.
  [[nodiscard]] std::vector<Index> hardest() const;

 private:
  [[nodiscard]] Index pick_failure(Instant horizon);
  bool mend(Index failure);
  [[nodiscard]] std::uint32_t meeting(Index task) const;
  bool make(Move& move, std::uint64_t most_steps = unlimited_steps);
  bool one_in(std::size_t count) { return random_() % count == 0; }

  Board& board_;
  Timeline& timeline_;
  Meter& budget_;
  std::minstd_rand random_;
  Proposer proposer_;
  Index known_tasks_ = 0;
  std::vector<Index> stubborn_;  ///< the tasks that have gained weight in the present block
  std::uint32_t attempts_ = 1;   ///< at the last answered failure
  std::size_t without_moves_ = 0;
};

}  // namespace plumbline::ess::witness
