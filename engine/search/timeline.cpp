#include "search/timeline.hpp"

#include <algorithm>
#include <utility>

namespace plumbline {
namespace {

constexpr std::uint32_t no_class = ~std::uint32_t{0};

/// Recorded calls are nearly in order already, which insertion is fastest at.
template <Instant Interval::* instant>
void sort_intervals(std::span<Interval> intervals) {
  std::size_t moves_left = 64 * intervals.size();
  for (std::size_t next = 1; next < intervals.size(); ++next) {
    if (intervals[next - 1].*instant <= intervals[next].*instant) continue;
    const Interval moving = intervals[next];
    std::size_t place = next;
    for (; place > 0 && moving.*instant < intervals[place - 1].*instant; --place) {
      intervals[place] = intervals[place - 1];
    }
    intervals[place] = moving;
    if (next - place > moves_left) {
      std::stable_sort(
          intervals.begin(), intervals.end(),
          [](const Interval& a, const Interval& b) { return a.*instant < b.*instant; });
      return;
    }
    moves_left -= next - place;
  }
}

/// The first deadline that is not before an invocation, known to be `latest` or earlier.
Deadline first_deadline(std::span<const Interval> timed, Instant invoked, Deadline latest) {
  constexpr Deadline stride = 8;
  if (latest >= stride && timed[latest - stride].returned < invoked) {
    Deadline overlapped = 0;
    for (Deadline back = 1; back < stride; ++back) {
      overlapped += timed[latest - back].returned >= invoked ? 1 : 0;
    }
    return latest - overlapped;
  }
  Deadline span = std::min(latest, stride);
  while (span < latest && timed[latest - span].returned >= invoked)
    span = std::min(latest, 4 * span);
  Deadline first = latest - span;
  while (span > 0) {
    const Deadline half = (span + 1) / 2;
    first += timed[first + half - 1].returned < invoked ? half : 0;
    span -= half;
  }
  return first;
}

Effect effect_of(const Kind& kind, const Techniques& techniques) {
  const bool read = kind.read_only && techniques.eager_reads;
  const bool overwrite = kind.overwrites && techniques.lazy_overwrites;
  return read ? Effect::read : overwrite ? Effect::overwrite : Effect::conditional;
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
    } else {
      intervals[count++] = interval;
    }
  }
  const std::span<Interval> timed = intervals.first(count);
  sort_intervals<&Interval::returned>(timed);
  sort_intervals<&Interval::invoked>(open_intervals_);
  rank(timed, kinds, techniques);
  classify(open_intervals_, timed, kinds, techniques);
}

// Going backwards, a call takes a free slot at its return and gives it up at its invocation.
void Timeline::rank(std::span<const Interval> timed, std::span<const Kind> kinds,
                    const Techniques& techniques) {
  timed_.clear();
  timed_.resize(timed.size());
  for (TimedCall& call : timed_) call.first_arrival = no_deadline;
  first_in_slot_.clear();
  free_slots_.clear();
  bool conditional = false;
  bool selective = false;
  for (Deadline deadline = size(); deadline-- > 0;) {
    const Interval& interval = timed[deadline];
    TimedCall& call = timed_[deadline];
    call.call = interval.call;
    call.kind = interval.kind;
    call.effect = effect_of(kinds[interval.kind], techniques);
    call.optional = interval.role == Role::optional;
    conditional |= call.effect == Effect::conditional;
    selective |= kinds[interval.kind].selective;

    if (free_slots_.empty()) {
      free_slots_.push_back(static_cast<std::uint32_t>(first_in_slot_.size()));
      first_in_slot_.push_back(no_deadline);
    }
    call.slot = free_slots_.back();
    free_slots_.pop_back();
    call.next_in_slot = first_in_slot_[call.slot];
    first_in_slot_[call.slot] = deadline;

    call.from = first_deadline(timed, interval.invoked, deadline);
    call.next_arrival = timed_[call.from].first_arrival;
    timed_[call.from].first_arrival = deadline;
    call.reach = 0;
    for (Deadline a = call.first_arrival; a != no_deadline; a = timed_[a].next_arrival) {
      free_slots_.push_back(timed_[a].slot);
      call.reach = a;
    }
  }
  Deadline reach = 0;
  for (TimedCall& call : timed_) call.reach = reach = std::max(reach, call.reach);
  conditional_ = conditional;
  selective_ = selective;
}

void Timeline::classify(std::span<const Interval> open, std::span<const Interval> timed,
                        std::span<const Kind> kinds, const Techniques& techniques) {
  classes_.clear();
  open_.clear();
  open_arrivals_.clear();
  while (!open.empty() && (timed.empty() || open.back().invoked > timed.back().returned)) {
    open = open.first(open.size() - 1);
  }
  if (open.empty()) return;

  if (class_of_kind_.size() < kinds.size()) class_of_kind_.resize(kinds.size(), no_class);
  for (const Interval& interval : open) {
    std::uint32_t& number = class_of_kind_[interval.kind];
    if (number == no_class || !techniques.twins) {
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
    OpenClass& each = classes_[techniques.twins ? class_of_kind_[open[i].kind] : i];
    if (each.size == 0) each.from = from;
    open_[each.begin + each.size++] = {open[i].call, from};
    open_arrivals_.push_back(from);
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

Deadline Timeline::last_open_arrival(Deadline deadline) const {
  const auto later = std::upper_bound(open_arrivals_.begin(), open_arrivals_.end(), deadline);
  return later == open_arrivals_.begin() ? no_deadline : later[-1];
}

Reach Timeline::reach_at(Deadline deadline) const {
  Reach reach{.calls_passed = deadline, .calls = size()};
  if (deadline == size()) return reach;
  reach.deadline = timed_[deadline].call;
  for (Deadline call = deadline; call <= timed_[deadline].reach; ++call) {
    reach.in_flight += timed_[call].from <= deadline ? 1 : 0;
  }
  for (const OpenClass& open : classes_) reach.unanswered += arrived(open, deadline);
  return reach;
}

std::size_t Timeline::bytes() const {
  return timed_.capacity() * sizeof(TimedCall) + classes_.capacity() * sizeof(OpenClass) +
         open_.capacity() * sizeof(OpenCall) + open_intervals_.capacity() * sizeof(Interval) +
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
