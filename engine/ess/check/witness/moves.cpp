// Traces a failure to the tasks around it, and proposes the moves that change when they take
// effect: two of them swap, an unanswered call is put in or taken out, or a creation that names no
// subject is taken to have made another row.

#include "check/witness/moves.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>

namespace plumbline::ess::witness {
namespace {

/// So many visits or unanswered calls are looked at for each that is wanted.
constexpr std::size_t looks_a_task = 16;

}  // namespace

void Proposer::turn_to(Index failure, std::size_t breadth) {
  const Task& task = board_.tasks[failure];
  failure_ = failure;
  now_ = task.is_open() ? task.plan.at : task.returned;
  breadth_ = breadth;
  traces_.clear();
  trace_footprint(failure);
  if (breadth == first_breadth || traces_.empty()) return;
  // A writer may have written the wrong thing because of what it read in another row.
  const std::vector<Index>& tasks = traces_[below(traces_.size())].tasks;
  if (const Index other = tasks[below(tasks.size())]; other != failure) trace_footprint(other);
}

void Proposer::trace_footprint(Index reader) {
  const CallAccess& access = *board_.tasks[reader].access;
  const auto& nodes = timeline_.outcome(reader).nodes;
  const auto rows = static_cast<std::size_t>(
      std::ranges::count_if(nodes, [&](Index node) { return board_.is_row(node); }));
  const std::size_t named = std::min(rows, 1 + access.links.size() + access.vias.size());
  for (std::size_t i = 0; i < named; ++i) trace_row(nodes[i], reader);
  if (access.row_by_row) return;
  for (std::size_t i = 0; i < std::min(rows - named, breadth_); ++i)
    trace_row(nodes[rows - named <= breadth_ ? named + i : named + below(rows - named)], reader);
  for (std::size_t i = rows; i < nodes.size(); ++i) trace_key(nodes[i], reader);
}

/// Adds the visitors that pass a test: the last few before the reader, and the first few after it
/// that could come before.
template <class Test>
void Proposer::collect(Index node, Index reader, std::vector<Index>& tasks, Test test) {
  const std::span<const Timeline::Visit> visits = timeline_.visits(node);
  const std::size_t here = timeline_.rank(node, board_.position(reader));
  const std::size_t looks = looks_a_task * breadth_;
  for (std::size_t i = here, left = breadth_; i > 0 && left > 0 && here - i < looks; --i) {
    if (test(i - 1) && add_new(tasks, visits[i - 1].position.task)) --left;
  }
  for (std::size_t i = here, left = breadth_; i < visits.size() && left > 0 && i - here < looks;
       ++i) {
    const Index task = visits[i].position.task;
    if (board_.tasks[task].invoked <= board_.tasks[reader].returned && test(i) &&
        add_new(tasks, task))
      --left;
  }
}

void Proposer::trace_row(Index row, Index reader) {
  const auto is_it = [&](const Trace& one) { return one.node == row && one.reader == reader; };
  if (std::ranges::any_of(traces_, is_it)) return;
  Trace trace{row, reader, {reader}};
  const Index entity = board_.entity_of(row);
  const std::span<const Timeline::Visit> visits = timeline_.visits(row);
  const auto note_key = [&](Index key, std::size_t /*k*/) { add_new(trace.keys, key); };
  const auto may_write = [&](std::size_t i) {
    const Task& task = board_.tasks[visits[i].position.task];
    const bool writes = visits[i].after != timeline_.cell_before(row, i) ||
                        task.access->changes_others ||
                        (task.access->changes_subject && task.access->entity == entity &&
                         task.plan.names[0] == board_.name_of(row));
    if (writes && board_.access_to(entity).is_scanned())
      board_.for_each_key(entity, visits[i].after, note_key);
    return writes;
  };
  collect(row, reader, trace.tasks, may_write);
  // Calls that only read a row may hide its last writer, and how it started may matter for ever.
  if (!visits.empty() && may_write(0)) add_new(trace.tasks, visits[0].position.task);
  for (const Index key : trace.keys) {
    collect(key, reader, trace.tasks, [&](std::size_t i) {
      return board_.tasks[timeline_.visits(key)[i].position.task].access->changes_others;
    });
  }
  finish(std::move(trace));
}

/// The rows that left the key last, or that join it later, may be those that the reader lacks.
void Proposer::trace_key(Index key, Index reader) {
  Trace trace{key, reader, {reader}};
  collect(key, reader, trace.tasks, [&](std::size_t i) {
    return board_.tasks[timeline_.visits(key)[i].position.task].access->changes_subject;
  });
  finish(std::move(trace));
  const std::span<const Timeline::Member> members = timeline_.members(key);
  const auto here =
      static_cast<std::size_t>(std::ranges::lower_bound(members, board_.tasks[reader].plan.at, {},
                                                        &Timeline::Member::until) -
                               members.begin());
  for (std::size_t i = here - std::min(here, breadth_ / 2);
       i < std::min(members.size(), here + breadth_); ++i)
    trace_row(members[i].row, reader);
}

void Proposer::finish(Trace trace) {
  std::ranges::sort(trace.tasks, {}, [&](Index task) { return board_.position(task); });
  traces_.push_back(std::move(trace));
}

std::span<Move> Proposer::propose(Sort sort) {
  moves_.clear();
  if (sort == Sort::order) {
    reorder();
    return moves_;
  }
  if (rosters_.empty()) fill_rosters();
  if (sort == Sort::names) {
    guess_names();
    return moves_;
  }
  for (const Trace& trace : traces_) {
    if (board_.is_row(trace.node)) share_out_rows(trace);
    use_open_calls(trace);
  }
  return moves_;
}

void Proposer::add(Move move) {
  const auto is_idle = [&](const Replan& one) { return one.plan == board_.tasks[one.task].plan; };
  move.erase(std::remove_if(move.begin(), move.end(), is_idle), move.end());
  for (std::size_t i = 1; i < move.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (move[i].task == move[j].task) return;
    }
  }
  if (!move.empty()) moves_.push_back(std::move(move));
}

/// A plan that is just before a position, or with a positive `side` just after it. The gap varies,
/// so that tasks can come in any order at one instant.
Plan Proposer::placed_near(Index task, const Position& anchor, int side) {
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  Plan plan = board_.named_plan(board_.tasks[task]);
  plan.at = anchor.at;
  plan.nudge = static_cast<std::int32_t>(
      std::clamp(anchor.nudge + side * (std::int64_t{1} << below(16)), -most, most));
  return plan;
}

/// Proposes each way of doing so that moves one task, and one way that moves both.
void Proposer::put_before(Replan first, Index second, const Move& with) {
  const Task& early = board_.tasks[first.task];
  const Task& late = board_.tasks[second];
  if (first.task == second || early.invoked > late.returned || late.access->opens) return;
  const auto propose_at = [&](const Position& position, bool moves_first, bool moves_second) {
    Move move{first};
    if (moves_first) {
      const Plan placed = placed_near(first.task, position, -1);
      move[0].plan.at = placed.at;
      move[0].plan.nudge = placed.nudge;
    }
    if (moves_second) move.push_back({second, placed_near(second, position, 1)});
    move.insert(move.end(), with.begin(), with.end());
    add(std::move(move));
  };
  const bool early_can = early.invoked <= late.plan.at && late.plan.at <= early.returned;
  const bool late_can =
      early.plan.is_placed() && late.plan.at <= early.plan.at && early.plan.at <= late.returned;
  if (late_can && second == failure_) propose_at(board_.position(first.task), false, true);
  if (early_can) propose_at(board_.position(second), true, false);
  if (late_can && second != failure_) propose_at(board_.position(first.task), false, true);
  if ((early_can || late_can) && breadth_ == first_breadth) return;
  const Instant from = std::max(early.invoked, late.plan.at);
  const Instant to = std::min({early.plan.at, late.returned, std::max(from, now_)});
  if (from <= to)
    propose_at({std::midpoint(from, below(2) == 0 ? to : std::midpoint(from, to))}, true, true);
}

void Proposer::reorder() {
  std::vector<std::pair<Index, Index>> swaps;
  for (const bool with_failure : {true, false}) {
    for (const Trace& trace : traces_) {
      const std::vector<Index>& tasks = trace.tasks;
      for (std::size_t gap = 1; gap <= (with_failure ? tasks.size() : breadth_); ++gap) {
        for (std::size_t i = tasks.size(); i-- > gap;) {
          const Index late = tasks[i];
          const Index early = tasks[i - gap];
          if ((late == failure_ || early == failure_) == with_failure &&
              (with_failure || below(gap) == 0) &&
              board_.tasks[late].invoked <= board_.tasks[early].returned &&
              add_new(swaps, {late, early}))
            put_before({late, board_.tasks[late].plan}, early);
        }
      }
    }
  }
  for (const Trace& trace : traces_) {
    for (const Index task : trace.tasks) {
      const Index choices = timeline_.outcome(task).choices;
      for (std::size_t i = 1; i < std::min<std::size_t>(choices, 2 * breadth_); ++i) {
        Plan plan = board_.tasks[task].plan;
        const std::size_t by = choices <= 2 * breadth_ ? i : 1 + below(choices - 1);
        plan.choice = static_cast<Index>((plan.choice + by) % choices);
        add({{task, plan}});
      }
    }
  }
}

/// Puts an unanswered call before the reader of a trace, before some of its writers, and at some
/// time after its invocation, which is where most such calls really take effect.
void Proposer::place_open(Replan open, const Trace& trace, const Move& with) {
  const Task& task = board_.tasks[open.task];
  if (breadth_ > first_breadth) open.plan.choice = static_cast<Index>(below(12));
  const Position reader = board_.position(trace.reader);
  put_before(open, trace.reader, with);
  const auto earlier =
      static_cast<std::size_t>(std::ranges::find(trace.tasks, trace.reader) - trace.tasks.begin());
  if (earlier > 0) put_before(open, trace.tasks[earlier - 1], with);
  if (earlier > 1) put_before(open, trace.tasks[below(earlier - 1)], with);
  if (task.invoked >= reader.at) return;
  const auto span =
      static_cast<std::uint64_t>(reader.at) - static_cast<std::uint64_t>(task.invoked);
  const std::uint64_t part = span >> below(std::min<std::size_t>(std::bit_width(span), 10));
  open.plan.at = static_cast<Instant>(static_cast<std::uint64_t>(task.invoked) +
                                      part / 64 * below(64) + part % 64 * below(64) / 64);
  Move move{open};
  move.insert(move.end(), with.begin(), with.end());
  add(std::move(move));
}

void Proposer::use_open_calls(const Trace& trace) {
  const Index entity = board_.entity_of(trace.node);
  const bool is_row = board_.is_row(trace.node);
  const auto offer = [&](const Roster& roster, bool by_subject) {
    const std::span<const Index> opens = invoked_by_now(roster);
    std::vector<const Task*> tried;
    for (const Index number :
         opens | std::views::reverse | std::views::take(looks_a_task * breadth_)) {
      const Task& task = board_.tasks[number];
      const CallAccess& access = *task.access;
      const bool changes = access.changes_others ||
                           (by_subject && access.changes_subject && access.entity == entity &&
                            (!is_row || task.plan.names[0] == board_.name_of(trace.node)));
      const auto is_alike = [&](const Task* other) {
        return other->kind == task.kind && other->plan.names == task.plan.names &&
               !other->plan.is_placed();
      };
      if (!changes || !task.is_open() || std::ranges::count(trace.tasks, number) > 0 ||
          std::ranges::any_of(tried, is_alike) ||
          (tried.size() >= breadth_ && below(tried.size()) > 0))
        continue;
      tried.push_back(&task);
      place_open({number, board_.named_plan(task)}, trace);
      if (task.plan.is_placed() && task.is_guessed(0))
        place_open(renamed(number, 0, board_.unused_name(task, 0)), trace);
    }
  };
  const auto offer_with = [&](Name name, bool by_subject) {
    if (const auto found = open_with_.find(name); found != open_with_.end())
      offer(found->second, by_subject);
  };
  if (board_.field_of(trace.node) == none) {
    offer(rosters_[entity].open, true);
  } else {
    offer_with(board_.name_of(trace.node), true);
  }
  for (const Index key : trace.keys) {
    if (board_.field_of(key) != none) offer_with(board_.name_of(key), false);
  }
  offer_with(absent, false);
  for (const Index task : trace.tasks) {
    if (board_.tasks[task].is_open() && !timeline_.fails(task))
      add({{task, {board_.tasks[task].plan.names}}});
  }
}

/// Makes a row the subject of a task. A task that had the row gets the other's, or is taken out.
void Proposer::give_row(Index task, Index row, const Trace& trace) {
  const Task& taker = board_.tasks[task];
  const Name name = board_.name_of(row);
  Move move{renamed(task, 0, name)};
  for (const Timeline::Visit& visit : timeline_.visits(row) | std::views::take(looks_a_task)) {
    const Index other = visit.position.task;
    const Task& holder = board_.tasks[other];
    if (!holder.is_guessed(0) || !holder.access->changes_subject || holder.plan.names[0] != name ||
        (board_.access_to(board_.entity_of(row)).removable && below(2) == 0))
      continue;
    // Where the row is there in time, a call that is like its holder can hardly do better.
    if (row == trace.node && visit.position < board_.position(trace.reader) &&
        holder.kind == taker.kind &&
        std::ranges::equal(holder.plan.names | std::views::drop(1),
                           taker.plan.names | std::views::drop(1)) &&
        below(8) > 0)
      return;
    if (taker.plan.is_placed()) add({move[0], renamed(other, 0, taker.plan.names[0])});
    move.push_back(holder.is_open() && below(4) > 0
                       ? Replan{other, {holder.plan.names}}
                       : renamed(other, 0, board_.unused_name(holder, 0)));
    break;
  }
  if (taker.plan.is_placed()) add(move);
  if (row == trace.node) {
    if (taker.is_open()) place_open(move[0], trace, {move.begin() + 1, move.end()});
    return;
  }
  // The point of another name may be an unanswered call that has it.
  const auto found = open_with_.find(name);
  if (found == open_with_.end()) return;
  for (const Index open :
       invoked_by_now(found->second) | std::views::reverse | std::views::take(breadth_))
    put_before({open, board_.named_plan(board_.tasks[open])}, trace.reader, move);
}

void Proposer::share_out_rows(const Trace& trace) {
  const Index row = trace.node;
  const EntityRosters& rosters = rosters_[board_.entity_of(row)];
  const std::span<const Index> candidates = invoked_by_now(rosters.subjectless);
  for (const bool placed : {false, true}) {
    std::size_t left = breadth_;
    for (const Index number :
         candidates | std::views::reverse | std::views::take(looks_a_task * breadth_)) {
      const Task& task = board_.tasks[number];
      if (task.plan.is_placed() != placed ||
          (placed && task.plan.names[0] == board_.name_of(row)) ||
          (board_.is_made_once(row) && !board_.analysis().calls.command(task.call).subject))
        continue;
      give_row(number, row, trace);
      if (--left == 0) break;
    }
  }
  for (const Index number : trace.tasks) {
    const Task& task = board_.tasks[number];
    if (!task.is_guessed(0) || task.access->entity != board_.entity_of(row)) continue;
    const std::vector<Index>& orphans = rosters.orphans;
    const auto near = std::ranges::lower_bound(
        orphans, task.invoked, {}, [&](Index orphan) { return board_.nodes[orphan].first_use; });
    const auto first = near - std::min<std::ptrdiff_t>(near - orphans.begin(), breadth_ / 2);
    for (const Index orphan : std::span(first, orphans.end()) | std::views::take(2 * breadth_)) {
      if (orphan != row) give_row(number, orphan, trace);
    }
  }
}

}  // namespace plumbline::ess::witness
