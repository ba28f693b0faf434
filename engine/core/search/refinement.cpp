// Aims, cuts and refines the weaker problems.

#include "search/refinement.hpp"

#include <algorithm>
#include <cassert>

namespace plumbline {

void Refinement::begin(Subject& subject) {
  subject_ = &subject;
  own_.reset();
  phase_ = Phase::idle;
  past_steps_ = past_effort_ = 0;
  wants_own_ = has_table_ = false;
}

bool Refinement::runs_alongside(std::uint64_t quota) const {
  return quota >= tuning::head_starts_for_a_thread * shared_->techniques().head_start &&
         quota >= tuning::effort_a_call_for_a_thread * shared_->timeline().size() &&
         !shared_->tabulating();
}

bool Refinement::start_turn(std::uint64_t quota) {
  const Timeline& calls = shared_->timeline();
  const bool has_table = !shared_->all_states().empty();
  const bool wants_own = wants_own_ || runs_alongside(quota);
  if (has_table != has_table_ || wants_own != wants_own_) enter(Phase::idle);
  has_table_ = has_table;
  wants_own_ = wants_own;
  quota_ = quota;
  next_aim_ = std::min(static_cast<Deadline>(subject_->reach.calls_passed), calls.size() - 1);
  const CallId suspect = std::exchange(subject_->suspect, no_call);
  for (Deadline call = next_aim_ + 1; suspect != no_call && call < calls.size(); ++call) {
    if (calls[call].call != suspect) continue;
    next_aim_ = call;
    quota_ = std::max(quota, tuning::effort_a_call_at_suspect * calls.size());
  }
  return calls.size() > 0;
}

/// Returns true once it is as far as the shared problem. State numbers differ, so the table is made
/// again.
bool Refinement::load_own_problem() {
  if (!own_) own_.emplace(shared_->model(), shared_->watch()).load(subject_->entries);
  if (!has_table_ || !own_->tabulating()) return true;
  own_->tabulate(past_steps_, past_steps_ + tuning::slice);
  return false;
}

void Refinement::enter(Phase phase) {
  past_steps_ = steps();
  past_effort_ = effort();
  phase_ = phase;
}

/// Starts again with a narrow window, unless `stuck` has hardly moved: a wide one that covers it
/// may never be decided.
void Refinement::aim(Deadline stuck) {
  const Plan whole = problem().plan();
  if (phase_ == Phase::idle) {
    has_overwrites_ = std::ranges::any_of(whole.kinds, &Kind::overwrites);
    bound_.start(whole);
  } else if (stuck >= stuck_ && stuck <= last_ && stuck <= stuck_ + first_margin()) {
    return;
  }
  stuck_ = stuck;
  margin_ = first_margin();
  focus_ =
      whole.techniques->abstraction ? whole.kinds[(*whole.timeline)[stuck].kind].needs : no_state;
  counted_.clear();
  whole_ = !whole.techniques->windows;
  place_window();
}

void Refinement::widen() {
  if (focus_ != no_state &&
      (window_.begins_with_whole() || margin_ >= tuning::widest_abstraction * first_margin())) {
    focus_ = no_state;
    margin_ = first_margin();
    counted_.clear();
  } else if (window_.begins_with_whole()) {
    whole_ = true;
  } else {
    margin_ *= tuning::window_growth;
  }
}

void Refinement::place_window() {
  plan_ = problem().plan();
  plan_.possible_steps = subject_->possible_steps;
  const Timeline& calls = *plan_.timeline;
  last_ = calls.size() - 1;
  if (whole_) {
    plan_.by_invocation = calls.open_classes().empty() || !plan_.techniques->deadline_order;
    return attempt();
  }
  last_ = static_cast<Deadline>(std::min<std::uint64_t>(last_, calls[stuck_].reach + 4 * margin_));
  const Deadline from = calls[stuck_].from;
  first_ = static_cast<Deadline>(from - std::min<std::uint64_t>(from, margin_));
  if (first_ > 0 && !has_overwrites_ && !has_table_ && plan_.techniques->state_bound) {
    enter(Phase::bounding);
    bound_.aim(first_);
  } else {
    cut_window(problem().all_states());
  }
}

void Refinement::bound_states(std::uint64_t most_steps) {
  std::uint64_t taken = 0;
  const bool done = bound_.advance(taken, most_steps);
  past_steps_ += taken;
  past_effort_ += taken;
  if (!done) return;
  if (bound_.impasse() == no_deadline) return cut_window(bound_.states());
  // No order gets past the impasse. A search from no state reports that in the usual way.
  plan_.starts = {};
  attempt();
}

void Refinement::cut_window(std::span<const Successor> states) {
  window_.cut(plan_, states, first_, last_, focus_);
  if (!window_.coarse()) focus_ = no_state;
  plan_ = window_.plan();
  past_effort_ += plan_.timeline->size();
  attempt();
}

void Refinement::attempt() {
  enter(Phase::searching);
  plan_.counting = plan_.techniques->over_approximation ? Counting::over : Counting::exact;
  // A window numbers the open classes as the whole does, but may end before the last of them.
  std::erase_if(counted_, [&](std::uint32_t open_class) {
    return open_class >= plan_.timeline->open_classes().size();
  });
  plan_.counted = counted_;
  search_.start(plan_);
  search_.look_harder();
  past_effort_ += plan_.timeline->size() + plan_.timeline->open_classes().size();
}

Finding Refinement::run(std::uint64_t step_limit) {
  if (next_aim_ != no_deadline) {
    if (wants_own_ && !load_own_problem()) return Finding::nothing;
    aim(std::exchange(next_aim_, no_deadline));
    turn_ends_ = effort() + quota_;
  }
  const std::uint64_t effort_limit = std::min(turn_ends_, effort() + tuning::slice);
  while (steps() < step_limit && effort() < effort_limit) {
    if (phase_ == Phase::bounding) {
      bound_states(std::min(step_limit - steps(), effort_limit - effort()));
      continue;
    }
    const Search::Status status =
        search_.run(step_limit - past_steps_, effort_limit - past_effort_);
    if (status == Search::Status::paused) break;
    if (status == Search::Status::exhausted) return finding_of(search_, status);

    const std::vector<std::uint32_t> overused = search_.overused();
    assert(status == Search::Status::found || !overused.empty());
    counted_.insert(counted_.end(), overused.begin(), overused.end());
    if (!overused.empty()) {
      attempt();
    } else if (whole_) {
      return Finding::witness;
    } else {
      widen();
      place_window();
    }
  }
  return effort() >= turn_ends_ ? Finding::turn_over : Finding::nothing;
}

void Refinement::report(Finding finding, Decision& decision) {
  if (finding == Finding::witness && subject_->wants_witness) decision.order = search_.order();
  if (finding != Finding::refutation) return;
  const Deadline impasse = bound_.impasse();
  decision.suspects = {
      (*plan_.timeline)[impasse != no_deadline ? impasse : search_.furthest()].call};
}

}  // namespace plumbline
