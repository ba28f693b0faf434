// Feeds tasks to the timeline, picks a failure, and tries the moves that are proposed for it.

#include "check/witness/repair.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <numeric>

namespace plumbline::ess::witness {
namespace {

/// The calls after a failure in its block show which of its mends will last.
constexpr std::size_t tasks_a_block = 64;
/// A move that takes more steps to try is passed over, until its block has taken long.
constexpr std::uint64_t least_trial_steps = 128;
constexpr std::size_t most_breadth = 24;
/// One in so many forced moves is drawn at random, which leads out of cycles.
constexpr std::size_t moves_a_random_move = 8;
/// The search ends after so many failures in a row for which no move was proposed.
constexpr std::size_t most_without_moves = 32;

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
      const std::uint64_t steps = budget_.steps() - before;
      without_moves_ = mend(failure, least_trial_steps + steps / 16) ? 0 : without_moves_ + 1;
      if (without_moves_ > most_without_moves || !persists(budget_.steps() - before)) {
        return false;
      }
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
  const bool earliest = random_() % 4 != 0;
  Index picked = none;
  std::size_t due = 0;
  budget_.step(timeline_.failures().size() / 32);
  for (const Index number : timeline_.failures()) {
    const Task& task = board_.tasks[number];
    if (!task.is_open() && task.returned >= horizon) continue;
    if (++due == 1 ||
        (earliest ? board_.position(number) < board_.position(picked) : random_() % due == 0))
      picked = number;
  }
  return picked;
}

/// Makes a move, and leaves its inverse in its place.
void Repairer::exchange(Move& move) {
  for (Replan& replan : move) timeline_.exchange_plan(replan.task, replan.plan);
}

/// Returns whether it found any move to try.
bool Repairer::mend(Index failure, std::uint64_t trial_steps) {
  const std::int64_t cost = timeline_.cost();
  const std::uint32_t weight = timeline_.outcome(failure).weight;
  const std::uint32_t met = timeline_.outcome(failure).met;
  const std::size_t widening = weight > 2 ? 1 + random_() % (weight / 2) : 0;
  budget_.step();
  proposer_.turn_to(failure, std::min(most_breadth, first_breadth + widening));

  const bool at_random = weight > 2 && random_() % moves_a_random_move == 0;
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
      exchange(move);
      const bool settled = timeline_.settle(trial_steps);
      const std::int64_t rise = timeline_.cost() - cost;
      if (settled && rise < 0) {
        proposer_.learn(move);
        return true;
      }
      // Of two moves that cost the same, the one that changes what the failure meets is better.
      const bool mends = !timeline_.fails(failure);
      const bool matters = mends || timeline_.outcome(failure).met != met;
      const std::int64_t harm = at_random ? 0 : 2 * (rise - (mends ? 1 : 0)) - (matters ? 1 : 0);
      exchange(move);
      timeline_.settle();
      if (!settled || (best && harm > least)) continue;
      ties = best && harm == least ? ties + 1 : 1;
      if (random_() % ties == 0) best = move;
      least = harm;
    }
  }
  timeline_.add_weight(failure, 1);
  add_new(stubborn_, failure);
  if (best && least <= 0) {
    exchange(*best);
    timeline_.settle();
  }
  return any;
}

}  // namespace plumbline::ess::witness
