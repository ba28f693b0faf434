// Ranks calls, gives each a slot in the mask, and groups the open ones by kind.

#include "search/timeline.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <limits>
#include <utility>

#include "search/ranking.hpp"

namespace plumbline {
namespace {

constexpr std::uint32_t no_class = ~std::uint32_t{0};

Effect effect_of(const Kind& kind, const Techniques& techniques) {
  constexpr std::array effects = {Effect::conditional, Effect::overwrite, Effect::read,
                                  Effect::read};
  const unsigned read = unsigned{kind.read_only} & unsigned{techniques.eager_reads};
  return effects[2 * read + (unsigned{kind.overwrites} & unsigned{techniques.lazy_overwrites})];
}

}  // namespace

void Timeline::build(std::span<Interval> intervals, std::span<const Kind> kinds,
                     const Techniques& techniques) {
  open_intervals_.clear();
  std::size_t count = 0;
  for (const Interval& interval : intervals) {
    if (interval.role != Role::mandatory && kinds[interval.kind].read_only) continue;
    if (interval.role == Role::open) {
      open_intervals_.push_back(interval);
    } else if (&intervals[count++] != &interval) {
      intervals[count - 1] = interval;
    }
  }
  const std::span<Interval> timed = intervals.first(count);
  sort_by_instant(timed, [](const Interval& call) { return call.returned; });
  sort_by_instant(std::span(open_intervals_), [](const Interval& call) { return call.invoked; });
  rank(timed, kinds, techniques);
  assign_slots();
  classify(open_intervals_, timed, kinds, techniques);
}

void Timeline::rank(std::span<const Interval> timed, std::span<const Kind> kinds,
                    const Techniques& techniques) {
  timed_.clear();
  timed_.resize(timed.size());
  returns_.assign(return_padding, std::numeric_limits<Instant>::min());
  returns_.resize(return_padding + timed.size());
  Instant* const returns = returns_.data() + return_padding;
  TimedCall* const calls = timed_.data();
  bool conditional = false;
  bool selective = false;
  for (Deadline deadline = 0; deadline < timed.size(); ++deadline) {
    const Interval& interval = timed[deadline];
    returns[deadline] = interval.returned;
    const Deadline from = first_return_from(returns, interval.invoked, deadline);
    assert(from <= deadline);
    const Effect effect = effect_of(kinds[interval.kind], techniques);
    calls[deadline] = {.call = interval.call,
                       .kind = interval.kind,
                       .from = from,
                       .reach = 0,
                       .slot = 0,
                       .next_in_slot = no_deadline,
                       .arrived = 0,
                       .effect = effect,
                       .optional = interval.role == Role::optional};
    ++calls[from].arrived;
    calls[from].reach = deadline;
    conditional |= effect == Effect::conditional;
    selective |= kinds[interval.kind].selective;
  }
  conditional_ = conditional;
  selective_ = selective;
}

// With at most k calls in flight, the j-th call to be invoked can take the slot of the (j-k)-th to
// return.
void Timeline::assign_slots() {
  const std::span<TimedCall> calls = timed_;
  Deadline reach = 0;
  std::uint32_t arrived = 0;
  std::uint32_t slots = 0;
  for (Deadline deadline = 0; deadline < calls.size(); ++deadline) {
    calls[deadline].reach = reach = std::max(reach, calls[deadline].reach);
    arrived += std::exchange(calls[deadline].arrived, arrived);
    slots = std::max(slots, arrived - deadline);
  }
  arrivals_.clear();
  arrivals_.resize(calls.size());
  for (Deadline call = 0; call < calls.size(); ++call)
    arrivals_[calls[calls[call].from].arrived++] = call;
  first_in_slot_.assign(arrivals_.begin(), arrivals_.begin() + slots);
  for (std::uint32_t j = 0; j < slots; ++j) calls[arrivals_[j]].slot = j;
  for (std::uint32_t j = slots; j < calls.size(); ++j) {
    assert(calls[arrivals_[j]].from > j - slots);
    calls[arrivals_[j]].slot = calls[j - slots].slot;
    calls[j - slots].next_in_slot = arrivals_[j];
  }
}

void Timeline::classify(std::span<const Interval> open, std::span<const Interval> timed,
                        std::span<const Kind> kinds, const Techniques& techniques) {
  classes_.clear();
  open_.clear();

  while (!open.empty() && (timed.empty() || open.back().invoked > timed.back().returned)) {
    open = open.first(open.size() - 1);
  }
  if (open.empty()) return;

  if (class_of_kind_.size() < kinds.size()) class_of_kind_.resize(kinds.size(), no_class);
  for (const Interval& interval : open) {
    std::uint32_t& number = class_of_kind_[interval.kind];
    if (number == no_class || !techniques.symmetry) {
      number = static_cast<std::uint32_t>(classes_.size());
      classes_.push_back({.kind = interval.kind,
                          .effect = effect_of(kinds[interval.kind], techniques),
                          .from = 0,
                          .begin = 0,
                          .size = 0});
    }
    ++classes_[number].size;
  }
  std::uint32_t begin = 0;
  for (OpenClass& each : classes_) {
    each.begin = begin;
    begin += std::exchange(each.size, 0);
  }
  open_.resize(open.size());
  Deadline from = 0;
  for (std::size_t i = 0; i < open.size(); ++i) {
    while (timed[from].returned < open[i].invoked) ++from;
    OpenClass& each = classes_[techniques.symmetry ? class_of_kind_[open[i].kind] : i];
    if (each.size == 0) each.from = from;
    open_[each.begin + each.size++] = {open[i].call, from};
  }
  for (const OpenClass& each : classes_) {
    class_of_kind_[each.kind] = no_class;
    conditional_ |= each.effect == Effect::conditional;
  }
}

std::uint32_t Timeline::arrived(const OpenClass& open, Deadline deadline) const {
  const std::span<const OpenCall> calls = members(open);
  const auto end = std::partition_point(
      calls.begin(), calls.end(), [&](const OpenCall& call) { return call.from <= deadline; });
  return static_cast<std::uint32_t>(end - calls.begin());
}

Reach Timeline::reach_at(Deadline deadline) const {
  Reach reach{.calls_passed = deadline, .calls = size()};
  if (deadline == size()) return reach;
  reach.deadline = timed_[deadline].call;
  reach.in_flight = timed_[deadline].arrived - deadline;
  for (const OpenClass& open : classes_) reach.unanswered += arrived(open, deadline);
  return reach;
}

std::size_t Timeline::bytes() const {
  return timed_.capacity() * (sizeof(TimedCall) + sizeof(Deadline) + sizeof(Instant)) +
         classes_.capacity() * sizeof(OpenClass) + open_.capacity() * sizeof(OpenCall) +
         open_intervals_.capacity() * sizeof(Interval) +
         class_of_kind_.capacity() * sizeof(std::uint32_t);
}

void gather_intervals(const History& history, std::span<const Entry> entries,
                      std::span<const KindId> kinds, Column<Interval>& intervals) {
  intervals.clear();
  intervals.resize(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const CallId call = entries[i].call;
    intervals[i] = {history.invoked[call], history.returned[call], call, kinds[i], entries[i].role};
  }
}

}  // namespace plumbline
