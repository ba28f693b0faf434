#include "search/refuter.hpp"

#include <algorithm>

namespace plumbline {

void Refuter::reset() {
  past_steps_ = steps();
  past_effort_ = effort();
  aimed_ = false;
}

void Refuter::aim(Problem& problem, bool possible_steps, Deadline stuck) {
  if (aimed_ && stuck <= last_ && stuck <= stuck_ + first_margin()) return;
  problem_ = &problem;
  possible_steps_ = possible_steps;
  stuck_ = stuck;
  margin_ = first_margin();
  focus_ = problem.plan().kinds[problem.timeline()[stuck].kind].needs;
  counted_.clear();
  whole_ = !problem.plan().techniques->windows;
  cut_window();
  attempt();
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

void Refuter::cut_window() {
  plan_ = problem_->plan();
  plan_.possible_steps = possible_steps_;
  const Timeline& calls = *plan_.timeline;
  last_ = calls.size() - 1;
  if (whole_) {
    plan_.by_invocation = calls.open_classes().empty() || !plan_.techniques->deadline_order;
    return;
  }
  last_ = static_cast<Deadline>(std::min<std::uint64_t>(last_, calls[stuck_].reach + 4 * margin_));
  const Deadline from = calls[stuck_].from;
  const auto first = static_cast<Deadline>(from - std::min<std::uint64_t>(from, margin_));
  window_.cut(plan_, problem_->all_states(), first, last_, focus_);
  if (!window_.coarse()) focus_ = no_state;
  plan_ = window_.plan();
  past_effort_ += plan_.timeline->size();
}

void Refuter::attempt() {
  reset();
  aimed_ = true;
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
    const Search::Status status =
        search_.run(step_limit - past_steps_, effort_limit - past_effort_);
    if (status == Search::Status::paused || status == Search::Status::exhausted) return status;

    const std::vector<std::uint32_t> overused = search_.overused();
    counted_.insert(counted_.end(), overused.begin(), overused.end());
    if (overused.empty()) {
      if (whole_) return Search::Status::found;
      widen();
      cut_window();
    }
    attempt();
  }
  return Search::Status::paused;
}

}  // namespace plumbline
