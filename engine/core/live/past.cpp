#include "live/past.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "live/carried_cells.hpp"

namespace plumbline::live {
namespace {

/// With the table's spare room.
std::size_t bytes_of(const SubjectPast& past) {
  return 2 * sizeof(std::pair<ValueId, SubjectPast>) + past.bytes * (1 + past.possible.size());
}

}  // namespace

const SubjectPast* Past::find(ValueId subject) const {
  const auto found = subjects_.find(subject);
  return found != subjects_.end() ? &found->second : nullptr;
}

SubjectPast& Past::open(const ValuePool& pool, ValueId subject) {
  const auto [found, is_new] = subjects_.try_emplace(subject);
  if (is_new) {
    const Name name = name_of(0, pool, subject);
    names_.insert(name);
    found->second.scope = name.scope();
  }
  return found->second;
}

void Past::recall(const ValuePool& pool, ValueId subject) {
  if (empty() || subjects_.contains(subject) || !names_.may_hold(name_of(0, pool, subject))) return;
  SubjectPast& lost = open(pool, subject);
  lost.dropped_until = lost.possible_at = latest_;
  lost.only_elements = false;
}

void Past::forget_beyond(std::size_t bytes) {
  const Instant in_use_after = latest_;
  std::size_t held = 0;
  for (const auto& [subject, past] : subjects_) {
    held += bytes_of(past);
    latest_ = std::max(latest_, past.dropped_until);
  }
  if (held > bytes) {
    std::vector<std::pair<Instant, ValueId>> by_age;
    for (const auto& [subject, past] : subjects_) by_age.emplace_back(past.dropped_until, subject);
    std::ranges::sort(by_age);
    for (const auto& [until, subject] : by_age) {
      if (held <= bytes / 4 * 3 || until > in_use_after) break;
      held -= bytes_of(subjects_[subject]);
      subjects_.erase(subject);
      ++forgotten_;
    }
  }
  bytes_ = held + names_.bytes() + cells.bytes() + elements.bytes();
}

void Past::move_values(PoolCopier& copier) {
  decltype(subjects_) moved;
  moved.reserve(subjects_.size());
  for (auto& [subject, past] : subjects_) {
    if (CarriedCells* carried = carried_cells(&past)) carried->move_values(copier);
    moved.emplace(copier(subject), std::move(past));
  }
  subjects_ = std::move(moved);
}

void Starts::miss(CallId call) const {
  for (CallId first = missed; call < first && !missed.compare_exchange_weak(first, call);) {
  }
}

}  // namespace plumbline::live
