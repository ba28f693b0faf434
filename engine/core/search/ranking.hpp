#pragma once

// Puts calls in the order of their returns, and finds where an invocation lies among those.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include <plumbline/history.hpp>

namespace plumbline {

/// Sorts items stably into about twice as many buckets, of equal spans of time.
template <class T, class Key>
void sort_into_buckets(std::span<T> items, Key instant_of) {
  Instant least = never;
  Instant greatest = std::invoke(instant_of, items.front());
  for (const T& item : items) {
    least = std::min<Instant>(least, std::invoke(instant_of, item));
    greatest = std::max<Instant>(greatest, std::invoke(instant_of, item));
  }
  const auto since = [&](Instant at) {
    return static_cast<std::uint64_t>(at) - static_cast<std::uint64_t>(least);
  };
  const auto shift = std::bit_width(since(greatest) / (3 * items.size()));
  const auto bucket_of = [&](const T& item) {
    return since(std::invoke(instant_of, item)) >> shift;
  };
  std::vector<std::uint32_t> places((since(greatest) >> shift) + 2);
  for (const T& item : items) ++places[bucket_of(item) + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  for (const T& item : std::vector<T>(items.begin(), items.end())) {
    items[places[bucket_of(item)]++] = item;
  }
}

/// A stable sort. Recorded calls are nearly in order already, which insertion is fastest at. Where
/// many overlap, its branches cannot be predicted, and buckets first leave it little to do.
template <class T, class Key>
void sort_by_instant(std::span<T> items, Key instant_of) {
  const auto is_before = [&](const T& a, const T& b) {
    return std::invoke(instant_of, a) < std::invoke(instant_of, b);
  };
  // Fewer do not repay the buckets, and more do not fit the cache with them.
  if (items.size() >= 128 && items.size() <= std::size_t{1} << 16) {
    std::size_t descents = 0;
    for (std::size_t at = 1; at < items.size(); ++at)
      descents += is_before(items[at], items[at - 1]);
    if (descents > items.size() / 8) sort_into_buckets(items, instant_of);
  }
  std::size_t moves_left = 64 * items.size();
  for (std::size_t next = 1; next < items.size(); ++next) {
    if (!is_before(items[next], items[next - 1])) continue;
    const T moving = items[next];
    std::size_t place = next;
    for (; place > 0 && is_before(moving, items[place - 1]); --place) {
      items[place] = items[place - 1];
    }
    items[place] = moving;
    if (next - place > moves_left) return std::stable_sort(items.begin(), items.end(), is_before);
    moves_left -= next - place;
  }
}

/// The returns that first_return_from() reads are preceded by this many copies of the least
/// instant.
inline constexpr std::uint32_t return_padding = 8;

/// The rank of the first return that is not before an invocation, known to be `latest` or earlier.
/// Most calls span few returns, and counting those takes no branch.
inline std::uint32_t first_return_from(const Instant* returns, Instant invoked,
                                       std::uint32_t latest) {
  constexpr std::uint32_t stride = return_padding;
  const Instant* const recent = returns + latest - stride;
  if (recent[0] < invoked) {
    std::uint32_t overlapped = 0;
#pragma GCC unroll 8
    for (std::uint32_t i = 1; i < stride; ++i) overlapped += recent[i] >= invoked ? 1 : 0;
    return latest - overlapped;
  }
  std::size_t span = std::min(latest, 8 * stride);
  while (span < latest && returns[latest - span] >= invoked)
    span = std::min<std::size_t>(latest, 8 * span);
  std::size_t first = latest - span;
  while (span > 0) {
    const std::size_t half = (span + 1) / 2;
    first += returns[first + half - 1] < invoked ? half : 0;
    span -= half;
  }
  return static_cast<std::uint32_t>(first);
}

}  // namespace plumbline
