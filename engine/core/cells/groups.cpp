#include "cells/groups.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cells/inference.hpp"
#include "cells/words.hpp"
#include "interning/disjoint_sets.hpp"

namespace plumbline::cells {

Groups::Groups(const Store& store, Partitions subjects) : store_(store) {
  // One more member for each subject holds its calls that name no cell.
  DisjointSets sets(store.cells() + subjects.size());
  const std::optional<Clock>& clock = store.history().clock;
  Column<ValueId> keys;
  keys.assign(store.history().size(), left_out);
  for (std::uint32_t subject = 0; subject < subjects.size(); ++subject) {
    const auto own = static_cast<std::uint32_t>(store.cells() + subject);
    // An opaque step may touch any cell, and a client's own order links calls on any cells.
    const bool whole = (clock && clock->client_order) ||
                       std::ranges::any_of(subjects[subject],
                                           [&](CallId call) { return store.action(call).opaque; });
    bool anchored = false;
    for (const CallId call : subjects[subject]) {
      std::uint32_t first = own;
      if (!whole) {
        for_each_cell(store.action(call), [&](CellId cell) {
          if (first == own) first = cell;
          if (cell != first) sets.join(cell, first);
        });
      }
      if (first != own && !std::exchange(anchored, true)) sets.join(first, own);
      keys[call] = first;
    }
  }

  std::vector<std::uint32_t> numbers(sets.size(), nothing);
  for (std::uint32_t subject = 0; subject < subjects.size(); ++subject) {
    for (const CallId call : subjects[subject]) {
      std::uint32_t& number = numbers[sets.leader(keys[call])];
      if (number == nothing) {
        number = static_cast<std::uint32_t>(subjects_.size());
        subjects_.push_back(subjects.keys[subject]);
      }
      keys[call] = small_integers + number;
    }
  }
  if (subjects_.size() == subjects.size()) subjects_.clear();
  partitions_ = subjects_.empty() ? std::move(subjects) : partition_by(store.history(), keys);
}

ValueId Groups::subject(ValueId key) const {
  return subjects_.empty() ? key : subjects_[key - small_integers];
}

std::string Groups::words(ValueId key) const {
  if (subjects_.empty() || std::ranges::count(subjects_, subject(key)) == 1) return {};
  constexpr std::size_t most_named = 4;
  const auto group = std::ranges::find(partitions_.keys, key) - partitions_.keys.begin();
  std::vector<CellId> cells;
  for (const CallId call : partitions_[static_cast<std::size_t>(group)]) {
    for_each_cell(store_.action(call), [&](CellId cell) { cells.push_back(cell); });
  }
  std::ranges::sort(cells);
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  std::vector<std::string> names;
  for (const CellId cell : std::span(cells).first(std::min(cells.size(), most_named))) {
    const std::optional<Value> own = store_.key(cell);
    names.push_back(own ? key_text(*own) : store_.name(cell));
  }
  const std::size_t more = cells.size() - names.size();
  return fmt::format("{}{}", fmt::join(names, ","),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace plumbline::cells
