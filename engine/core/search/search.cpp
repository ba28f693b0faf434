// The loop of the search: make a move, prune, and back up.

#include "search/search.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace plumbline {

void Search::start(const Plan& plan) {
  plan_ = plan;
  frontier_.reset(timeline());
  at_ = {};
  frames_.clear();
  frames_.reserve(timeline().size() + 1);
  trail_.clear();
  trail_.reserve(timeline().size() + timeline().size() / 8);
  moves_.clear();
  next_start_ = 0;

  const std::size_t classes = timeline().open_classes().size();
  counting_.assign(classes, plan.counting);
  for (const std::uint32_t open_class : plan.counted) counting_[open_class] = Counting::exact;
  used_.assign(classes, 0);
  uses_.reset(classes);
  const std::size_t words = frontier_.words().size();
  memo_.reset(words + 2, words + 1);
  encoded_.resize(2 * words + 3);
  lookahead_.reset();
  producers_.reset();
  looks_harder_ = false;

  steps_ = overhead_ = effort_at_furthest_ = 0;
  furthest_ = 0;
  furthest_trail_.clear();
  shared_with_furthest_ = furthest_length_ = 0;
  found_ = diverged_ = pruned_inexactly_ = ran_out_ = left_out_possible_ = false;
}

void Search::look_harder() {
  if (std::exchange(looks_harder_, true)) return;
  if (plan_.techniques->producers) producers_.index(timeline(), plan_.kinds);
  if (plan_.techniques->distant_lookahead) lookahead_.remember_culprits();
}

std::uint64_t Search::end_of_turn(std::uint64_t began, std::uint64_t quota,
                                  std::size_t calls) const {
  return std::min(
      std::max(effort_at_furthest_, began) + quota,
      std::max(tuning::usual_effort_a_call * calls, began + tuning::quotas_to_crawl * quota));
}

Search::Status Search::run(std::uint64_t step_limit, std::uint64_t effort_limit) {
  const bool looks_ahead = plan_.techniques->lookahead && timeline().has_selective_calls();
  Machine& machine = plan_.executor->machine();
  while (!found_) {
    if (diverged_) return Status::diverged;
    if ((steps_ >= step_limit || effort() >= effort_limit) && next_start_ > 0)
      return Status::paused;
    const bool moved = move_on();
    steps_ += machine.take_surcharge();
    if (!moved) return Status::exhausted;

    const Deadline deadline = frontier_.deadline();
    if (deadline > furthest_) {
      furthest_ = deadline;
      furthest_length_ = trail_.size();
      effort_at_furthest_ = effort();
    }
    found_ = deadline == timeline().size();
    if (found_) break;
    assert(frontier_.pending(timeline()[deadline]));
    assert(in_gap() == (at_.resumed != no_state));
    assert(frames_.empty() || frames_.back().deadline <= deadline);

    // The rules that prune a configuration. Each leaves it without a frame, so it is not expanded.
    if (producers_.indexed() && starves_a_call()) continue;
    if (memo_.may_hold(deadline) && dominated()) continue;
    if (looks_ahead && !in_gap()) {
      const bool after_open = !frames_.empty() && frames_.back().position.used != at_.used;
      if (lookahead_.hopeless(plan_, frontier_, at_.state, after_open, overhead_)) continue;
    }
    frames_.push_back({at_, deadline, static_cast<std::uint32_t>(trail_.size()),
                       static_cast<std::uint32_t>(moves_.size()), Stage::deadline});
  }
  return Status::found;
}

/// Makes the next untried move of the deepest frame that has one.
inline bool Search::move_on() {
  for (; !frames_.empty(); frames_.pop_back()) {
    Frame& frame = frames_.back();
    if (frame.stage == Stage::deadline) {
      frame.stage = Stage::timed;
      if (advance_directly()) return true;
    } else if (frame.stage == Stage::done && moves_.size() == frame.moves) {
      continue;
    } else {
      return_to(frame.deadline, frame.trail);
      at_ = frame.position;
    }
    if (frame.stage == Stage::timed) {
      frame.stage = open_calls_arrived() && !at_.defers_open ? Stage::open : Stage::done;
      list_moves(false);
      remember();
      tidy_memo();
    }
    if (frame.stage == Stage::open && moves_.size() == frame.moves) {
      frame.stage = Stage::done;
      list_moves(true);
    }
    if (moves_.size() > frame.moves) {
      assert(frontier_.deadline() == frame.deadline && trail_.size() == frame.trail);
      const Move move = moves_.back();
      moves_.pop_back();
      apply(move);
      return true;
    }
  }
  return take_next_start();
}

void Search::rewind(Deadline deadline) {
  forget_down_to(0);
  while (frames_.size() > 1 && frames_.back().deadline > deadline) frames_.pop_back();
  if (frames_.empty()) {
    next_start_ = 0;
    return;
  }
  Frame& frame = frames_.back();
  return_to(frame.deadline, frame.trail);
  at_ = frame.position;
  moves_.resize(frame.moves);
  frame.stage = Stage::deadline;
}

bool Search::take_next_start() {
  while (next_start_ < plan_.starts.size()) {
    const Successor& first = plan_.starts[next_start_++];
    if (!admits(first)) continue;
    if (!trail_.empty()) return_to(0, 0);
    at_ = {.state = first.state};
    passed_ = {first.state, first.state};
    settle(true);
    return true;
  }
  return false;
}

// Deadline order: most often the call that is due can simply go next. Such a move is made without
// listing the others or touching the memo, and list_moves() leaves it out.
inline bool Search::advance_directly() {
  if (at_.mode == Mode::gap_done) {
    apply({.index = 0,
           .to = at_.resumed,
           .action = Action::leave_gap,
           .defers_open = defers_open_calls()});
    return true;
  }
  const TimedCall& due = timeline()[frontier_.deadline()];
  if (plan_.by_invocation || due.effect == Effect::read) return false;
  ++steps_;
  const StateId to = plan_.executor->next(at_.state, due.kind);
  if (to >= no_state) return false;
  apply({.index = frontier_.deadline(),
         .to = to,
         .action = Action::place,
         .in_gap = in_gap(),
         .defers_open = defers_open_calls()});
  return true;
}

inline void Search::apply(const Move& move) {
  const Deadline deadline = frontier_.deadline();
  bool changed = move.to != at_.state;
  passed_ = {at_.state, move.to};
  moved_deferring_ = move.defers_open;
  if (move.action == Action::leave_gap) {
    at_.mode = Mode::free;
    at_.resumed = no_state;
    changed = true;
  } else {
    assert(!move.in_gap || at_.gap != no_deadline);
    trail_.push_back({move.index, move.action, move.in_gap});
    Effect effect = Effect::conditional;
    if (move.action == Action::place_open) {
      use_open_call(move);
      effect = timeline().open_classes()[move.index].effect;
    } else {
      assert(frontier_.unplaced(move.index));
      assert(timeline()[move.index].from <= (move.in_gap ? at_.gap : deadline));
      assert(move.action != Action::skip || timeline()[move.index].optional);
      frontier_.flip(timeline()[move.index]);
      if (move.action == Action::place) effect = timeline()[move.index].effect;
    }
    if (effect == Effect::overwrite && move.in_gap) {
      at_.mode = Mode::gap;
      at_.resumed = at_.state;
    } else if (effect == Effect::overwrite) {
      at_.mode = Mode::block;
      at_.gap = deadline;
    }
    at_.defers_open |= move.defers_open;
  }
  at_.state = move.to;
  settle(changed);
}

// Under over-approximation a run of open calls may never end, as with an append that can be made
// again and again. So a long run is tested, and the search stops as `diverged` if the path uses a
// call more often than it exists. That is no verdict: the caller counts those classes exactly and
// searches again, which it can do only as often as there are classes.
void Search::use_open_call(const Move& move) {
  if (plan_.bounds != nullptr) {
    ++at_.run;
    at_.run_ends_in = static_cast<std::uint8_t>(std::min<std::size_t>(timeline().slots(), 255));
  }
  assert(timeline().has_member(timeline().open_classes()[move.index], used_[move.index],
                               move.in_gap ? at_.gap : frontier_.deadline()));
  if (counting(move.index) != Counting::over) {
    ++used_[move.index];
    at_.used = uses_.with(at_.used, move.index);
  } else if (trail_.size() > tuning::longest_run_of_open_calls &&
             std::all_of(trail_.end() - tuning::longest_run_of_open_calls, trail_.end(),
                         [](const Placement& made) { return made.action == Action::place_open; })) {
    overhead_ += trail_.size() / 2;
    diverged_ = !overused().empty();
  }
}

// Eager reads: a read-only call that is legal now is placed, and no alternative is tried. In any
// witness it can be moved here, since it is in flight and changes no state wherever it stood.
inline void Search::place_if_eager(Deadline read) {
  const TimedCall& call = timeline()[read];
  if (in_gap() && call.from > at_.gap) return;
  ++steps_;
  const StateId to = plan_.executor->next(at_.state, call.kind);
  if (to == no_state) return;
  if (to > no_state) {
    const std::span<const Successor> successors = plan_.executor->listed(to);
    const auto admitted = [&](const Successor& successor) { return admits(successor); };
    if (std::none_of(successors.begin(), successors.end(), admitted)) return;
  }
  frontier_.flip(call);
  trail_.push_back({read, Action::place, in_gap()});
  at_.run = 0;
}

/// Places the reads that have become legal, and passes the deadlines whose calls are placed.
inline void Search::settle(bool state_changed) {
  const Timeline& calls = timeline();
  while (true) {
    if (state_changed) {
      frontier_.for_each([](const Frontier::Word& word) { return word.pending & word.reads; },
                         [&](Deadline read) { place_if_eager(read); });
    }
    const Deadline before = frontier_.deadline();
    while (frontier_.deadline() < calls.size() && !frontier_.pending(calls[frontier_.deadline()])) {
      frontier_.advance([&](Deadline arrival) {
        if (calls[arrival].effect == Effect::read) place_if_eager(arrival);
      });
    }
    if (frontier_.deadline() == before) break;
    at_.defers_open = false;
    if (at_.run > 0) {
      at_.run_ends_in -= std::min<Deadline>(at_.run_ends_in, frontier_.deadline() - before);
      if (at_.run_ends_in == 0) at_.run = 0;
    }
    at_.mode = in_gap() ? Mode::gap_done : Mode::free;
    // Only a conditional call could make the block in the gap any longer.
    if (!in_gap() || calls.has_conditional_calls()) break;
    at_.mode = Mode::free;
    at_.state = std::exchange(at_.resumed, no_state);
    state_changed = true;
  }
  if (at_.gap != no_deadline && !in_gap() && frontier_.deadline() > calls[at_.gap].reach) {
    at_.gap = no_deadline;
  }
}

void Search::return_to(Deadline deadline, std::uint32_t trail) {
  assert(deadline <= frontier_.deadline() && trail <= trail_.size());
  if (furthest_length_ > 0) keep_furthest_order();
  shared_with_furthest_ = std::min<std::size_t>(shared_with_furthest_, trail);
  for (; trail_.size() > trail; trail_.pop_back()) {
    const Placement& made = trail_.back();
    if (made.action != Action::place_open) {
      frontier_.flip(timeline()[made.index]);
    } else if (counting(made.index) != Counting::over) {
      assert(used_[made.index] > 0);
      --used_[made.index];
    }
  }
  frontier_.retreat_to(deadline);
}

// Producer lookahead. The latest move has left the state that it began in, and perhaps at once the
// one that it led to, if the gap then ended. If a mandatory call needs such a state and no unplaced
// call can bring it back in time, no witness goes on from here. If only an open call can, and the
// move was one that defers open calls, it is pruned too: the second listing makes it again.
bool Search::starves_a_call() {
  return std::any_of(passed_.begin(), passed_.end(), [&](StateId state) {
    if (state == at_.state || state == at_.resumed) return false;
    const Producers::Outlook outlook = producers_.after_leaving(state, frontier_, used_, overhead_);
    ran_out_ |= outlook == Producers::Outlook::spent;
    return outlook == Producers::Outlook::costly ? moved_deferring_
                                                 : outlook != Producers::Outlook::fine;
  });
}

bool Search::admits(const Successor& successor) {
  const bool admitted = successor.certain || plan_.possible_steps;
  left_out_possible_ |= !admitted;
  return admitted;
}

// Forgetting loses no witness: it only lets a configuration be expanded again.
void Search::tidy_memo() {
  memo_.forget_beyond(plan_.techniques->remembered_returns, frontier_.deadline());
  if (uses_.crowded()) forget_down_to(0);
}

bool Search::forget() {
  forget_down_to(uses_.bytes() > memo_.bytes() ? 0 : memo_.bytes() / 2);
  return memo_.bytes() > 0;
}

void Search::forget_down_to(std::size_t bytes) {
  memo_.forget_down_to(bytes, frontier_.deadline());
  if (memo_.bytes() > 0 || used_.empty()) return;
  std::vector<OpenUses::Set*> kept = {&at_.used};
  for (Frame& frame : frames_) kept.push_back(&frame.position.used);
  uses_.keep_only(kept);
}

std::size_t Search::bytes() const {
  return frames_.size() * sizeof(Frame) + moves_.capacity() * sizeof(Move) +
         (trail_.size() + furthest_trail_.size()) * sizeof(Placement) + uses_.bytes() +
         memo_.bytes() + kinds_seen_.capacity() * sizeof(KindSeen) + lookahead_.bytes() +
         producers_.bytes() + to_due_.bytes() + to_pending_.bytes();
}

}  // namespace plumbline
