// When the witness search starts again, and when its turn ends.

#include "search/witness_search.hpp"

#include <algorithm>

namespace plumbline {

void WitnessSearch::begin(Subject& subject) {
  subject_ = &subject;
  if (subject.restarted && subject.possible_steps != possible_steps_) {
    keep_progress();
  } else {
    // These are new calls, or new facts have ranked them anew.
    past_furthest_ = 0;
    past_order_.clear();
  }
  if (!subject.restarted) problem_->load(subject.entries);
  was_stuck_ &= subject.restarted;
  possible_steps_ = subject.possible_steps;
  past_steps_ = 0;
  start(problem_->techniques().under_approximation ? Counting::under : Counting::exact);
}

void WitnessSearch::start(Counting counting) {
  Plan plan = problem_->plan();
  plan.counting = counting;
  plan.possible_steps = possible_steps_;
  plan.by_invocation = !plan.techniques->deadline_order;
  search_.start(plan);
  turn_began_ = 0;
  if (was_stuck_) search_.look_harder();
}

bool WitnessSearch::start_turn(std::uint64_t quota) {
  quota_ = quota;
  turn_began_ = search_.effort();
  overtaken_ = subject_->reach.calls_passed > std::max(past_furthest_, search_.furthest());
  return true;
}

Finding WitnessSearch::run(std::uint64_t step_limit) {
  const auto turn_ends = [&] {
    if (overtaken_) return turn_began_ + quota_;
    return search_.end_of_turn(turn_began_, quota_, subject_->entries.size());
  };
  const Search::Status status = search_.run(
      step_limit - past_steps_, std::min(turn_ends(), search_.effort() + tuning::slice));
  if (status == Search::Status::exhausted && !search_.conclusive()) {
    keep_progress();
    past_steps_ += search_.steps();
    start(Counting::exact);
    return Finding::nothing;
  }
  if (status != Search::Status::paused) return finding_of(search_, status);
  if (search_.effort() < turn_ends()) return Finding::nothing;
  was_stuck_ = true;
  search_.look_harder();
  problem_->raise(subject_->reach, std::max(past_furthest_, search_.furthest()));
  return Finding::turn_over;
}

void WitnessSearch::keep_progress() {
  if (search_.furthest() <= past_furthest_) return;
  past_furthest_ = search_.furthest();
  past_order_ = search_.order();
}

void WitnessSearch::report(Finding finding, Decision& decision) {
  if (finding == Finding::witness) {
    if (subject_->wants_witness) decision.order = search_.order();
    return;
  }
  // With possible steps, the furthest that certain ones came is what a user needs to see.
  const bool earlier = decision.limit == Limit::model || past_furthest_ >= search_.furthest();
  if (problem_->raise(decision.reach, earlier ? past_furthest_ : search_.furthest())) {
    decision.order = earlier ? past_order_ : search_.order();
  }
}

}  // namespace plumbline
