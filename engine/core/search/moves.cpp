// Which moves the search tries from a configuration, and in what order.

#include <algorithm>
#include <cassert>

#include "search/search.hpp"

namespace plumbline {

// Deferred open calls: every way past the deadline without open calls is tried before any way with
// them, so that they are spent only where they are needed and the memo meets small sets of them
// first. This loses nothing, since the second listing repeats the moves of the first without the
// deferral. Within a listing, moves with the cheapest way to the due call come first.
void Search::list_moves(bool with_open_calls) {
  const Deadline deadline = frontier_.deadline();
  if (kinds_seen_.size() < plan_.kinds.size()) kinds_seen_.resize(plan_.kinds.size());
  if (++listing_ == 0) {
    kinds_seen_.assign(kinds_seen_.size(), {});
    listing_ = 1;
  }
  gather_timed_candidates();
  if (with_open_calls) gather_open_candidates();
  find_distances(with_open_calls);

  choices_.clear();
  observers_.reset();
  const TimedCall& due = timeline()[deadline];
  if (at_.mode == Mode::free && !with_open_calls) {
    if (due.optional) {
      choices_.push_back({0, {.index = deadline, .to = at_.state, .action = Action::skip}});
    } else if (due.effect == Effect::conditional && plan_.kinds[due.kind].always_legal &&
               at_.gap != no_deadline && due.from <= at_.gap) {
      choices_.push_back(
          {0, {.index = deadline, .to = at_.state, .action = Action::bury, .in_gap = true}});
    }
  }
  if (at_.mode == Mode::gap_done && with_open_calls) {
    choices_.push_back({0, {.index = 0, .to = at_.resumed, .action = Action::leave_gap}});
  }
  for (const Candidate& candidate : candidates_) list_moves_of(candidate, with_open_calls);
  // The stack of moves is taken from its end.
  for (std::size_t next = 1; next < choices_.size() && !plan_.by_invocation; ++next) {
    const auto place = choices_.begin() + static_cast<std::ptrdiff_t>(next);
    std::rotate(std::upper_bound(choices_.begin(), place, *place,
                                 [](const Choice& a, const Choice& b) { return a.cost < b.cost; }),
                place, place + 1);
  }
  for (std::size_t i = choices_.size(); i-- > 0;) moves_.push_back(choices_[i].move);
}

// Distances: a block that is begun for the due call must come to the state that it needs, and an
// open call elsewhere is of use only on the way to a state that some pending call needs. Both ways
// lead through conditional candidates alone. Where their kinds are described in full, a move that
// is on no such way is not made.
void Search::find_distances(bool with_open_calls) {
  const Timeline& calls = timeline();
  const StateId goal = plan_.kinds[calls[frontier_.deadline()].kind].needs;
  assert(goal == no_state || goal < no_state / 2);
  measured_to_due_ = goal != no_state && at_.mode != Mode::gap_done && add_edges(to_due_);
  if (measured_to_due_) {
    to_due_.add_goal(goal);
    to_due_.solve();
  }
  const bool wanders = at_.mode == Mode::free || at_.mode == Mode::gap_done;
  measured_to_pending_ = with_open_calls && wanders && add_edges(to_pending_);
  if (!measured_to_pending_) return;
  frontier_.for_each([](const Frontier::Word& word) { return word.pending; },
                     [&](Deadline index) {
                       const TimedCall& call = calls[index];
                       if (call.effect == Effect::overwrite) return;
                       if (in_gap() && call.from > at_.gap) return;
                       const StateId needs = plan_.kinds[call.kind].needs;
                       measured_to_pending_ &= needs != no_state;
                       if (needs != no_state) to_pending_.add_goal(needs);
                     });
  to_pending_.solve();
}

bool Search::add_edges(Distances& distances) {
  if (!plan_.techniques->distances) return false;
  distances.clear();
  for (const Candidate& candidate : candidates_) {
    if (candidate.effect != Effect::conditional) continue;
    const Kind& kind = plan_.kinds[candidate.kind];
    if (kind.needs == no_state || kind.leaves == no_state) return false;
    distances.add_call(kind.needs, kind.leaves, cost_of(candidate));
  }
  overhead_ += candidates_.size() / 4;
  return true;
}

Distances::Cost Search::cost_of(const Candidate& candidate) const {
  if (!candidate.open) return tuning::timed_cost;
  const bool last = !timeline().has_member(timeline().open_classes()[candidate.index],
                                           used_[candidate.index] + 1, frontier_.deadline());
  return (candidate.effect == Effect::overwrite ? tuning::open_overwrite_cost : tuning::open_cost) +
         (last ? tuning::last_of_class_cost : 0);
}

void Search::list_moves_of(const Candidate& candidate, bool with_open_calls) {
  if (!candidate.now && !candidate.in_gap) return;
  const bool due = !candidate.open && candidate.index == frontier_.deadline();
  const StateId needs = plan_.kinds[candidate.kind].needs;
  if (needs != no_state && needs != at_.state) return;
  ++steps_;
  const StateId only = plan_.executor->next(at_.state, candidate.kind);
  if (only == no_state) return;
  const auto list = [&](StateId to, bool made_already) {
    if (candidate.now && !made_already) list_move(candidate, to, false, with_open_calls);
    if (candidate.in_gap && !(made_already && in_gap())) {
      list_move(candidate, to, true, with_open_calls);
    }
  };
  if (only < no_state) {
    list(only, due && at_.mode != Mode::gap_done && !with_open_calls && !plan_.by_invocation);
    return;
  }
  const std::span<const Successor> listed = plan_.executor->listed(only);
  for (const Successor& successor : Successors(listed.begin(), listed.end())) {
    if (admits(successor)) list(successor.state, false);
  }
}

void Search::list_move(const Candidate& candidate, StateId to, bool into_gap,
                       bool with_open_calls) {
  const Deadline deadline = frontier_.deadline();
  const bool due = !candidate.open && candidate.index == deadline;
  const bool overwrites = candidate.effect == Effect::overwrite;
  const bool bound_for_due = overwrites || at_.mode == Mode::block || at_.mode == Mode::gap;
  // Unobserved moves: see Observers for why such a call can wait.
  if (!due && (overwrites || plan_.kinds[candidate.kind].always_legal) &&
      timeline().has_selective_calls() && !measured_to_due_ &&
      !observers_.may_observe(plan_, frontier_, to, overhead_)) {
    return;
  }
  Distances::Cost rest = 0;
  if (!due && measured_to_due_) {
    rest = to_due_.cost(to);
    if (bound_for_due && rest == Distances::unreachable) return;
  } else if (!due) {
    const TimedCall& due_call = timeline()[deadline];
    const bool testable = at_.mode != Mode::gap_done && due_call.effect != Effect::overwrite;
    steps_ += testable ? 1 : 0;
    const bool enables = testable && plan_.executor->next(to, due_call.kind) != no_state;
    rest = enables ? 0 : Distances::unreachable;
  }
  const bool wanders = candidate.open && !bound_for_due;
  if (wanders && measured_to_pending_ && to_pending_.cost(to) == Distances::unreachable) return;

  choices_.push_back({due ? 0 : cost_of(candidate) + rest,
                      {.index = candidate.index,
                       .to = to,
                       .action = candidate.open ? Action::place_open : Action::place,
                       .in_gap = into_gap,

                       .defers_open = !with_open_calls && defers_open_calls()}});
}

}  // namespace plumbline
