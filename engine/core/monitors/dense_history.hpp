#pragma once

// What a monitor takes: calls whose instants and values are small numbers.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include <plumbline/detail/column.hpp>
#include <plumbline/history.hpp>

namespace plumbline::monitors {

/// An instant, renumbered so that it can index a table. Equal moments are concurrent.
using Moment = std::uint32_t;

enum class Act : std::uint8_t {
  put,          ///< writes or inserts its value
  see,          ///< finds its value, and changes nothing
  see_nothing,  ///< finds the object empty
  take,         ///< removes its value
  take_any,     ///< removes whichever value is next
};

struct DenseCall {
  Moment invoked;
  Moment returned;
  std::uint32_t value;
  CallId call;  ///< `no_call` for one that stands for the initial state
  Act act;
  bool optional;  ///< it may also never take effect
};

/// The calls of one subject as plain intervals. A call that is open returns at `end`; every other
/// moment is less than that.
struct DenseHistory {
  Column<DenseCall> calls;
  Moment end = 0;
  std::uint32_t values = 0;  ///< every value is less than this
};

inline constexpr std::uint32_t nobody = ~std::uint32_t{0};

/// A stable sort in linear time, for keys below `bound`.
template <class Item, class Key>
void sort_by(Column<Item>& items, std::size_t bound, const Key& key) {
  if (items.size() < 2) return;
  Column<std::uint32_t> starts(bound + 1, 0);
  for (const Item& item : items) ++starts[key(item) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Column<Item> sorted(items.size());
  for (const Item& item : items) sorted[starts[key(item)]++] = item;
  items.swap(sorted);
}

/// The numbers from 0 to `count` - 1.
inline Column<std::uint32_t> indexes(std::size_t count) {
  Column<std::uint32_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace plumbline::monitors
