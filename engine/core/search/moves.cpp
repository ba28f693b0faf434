// Which moves the search tries from a configuration, and in what order.

#include <algorithm>

#include "search/search.hpp"

namespace plumbline {
namespace {

/// What earlier candidates of a kind there are. Shifted left by 2, those that are mandatory.
constexpr std::uint8_t early_one = 1;
constexpr std::uint8_t late_one = 2;

}  // namespace

// Every way past the deadline without open calls is tried before any way with them, so that they
// are spent only where they are needed and the memo meets small sets of them first. Within a
// listing, moves with the cheapest way to the due call come first.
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

// Lazy overwrites: an overwriting call goes only where it begins the block of the due call. The
// blocks that a witness has before that one can wait for the gap that it opens, since their calls
// are all still in flight.
void Search::gather_timed_candidates() {
  const Timeline& calls = timeline();
  const Deadline deadline = frontier_.deadline();
  const bool has_gap = at_.gap != no_deadline;
  const bool free = at_.mode == Mode::free;
  const bool due_fits_gap = has_gap && calls[deadline].from <= at_.gap;
  const bool due_overwrites = calls[deadline].effect == Effect::overwrite;
  candidates_.clear();
  frontier_.for_each(
      [](const Frontier::Word& word) { return word.pending & ~word.reads; },
      [&](Deadline index) {
        ++overhead_;
        const TimedCall& call = calls[index];
        const bool overwrites = call.effect == Effect::overwrite;
        if (overwrites && (!free || (due_overwrites && index != deadline))) return;
        const bool early = has_gap && call.from <= at_.gap;
        if (in_gap() && !early) return;
        candidates_.push_back({.index = index,
                               .kind = call.kind,
                               .effect = call.effect,
                               .open = false,
                               .now = !in_gap(),
                               .in_gap = in_gap() || (overwrites && early && due_fits_gap),
                               .late = !early});
      });
  std::sort(candidates_.begin(), candidates_.end(),
            [](const Candidate& a, const Candidate& b) { return a.index < b.index; });
  for (Candidate& candidate : candidates_) {
    break_symmetry(candidate, !calls[candidate.index].optional);
  }
  if (plan_.by_invocation) {
    std::sort(candidates_.begin(), candidates_.end(), [&](const Candidate& a, const Candidate& b) {
      return std::pair(calls[a.index].from, calls[a.index].call) <
             std::pair(calls[b.index].from, calls[b.index].call);
    });
  }
}

// The members of an open class are used in the order of their invocations; see break_symmetry().
void Search::gather_open_candidates() {
  const Timeline& calls = timeline();
  const Deadline deadline = frontier_.deadline();
  const bool may_overwrite = at_.mode == Mode::free && calls[deadline].effect != Effect::overwrite;
  const bool due_fits_gap = at_.gap != no_deadline && calls[deadline].from <= at_.gap;
  const std::span<const OpenClass> classes = calls.open_classes();
  std::uint32_t index = 0;
  for (; index < classes.size() && classes[index].from <= deadline; ++index) {
    const OpenClass& open = classes[index];
    const bool overwrites = open.effect == Effect::overwrite;
    if (overwrites && !may_overwrite) continue;

    const auto has_member = [&](std::uint32_t used, Deadline by) {
      const bool has = calls.has_member(open, used, by);
      ran_out_ |= !has && used > 0;
      return has;
    };
    if (!has_member(used_[index], deadline)) continue;

    const bool wants_gap = in_gap() || (overwrites && due_fits_gap);
    Candidate candidate{.index = index,
                        .kind = open.kind,
                        .effect = open.effect,
                        .open = true,
                        .now = !in_gap(),
                        .in_gap = wants_gap && has_member(used_[index], at_.gap),
                        .late = false};
    break_symmetry(candidate, false);
    candidates_.push_back(candidate);
  }
  overhead_ += index / 2;
}

// KindSeen: of two candidates of one kind, only the one that returns first is tried, an open call
// returning last. A witness that takes the other can have the two swapped, provided that the one
// put off can do all that the first could. So a call that need not happen never stands in for a
// mandatory one.
//
// A twin that fits the gap need not be saved for a block there: the rest of that block can follow
// it here, and the start of the block then leads to the other twin. Only one that might have to be
// buried is saved.
void Search::break_symmetry(Candidate& candidate, bool mandatory) {
  if (!plan_.techniques->symmetry) return;
  KindSeen& kind = kinds_seen_[candidate.kind];
  if (kind.listing != listing_) kind = {.listing = listing_};
  const unsigned rivals = mandatory ? kind.seen >> 2 : kind.seen & (early_one | late_one);
  const unsigned mark = candidate.late ? late_one : early_one;
  kind.seen |= mandatory ? mark | mark << 2 : mark;

  const bool saves_early_one = candidate.late && mandatory &&
                               candidate.effect == Effect::conditional &&
                               plan_.kinds[candidate.kind].always_legal;
  if (saves_early_one ? (rivals & late_one) != 0 : rivals != 0) candidate.now = false;
  if ((rivals & early_one) != 0) candidate.in_gap = false;
}

// Distances: a block that is begun for the due call must come to the state that it needs, and an
// open call elsewhere is of use only on the way to a state that some pending call needs. Both ways
// lead through conditional candidates alone. Where their kinds are described in full, a move that
// is on no such way is not made.
void Search::find_distances(bool with_open_calls) {
  const Timeline& calls = timeline();
  const StateId goal = plan_.kinds[calls[frontier_.deadline()].kind].needs;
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
  // No idle steps: a call that need not happen is not placed where it changes nothing, since
  // leaving it out is as good. An overwrite is never idle, for it opens a gap.
  const bool mandatory = !candidate.open && !timeline()[candidate.index].optional;
  if (!mandatory && !overwrites && !due && to == at_.state && plan_.techniques->no_idle_steps)
    return;
  const bool bound_for_due = overwrites || at_.mode == Mode::block || at_.mode == Mode::gap;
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
