#pragma once

// The search for an order of a board's tasks, under its present guesses.
//
// A call is placed when its return is due. If that fails, the search tries first the calls in
// flight that touch the rows at fault, and then jumps back to the last call that could have changed
// one of them (conflict-directed backjumping; Prosser, 1993). Calls on other rows are never
// reordered. It may miss an order, so its failure proves nothing.

#include <functional>
#include <memory>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "check/witness/board.hpp"

namespace plumbline::ess::witness {

class Placer {
 public:
  /// What a task did to its subject, or to another row that it changed.
  struct LogEntry {
    Index row;
    Index task;
    Index previous;  ///< the row's entry before this one
    Cell before;
    Instant at;  ///< the deadline at which it was placed
  };
  /// Whether the order so far explains an observation of a row.
  using Explains = std::function<bool(const Task&, Index row)>;

  explicit Placer(Board& board) : board_(board) {}

  /// Starts on the board's tasks, of which none may be placed. `budget` must outlive the work on
  /// them.
  void begin(Meter& budget, Explains explains = {});
  /// The number of answered calls, whose returns are the deadlines.
  [[nodiscard]] Index deadlines() const { return static_cast<Index>(due_.size()); }
  [[nodiscard]] Index due_at(Index deadline) const { return due_[deadline]; }
  [[nodiscard]] Instant time_of(Index deadline) const {
    return board_.tasks[due_[deadline]].returned;
  }

  /// Goes on until it has passed `goal` deadlines, and returns whether it did. It gives up when
  /// `patience` steps have brought it no further, and takes back what it tried in those.
  bool advance(Index goal, std::uint64_t patience);
  /// After advance() has failed: the deadline that it did not pass, and the tasks that failed
  /// there.
  [[nodiscard]] Index furthest() const { return furthest_; }
  [[nodiscard]] const std::vector<Index>& failures() const { return failures_; }
  /// The answered tasks that have been invoked by the present deadline, and are not placed.
  [[nodiscard]] std::vector<Index> in_flight() const;
  /// Takes back every task from a position of the order on.
  void take_back(Index position);

  [[nodiscard]] const std::vector<LogEntry>& log() const { return log_; }
  [[nodiscard]] std::vector<CallId> order() const;
  [[nodiscard]] std::size_t bytes() const;

 private:
  /// The nodes on which some failures depend, ascending, each times two. One is added for a key
  /// whose members were at fault, rather than the calls that scan it.
  using Conflict = std::vector<Index>;
  /// What has been tried, in vain, at one position of the order.
  struct Retry {
    Conflict conflict;
    std::vector<Index> tried;
  };
  struct Frame {
    Index task;
    Index deadline;
    Index log_size;
    Index next_choice;  ///< the task's next successor, or `none`
    std::unique_ptr<Retry> retry;
  };

  bool place(Index number, Index choice, Conflict& conflict);
  std::size_t step(const Task& task);
  void commit(Index number, std::span<const Cell> cells, Index next_choice);
  void blame(Index number, Conflict& conflict);
  Frame undo();
  bool place_another(Retry& retry);
  Index next_alternative(const Retry& retry);
  bool bears_on(Index number, const Conflict& conflict, bool by_writing);
  bool jump_back(Conflict conflict, std::uint64_t step_limit);

  Board& board_;
  Meter* budget_ = nullptr;
  Explains explains_;
  std::vector<Index> due_;                   ///< the answered tasks, by their returns
  std::vector<Instant> least_invoked_from_;  ///< by deadline
  Index deadline_ = 0;
  std::vector<Frame> frames_;
  std::vector<LogEntry> log_;
  std::uint64_t hash_ = 0;  ///< of the placed tasks and the cells

  Index furthest_ = 0;
  Index lowest_ = 0;  ///< the least position that was taken back since `furthest_` was reached
  std::vector<Index> failures_;
  boost::unordered_flat_map<std::uint64_t, Conflict> dead_ends_;

  Footprint footprint_;
  std::vector<HeldRow> held_;
  std::vector<Cell> successors_;
};

}  // namespace plumbline::ess::witness
