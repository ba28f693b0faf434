#pragma once

// What the plans of a board's tasks lead to: the life of each row, and the tasks that fail.
//
// A task that fails changes nothing. When a plan changes, only the tasks that then meet another
// cell are stepped again, in the order of their positions (change propagation; Acar, Blelloch and
// Harper, 2002). So a change costs the calls that depend on it, however long ago it lies.
//
// Once settle() has returned true:
//
//   1. A placed task has a visit to each row that its names lead to, and to each key that it scans.
//   2. A scan has a visit to each row that is a member of its key at its position.
//   3. Each visit holds the cell that a certain step made from the cell of the visit before it.
//
// If no task fails, the tasks by position are therefore a witness.

#include <functional>
#include <queue>
#include <span>
#include <vector>

#include "check/witness/board.hpp"

namespace plumbline::ess::witness {

class Timeline {
 public:
  struct Visit {
    Position position;
    Cell after;  ///< unused in a visit to a key
  };
  /// A row that is no member of a key after an instant, and may be one before.
  struct Member {
    Instant until;
    Index row;
    auto operator<=>(const Member&) const = default;
  };
  /// What came of a task's last step.
  struct Outcome {
    boost::container::small_vector<Index, 4> nodes;  ///< the rows, subject first, and then the keys
    Index choices = 0;
    Index failure = none;  ///< its place in failures()
    std::uint32_t weight = 0;
    bool is_stale = false;
  };
  /// Whether the life of a row explains an observation of it.
  using Explains = std::function<bool(const Task&, Index row)>;

  explicit Timeline(Board& board) : board_(board) {}

  /// Starts on a board that has just been loaded. `budget` must outlive the work on it.
  void begin(Meter& budget, Explains explains = {});
  /// Gives a task another plan, and leaves the old one in `plan`.
  void exchange_plan(Index task, Plan& plan);
  /// Steps what the new plans affect. Returns false, with more to do, after `most_steps`.
  bool settle(std::uint64_t most_steps = unlimited_steps);

  /// The placed tasks that have no step. An unanswered call fails if it changes nothing.
  [[nodiscard]] std::span<const Index> failures() const { return failures_; }
  [[nodiscard]] bool fails(Index task) const { return outcomes_[task].failure != none; }
  /// The sum of the weights of the failures.
  [[nodiscard]] std::int64_t cost() const { return cost_; }
  void add_weight(Index task, std::uint32_t weight);
  [[nodiscard]] const Outcome& outcome(Index task) const { return outcomes_[task]; }

  /// By position.
  [[nodiscard]] std::span<const Visit> visits(Index node) const {
    if (node >= lives_.size()) return {};
    return {lives_[node].visits.data(), lives_[node].visits.size()};
  }
  /// How many of a node's visits come before a position.
  [[nodiscard]] std::size_t rank(Index node, const Position& position) const;
  /// What a row holds before its visit of some rank.
  [[nodiscard]] Cell cell_before(Index row, std::size_t rank) const {
    return rank == 0 ? Cell() : lives_[row].visits[rank - 1].after;
  }
  /// The rows that a key has had, by `until`.
  [[nodiscard]] std::span<const Member> members(Index key) const { return lives_[key].members; }

  /// The calls by position, up to the first that fails or has not been stepped.
  [[nodiscard]] std::vector<CallId> order() const;
  /// Whether the three statements above hold, by a replay from the start. It is for assertions.
  [[nodiscard]] bool is_sound();
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Life {
    boost::container::small_vector<Visit, 3> visits;
    std::vector<Member> members;
    /// The keys that list the row with no end, by their numbers in it.
    std::array<Index, most_stored_names + 1> enlisted{none, none, none, none};
    std::uint64_t gathered = 0;  ///< the last gathering that took it
    std::uint64_t listed = 0;    ///< the last listing of members that met it
    bool is_observed = false;
  };

  Life& life(Index node);
  void mark_stale(Index task);
  void set_failure(Index task, bool fails);
  void evaluate(Index number);
  std::size_t step(const Task& task, const Position& position);
  std::size_t step_rows(const Task& task);

  void gather(const Task& task, const Position& position);
  void take(Index node, const Position& position);
  void take_members(Index key, const Position& position);
  [[nodiscard]] bool is_member(Index key, const Cell& cell) const;
  [[nodiscard]] bool is_past_use(Index row, Instant at) const;
  std::optional<Instant> member_until(Index key, Index row);

  void write(Index node, const Position& position, const Cell& cell);
  void erase(Index node, const Position& position);
  void pass_on(Index row, std::size_t rank, bool changed);

  Board& board_;
  Meter* budget_ = nullptr;
  Explains explains_;
  std::vector<Life> lives_;        ///< by node
  std::vector<Outcome> outcomes_;  ///< by task
  std::priority_queue<Position, std::vector<Position>, std::greater<>> stale_;
  std::vector<Index> failures_;
  std::int64_t cost_ = 0;
  std::size_t entries_ = 0;  ///< visits and members

  // Of the task that is being stepped.
  std::uint64_t gathering_ = 0;
  std::uint64_t listing_ = 0;
  std::vector<Index> rows_;
  std::vector<HeldRow> held_;
  std::size_t named_ = 0;  ///< the rows after these are members of `keys_`
  std::vector<Index> keys_;
  std::vector<Index> found_;  ///< rows that its step has looked for, and no link leads to
  std::vector<Cell> successors_;
};

}  // namespace plumbline::ess::witness
