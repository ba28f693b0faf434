#include "search/solver.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <tbb/parallel_invoke.h>
#include <tbb/task_arena.h>

#include "search/conjecture.hpp"

namespace plumbline {
namespace {

/// The effort between two looks at the watch.
constexpr std::uint64_t slice = 512;
constexpr std::size_t notable_bytes = std::size_t{1} << 16;
/// About what ranking a call and searching past it take.
constexpr std::size_t bytes_a_call = 96;

/// Past this effort, a turn of the seeker ends after so many quotas even if it gets further.
constexpr std::uint64_t usual_effort_a_call = 8;
constexpr std::uint64_t quotas_to_crawl = 32;
/// The refuter's quota at a conjecture's suspect, which must cover a StateBound from the start.
constexpr std::uint64_t refuting_effort_a_call = 128;

constexpr unsigned most_blank_slates = 8;

}  // namespace

bool Solver::Share::set(std::size_t now) {
  if (std::max(now, bytes) - std::min(now, bytes) < notable_bytes) return true;
  const bool fits = charge.set(now);
  // A share that does not fit is restated next time, whatever it has become by then.
  bytes = fits ? now : ~std::size_t{0};
  return fits;
}

Solver::Solver(const BoundModel& model, const Options& options, Watch& watch)
    : model_(&model),
      options_(&options),
      watch_(&watch),
      seeker_share_(watch.memory()),
      refuter_share_(watch.memory()) {}

void Solver::begin(std::span<const CallId> calls) {
  const History& history = model_->history();
  own_entries_.clear();
  own_entries_.resize(calls.size());
  for (std::size_t i = 0; i < calls.size(); ++i) {
    own_entries_[i] = entry_of(history, calls[i]);
  }
  begin(own_entries_);
}

void Solver::begin(std::span<const Entry> entries) {
  entries_ = entries;
  reserve_.reset();
  refuter_share_.set(0);
  monitored_.reset();
  ending_.reset();
  decider_ = nullptr;
  allowance_ = past_steps_ = refuter_steps_ = 0;
  quota_ = std::max<std::uint64_t>(techniques_of(*model_).head_start, 1);
  past_furthest_ = reported_furthest_ = furthest_when_pressed_ = 0;
  blank_slates_ = 0;
  past_order_.clear();
  prepared_ = conjectured_ = searching_ = refuters_turn_ = refuter_dropped_ = possible_steps_ =
      pressed_ = false;
}

void Solver::advance(std::uint64_t allowance) {
  allowance_ = allowance;
  if (prepared_ && steps() >= allowance) return;
  try {
    if (!prepared_) prepare();
    take_turns();
  } catch (const Interrupted& interrupted) {
    stop(interrupted.limit());
  } catch (const std::bad_alloc&) {
    past_steps_ = steps();
    refuter_steps_ = 0;
    searching_ = false;
    seeker_ = {};
    reserve_.reset();
    problem_.reset();
    stop(Limit::memory);
  }
  if (ending_ && !ending_->limit) {
    unreported_calls_ += entries_.size() - reported_furthest_;
    reported_furthest_ = static_cast<Deadline>(entries_.size());
  }
}

void Solver::prepare() {
  prepared_ = true;
  // Threads that go through small subjects would otherwise spend their time on the shared watch.
  if (unreported_calls_ == 0 || unreported_calls_ >= slice) {
    watch_->add_progress(std::exchange(unreported_calls_, 0), 0);
    watch_->require_time();
  }
  const std::size_t expected = entries_.size() * bytes_a_call;
  if (expected > seeker_share_.bytes && !seeker_share_.set(expected)) {
    throw Interrupted(Limit::memory);
  }
  if (techniques_of(*model_).monitors) {
    monitored_ = model_->monitor(entries_, options_->witness, *watch_);
    if (monitored_) {
      past_steps_ = entries_.size();
      ending_ = {monitored_->linearizable ? Verdict::linearizable : Verdict::violation};
      return;
    }
  }
  if (!problem_) problem_ = std::make_unique<Problem>(*model_, techniques_of(*model_));
  problem_->load(entries_);
  start_seeker(Counting::hasty);
}

void Solver::start_seeker(Counting counting) {
  if (searching_) past_steps_ += seeker_.steps();
  searching_ = true;
  Plan plan = problem_->plan();
  plan.counting = techniques_of(*model_).bounds ? counting : Counting::exact;
  plan.possible_steps = possible_steps_;
  plan.by_invocation = !techniques_of(*model_).deadline_order;
  seeker_.start(plan);
  seeker_turn_began_ = 0;
  if (quota_ > techniques_of(*model_).head_start) seeker_.look_harder();
}

std::uint64_t Solver::steps() const {
  return past_steps_ + (searching_ ? seeker_.steps() : 0) + refuter_steps_;
}

Deadline Solver::furthest() const { return std::max(past_furthest_, seeker_.furthest()); }

/// A second executor and thread pay once a turn costs more than loading the calls again.
bool Solver::racing() const {
  return quota_ >= 16 * techniques_of(*model_).head_start && quota_ >= 2 * entries_.size();
}

void Solver::take_turns() {
  const std::atomic<bool> never_cancelled = false;
  while (!ending_) {
    const std::uint64_t left = allowance_ - std::min(allowance_, steps());
    if (refuters_turn_) {
      after_refuter(run_refuter(refuter_steps_ + left, never_cancelled));
    } else if (allowance_ == unlimited_steps && reserve_ && reserve_->own_problem &&
               tbb::this_task_arena::max_concurrency() > 1) {
      race();
    } else {
      after_seeker(run_seeker(seeker_.steps() + left));
    }
    if (steps() >= allowance_) return;
  }
}

// Both turns run at once and are committed in their usual order. The refuter's is thrown away only
// if the seeker's ends the work before it would have begun.
void Solver::race() {
  std::atomic<bool> cancelled = false;
  Halt sought;
  Halt refuted;
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_invoke([&] { refuted = run_refuter(unlimited_steps, cancelled); },
                         [&] {
                           sought = run_seeker(unlimited_steps);
                           cancelled = sought.status == Search::Status::found && !possible_steps_;
                         });
  });
  after_seeker(sought);
  while (!ending_ && !refuters_turn_ && reserve_) after_seeker(run_seeker(unlimited_steps));
  if (!ending_ && refuters_turn_) after_refuter(refuted);
}

Solver::Halt Solver::run_seeker(std::uint64_t step_limit) {
  while (true) {
    const std::uint64_t steps_before = seeker_.steps();
    const auto turn_ends = [&] {
      // A seeker that only crawls on must let the others have a try too.
      return std::min(std::max(seeker_.effort_at_furthest(), seeker_turn_began_) + quota_,
                      std::max(usual_effort_a_call * entries_.size(),
                               seeker_turn_began_ + quotas_to_crawl * quota_));
    };
    const Search::Status status =
        seeker_.run(step_limit, std::min(turn_ends(), seeker_.effort() + slice));
    if (status != Search::Status::paused) return {.status = status};
    if (seeker_.effort() >= turn_ends()) return {.turn_over = true};
    if (seeker_.steps() >= step_limit) return {};

    const Deadline gained = std::max(seeker_.furthest(), reported_furthest_) - reported_furthest_;
    reported_furthest_ += gained;
    watch_->add_progress(gained, seeker_.steps() - steps_before);
    if (const auto limit = watch_->poll()) return {.limit = limit};
    if (!seeker_share_.set(problem_->bytes() + seeker_.bytes())) return {.limit = Limit::memory};
  }
}

Solver::Halt Solver::run_refuter(std::uint64_t step_limit, const std::atomic<bool>& cancelled) {
  Refuter& refuter = reserve_->refuter;
  while (!cancelled.load(std::memory_order_relaxed)) {
    const std::uint64_t steps_before = refuter.steps();
    const Search::Status status =
        refuter.run(step_limit, std::min(refuter_turn_ends_, refuter.effort() + slice));
    if (status != Search::Status::paused) return {.status = status};
    if (refuter.effort() >= refuter_turn_ends_) return {.turn_over = true};
    if (refuter.steps() >= step_limit) return {};

    watch_->add_progress(0, refuter.steps() - steps_before);
    if (const auto limit = watch_->poll()) return {.limit = limit};
    if (!refuter_share_.set(refuter_bytes())) return {.limit = Limit::memory};
  }
  return {};
}

void Solver::after_seeker(const Halt& halt) {
  if (halt.limit) {
    stop(*halt.limit);
  } else if (halt.status == Search::Status::exhausted && !seeker_.conclusive()) {
    keep_progress();
    start_seeker(Counting::exact);
  } else if (halt.status != Search::Status::paused) {
    conclude(seeker_, halt.status);
  } else if (halt.turn_over) {
    if (!reserve_ || !reserve_->own_problem) aim_refuter(furthest());
    seeker_.look_harder();
    seeker_turn_began_ = seeker_.effort();
    refuters_turn_ = reserve_ != nullptr;
  }
}

void Solver::after_refuter(const Halt& halt) {
  refuter_steps_ = reserve_->refuter.steps();
  if (halt.limit) {
    stop(*halt.limit);
  } else if (halt.status != Search::Status::paused) {
    conclude(reserve_->refuter.search(), halt.status);
  } else if (halt.turn_over) {
    refuters_turn_ = false;
    quota_ = std::min(2 * quota_, unlimited_steps >> 8);
    try_conjecture();
    if (racing() && !ending_ && !refuters_turn_) aim_refuter(furthest());
  }
}

void Solver::try_conjecture() {
  if (conjectured_ || !problem_->too_large_to_tabulate() || 16 * quota_ < entries_.size()) return;
  conjectured_ = true;
  Conjecture guessed = conjecture(*model_, entries_, techniques_of(*model_), *watch_, past_steps_);
  if (!guessed.witness) return try_refuting(guessed.suspect);
  monitored_ = {.monitor = "search", .linearizable = true, .witness = std::move(*guessed.witness)};
  ending_ = {Verdict::linearizable};
}

/// Gives the refuter a long turn at a call that the seeker has yet to reach.
void Solver::try_refuting(CallId suspect) {
  const Timeline& calls = problem_->timeline();
  for (Deadline call = furthest() + 1; call < calls.size(); ++call) {
    if (calls[call].call != suspect) continue;
    quota_ = std::max(quota_, refuting_effort_a_call * entries_.size());
    aim_refuter(call);
    refuters_turn_ = reserve_ != nullptr;
    return;
  }
}

void Solver::aim_refuter(Deadline stuck) {
  if (problem_->tabulating()) {
    const bool learned = tabulate(*problem_, 4 * quota_);
    if (!problem_->all_states().empty()) drop_refuter();
    if (learned) {
      // The deadlines are ranked anew, and the seeker may do better at once.
      past_furthest_ = 0;
      past_order_.clear();
      start_seeker(Counting::hasty);
      return;
    }
  }
  if (refuter_dropped_) return;
  if (!reserve_) reserve_ = std::make_unique<Reserve>();
  Refuter& refuter = reserve_->refuter;
  std::unique_ptr<Problem>& own = reserve_->own_problem;
  if (racing() && !problem_->tabulating() && !own) {
    refuter.reset();
    own = std::make_unique<Problem>(*model_, techniques_of(*model_));
    own->load(entries_);
    if (!problem_->all_states().empty()) tabulate(*own, unlimited_steps);
  }
  const Deadline last = problem_->timeline().size() - 1;
  refuter.aim(own ? *own : *problem_, possible_steps_, std::min(stuck, last));
  refuter_turn_ends_ = refuter.effort() + quota_;
}

bool Solver::tabulate(Problem& problem, std::uint64_t effort) {
  bool learned = false;
  for (; problem.tabulating() && effort > 0; effort -= std::min(effort, slice)) {
    watch_->require_time();
    learned = problem.tabulate(std::min(effort, slice));
  }
  return learned;
}

void Solver::drop_refuter() {
  past_steps_ += std::exchange(refuter_steps_, 0);
  reserve_.reset();
  refuters_turn_ = false;
}

std::size_t Solver::refuter_bytes() const {
  if (!reserve_) return 0;
  return reserve_->refuter.bytes() + (reserve_->own_problem ? reserve_->own_problem->bytes() : 0);
}

void Solver::keep_progress() {
  if (seeker_.furthest() <= past_furthest_) return;
  past_furthest_ = seeker_.furthest();
  past_order_ = seeker_.order();
}

// Certain steps are searched first. If they give no witness and some step was left out as merely
// possible, all is searched again with those: only a second failure is a violation.
void Solver::conclude(const Search& search, Search::Status status) {
  decider_ = &search;
  if (status == Search::Status::found) {
    ending_ =
        possible_steps_ ? Ending{Verdict::unknown, Limit::model} : Ending{Verdict::linearizable};
  } else if (!search.left_out_possible_steps()) {
    ending_ = {Verdict::violation};
  } else {
    keep_progress();
    decider_ = nullptr;
    possible_steps_ = true;
    drop_refuter();
    start_seeker(Counting::hasty);
  }
}

// At the memory limit the strategies forget what is farthest from them. When that keeps taking all
// that they know, they only go round in circles: the refuter is given up, and then the search.
void Solver::stop(Limit limit) {
  if (limit == Limit::memory && searching_) {
    pressed_ = true;
    if (furthest() > std::exchange(furthest_when_pressed_, furthest())) blank_slates_ = 0;
    const bool refuter_larger = reserve_ && reserve_->refuter.bytes() > seeker_.bytes();
    if (!(refuter_larger ? reserve_->refuter.forget() : seeker_.forget())) ++blank_slates_;
    if (reserve_ && blank_slates_ >= most_blank_slates / 2) {
      drop_refuter();
      refuter_dropped_ = true;
    }
    refuter_share_.set(refuter_bytes());
    seeker_share_.set(problem_->bytes() + seeker_.bytes());
    if (blank_slates_ < most_blank_slates) return;
  }
  ending_ = {Verdict::unknown, limit};
  allowance_ = unlimited_steps;
}

std::string_view Solver::decided_by() const { return monitored_ ? monitored_->monitor : "search"; }

Decision Solver::decision() {
  const Ending ending = finished() ? *ending_ : Ending{Verdict::unknown, Limit::budget};
  Decision decision{.verdict = ending.verdict,
                    .limit = ending.limit,
                    .steps = std::min(steps(), allowance_),
                    .decided_by = decided_by()};
  if (monitored_ && finished()) {
    decision.order = std::move(monitored_->witness);
    decision.suspects = std::move(monitored_->suspects);
    decision.window = std::move(monitored_->window);
    if (!options_->witness) decision.order = {};
    return decision;
  }
  if (!searching_) return decision;
  if (passed()) {
    if (options_->witness) decision.order = decider_->order();
    return decision;
  }
  // With possible steps, the furthest that certain ones came is what a user needs to see.
  const bool earlier = ending.limit == Limit::model || past_furthest_ >= seeker_.furthest();
  decision.order = earlier ? past_order_ : seeker_.order();
  decision.reach = problem_->timeline().reach_at(earlier ? past_furthest_ : seeker_.furthest());
  if (ending.verdict == Verdict::violation && decider_ != &seeker_) {
    decision.suspects = {reserve_->refuter.obstacle()};
  }
  return decision;
}

}  // namespace plumbline
