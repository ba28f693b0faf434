// Places tasks, takes them back, and chooses where to jump after a failure.

#include "check/witness/placing.hpp"

#include <algorithm>
#include <cassert>

namespace plumbline::ess::witness {
namespace {

/// More tasks than this are not reported to have failed at one deadline.
constexpr std::size_t most_failures = 8;

std::uint64_t mixed(std::uint64_t a, std::uint64_t b) {
  const std::uint64_t product = (a ^ b >> 29 ^ b << 35) * 0x9E3779B97F4A7C15U + b;
  return (product ^ product >> 31) * 0xD6E8FEB86659FD93U;
}

std::uint64_t hash_of(Index row, const Cell& cell) {
  return mixed(mixed(std::uint64_t{row} << 32 | cell.state,
                     std::uint64_t{cell.names[0]} << 32 | cell.names[1]),
               cell.names[2] + 1);
}

void add_sorted(std::vector<Index>& set, Index member) {
  const auto place = std::lower_bound(set.begin(), set.end(), member);
  if (place == set.end() || *place != member) set.insert(place, member);
}

}  // namespace

void Placer::begin(Meter& budget, Explains explains) {
  budget_ = &budget;
  explains_ = std::move(explains);
  const std::vector<Task>& tasks = board_.tasks;
  due_.clear();
  for (Index task = 0; task < tasks.size(); ++task) {
    if (tasks[task].returned != never) due_.push_back(task);
  }
  std::sort(due_.begin(), due_.end(), [&](Index a, Index b) {
    return std::pair(tasks[a].returned, a) < std::pair(tasks[b].returned, b);
  });
  least_invoked_from_.assign(due_.size() + 1, never);
  for (std::size_t i = due_.size(); i-- > 0;)
    least_invoked_from_[i] = std::min(least_invoked_from_[i + 1], tasks[due_[i]].invoked);
  frames_.clear();
  log_.clear();
  deadline_ = 0;
  hash_ = 0;
}

std::size_t Placer::bytes() const {
  return due_.capacity() * (sizeof(Index) + sizeof(Instant)) + frames_.capacity() * sizeof(Frame) +
         log_.capacity() * sizeof(LogEntry) + dead_ends_.size() * 128;
}

std::vector<CallId> Placer::order() const {
  std::vector<CallId> calls;
  for (const Frame& frame : frames_) {
    if (board_.tasks[frame.task].call != no_call) calls.push_back(board_.tasks[frame.task].call);
  }
  return calls;
}

std::vector<Index> Placer::in_flight() const {
  std::vector<Index> found;
  for (Index at = deadline_; at < due_.size() && least_invoked_from_[at] <= time_of(deadline_);
       ++at) {
    const Task& task = board_.tasks[due_[at]];
    if (task.position == none && task.invoked <= time_of(deadline_)) found.push_back(due_[at]);
  }
  return found;
}

bool Placer::advance(Index goal, std::uint64_t patience) {
  for (std::optional<std::uint64_t> step_limit;;) {
    while (deadline_ < due_.size() && board_.tasks[due_[deadline_]].position != none) ++deadline_;
    if (deadline_ >= goal) return true;
    if (!step_limit || deadline_ > furthest_) {
      step_limit = budget_->steps() + patience;
      furthest_ = deadline_;
      lowest_ = static_cast<Index>(frames_.size());
      failures_.clear();
      if (!dead_ends_.empty()) dead_ends_ = boost::unordered_flat_map<std::uint64_t, Conflict>();
    }
    Retry retry;
    if (const auto known = dead_ends_.find(hash_); known != dead_ends_.end()) {
      retry.conflict = known->second;
    } else {
      if (place(due_[deadline_], 0, retry.conflict)) continue;
      retry.tried.push_back(due_[deadline_]);
      if (budget_->steps() < *step_limit && place_another(retry)) continue;
    }
    if (!jump_back(std::move(retry.conflict), *step_limit)) break;
  }
  take_back(lowest_);
  return false;
}

/// Leaves the successors in `successors_`. A set effect that acts row by row is stepped so, since
/// those steps are found in the cache.
std::size_t Placer::step(const Task& task) {
  RowSteps& steps = board_.steps();
  const auto step_on = [&](std::size_t rows) {
    return steps.step(task.kind, task.names, {held_.data(), rows}, successors_, *budget_);
  };
  const std::size_t named = footprint_.named;
  successors_.clear();
  if (task.access->observes) {
    successors_.push_back(held_[0].cell);
    return explains_(task, footprint_.rows[0]) ? 1 : 0;
  }
  if (named < held_.size() && task.access->row_by_row && steps.is_concrete(task.kind)) {
    const std::size_t count = step_on(named);
    if (count == 0) return 0;
    bool alone = count == 1;
    for (std::size_t row = named; row < held_.size() && alone; ++row) {
      std::swap(held_[named], held_[row]);
      alone = step_on(named + 1) == 1 &&
              std::equal(successors_.data(), successors_.data() + named, successors_.data() + row);
      std::swap(held_[named], held_[row]);
      if (alone) successors_[row] = successors_.back();
      successors_.resize(row + 1);
    }
    if (alone) return 1;
    successors_.clear();
  }
  return step_on(held_.size());
}

/// If the task reads a row that has not been opened, it places that row's opening instead.
bool Placer::place(Index number, Index choice, Conflict& conflict) {
  Task& task = board_.tasks[number];
  board_.gather(task, time_of(deadline_), footprint_);
  budget_->step(1 + footprint_.rows.size() / 8);
  held_.clear();
  for (const Index row : footprint_.rows) {
    const Node& node = board_.nodes[row];
    if (node.cell.state == unopened_row && !task.access->opens)
      return place(node.opening, 0, conflict);
    held_.push_back(board_.held(row));
  }
  const bool has_names =
      std::find(task.names.begin() + 1, task.names.end(), absent) == task.names.end();
  const std::size_t count = has_names ? step(task) : 0;
  for (; choice < count; ++choice) {
    const std::span<const Cell> cells =
        std::span(successors_).subspan(choice * held_.size(), held_.size());
    // An unanswered call that changes nothing is as good as one that never ran.
    if (task.returned == never &&
        std::equal(cells.begin(), cells.end(), held_.begin(),
                   [](const Cell& cell, const HeldRow& row) { return cell == row.cell; })) {
      continue;
    }
    commit(number, cells, choice + 1 < count ? choice + 1 : none);
    return true;
  }
  blame(number, conflict);
  return false;
}

void Placer::commit(Index number, std::span<const Cell> cells, Index next_choice) {
  Task& task = board_.tasks[number];
  assert(task.position == none && task.invoked <= time_of(deadline_));
  task.position = static_cast<Index>(frames_.size());
  frames_.push_back({number, deadline_, static_cast<Index>(log_.size()), next_choice});
  hash_ ^= mixed(none, number + 1);
  for (const Index key : footprint_.keys)
    board_.nodes[key].first_scan = std::min(board_.nodes[key].first_scan, task.position);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Index row = footprint_.rows[i];
    const Cell& before = held_[i].cell;
    if (cells[i] == before && (i > 0 || task.names[0] == absent)) continue;
    log_.push_back({row, number, board_.nodes[row].last_entry, before, time_of(deadline_)});
    board_.nodes[row].last_entry = static_cast<Index>(log_.size() - 1);
    if (cells[i] == before) continue;
    hash_ ^= hash_of(row, before) ^ hash_of(row, cells[i]);
    board_.write(row, cells[i]);
  }
}

void Placer::blame(Index number, Conflict& conflict) {
  const bool row_by_row = board_.tasks[number].access->row_by_row;
  for (std::size_t i = 0; i < (row_by_row ? footprint_.named : footprint_.rows.size()); ++i) {
    add_sorted(conflict, 2 * footprint_.rows[i]);
    board_.for_each_key(footprint_.rows[i], [&](Index key) { add_sorted(conflict, 2 * key); });
  }
  for (std::size_t i = 0; i < footprint_.keys.size() && !row_by_row; ++i)
    add_sorted(conflict, 2 * footprint_.keys[i] + 1);
  if (deadline_ == furthest_ && failures_.size() < most_failures &&
      std::find(failures_.begin(), failures_.end(), number) == failures_.end()) {
    failures_.push_back(number);
  }
}

Placer::Frame Placer::undo() {
  Frame frame = std::move(frames_.back());
  frames_.pop_back();
  for (; log_.size() > frame.log_size; log_.pop_back()) {
    const LogEntry& entry = log_.back();
    Node& row = board_.nodes[entry.row];
    hash_ ^= hash_of(entry.row, row.cell) ^ hash_of(entry.row, entry.before);
    row.cell = entry.before;
    row.last_entry = entry.previous;
  }
  hash_ ^= mixed(none, frame.task + 1);
  board_.tasks[frame.task].position = none;
  deadline_ = frame.deadline;
  return frame;
}

void Placer::take_back(Index position) {
  while (frames_.size() > position) undo();
}

/// Whether a task touches a node of the conflict, or with `by_writing` whether it may change one.
bool Placer::bears_on(Index number, const Conflict& conflict, bool by_writing) {
  const auto has = [&](Index item) {
    return std::binary_search(conflict.begin(), conflict.end(), item);
  };
  Task& task = board_.tasks[number];
  const CallAccess& access = *task.access;
  if (by_writing && !access.changes_subject) return false;
  board_.gather(task, time_of(deadline_), footprint_);
  const std::size_t rows = !by_writing || access.changes_others ? footprint_.rows.size()
                           : task.names[0] != absent            ? 1
                                                                : 0;
  for (std::size_t i = 0; i < rows; ++i) {
    if (has(2 * footprint_.rows[i])) return true;
  }
  for (const Index key : footprint_.keys) {
    if ((access.changes_others && has(2 * key)) || (!by_writing && has(2 * key + 1))) return true;
  }
  if (std::none_of(conflict.begin(), conflict.end(), [](Index item) { return item % 2 == 1; }))
    return false;
  for (const CallAccess::Link& link : access.links) {
    if (link.use == Tie::Use::stores &&
        has(2 * board_.node(link.entity, link.field, task.names[link.slot]) + 1))
      return true;
  }
  return access.entity != none && has(2 * board_.node(access.entity, none, absent) + 1);
}

/// Answered calls come first, by their returns. Of the unanswered ones the latest comes first, and
/// of those that are alike only one is tried.
Index Placer::next_alternative(const Retry& retry) {
  const Instant now = time_of(deadline_);
  const std::vector<Task>& tasks = board_.tasks;
  const auto is_new = [&](Index number) {
    const Task& task = tasks[number];
    const auto is_alike = [&](Index other) {
      return other == number || (task.returned == never && tasks[other].kind == task.kind &&
                                 tasks[other].names == task.names);
    };
    return task.position == none && task.invoked <= now &&
           std::none_of(retry.tried.begin(), retry.tried.end(), is_alike);
  };
  for (Index deadline = deadline_; least_invoked_from_[deadline] <= now; ++deadline) {
    if (is_new(due_[deadline]) && bears_on(due_[deadline], retry.conflict, false))
      return due_[deadline];
  }
  // Set effects may have passed such a row by, so that its cell is out of date.
  const auto has_no_subject = [&](const Task& task) {
    const Index entity = task.access->entity;
    return entity != none &&
           (task.names[0] == absent ||
            (board_.access_to(entity).private_rows &&
             board_.nodes[board_.node(entity, identity_field, task.names[0])].last_use < now));
  };
  Index latest = none;
  for (std::size_t i = 0; i <= retry.conflict.size(); ++i) {
    for (const Index open :
         board_.open_with(i == 0 ? absent : board_.name_of(retry.conflict[i - 1] / 2))) {
      if ((latest == none || tasks[open].invoked > tasks[latest].invoked) && is_new(open) &&
          !has_no_subject(tasks[open]) && bears_on(open, retry.conflict, true)) {
        latest = open;
      }
    }
  }
  return latest;
}

bool Placer::place_another(Retry& retry) {
  for (Index task = none; (task = next_alternative(retry)) != none;) {
    retry.tried.push_back(task);
    if (!place(task, 0, retry.conflict)) continue;
    frames_.back().retry = std::make_unique<Retry>(std::move(retry));
    return true;
  }
  return false;
}

/// Returns whether it has placed something else in an earlier position.
bool Placer::jump_back(Conflict conflict, std::uint64_t step_limit) {
  for (bool merged = true; !frames_.empty() && budget_->steps() < step_limit;) {
    if (std::exchange(merged, false)) dead_ends_.try_emplace(hash_, conflict);
    const Instant time = time_of(frames_.back().deadline);
    const auto is_in_use = [&](Index item) {
      return item % 2 == 1 || board_.nodes[item / 2].first_use <= time;
    };
    if (std::none_of(conflict.begin(), conflict.end(), is_in_use)) return false;
    budget_->step();
    // A call that only reads may still have narrowed an unknown of a row.
    const bool changed =
        std::any_of(log_.begin() + frames_.back().log_size, log_.end(), [&](const LogEntry& entry) {
          return entry.before != board_.nodes[entry.row].cell &&
                 std::binary_search(conflict.begin(), conflict.end(), 2 * entry.row);
        });
    Frame frame = undo();
    lowest_ = std::min(lowest_, static_cast<Index>(frames_.size()));
    if (!changed && !bears_on(frame.task, conflict, true)) continue;
    Retry retry = frame.retry ? std::move(*frame.retry) : Retry{.tried = {frame.task}};
    for (const Index item : conflict) add_sorted(retry.conflict, item);
    if (frame.next_choice != none && place(frame.task, frame.next_choice, retry.conflict)) {
      frames_.back().retry = std::make_unique<Retry>(std::move(retry));
      return true;
    }
    if ((frame.retry || !board_.tasks[frame.task].access->opens) && place_another(retry))
      return true;
    conflict = std::move(retry.conflict);
    merged = true;
  }
  return false;
}

}  // namespace plumbline::ess::witness
