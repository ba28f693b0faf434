#pragma once

// An order of some calls, with the state that it leads to. A step costs only the cells that it
// touches, and so does taking it back.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "cells/agenda.hpp"

namespace plumbline::cells {

class Trail {
 public:
  struct Placement {
    Rank call;
    Rank due;                    ///< the deadline that was next when it was placed
    std::uint32_t first_record;  ///< of its changes
  };
  /// One change of one cell, in the undo log.
  struct Record {
    Range before;
    const Version* version;  ///< of `before`
    CellId cell;
    Rank call;
    std::uint32_t previous;  ///< the change of this cell before it
    bool overwrites;
  };

  void reset(const Inference& inference, const Agenda& agenda) {
    inference_ = &inference;
    agenda_ = &agenda;
    for (const CellId cell : touched_) cells_[cell] = {};
    touched_.clear();
    placements_.clear();
    placements_.reserve(agenda.size());
    records_.clear();
    records_.reserve(inference.writes());
    positions_.assign(agenda.size(), nothing);
    elements_ = 0;
    due_ = 0;
  }

  /// The earliest deadline whose call is not placed.
  [[nodiscard]] Rank due() const { return due_; }
  [[nodiscard]] std::span<const Placement> placements() const { return placements_; }
  [[nodiscard]] bool placed(Rank call) const { return positions_[call] != nothing; }
  /// Greater than any position if the call is not placed.
  [[nodiscard]] std::uint32_t position(Rank call) const { return positions_[call]; }

  Range value(CellId cell) { return state(cell).value; }
  const Version* version(CellId cell) { return state(cell).version; }
  /// The elements that calls have appended to the list. Stale ones may follow them.
  std::span<const Datum> elements(CellId list) { return state(list).elements; }
  /// Null if the cell has not changed, or not before `record`.
  const Record* last_change(CellId cell) { return record(state(cell).last); }
  [[nodiscard]] const Record* previous(const Record& change) const {
    return record(change.previous);
  }
  [[nodiscard]] Rank placed_at(Rank call) const { return placements_[positions_[call]].due; }

  void place(Rank call, const Path& path, std::span<const Change> changes) {
    positions_[call] = static_cast<std::uint32_t>(placements_.size());
    placements_.push_back({call, due_, static_cast<std::uint32_t>(records_.size())});
    for (const Elements& added : path.lists) {
      if (!added.appended) break;
      State& list = state(added.list);
      elements_ -= list.elements.capacity();
      list.elements.resize(
          static_cast<std::size_t>(list.value.lo - inference_->start(added.list).lo));
      list.elements.insert(list.elements.end(), added.data.begin(), added.data.end());
      elements_ += list.elements.capacity();
    }
    for (const Change& change : changes) {
      State& cell = state(change.cell);
      records_.push_back(
          {cell.value, cell.version, change.cell, call, cell.last, change.overwrites});
      cell.value = change.value;
      cell.version = agenda_->version(change.cell, change.value);
      cell.last = static_cast<std::uint32_t>(records_.size() - 1);
    }
    while (due_ < agenda_->deadlines() && placed(due_)) ++due_;
  }

  /// Takes back the calls from this position on.
  void cut(std::uint32_t position) {
    if (position == placements_.size()) return;
    for (; records_.size() > placements_[position].first_record; records_.pop_back()) {
      const Record& undone = records_.back();
      State& cell = cells_[undone.cell];
      cell.value = undone.before;
      cell.version = undone.version;
      cell.last = undone.previous;
    }
    due_ = placements_[position].due;
    for (; placements_.size() > position; placements_.pop_back()) {
      positions_[placements_.back().call] = nothing;
    }
  }

  [[nodiscard]] std::size_t bytes() const {
    return cells_.capacity() * sizeof(State) + placements_.capacity() * sizeof(Placement) +
           records_.capacity() * sizeof(Record) + positions_.capacity() * sizeof(std::uint32_t) +
           elements_ * sizeof(Datum);
  }

 private:
  struct State {
    Range value;
    const Version* version = nullptr;
    std::uint32_t last = nothing;
    bool started = false;
    std::vector<Datum> elements;
  };

  State& state(CellId cell) {
    if (cell >= cells_.size() || !cells_[cell].started) [[unlikely]]
      start(cell);
    return cells_[cell];
  }
  [[gnu::noinline]] void start(CellId cell) {
    if (cell >= cells_.size())
      cells_.resize(std::max<std::size_t>(inference_->store().cells(), cell + 1));
    const Range initial = inference_->start(cell);
    cells_[cell] = {.value = initial, .version = agenda_->version(cell, initial), .started = true};
    touched_.push_back(cell);
  }
  [[nodiscard]] const Record* record(std::uint32_t index) const {
    return index == nothing ? nullptr : &records_[index];
  }

  const Inference* inference_ = nullptr;
  const Agenda* agenda_ = nullptr;
  std::vector<State> cells_;
  std::vector<CellId> touched_;
  Column<Placement> placements_;
  Column<Record> records_;
  Column<std::uint32_t> positions_;
  std::size_t elements_ = 0;
  Rank due_ = 0;
};

}  // namespace plumbline::cells
