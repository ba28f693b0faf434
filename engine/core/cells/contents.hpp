#pragma once

// What all the cells of a store hold after some orders, which are replayed on it one by one.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "cells/store.hpp"

namespace plumbline::cells {

class Contents {
 public:
  /// The store must outlive it.
  explicit Contents(const Store& store) : store_(store) {}

  [[nodiscard]] Range value(CellId cell) const {
    return cell < cells_.size() ? cells_[cell].value : store_.initial(cell);
  }

  /// Takes each call by its first path that is certainly legal. If one has none, it returns false
  /// and nothing has changed.
  bool replay(std::span<const Entry> order, Meter& meter) {
    marks_.push_back(undo_.size());
    ++replays_;
    for (const Entry entry : order) {
      meter.step();
      const std::span<const Path> paths = store_.action(entry, arena_, meter).paths;
      if (std::ranges::any_of(paths, [&](const Path& path) { return take(path); })) continue;
      take_back();
      return false;
    }
    return true;
  }

  /// Undoes the last replay that succeeded.
  void take_back() {
    for (; undo_.size() > marks_.back(); undo_.pop_back()) {
      cells_[undo_.back().first].value = undo_.back().second;
    }
    marks_.pop_back();
  }

  [[nodiscard]] std::size_t bytes() const {
    return cells_.capacity() * sizeof(Held) + undo_.capacity() * sizeof(undo_.front()) +
           elements_ * sizeof(Datum) + arena_.bytes();
  }

 private:
  struct Held {
    Range value;
    std::size_t saved_in = 0;     ///< the last replay that put its value into `undo_`
    std::vector<Datum> elements;  ///< of a list; stale ones may follow them
  };

  Held& held(CellId cell) {
    if (cells_.empty()) cells_.reserve(store_.cells());
    while (cells_.size() <= cell) {
      cells_.push_back({.value = store_.initial(static_cast<CellId>(cells_.size()))});
    }
    return cells_[cell];
  }

  bool take(const Path& path) {
    const auto value_of = [&](CellId cell) { return held(cell).value; };
    if (evaluate(path, value_of, changes_) != Outcome::certain) return false;
    for (const Elements& part : path.lists) {
      Held& list = held(part.list);
      if (!part.appended) {
        if (!shows(path, part, 0, list.value.lo, list.elements)) return false;
        continue;
      }
      elements_ -= list.elements.capacity();
      list.elements.resize(static_cast<std::size_t>(list.value.lo));
      list.elements.insert(list.elements.end(), part.data.begin(), part.data.end());
      elements_ += list.elements.capacity();
    }
    for (const Change& change : changes_) {
      Held& cell = held(change.cell);
      if (std::exchange(cell.saved_in, replays_) != replays_) {
        undo_.emplace_back(change.cell, cell.value);
      }
      cell.value = change.value;
    }
    return true;
  }

  const Store& store_;
  std::vector<Held> cells_;
  std::vector<std::pair<CellId, Range>> undo_;
  std::vector<std::size_t> marks_;  ///< where each replay begins in `undo_`
  std::vector<Change> changes_;
  Arena arena_;
  std::size_t replays_ = 0;
  std::size_t elements_ = 0;
};

}  // namespace plumbline::cells
