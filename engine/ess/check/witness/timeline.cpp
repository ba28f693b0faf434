// Steps stale tasks, and passes each change of a row on to the next task that meets the row.

#include "check/witness/timeline.hpp"

#include <algorithm>
#include <cassert>

namespace plumbline::ess::witness {
namespace {

/// An unanswered call that fails is the lesser fault, since it can always be taken out.
constexpr std::uint32_t first_weight = 2;
constexpr std::uint32_t first_open_weight = 1;

}  // namespace

void Timeline::begin(Meter& budget, Explains explains) {
  budget_ = &budget;
  explains_ = std::move(explains);
  lives_.clear();
  lives_.reserve(board_.nodes.size() + board_.nodes.size() / 4);
  outcomes_.clear();
  stale_ = {};
  failures_.clear();
  cost_ = 0;
  entries_ = 0;
}

std::size_t Timeline::bytes() const {
  return lives_.capacity() * sizeof(Life) + outcomes_.capacity() * sizeof(Outcome) +
         entries_ * sizeof(Visit);
}

std::vector<CallId> Timeline::order() const {
  std::vector<Position> placed;
  Position end{never, 0, 0};
  for (Index number = 0; number < board_.tasks.size(); ++number) {
    const Task& task = board_.tasks[number];
    if (!task.plan.is_placed()) {
      if (!task.is_open()) end = std::min(end, {task.invoked, 0, 0});
    } else if (fails(number) || outcomes_[number].is_stale) {
      end = std::min(end, board_.position(number));
    } else if (task.call != no_call) {
      placed.push_back(board_.position(number));
    }
  }
  std::erase_if(placed, [&](const Position& position) { return position >= end; });
  std::ranges::sort(placed);
  std::vector<CallId> calls;
  calls.reserve(placed.size());
  for (const Position& position : placed) calls.push_back(board_.tasks[position.task].call);
  return calls;
}

Timeline::Life& Timeline::life(Index node) {
  if (node >= lives_.size()) lives_.resize(board_.nodes.size());
  return lives_[node];
}

std::size_t Timeline::rank(Index node, const Position& position) const {
  const std::span<const Visit> all = visits(node);
  if (all.empty() || all.back().position < position) return all.size();
  // Most changes are near the end of a life, which may be long.
  std::size_t back = 4;
  while (back < all.size() && position < all[all.size() - back].position) back *= 4;
  const std::span<const Visit> last = all.last(std::min(back, all.size()));
  return all.size() -
         static_cast<std::size_t>(last.end() -
                                  std::ranges::lower_bound(last, position, {}, &Visit::position));
}

void Timeline::add_weight(Index task, std::uint32_t weight) {
  outcomes_[task].weight += weight;
  if (fails(task)) cost_ += weight;
}

void Timeline::set_failure(Index task, bool fails) {
  Outcome& outcome = outcomes_[task];
  if (fails == (outcome.failure != none)) return;
  if (outcome.weight == 0)
    outcome.weight = board_.tasks[task].is_open() ? first_open_weight : first_weight;
  if (fails) {
    cost_ += outcome.weight;
    outcome.failure = static_cast<Index>(failures_.size());
    failures_.push_back(task);
    return;
  }
  cost_ -= outcome.weight;
  outcomes_[failures_.back()].failure = outcome.failure;
  failures_[std::exchange(outcome.failure, none)] = failures_.back();
  failures_.pop_back();
}

void Timeline::mark_stale(Index task) {
  if (!std::exchange(outcomes_[task].is_stale, true)) stale_.push(board_.position(task));
}

void Timeline::exchange_plan(Index task, Plan& plan) {
  assert(plan.at >= board_.tasks[task].invoked && plan.at <= board_.tasks[task].returned);
  if (task >= outcomes_.size()) outcomes_.resize(board_.tasks.size());
  Outcome& outcome = outcomes_[task];
  for (const Index node : outcome.nodes) erase(node, board_.position(task));
  outcome.nodes.clear();
  outcome.is_stale = false;
  set_failure(task, false);
  std::swap(board_.tasks[task].plan, plan);
  if (board_.tasks[task].plan.is_placed()) mark_stale(task);
}

bool Timeline::settle(std::uint64_t most_steps) {
  for (const std::uint64_t before = budget_->steps(); !stale_.empty();) {
    if (budget_->steps() - before > most_steps) return false;
    const Position next = stale_.top();
    stale_.pop();
    if (outcomes_[next.task].is_stale && board_.position(next.task) == next) evaluate(next.task);
  }
  return true;
}

void Timeline::evaluate(Index number) {
  const Task& task = board_.tasks[number];
  const Position position = board_.position(number);
  const std::size_t count = step(task, position);
  Outcome& outcome = outcomes_[number];
  outcome.choices = static_cast<Index>(count);
  set_failure(number, count == 0);
  for (const Index node : outcome.nodes) {
    if (lives_[node].gathered != gathering_) erase(node, position);
  }
  outcome.nodes.assign(rows_.begin(), rows_.end());
  for (const Index key : keys_) {
    outcome.nodes.push_back(key);
    write(key, position, {});
  }
  if (task.access->observes) lives_[rows_[0]].is_observed = true;
  const std::size_t first = count == 0 ? 0 : task.plan.choice % count * rows_.size();
  for (std::size_t i = 0; i < rows_.size(); ++i)
    write(rows_[i], position, count == 0 ? held_[i].cell : successors_[first + i]);
  outcome.is_stale = false;
}

/// Gathers the task's rows, leaves its successors in `successors_`, and returns their number.
std::size_t Timeline::step(const Task& task, const Position& position) {
  const Names& names = task.plan.names;
  std::size_t count = 0;
  found_.clear();
  for (bool again = true; std::exchange(again, false);) {
    gather(task, position);
    budget_->step(1 + rows_.size() / 8);
    for (std::size_t slot = 0; slot < names.size(); ++slot) {
      if (names[slot] == absent && task.is_guessed(slot)) return 0;
    }
    // Set effects may have passed such a row by, so that its cell is out of date.
    if (task.is_open() && names[0] > null_id && is_past_use(rows_[0], position.at)) return 0;
    count = step_rows(task);
    // Any row of a whole entity is in this partition, so a step may have one that it looks for.
    for (const auto& [entity, name] : board_.steps().take_missed_rows()) {
      if (std::ranges::count(task.access->whole, entity) == 0 ||
          board_.access_to(entity).private_rows)
        continue;
      const Index row = board_.node(entity, identity_field, name);
      if (std::ranges::count(found_, row) > 0) continue;
      found_.push_back(row);
      again = true;
    }
  }
  if (!task.is_open()) return count;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto cells = std::span(successors_).subspan(i * held_.size(), held_.size());
    if (std::ranges::equal(cells, held_, {}, {}, &HeldRow::cell)) continue;
    if (kept < i) std::ranges::copy(cells, successors_.data() + kept * held_.size());
    ++kept;
  }
  return kept;
}

/// A set effect that acts row by row is stepped so, since those steps are found in the cache.
std::size_t Timeline::step_rows(const Task& task) {
  RowSteps& steps = board_.steps();
  const auto step_on = [&](std::size_t rows) {
    return steps.step(task.kind, task.plan.names, {held_.data(), rows}, successors_, *budget_);
  };
  successors_.clear();
  if (task.access->observes) {
    budget_->step(visits(rows_[0]).size() / 8);
    successors_.push_back(held_[0].cell);
    return explains_(task, rows_[0]) ? 1 : 0;
  }
  if (named_ < held_.size() && task.access->row_by_row && steps.is_concrete(task.kind)) {
    const std::size_t count = step_on(named_);
    if (count == 0) return 0;
    bool alone = count == 1;
    for (std::size_t row = named_; row < held_.size() && alone; ++row) {
      std::swap(held_[named_], held_[row]);
      alone = step_on(named_ + 1) == 1 &&
              std::equal(successors_.data(), successors_.data() + named_, successors_.data() + row);
      std::swap(held_[named_], held_[row]);
      if (alone) successors_[row] = successors_.back();
      successors_.resize(row + 1);
    }
    if (alone) return 1;
    successors_.clear();
  }
  return step_on(held_.size());
}

void Timeline::write(Index node, const Position& position, const Cell& cell) {
  auto& all = lives_[node].visits;
  const std::size_t at = rank(node, position);
  const bool is_new = at == all.size() || all[at].position != position;
  const bool changed = cell != cell_before(node, is_new ? at : at + 1);
  if (is_new) {
    all.insert(all.begin() + static_cast<std::ptrdiff_t>(at), {position, cell});
    ++entries_;
  } else {
    all[at].after = cell;
  }
  if ((is_new || changed) && board_.is_row(node)) pass_on(node, at + 1, changed);
}

void Timeline::erase(Index node, const Position& position) {
  auto& all = lives_[node].visits;
  const std::size_t at = rank(node, position);
  const bool changed = all[at].after != cell_before(node, at);
  all.erase(all.begin() + static_cast<std::ptrdiff_t>(at));
  --entries_;
  if (board_.is_row(node)) {
    pass_on(node, at, changed);
  } else if (at < all.size() && outcomes_[position.task].is_stale) {
    // A row may have been waiting for this scan to take it.
    mark_stale(all[at].position.task);
  }
}

/// Marks whoever meets the cell that a row has before its visit of some rank: that visit's task if
/// the cell has changed, and the first scan of each key if it comes sooner. That scan then takes
/// the row, and so passes it on to the next.
void Timeline::pass_on(Index row, std::size_t rank, bool changed) {
  const std::span<const Visit> all = visits(row);
  if (changed && rank < all.size()) mark_stale(all[rank].position.task);
  // An observation depends on the whole life of its row so far.
  for (std::size_t i = rank; lives_[row].is_observed && i < all.size(); ++i) {
    if (board_.tasks[all[i].position.task].access->observes) mark_stale(all[i].position.task);
  }
  const Index entity = board_.entity_of(row);
  if (rank == 0 || !board_.access_to(entity).is_scanned()) return;
  const Visit last = all[rank - 1];
  const std::optional<Position> next =
      rank < all.size() ? std::optional(all[rank].position) : std::nullopt;
  board_.for_each_key(entity, last.after, [&](Index key, std::size_t k) {
    if (!is_member(key, last.after)) return;
    life(key);
    if (std::exchange(lives_[row].enlisted[k], key) != key) {
      lives_[key].members.push_back({never, row});
      ++entries_;
    }
    const std::span<const Visit> scans = visits(key);
    std::size_t at = this->rank(key, last.position);
    if (at < scans.size() && scans[at].position == last.position) ++at;
    if (at < scans.size() && (!next || scans[at].position < *next) &&
        !is_past_use(row, scans[at].position.at))
      mark_stale(scans[at].position.task);
  });
}

bool Timeline::is_sound() {
  std::vector<Position> placed;
  for (Index task = 0; task < board_.tasks.size(); ++task) {
    if (board_.tasks[task].plan.is_placed()) placed.push_back(board_.position(task));
  }
  std::ranges::sort(placed);
  Meter unlimited;
  Meter* const budget = std::exchange(budget_, &unlimited);
  std::vector<Cell> cells(board_.nodes.size());
  std::unordered_map<Index, std::vector<Index>> members;
  const auto replays = [&](const Position& position) {
    const Task& task = board_.tasks[position.task];
    const std::size_t count = step(task, position);
    bool sound = count > 0 && position.at >= task.invoked && position.at <= task.returned;
    for (const Index key : keys_) {
      std::erase_if(members[key], [&](Index row) {
        return !is_member(key, cells[row]) || is_past_use(row, position.at);
      });
      for (const Index row : members[key]) sound &= lives_[row].gathered == gathering_;
    }
    for (std::size_t i = 0; i < rows_.size() && sound; ++i) {
      const Index row = rows_[i];
      sound = held_[i].cell == cells[row];
      cells[row] = successors_[task.plan.choice % count * rows_.size() + i];
      if (cells[row] == held_[i].cell) continue;
      board_.for_each_key(held_[i].entity, cells[row],
                          [&](Index key, std::size_t /*k*/) { members[key].push_back(row); });
    }
    return sound;
  };
  const bool sound = std::ranges::all_of(placed, replays);
  budget_ = budget;
  return sound;
}

}  // namespace plumbline::ess::witness
