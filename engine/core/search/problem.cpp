#include "search/problem.hpp"

namespace plumbline {
namespace {

/// Above this many, the intervals are freed as soon as they are ranked.
constexpr std::size_t most_intervals_kept = 1 << 18;

}  // namespace

Problem::Problem(const BoundModel& model, const Techniques& techniques)
    : history_(&model.history()), techniques_(&techniques), executor_(model.machine()) {}

void Problem::load(std::span<const Entry> entries) {
  entries_ = entries;
  entry_kinds_ = executor_.load(entries, techniques_->merging ? Fidelity::merged : Fidelity::exact);
  kinds_ = executor_.kinds();
  starts_.clear();
  executor_.machine().start(starts_);
  tabulation_.reset(techniques_->tabulation);
  loaded_bytes_ = executor_.bytes();
  build_timeline();
}

void Problem::build_timeline() {
  gather_intervals(*history_, entries_, entry_kinds_, intervals_);
  timeline_.build(intervals_, kinds_, *techniques_);
  if (intervals_.size() > most_intervals_kept) intervals_ = Column<Interval>();
}

bool Problem::tabulate(std::uint64_t effort) {
  if (!tabulation_.advance(executor_, timeline_, starts_, effort)) return false;
  kinds_ = tabulation_.kinds();
  build_timeline();
  return true;
}

Plan Problem::plan() {
  return {.timeline = &timeline_,
          .executor = &executor_,
          .kinds = kinds_,
          .starts = starts_,
          .techniques = techniques_};
}

std::size_t Problem::bytes() const {
  // A machine's tables double as states are added, and for a moment it holds the old and the new.
  const std::size_t executing = executor_.bytes();
  const std::size_t growth = executing - std::min(executing, loaded_bytes_);
  return executing + growth + growth / 2 + timeline_.bytes() +
         intervals_.capacity() * sizeof(Interval);
}

}  // namespace plumbline
