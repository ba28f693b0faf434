// Loads calls into an executor, and ranks them.

#include "search/problem.hpp"

namespace plumbline {
namespace {

/// Above this many, the intervals are freed as soon as they are ranked.
constexpr std::size_t most_intervals_kept = 1 << 18;

}  // namespace

void Problem::load(std::span<const Entry> entries) {
  if (entries.size() >= tuning::slice) meter_.hold(entries.size() * tuning::bytes_a_call);
  if (!executor_) executor_.emplace(model_->machine(), watch());
  entries_ = entries;
  entry_kinds_ =
      executor_->load(entries, techniques().merging ? Fidelity::merged : Fidelity::exact);
  kinds_ = executor_->kinds();
  starts_.clear();
  executor_->machine().start(starts_);
  tabulation_.reset(techniques().tabulation);
  build_timeline();
}

void Problem::build_timeline() {
  gather_intervals(model_->history(), entries_, entry_kinds_, intervals_);
  timeline_.build(intervals_, kinds_, techniques());
  if (intervals_.size() > most_intervals_kept) intervals_ = Column<Interval>();
  if (entries_.size() < tuning::slice) return;
  meter_.hold(timeline_.bytes() + intervals_.capacity() * sizeof(Interval));
}

bool Problem::tabulate(std::uint64_t& steps, std::uint64_t limit) {
  const std::uint64_t before = tabulation_.steps();
  const bool learned = tabulation_.advance(executor_.value(), timeline_, starts_, limit - steps);
  steps += tabulation_.steps() - before;
  if (!learned) return false;
  kinds_ = tabulation_.kinds();
  build_timeline();
  return true;
}

Plan Problem::plan() {
  return {.timeline = &timeline_,
          .executor = &executor_.value(),
          .kinds = kinds_,
          .starts = starts_,
          .techniques = &techniques()};
}

bool Problem::raise(Reach& reach, Deadline deadline) const {
  if (deadline < reach.calls_passed) return false;
  reach = timeline_.reach_at(deadline);
  return true;
}

}  // namespace plumbline
