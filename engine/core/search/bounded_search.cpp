// Sets the bounds on open calls, and widens them where the search is stuck.

#include "search/bounded_search.hpp"

#include <algorithm>
#include <numeric>

namespace plumbline {

void OpenBounds::reset(const Timeline& timeline) {
  const std::span<const OpenClass> classes = timeline.open_classes();
  timeline_ = &timeline;
  arrivals_.clear();
  arrived_.assign(std::size_t{timeline.size()} + 1, 0);
  for (std::uint32_t open_class = 0; open_class < classes.size(); ++open_class) {
    for (const OpenCall& member : timeline.members(classes[open_class])) {
      arrivals_.push_back({member.from, open_class});
      ++arrived_[member.from + 1];
    }
  }
  std::ranges::stable_sort(arrivals_, {}, &Arrival::from);
  std::partial_sum(arrived_.begin(), arrived_.end(), arrived_.begin());
  levels_.assign(timeline.size(), 0);
  span_ = tuning::first_generations * timeline.slots();
}

Deadline OpenBounds::stretch(Deadline stuck) const {
  const Deadline from = (*timeline_)[stuck].from;
  return from - static_cast<Deadline>(std::min<std::size_t>(from, (span_ / 2) << levels_[stuck]));
}

void OpenBounds::widen(Deadline stuck) {
  const auto level = static_cast<std::uint8_t>(levels_[stuck] + 1);
  const std::size_t end = std::min(levels_.size(), stuck + span_);
  for (std::size_t at = stretch(stuck); at < end; ++at) levels_[at] = std::max(levels_[at], level);
}

void BoundedSearch::begin(Subject& subject) {
  subject_ = &subject;
  started_ = false;
  stuck_ = 0;
  next_look_ = effort_behind_ = 0;
}

bool BoundedSearch::start_turn(std::uint64_t quota) {
  if (!started_) {
    Plan plan = problem_->plan();
    const auto described = [&](const OpenClass& open) {
      return described_in_full(plan.kinds[open.kind]);
    };
    if (quota < std::max<std::uint64_t>(tuning::head_starts_to_bound * plan.techniques->head_start,
                                        plan.timeline->size()) ||
        std::ranges::all_of(plan.timeline->open_classes(), described)) {
      return false;
    }
    bounds_.reset(*plan.timeline);
    plan.bounds = &bounds_;
    plan.possible_steps = subject_->possible_steps;
    search_.start(plan);
    search_.look_harder();
    started_ = true;
  }
  quota_ = quota;
  turn_began_ = search_.effort();
  return true;
}

// Widening multiplies the cost of every wrong turn in a stretch, so it waits until the stretch is
// exhausted. The search then gets some effort further back, where a late read may have shown a
// wrong choice. Where it is, is sampled at fixed amounts of effort.
bool BoundedSearch::out_of_patience() {
  if (search_.effort() < next_look_) return false;
  const std::uint64_t head_start = std::max(problem_->techniques().head_start, 1U);
  next_look_ = search_.effort() + head_start;
  if (std::exchange(stuck_, search_.furthest()) != search_.furthest()) effort_behind_ = 0;
  if (search_.deadline() < bounds_.stretch(stuck_)) effort_behind_ += head_start;
  return effort_behind_ >= tuning::head_starts_of_patience * head_start << bounds_.level(stuck_);
}

Finding BoundedSearch::run(std::uint64_t step_limit) {
  const auto turn_ends = [&] {
    return search_.end_of_turn(turn_began_, quota_, subject_->entries.size());
  };
  const Search::Status status = search_.run(
      step_limit, std::min({turn_ends(), next_look_, search_.effort() + tuning::slice}));
  if (status == Search::Status::found) return Finding::witness;
  if (status == Search::Status::exhausted || out_of_patience()) {
    stuck_ = search_.furthest();
    if (bounds_.level(stuck_) == tuning::last_level) return Finding::given_up;
    search_.rewind(bounds_.stretch(stuck_));
    bounds_.widen(stuck_);
    effort_behind_ = 0;
  }
  if (search_.effort() < turn_ends()) return Finding::nothing;
  problem_->raise(subject_->reach, search_.furthest());
  return Finding::turn_over;
}

void BoundedSearch::report(Finding finding, Decision& decision) {
  const bool wanted = finding == Finding::witness
                          ? subject_->wants_witness
                          : started_ && decision.limit != Limit::model &&
                                search_.furthest() > decision.reach.calls_passed &&
                                problem_->raise(decision.reach, search_.furthest());
  if (wanted) decision.order = search_.order();
}

}  // namespace plumbline
