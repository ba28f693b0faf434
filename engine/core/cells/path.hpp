#pragma once

// What a call does to cells, as data. Tracing a model's step gives one path for each way through
// it, and everything else in this directory works on paths.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <vector>

#include <plumbline/detail/tracer.hpp>

namespace plumbline::cells {

/// The values that a cell may hold, both ends included. It is a single value unless the cell
/// started unknown.
struct Range {
  Datum lo = least_datum;
  Datum hi = greatest_datum;

  static Range only(Datum value) { return {value, value}; }
  [[nodiscard]] bool known() const { return lo == hi; }
  [[nodiscard]] bool has(Datum value) const { return lo <= value && value <= hi; }
  bool operator==(const Range&) const = default;
};

/// Throws Refusal (`model.value`) if the sum leaves 64 bits.
Datum checked_sum(Datum a, Datum b);
/// An end that is unbounded stays so.
Range shifted(Range range, Datum offset);

/// A condition on what a cell holds when the call takes effect.
struct Guard {
  CellId cell;
  bool excludes;  ///< the cell must differ from the one value of `range`, rather than lie in it
  Range range;

  [[nodiscard]] bool is_equality() const { return !excludes && range.known(); }
  [[nodiscard]] bool admits(Range held) const {
    return excludes ? held != range : held.lo <= range.hi && range.lo <= held.hi;
  }
};

/// Sets `cell` to what `source` held before the call, plus `offset`; or to `offset` alone.
struct Write {
  CellId cell;
  CellId source;
  Datum offset;

  [[nodiscard]] bool is_constant() const { return source == no_cell; }
};

/// Elements that a call appends to a list, or that it saw there. The list's length is a cell like
/// any other, with guards and writes of its own.
struct Elements {
  CellId list;
  bool appended;
  Datum position;  ///< of the first, if they were seen
  std::span<const Datum> data;
};

struct Path {
  std::span<const Guard> guards;
  std::span<const Write> writes;
  std::span<const Elements> lists;  ///< appends come first, one for each list

  /// The value that a guard demands of a cell, if one does.
  [[nodiscard]] const Datum* expected(CellId cell) const {
    for (const Guard& guard : guards) {
      if (guard.cell == cell && guard.is_equality()) return &guard.range.lo;
    }
    return nullptr;
  }
};

/// All that a call can do. It is legal wherever the guards of one of its paths hold.
struct Action {
  std::span<const Path> paths;
  /// The step needs the plain value of a cell, so it must be run in each state. Its one path has
  /// the guards that it is known to need, and nothing else.
  bool opaque = false;
  bool read_only = true;

  /// An opaque step that is not read-only may write any cell.
  [[nodiscard]] bool writes_anywhere() const { return opaque && !read_only; }
};

/// Whether a list agrees with a part of it that a path saw, given that the path's guards hold. The
/// path's own appends count. Of the list's `length` elements, `known` has those from `first` on.
bool shows(const Path& path, const Elements& seen, Datum first, Datum length,
           std::span<const Datum> known);

/// Memory as a Column takes it, which is on huge pages where the blocks are large.
std::pmr::memory_resource* column_memory();

/// Holds paths until it is cleared.
class Arena {
 public:
  template <class T>
  std::span<const T> keep(std::span<const T> items) {
    if (items.empty()) return {};
    bytes_ += items.size_bytes();
    T* const kept = static_cast<T*>(memory_.allocate(items.size_bytes(), alignof(T)));
    std::uninitialized_copy(items.begin(), items.end(), kept);
    return {kept, items.size()};
  }
  template <class T>
  std::span<const T> keep(const std::vector<T>& items) {
    return keep(std::span<const T>(items));
  }
  void clear() {
    memory_.release();
    bytes_ = 0;
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  std::pmr::monotonic_buffer_resource memory_{column_memory()};
  std::size_t bytes_ = 0;
};

/// What a cell holds after a call. A guard changes an unknown cell too, by narrowing it.
struct Change {
  CellId cell;
  bool overwrites;  ///< the value does not follow from the cell's earlier one
  Range value;
};

enum class Outcome : std::uint8_t {
  illegal,
  certain,
  possible,  ///< a range cannot hold all that the call shows about an unknown cell
};

/// Takes a path in the state that `held` gives cell by cell, and lists what changes.
template <class HeldBy>
Outcome evaluate(const Path& path, HeldBy held, std::vector<Change>& changes) {
  changes.clear();
  std::size_t narrowed = 0;
  const auto narrowing = [&](CellId cell) {
    const auto end = changes.begin() + static_cast<std::ptrdiff_t>(narrowed);
    const auto found = std::find_if(changes.begin(), end, [&](auto& c) { return c.cell == cell; });
    return found == end ? nullptr : &*found;
  };
  const auto before = [&](CellId cell) -> Range {
    const Change* change = narrowing(cell);
    return change != nullptr ? change->value : held(cell);
  };

  Outcome outcome = Outcome::certain;
  for (const Guard& guard : path.guards) {
    const Range was = before(guard.cell);
    if (!guard.admits(was)) return Outcome::illegal;
    if (was.known()) continue;
    Range now = was;
    if (!guard.excludes) {
      now = {std::max(was.lo, guard.range.lo), std::min(was.hi, guard.range.hi)};
    } else if (was.lo == guard.range.lo) {
      ++now.lo;
    } else if (was.hi == guard.range.lo) {
      --now.hi;
    } else if (was.has(guard.range.lo)) {
      outcome = Outcome::possible;
    }
    if (Change* change = narrowing(guard.cell)) {
      change->value = now;
    } else if (now != was) {
      changes.push_back({guard.cell, now.known(), now});
      ++narrowed;
    }
  }

  for (const Write& write : path.writes) {
    const Range value = write.is_constant() ? Range::only(write.offset)
                                            : shifted(before(write.source), write.offset);
    if (!value.known() && write.source != write.cell) outcome = Outcome::possible;
    changes.push_back({write.cell, write.source != write.cell, value});
  }
  // A cell that is written is listed once, with what is written.
  for (std::size_t i = narrowed; i-- > 0;) {
    if (std::ranges::count(path.writes, changes[i].cell, &Write::cell) == 0) continue;
    changes.erase(changes.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return outcome;
}

}  // namespace plumbline::cells
