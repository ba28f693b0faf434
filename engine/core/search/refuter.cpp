#include "search/refuter.hpp"

#include <algorithm>

namespace plumbline {

void Refuter::reset() { enter(Phase::idle); }

void Refuter::enter(Phase phase) {
  past_steps_ = steps();
  past_effort_ = effort();
  phase_ = phase;
}

void Refuter::aim(Problem& problem, bool possible_steps, Deadline stuck) {
  const Plan whole = problem.plan();
  if (phase_ == Phase::idle) {
    has_overwrites_ = std::ranges::any_of(whole.kinds, &Kind::overwrites);
    bound_.start(whole);
  } else if (stuck >= stuck_ && stuck <= last_ && stuck <= stuck_ + first_margin()) {
    return;
  }
  problem_ = &problem;
  possible_steps_ = possible_steps;
  stuck_ = stuck;
  margin_ = first_margin();
  focus_ = whole.kinds[problem.timeline()[stuck].kind].needs;
  counted_.clear();
  whole_ = !whole.techniques->windows;
  place_window();
}

std::uint64_t Refuter::first_margin() const { return problem_->timeline().slots() / 4 + 1; }

void Refuter::widen() {
  if (focus_ != no_state && (window_.begins_with_whole() || margin_ >= 16 * first_margin())) {
    focus_ = no_state;
    margin_ = first_margin();
    counted_.clear();
  } else if (window_.begins_with_whole()) {
    whole_ = true;
  } else {
    margin_ *= 4;
  }
}

void Refuter::place_window() {
  plan_ = problem_->plan();
  plan_.possible_steps = possible_steps_;
  const Timeline& calls = *plan_.timeline;
  last_ = calls.size() - 1;
  if (whole_) {
    plan_.by_invocation = calls.open_classes().empty() || !plan_.techniques->deadline_order;
    return attempt();
  }
  last_ = static_cast<Deadline>(std::min<std::uint64_t>(last_, calls[stuck_].reach + 4 * margin_));
  const Deadline from = calls[stuck_].from;
  first_ = static_cast<Deadline>(from - std::min<std::uint64_t>(from, margin_));
  if (first_ > 0 && !has_overwrites_ && problem_->all_states().empty()) {
    enter(Phase::bounding);
    bound_.aim(first_);
  } else {
    cut_window(problem_->all_states());
  }
}

void Refuter::bound_states(std::uint64_t most_steps) {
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

CallId Refuter::obstacle() const {
  const Deadline impasse = bound_.impasse();
  return (*plan_.timeline)[impasse != no_deadline ? impasse : search_.furthest()].call;
}

void Refuter::cut_window(std::span<const Successor> states) {
  window_.cut(plan_, states, first_, last_, focus_);
  if (!window_.coarse()) focus_ = no_state;
  plan_ = window_.plan();
  past_effort_ += plan_.timeline->size();
  attempt();
}

void Refuter::attempt() {
  enter(Phase::searching);
  plan_.counting = plan_.techniques->bounds ? Counting::unlimited : Counting::exact;
  // A window numbers the open classes as the whole does, but may end before the last of them.
  std::erase_if(counted_, [&](std::uint32_t open_class) {
    return open_class >= plan_.timeline->open_classes().size();
  });
  plan_.counted = counted_;
  search_.start(plan_);
  search_.look_harder();
  past_effort_ += plan_.timeline->size() + plan_.timeline->open_classes().size();
}

Search::Status Refuter::run(std::uint64_t step_limit, std::uint64_t effort_limit) {
  while (steps() < step_limit && effort() < effort_limit) {
    if (phase_ == Phase::bounding) {
      bound_states(std::min(step_limit - steps(), effort_limit - effort()));
      continue;
    }
    const Search::Status status =
        search_.run(step_limit - past_steps_, effort_limit - past_effort_);
    if (status == Search::Status::paused || status == Search::Status::exhausted) return status;

    const std::vector<std::uint32_t> overused = search_.overused();
    counted_.insert(counted_.end(), overused.begin(), overused.end());
    if (!overused.empty()) {
      attempt();
    } else if (whole_) {
      return Search::Status::found;
    } else {
      widen();
      place_window();
    }
  }
  return Search::Status::paused;
}

}  // namespace plumbline
