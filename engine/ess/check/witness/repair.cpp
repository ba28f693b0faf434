// Feeds tasks to the timeline, picks a failure, and tries the moves that are proposed for it.

#include "check/witness/repair.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <numeric>

namespace plumbline::ess::witness {
namespace {

/// The calls after a failure in its block show which of its mends will last.
constexpr std::size_t tasks_a_block = 8;
/// A move that takes more steps to try is passed over. Every second attempt at one failure allows
/// twice as many, every fourth four times as many, and so on.
constexpr std::uint64_t least_trial_steps = 32;
constexpr std::size_t most_widening = 12;
/// An unanswered call that fails may need others before it, so it is taken out only after about so
/// many attempts to mend it.
constexpr std::size_t attempts_an_open_call = 3;
/// The search ends after so many failures in a row for which no move was proposed.
constexpr std::size_t most_without_moves = 32;
/// A row's last writer is not looked for behind more readers than this.
constexpr std::size_t most_readers_passed = 8;

/// What came of trying a move that does not lower the cost.
struct Trial {
  std::int64_t rise;
  bool mends;    ///< the failure no longer fails
  bool matters;  ///< it meets other cells, or the same ones from other writers
  bool puts_in;  ///< the move places an unanswered call
  bool digs;     ///< and that call fails, which makes it the next thing to mend
};

/// How the move to force is picked. It is drawn anew each time, since any one way goes in circles.
struct Taste {
  std::int64_t any_up_to;  ///< unless it is 0, all moves with at most this rise are as good
  bool likes_digging;
  bool likes_change;

  /// Only a move whose harm is at most 0 is made. Mending is worth the weight that the failure is
  /// about to gain.
  [[nodiscard]] std::int64_t harm(const Trial& trial) const {
    if (any_up_to > 0) return trial.rise > any_up_to ? 1 : 0;
    const bool gains = trial.mends || (likes_digging && trial.digs);
    const std::int64_t harm = 2 * (trial.rise - (gains ? 1 : 0));
    if (gains || trial.matters) return harm - (likes_change ? 1 : 0);
    return harm + (trial.puts_in ? 1 : 0);
  }
};

/// Leaves room between the tasks that begin at one instant.
std::int32_t first_nudge(const Task& task, Index number) {
  if (task.access->opens) return std::numeric_limits<std::int32_t>::min();
  if (task.access->observes) return std::numeric_limits<std::int32_t>::max();
  return static_cast<std::int32_t>(number % (1U << 14) << 16);
}

}  // namespace

bool Repairer::place_new_tasks(const Persists& persists) {
  std::vector<std::pair<Instant, Index>> waiting;
  for (; known_tasks_ < board_.tasks.size(); ++known_tasks_) {
    const Task& task = board_.tasks[known_tasks_];
    if (!task.is_open()) waiting.emplace_back(task.invoked, known_tasks_);
  }
  std::ranges::sort(waiting);
  for (std::size_t next = 0; next < waiting.size();) {
    const std::size_t end = std::min(waiting.size(), next + tasks_a_block);
    for (; next < end; ++next) {
      const Index number = waiting[next].second;
      const Task& task = board_.tasks[number];
      Plan plan = board_.named_plan(task);
      plan.at = std::midpoint(task.invoked, task.returned);
      plan.nudge = first_nudge(task, number);
      timeline_.exchange_plan(number, plan);
    }
    timeline_.settle();
    // A failure is due once every call that could come before it has been placed.
    const Instant horizon = next < waiting.size() ? waiting[next].first : never;
    const std::uint64_t before = budget_.steps();
    stubborn_.clear();
    for (Index failure = none; (failure = pick_failure(horizon)) != none;) {
      without_moves_ = mend(failure) ? 0 : without_moves_ + 1;
      if (without_moves_ > most_without_moves || !persists(budget_.steps() - before)) return false;
    }
  }
  assert(timeline_.is_sound());
  return true;
}

std::vector<Index> Repairer::hardest() const {
  std::vector<Index> tasks = stubborn_;
  for (const Index task : timeline_.failures()) add_new(tasks, task);
  std::erase_if(tasks, [&](Index task) { return board_.tasks[task].is_open(); });
  std::ranges::sort(tasks, {}, [&](Index task) {
    return std::pair(-std::int64_t{timeline_.outcome(task).weight}, board_.position(task));
  });
  return tasks;
}

/// The earliest failure is often the cause of the others, so it is picked more often.
Index Repairer::pick_failure(Instant horizon) {
  const bool earliest = !one_in(4);
  Index picked = none;
  std::size_t due = 0;
  budget_.step(timeline_.failures().size() / 32);
  for (const Index number : timeline_.failures()) {
    const Task& task = board_.tasks[number];
    if (!task.is_open() && task.returned >= horizon) continue;
    ++due;
    if (due == 1 || (earliest ? board_.position(number) < board_.position(picked) : one_in(due)))
      picked = number;
  }
  return picked;
}

/// A hash of the cells that a task meets, and of their writers. Which unanswered creation made a
/// row is left out.
std::uint32_t Repairer::meeting(Index task) const {
  std::uint32_t hash = 0;
  for (const Index node : timeline_.outcome(task).nodes) {
    const std::size_t rank = timeline_.rank(node, board_.position(task));
    const Cell cell = timeline_.cell_before(node, rank);
    Index writer = none;
    for (std::size_t i = rank; i > 0 && rank - i < most_readers_passed && writer == none; --i) {
      if (timeline_.cell_before(node, i - 1) != cell)
        writer = timeline_.visits(node)[i - 1].position.task;
    }
    if (writer != none && board_.tasks[writer].is_guessed(0)) writer = none;
    for (const Index part : {node, writer, cell.state, cell.names[0], cell.names[1], cell.names[2]})
      hash = hash * 0x9E3779B1U + part;
  }
  return hash;
}

/// Makes a move, and leaves its inverse in its place. Returns false if it is not yet settled.
bool Repairer::make(Move& move, std::uint64_t most_steps) {
  for (Replan& replan : move) timeline_.exchange_plan(replan.task, replan.plan);
  return timeline_.settle(most_steps);
}

/// Returns whether it found any move to try.
bool Repairer::mend(Index failure) {
  budget_.step();
  const Task& task = board_.tasks[failure];
  if (task.is_open() && one_in(attempts_an_open_call)) {
    Move out{{failure, {task.plan.names}}};
    return make(out);
  }
  // An unanswered call is placed for the sake of the last answered one, and gets the same effort.
  if (!task.is_open()) attempts_ = timeline_.outcome(failure).weight - 1;
  std::size_t breadth = first_breadth;
  if (attempts_ > 1) {
    const std::size_t widening = random_() % std::min<std::size_t>(attempts_, most_widening);
    breadth += 1 + (widening >> random_() % 4);
  }
  proposer_.turn_to(failure, breadth);

  const std::int64_t cost = timeline_.cost();
  const std::uint32_t met = meeting(failure);
  const Taste taste{attempts_ > 1 && one_in(8) ? 2 + attempts_ / 4 : 0, one_in(2), !one_in(4)};
  std::optional<Move> best;
  std::int64_t least = 0;
  std::size_t ties = 0;
  bool any = false;
  using enum Proposer::Sort;
  for (const Proposer::Sort sort : {order, names, open_calls}) {
    for (Move& move : proposer_.propose(sort)) {
      const auto is_allowed = [&](const Replan& one) {
        return board_.allows(board_.tasks[one.task], one.plan);
      };
      if (!std::ranges::all_of(move, is_allowed)) continue;
      any = true;
      const bool settled = make(move, least_trial_steps << std::countr_zero(attempts_));
      if (settled && timeline_.cost() < cost) {
        proposer_.learn(move);
        return true;
      }
      const bool puts_in = !move[0].plan.is_placed();
      const std::int64_t harm =
          taste.harm({timeline_.cost() - cost, !timeline_.fails(failure), meeting(failure) != met,
                      puts_in, puts_in && timeline_.fails(move[0].task)});
      make(move);
      if (!settled || harm > least) continue;
      ties = harm == least ? ties + 1 : 1;
      least = harm;
      if (one_in(ties)) best = move;
    }
  }
  if (!task.is_open()) {
    timeline_.add_weight(failure, 1);
    add_new(stubborn_, failure);
  }
  if (best) make(*best);
  return any;
}

}  // namespace plumbline::ess::witness
