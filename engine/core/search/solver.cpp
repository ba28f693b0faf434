// Gives turns to strategies, commits what they find in the order of the schedule, and makes them
// forget at the memory limit.

#include "search/solver.hpp"

#include <algorithm>
#include <cassert>
#include <new>
#include <utility>

#include <tbb/parallel_invoke.h>
#include <tbb/task_arena.h>

#include "search/in_parallel.hpp"
#include "search/tuning.hpp"

namespace plumbline {

void Solver::begin(std::span<const CallId> calls) {
  const History& history = model_->history();
  own_entries_.clear();
  own_entries_.resize(calls.size());
  for_each_block(calls.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) own_entries_[i] = entry_of(history, calls[i]);
  });
  begin(own_entries_);
}

void Solver::begin(std::span<const Entry> entries) {
  assert(std::ranges::is_sorted(entries, {}, &Entry::call));
  if (pressed_ || slots_.empty()) {
    slots_.clear();
    for (std::unique_ptr<Strategy>& strategy : schedule_for(*model_, *watch_)) {
      slots_.push_back({std::move(strategy), std::make_unique<MemoryCharge>(watch_->memory())});
    }
  }
  for (Slot& slot : slots_) slot.now = {};
  subject_ = {.entries = entries, .wants_witness = wants_witness_};
  quota_ = std::max<std::uint64_t>(techniques_of(*model_).head_start, 1);
  turn_ = steps_ = allowance_ = passed_when_pressed_ = calls_passed_ = full_evictions_ = 0;
  ending_.reset();
  started_ = pressed_ = false;
}

void Solver::advance(std::uint64_t allowance) {
  if (finished()) return;
  allowance_ = allowance;
  if (std::exchange(started_, true) && steps_ >= allowance) return;
  try {
    // Threads that go through small subjects would otherwise spend their time on the shared watch.
    if (unreported_calls_ == 0 || unreported_calls_ >= tuning::slice) {
      watch_->add_progress(std::exchange(unreported_calls_, 0), 0);
      watch_->require_time();
    }
    take_turns();
  } catch (const Interrupted& interrupted) {
    stop(interrupted.limit());
  } catch (const std::bad_alloc&) {
    slots_.clear();
    stop(Limit::memory);
  }
  if (ending_ && !ending_->limit) unreported_calls_ += subject_.entries.size() - calls_passed_;
}

void Solver::take_turns() {
  while (!ending_) {
    if (turn_ == slots_.size()) start_round();
    if (ending_) return;
    Slot& slot = slots_[turn_];
    if (!start_turn(slot)) {
      ++turn_;
      continue;
    }
    const Halt halt = slot.now.waiting ? *std::exchange(slot.now.waiting, std::nullopt)
                                       : run_beside_partner(slot);
    commit(slot, halt);
    if (steps_ >= allowance_ && halt.finding != Finding::given_up) return;
  }
}

void Solver::start_round() {
  if (std::ranges::all_of(slots_, [](const Slot& slot) { return slot.now.retired; })) {
    return stop(pressed_ ? Limit::memory : Limit::model);
  }
  watch_->note_stuck(subject_.reach.in_flight, subject_.reach.unanswered);
  watch_->require_time();
  turn_ = 0;
  quota_ = std::min(2 * quota_, unlimited_steps >> 8);
  for (Slot& slot : slots_) {
    slot.now.alongside = !slot.now.retired && slot.strategy->runs_alongside(quota_);
    if (slot.now.alongside) start_turn(slot);
  }
}

bool Solver::start_turn(Slot& slot) {
  if (slot.now.retired || slot.now.in_turn) return !slot.now.retired;
  if (!slot.now.begun) slot.strategy->begin(subject_);
  slot.now.begun = true;
  return slot.now.in_turn = slot.strategy->start_turn(quota_);
}

// A later turn that may run alongside is computed early, and waits to be committed in its usual
// place. It is cut short only if it is certain to be thrown away.
Solver::Halt Solver::run_beside_partner(Slot& slot) {
  std::atomic<bool> cancelled = false;
  const std::uint64_t left = allowance_ - std::min(allowance_, steps_);
  const auto is_ready = [](const Slot& later) {
    return later.now.alongside && later.now.in_turn && !later.now.retired && !later.now.waiting;
  };
  const auto partner =
      std::find_if(slots_.begin() + static_cast<std::ptrdiff_t>(turn_) + 1, slots_.end(), is_ready);
  if (partner == slots_.end() || allowance_ != unlimited_steps ||
      tbb::this_task_arena::max_concurrency() == 1) {
    return run(slot, slot.now.steps + left, cancelled);
  }
  Halt halt;
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_invoke([&] { partner->now.waiting = run(*partner, unlimited_steps, cancelled); },
                         [&] {
                           halt = run(slot, unlimited_steps, cancelled);
                           cancelled = halt.finding >= Finding::facts || halt.broken;
                         });
  });
  return halt;
}

Solver::Halt Solver::run(Slot& slot, std::uint64_t step_limit, const std::atomic<bool>& cancelled) {
  Strategy& strategy = *slot.strategy;
  try {
    while (!cancelled.load(std::memory_order_relaxed)) {
      const std::uint64_t steps_before = strategy.steps();
      const Finding finding = strategy.run(step_limit);
      if (finding != Finding::nothing || strategy.steps() >= step_limit) return {finding};

      std::size_t gained = 0;
      if (!slot.now.alongside && strategy.calls_passed() > calls_passed_) {
        gained = strategy.calls_passed() - std::exchange(calls_passed_, strategy.calls_passed());
      }
      watch_->add_progress(gained, strategy.steps() - steps_before);
      if (const auto limit = watch_->poll()) return {.limit = limit};
      if (!slot.charge->set(strategy.bytes())) return {.limit = Limit::memory};
    }
  } catch (const Interrupted& interrupted) {
    return {.limit = interrupted.limit(), .broken = true};
  }
  return {};
}

// Certain steps are searched first. If they give no witness and some step was left out as merely
// possible, all is searched again with those: only a second failure is a violation.
void Solver::commit(Slot& slot, const Halt& halt) {
  Strategy* const strategy = slot.strategy.get();
  assert(strategy->steps() >= slot.now.steps);
  steps_ += strategy->steps() - std::exchange(slot.now.steps, strategy->steps());
  if (halt.limit == Limit::memory && !halt.broken) return make_room();
  if (halt.limit == Limit::memory && slot.now.alongside) return discard(slot);
  if (halt.limit) return stop(*halt.limit);
  switch (halt.finding) {
    case Finding::nothing:
      break;
    case Finding::turn_over:
    case Finding::given_up:
      slot.now.retired = halt.finding == Finding::given_up;
      slot.now.in_turn = false;
      ++turn_;
      break;
    case Finding::no_certain_witness:
      assert(!subject_.possible_steps);
      subject_.possible_steps = true;
      [[fallthrough]];
    case Finding::facts:
      restart();
      break;
    case Finding::witness:
      ending_ = subject_.possible_steps ? Ending{Verdict::unknown, Limit::model}
                                        : Ending{Verdict::linearizable, std::nullopt, strategy};
      break;
    case Finding::refutation:
      ending_ = {Verdict::violation, std::nullopt, strategy};
      break;
  }
}

void Solver::restart() {
  subject_.restarted = true;
  subject_.reach = {};
  turn_ = 0;
  for (Slot& slot : slots_) {
    // What a retired strategy knows may be out of date now, so it is not asked for a report.
    slot.now = {.begun = slot.now.begun && !slot.now.retired, .retired = slot.now.retired};
    if (slot.now.begun) slot.strategy->begin(subject_);
  }
}

// At the memory limit the largest strategy forgets what is farthest from it. When that keeps taking
// all that it knows, it only goes round in circles: the strategies in reserve are given up, and
// then the search. Getting further is a fresh start only if forgetting has made room.
void Solver::make_room() {
  pressed_ = true;
  const auto bytes_of = [](const Slot& slot) { return slot.strategy ? slot.strategy->bytes() : 0; };
  Slot& largest = *std::ranges::max_element(slots_, {}, bytes_of);
  if (bytes_of(largest) == 0 || !largest.strategy->forget()) ++full_evictions_;
  largest.charge->set(bytes_of(largest));
  if (calls_passed_ > std::exchange(passed_when_pressed_, calls_passed_) &&
      watch_->memory().has_room()) {
    full_evictions_ = 0;
  }
  if (full_evictions_ >= tuning::most_full_evictions) return stop(Limit::memory);
  if (full_evictions_ < tuning::most_full_evictions / 2) return;
  bool first = true;
  for (Slot& slot : slots_) {
    if (!slot.now.retired && !std::exchange(first, false)) discard(slot);
  }
}

void Solver::discard(Slot& slot) {
  pressed_ = true;
  slot.strategy.reset();
  slot.charge->set(0);
  slot.now = {.retired = true};
}

void Solver::stop(Limit limit) {
  ending_ = {Verdict::unknown, limit};
  allowance_ = unlimited_steps;
}

std::string_view Solver::decided_by() const {
  return ending_ && ending_->decider != nullptr ? ending_->decider->name() : "search";
}

Decision Solver::decision() {
  const Ending ending = finished() ? *ending_ : Ending{Verdict::unknown, Limit::budget};
  Decision decision{.verdict = ending.verdict,
                    .limit = ending.limit,
                    .steps = std::min(steps_, allowance_),
                    .decided_by = decided_by()};
  for (const Slot& slot : slots_) {
    if (passed() || !slot.now.begun || slot.strategy.get() == ending.decider) continue;
    slot.strategy->report(Finding::nothing, decision);
  }
  if (ending.decider != nullptr) {
    ending.decider->report(passed() ? Finding::witness : Finding::refutation, decision);
  }
  return decision;
}

}  // namespace plumbline
