// The choices that made a call wait. Each is a precedence that another order could reverse; those
// that real time forces are left out.

#include "cells/waits.hpp"

namespace plumbline::cells {

void Waits::cite(Rank call, CellId cell) {
  if (argument_ != nullptr) argument_->citations.push_back({agenda_[call].member, cell});
}

void Waits::blame(Rank first, Rank second, CellId cell) {
  if (first == second || (first < agenda_.deadlines() && first < agenda_[second].from)) return;
  argument_->precedences.push_back({first, second});
  cite(first, cell);
}

// A value is that of the last overwrite, changed by the calls that came after it. It would differ
// if one of those came after the waiting call or before the overwrite, or if an earlier writer came
// after the overwrite.
void Waits::blame_value(CellId cell, const Guard* guard) {
  if (argument_ == nullptr) return;
  const auto is_near = [&](const Trail::Record* change, Rank call) {
    return change != nullptr &&
           std::uint64_t{trail_.placed_at(change->call)} + horizon_ >= agenda_[call].from;
  };
  const Trail::Record* change = trail_.last_change(cell);
  for (; is_near(change, call_) && !change->overwrites; change = trail_.previous(*change)) {
    blame(change->call, call_, cell);
  }
  if (change == nullptr || !change->overwrites) return;

  const Rank overwrite = change->call;
  cite(overwrite, cell);
  blame(overwrite, call_, cell);
  for (const auto* later = trail_.last_change(cell); later != change;) {
    blame(overwrite, later->call, cell);
    later = trail_.previous(*later);
  }
  for (Range made = change->before; is_near(change = trail_.previous(*change), overwrite);) {
    if (!change->overwrites || guard == nullptr || guard->admits(made)) {
      blame(change->call, overwrite, cell);
    }
    made = change->before;
  }
}

/// A growing cell is past what the call needs: the call had to come before the one that passed it.
void Waits::blame_overshoot(const Guard& guard) {
  if (argument_ == nullptr) return;
  const Trail::Record* change = trail_.last_change(guard.cell);
  while (change != nullptr && change->before.lo > guard.range.hi) {
    meter_.step();
    const Trail::Record* earlier = trail_.previous(*change);
    // So long ago that no choice about it is worth taking back.
    if (std::uint64_t{trail_.placed_at(change->call)} + horizon_ < trail_.due()) break;
    change = earlier;
  }
  if (change == nullptr) return;
  cite(change->call, guard.cell);
  if (change->before.lo > guard.range.hi) return;
  blame(change->call, call_, guard.cell);
  // It may have jumped over the value only because of where it started.
  for (const auto* earlier = trail_.previous(*change); earlier != nullptr && care_ > Care::quick;) {
    if (std::uint64_t{trail_.placed_at(earlier->call)} + horizon_ < trail_.due()) break;
    blame(earlier->call, change->call, guard.cell);
    earlier = trail_.previous(*earlier);
  }
}

/// The call would replace a version for good. It could have gone before a call that made it.
void Waits::blame_replacing(CellId cell, Datum value) {
  if (argument_ == nullptr) return;
  const Trail::Record* change = trail_.last_change(cell);
  if (change == nullptr) return;
  cite(change->call, cell);
  const Version& version = *trail_.version(cell);
  if (is_sole(version, cell, value)) {
    if (path_->expected(cell) == nullptr) blame(change->call, call_, cell);
    return;
  }
  for (Range made = Range::only(value); change != nullptr; change = trail_.previous(*change)) {
    if (made.has(value)) blame(change->call, call_, cell);
    if (std::uint64_t{trail_.placed_at(change->call)} + horizon_ < agenda_[call_].from) break;
    made = change->before;
  }
}

/// `call` could have taken the place of one that changed the cell lately and is not tied to that
/// place. If a path is given, its appends must fit there.
void Waits::blame_recent(CellId cell, Rank call, const Path* fitting) {
  if (argument_ == nullptr) return;
  const CellFacts& facts = inference_.facts(cell);
  const auto fits = [&](Datum length) {
    return fitting == nullptr || std::ranges::none_of(fitting->lists, [&](const Elements& part) {
             return part.appended && part.list == cell &&
                    misfit(facts.slots, length - facts.first_slot, part.data) != nothing;
           });
  };
  Datum after = trail_.value(cell).lo;
  for (const auto* change = trail_.last_change(cell); change != nullptr;) {
    if (std::uint64_t{trail_.placed_at(change->call)} + horizon_ < trail_.due()) break;
    bool fitted = care_ == Care::total || fits(change->before.lo);
    for (Datum at = change->before.lo + 1; !fitted && at < after; ++at) fitted = fits(at);
    after = change->before.lo;
    const Action& action = agenda_[change->call].action;
    const bool tied = change->call < agenda_.deadlines() && action.paths.size() == 1 &&
                      std::ranges::all_of(action.paths[0].writes, &Write::is_constant) &&
                      !action.opaque;
    if (!tied && fitted) blame(change->call, call, cell);
    change = trail_.previous(*change);
  }
}

}  // namespace plumbline::cells
