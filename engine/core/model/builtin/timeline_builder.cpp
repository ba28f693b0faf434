// Renumbers the instants and values of some calls densely, in linear time, and runs a monitor on
// them.

#include "model/builtin/timeline_builder.hpp"

#include <algorithm>
#include <limits>

namespace plumbline::builtin {
namespace {

using monitors::DenseCall;

/// An upper bound on what a monitor and its input hold for each call.
constexpr std::size_t monitor_bytes_per_call = 160;

struct Unranked {
  std::uint64_t key;
  std::uint32_t* number;
};

void radix_sort(Column<Unranked>& items, std::uint64_t greatest, Watch& watch) {
  constexpr unsigned digit_bits = 11;
  constexpr std::size_t digits = std::size_t{1} << digit_bits;
  if (items.size() < digits / 4) {
    std::sort(items.begin(), items.end(), [](auto& a, auto& b) { return a.key < b.key; });
    return;
  }
  for (unsigned shift = 0; shift < 64 && (greatest >> shift) != 0; shift += digit_bits) {
    monitors::sort_by(items, digits, [&](auto& item) { return (item.key >> shift) % digits; });
    watch.require_time();
  }
}

/// Replaces keys by numbers from `first` on, in the same order and with few gaps, and returns a
/// bound on them. `each(visit)` calls `visit(key, place for its number)` for every key.
template <class Each>
std::uint32_t renumber(std::uint32_t first, Watch& watch, const Each& each) {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t greatest = std::numeric_limits<std::int64_t>::min();
  std::size_t count = 0;
  each([&](std::int64_t key, std::uint32_t& /*number*/) {
    least = std::min(least, key);
    greatest = std::max(greatest, key);
    ++count;
  });
  if (count == 0) return first;
  const auto offset = [least](std::int64_t key) {
    return static_cast<std::uint64_t>(key) - static_cast<std::uint64_t>(least);
  };
  if (offset(greatest) < 2 * count + 32) {
    each([&](std::int64_t key, std::uint32_t& number) { number = first + offset(key); });
    return first + offset(greatest) + 1;
  }
  Column<Unranked> items;
  items.reserve(count);
  each([&](std::int64_t key, std::uint32_t& number) { items.push_back({offset(key), &number}); });
  radix_sort(items, offset(greatest), watch);
  std::uint64_t previous = 0;
  for (const Unranked& item : items) {
    first += item.key != previous ? 1 : 0;
    previous = item.key;
    *item.number = first;
  }
  return first + 1;
}

}  // namespace

TimelineBuilder::TimelineBuilder(const History& history, std::size_t calls, Watch& watch)
    : history_(&history), watch_(&watch), charge_(watch.memory()) {
  // Moments, and the sums and doubles of them that monitors form, must fit in 32 bits.
  too_large_ = calls > max_calls / 4 || !charge_.set(calls * monitor_bytes_per_call);
  if (!too_large_) dense_.calls.reserve(calls);
}

void TimelineBuilder::note_put(ValueId value) {
  repeats_ |= std::count(first_puts_.begin(), first_puts_.begin() + puts_, value) != 0;
  first_puts_[puts_++] = value;
}

void TimelineBuilder::begin_with(ValueId value) {
  add({no_call, Role::mandatory}, Act::put, value);
  ++beginning_;
}

void TimelineBuilder::end_with(CallId call, Act act, ValueId value) {
  add({call, Role::mandatory}, act, value);
  ++ending_;
}

void TimelineBuilder::number_values(const std::function<std::int64_t(ValueId)>& integers) {
  // Small integers count up from zero and pooled values down, so that together they have no gap.
  const auto key_of = [&](ValueId id) -> std::int64_t {
    if (id >= small_integers) return id - small_integers;
    return integers ? integers(id) : -std::int64_t{id};
  };
  dense_.values = renumber(0, *watch_, [&](const auto& visit) {
    for (DenseCall& call : dense_.calls) {
      if (call.value != absent) visit(key_of(call.value), call.value);
    }
  });
}

void TimelineBuilder::number_moments() {
  const std::span<DenseCall> all = dense_.calls;
  const auto recorded = all.subspan(beginning_, all.size() - beginning_ - ending_);
  monitors::Moment next = 0;
  for (DenseCall& call : all.first(beginning_)) call.invoked = call.returned = next++;
  next = renumber(next, *watch_, [&](const auto& visit) {
    for (DenseCall& call : recorded) {
      visit(history_->invoked[call.call], call.invoked);
      if (call.returned != open) visit(history_->returned[call.call], call.returned);
    }
  });
  for (DenseCall& call : all.last(ending_)) call.invoked = call.returned = next++;
  dense_.end = next;
  for (DenseCall& call : recorded) call.returned = std::min(call.returned, next);
}

monitors::Answer TimelineBuilder::decide(const std::function<monitors::Monitor>& monitor,
                                         bool witness) {
  if (too_large_) return std::nullopt;
  number_moments();
  monitors::Answer answer = monitor(dense_, witness, *watch_);
  if (!answer) return answer;
  std::erase(answer->witness, no_call);
  std::vector<CallId>& suspects = answer->suspects;
  std::erase(suspects, no_call);
  std::sort(suspects.begin(), suspects.end());
  suspects.erase(std::unique(suspects.begin(), suspects.end()), suspects.end());
  return answer;
}

}  // namespace plumbline::builtin
