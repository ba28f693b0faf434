// Guesses what the growing cells hold where a stretch begins. The least value that some call of the
// stretch needs is the likely one, since every later value is made within the stretch.

#include <algorithm>

#include "cells/inference.hpp"

namespace plumbline::cells {

// A call that may be past counts once it is seen to change one growing cell after the start. It may
// then lower the start of another, and so bring in further such calls.
void Inference::bound_growing_starts() {
  const auto is_inside = [&](const Path& path) {
    return std::ranges::any_of(path.writes, [&](const Write& write) {
      const Datum* const before = path.expected(write.cell);
      const CellFacts& cell = facts_[write.cell];
      return before != nullptr && cell.grows && *before >= cell.start.hi;
    });
  };
  for (bool again = true; std::exchange(again, false);) {
    bool lowered = false;
    bool doubtful = false;
    for (const Inferred& call : calls_) {
      meter_->step();
      if (call.action.paths.size() != 1) continue;
      const Path& path = call.action.paths.front();
      doubtful |= call.may_be_past;
      if (call.returned == never && !(call.may_be_past && is_inside(path))) continue;
      for (const Guard& guard : path.guards) {
        CellFacts& cell = facts_[guard.cell];
        if (!cell.start_is_open || !cell.grows || !guard.is_equality()) continue;
        lowered |= guard.range.lo < cell.start.hi && guard.range.lo >= cell.start.lo;
        cell.start.hi = std::clamp(guard.range.lo, cell.start.lo, cell.start.hi);
      }
    }
    again = lowered && doubtful;
  }
}

void Inference::place_slots() {
  const auto is_open_list = [&](CellId cell) {
    return facts_[cell].start_is_open && facts_[cell].appends > 0;
  };
  if (std::ranges::any_of(used_, is_open_list)) bound_growing_starts();
  for (const CellId list : used_) {
    CellFacts& facts = facts_[list];
    if (facts.appends == 0 || facts.start.hi == greatest_datum) continue;
    facts.first_slot = std::max(facts.start.lo, facts.start.hi - facts.appends);
    facts.slot_room = facts.start.hi - facts.first_slot + facts.appends;
  }
}

// A list must have some length, so that its elements have positions. Any other cell stays unknown
// if a call must change it without saying from what.
void Inference::settle_growing_starts() {
  const auto is_open = [&](CellId cell) {
    return facts_[cell].start_is_open && facts_[cell].grows;
  };
  if (std::ranges::none_of(used_, is_open)) return;
  bound_growing_starts();
  for (const Inferred& call : calls_) {
    if (call.returned == never) continue;
    for (const Path& path : call.action.paths) {
      for (const Write& write : path.writes) {
        if (facts_[write.cell].appends == 0 && path.expected(write.cell) == nullptr) {
          facts_[write.cell].start_is_open = false;
        }
      }
    }
  }
  for (const CellId cell : used_) {
    CellFacts& facts = facts_[cell];
    if (!is_open(cell)) continue;
    if (facts.start.hi != greatest_datum) {
      facts.start.lo = facts.start.hi;
    } else if (store_->is_list(cell)) {
      facts.start.hi = facts.start.lo;
      facts.start_is_arbitrary = true;
    }
  }
}

}  // namespace plumbline::cells
