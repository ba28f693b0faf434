#include "cells/waits.hpp"

#include <algorithm>

namespace plumbline::cells {

std::uint32_t misfit(std::span<const Slot> slots, Datum position, std::span<const Datum> elements) {
  for (const Datum element : elements) {
    if (position >= std::ssize(slots)) break;
    if (position >= 0 && slots[position].observer != nothing &&
        slots[position].element != element) {
      return static_cast<std::uint32_t>(position);
    }
    ++position;
  }
  return nothing;
}

bool Waits::examine(Rank call, Move& move, std::vector<Rank>& awaited, Argument* argument) {
  call_ = move.call = call;
  awaited_ = &awaited;
  argument_ = argument;
  const Ranked& ranked = agenda_[call];
  cite(call, no_cell);
  if (ranked.from > trail_.due()) return false;
  for (const Rank earlier : agenda_.predecessors(call)) {
    if (trail_.placed(earlier)) continue;
    awaited.push_back(earlier);
    return false;
  }

  const std::size_t before = awaited.size();
  const auto can = [&](const Path& path) { return can_take(path, move); };
  if (!(ranked.action.opaque ? can_run(ranked, move)
                             : std::ranges::any_of(ranked.action.paths, can))) {
    return false;
  }
  awaited.resize(before);
  return !clauses_.mention(call) || !is_forbidden();
}

bool Waits::can_take(const Path& path, Move& move) {
  path_ = &path;
  const Outcome outcome =
      evaluate(path, [&](CellId cell) { return trail_.value(cell); }, move.changes);
  if (outcome == Outcome::illegal) wait_for_guards(path);
  // The order of a stretch is replayed on the real cells, so a step need only be possible here.
  const bool legal =
      inference_.guesses() ? outcome != Outcome::illegal : outcome == Outcome::certain;
  if (!legal || !lists_agree(path)) return false;
  if (inference_.guesses() && binds_too_soon(path)) return false;
  move.path = path;
  return std::ranges::none_of(move.changes,
                              [&](const Change& change) { return harms(change, move); });
}

bool Waits::can_run(const Ranked& call, Move& move) {
  const Path& needs = call.action.paths.front();
  const Seed state = [&](CellId cell) { return trail_.value(cell); };
  if (evaluate(needs, state, move.changes) == Outcome::illegal) return can_take(needs, move);
  const Run run = inference_.store().run(inference_.entries()[call.member], state, runs_, meter_);
  for (const Path& path : run.action.paths) {
    if (can_take(path, move)) return true;
  }
  if (!run.action.paths.empty()) return false;
  for (const CellId cell : run.read) {
    if (needs.expected(cell) == nullptr) wait_for_writers(cell, nullptr);
  }
  return false;
}

/// Visits the unplaced calls of a roster that are invoked by a deadline, until `visit` says to
/// stop. Those that must happen come first, by deadline, and then the others, most recent first.
template <class Visit>
bool Waits::any_pending(Roster roster, Rank by, Rank horizon, Visit visit) {
  const std::span<const Rank> ranks = agenda_.from(roster, trail_.due());
  if (ranks.empty()) return false;
  const auto is_pending = [&](Rank call) { return call != call_ && !trail_.placed(call); };
  for (const Rank call : ranks) {
    if (call > agenda_[by].reach) break;
    if (agenda_[call].from <= by && is_pending(call) && visit(call)) return true;
  }
  if (ranks.back() < agenda_.deadlines()) return false;
  auto at = std::ranges::partition_point(
      ranks, [&](Rank call) { return call < agenda_.deadlines() || agenda_[call].from <= by; });
  // Without a horizon in time, the same number limits how many are looked at.
  for (Rank left = horizon == nothing ? horizon_ : nothing; at != ranks.begin() && left > 0;
       --left) {
    const Rank call = *--at;
    if (call < agenda_.deadlines()) break;
    if (trail_.due() > agenda_[call].from && trail_.due() - agenda_[call].from > horizon) break;
    if (is_pending(call) && visit(call)) return true;
  }
  return false;
}

void Waits::wait_for_any(Roster roster, Rank horizon) {
  any_pending(roster, trail_.due(), horizon, [&](Rank call) {
    awaited_->push_back(call);
    return false;
  });
}

/// For a roster of calls that must happen.
Rank Waits::first_unplaced(Roster roster) {
  for (const Rank call : agenda_.from(roster, trail_.due())) {
    if (call != call_ && !trail_.placed(call)) return call;
  }
  return nothing;
}

/// A cell that only grows never comes back to a value, and nor does a copy of one.
bool Waits::returns_by_computing(CellId cell) const {
  const CellFacts& facts = inference_.facts(cell);
  return facts.computed && !facts.grows &&
         (facts.source == no_cell || !inference_.facts(facts.source).grows);
}

bool Waits::is_sole(const Version& version, CellId cell, Datum value) const {
  const std::span<const Rank> makers = agenda_.all(version.makers());
  return makers.size() == 1 && !returns_by_computing(cell) &&
         !inference_.may_start_with(cell, value) &&
         (makers[0] < agenda_.deadlines() ||
          !inference_.calls()[agenda_[makers[0]].member].may_be_past);
}

/// An unknown cell admits any guard. But a version that one call of the stretch makes in time is
/// unlikely to have been there from the start, so its reader waits for that call.
bool Waits::binds_too_soon(const Path& path) {
  for (const Guard& guard : path.guards) {
    if (!guard.is_equality() || trail_.value(guard.cell).known()) continue;
    const Version* version = agenda_.version(guard.cell, guard.range);
    if (version == nullptr || !is_sole(*version, guard.cell, guard.range.lo)) continue;
    const Rank maker = agenda_.all(version->makers()).front();
    if (maker == call_ || agenda_[maker].from > call_) continue;
    awaited_->push_back(maker);
    return true;
  }
  return false;
}

// The call waits for one of its unmet guards. A growing cell is the best guide, since it orders all
// that touch it. Otherwise the guard with the fewest calls to wait for is, as it fails soonest.
void Waits::wait_for_guards(const Path& path) {
  const auto is_unmet = [&](const Guard& guard) { return !guard.admits(trail_.value(guard.cell)); };
  const Guard* best = nullptr;
  std::size_t unmet = 0;
  for (const Guard& guard : path.guards) {
    if (!is_unmet(guard)) continue;
    if (inference_.facts(guard.cell).grows) return wait_for(guard);
    if (unmet++ == 0) best = &guard;
  }
  if (unmet > 1) {
    Argument* const argument = std::exchange(argument_, nullptr);
    const std::size_t before = awaited_->size();
    std::size_t fewest = nothing;
    for (const Guard* guard = best; guard != std::to_address(path.guards.end()); ++guard) {
      if (!is_unmet(*guard)) continue;
      wait_for(*guard);
      if (awaited_->size() < fewest) best = guard;
      fewest = std::min(fewest, awaited_->size());
      awaited_->resize(before);
      if (fewest == before) break;
    }
    argument_ = argument;
  }
  if (best != nullptr) wait_for(*best);
}

void Waits::wait_for(const Guard& guard) {
  const CellId cell = guard.cell;
  const Range held = trail_.value(cell);
  cite(call_, cell);
  if (inference_.facts(cell).grows && !guard.excludes) {
    if (held.lo <= guard.range.hi) return wait_for_growth(cell);
    if (!inference_.facts_hold()) wait_for_any(Agenda::anywhere, horizon_);
    return blame_overshoot(guard);
  }
  if (!guard.is_equality()) return wait_for_writers(cell, &guard);

  if (const Version* version = agenda_.version(cell, guard.range)) {
    const std::span<const Rank> makers = agenda_.all(version->makers());
    if (is_sole(*version, cell, guard.range.lo) && !trail_.placed(makers[0]) &&
        makers[0] != call_) {
      cite(makers[0], cell);
      awaited_->push_back(makers[0]);
      if (inference_.facts_hold()) return;
    }
    wait_for_any(version->makers(), horizon_);
  }
  wait_for_any(agenda_.writers(cell).computing(), horizon_);
  wait_for_any(Agenda::anywhere, horizon_);
  blame_value(cell, &guard);
}

// The calls that need the cell as it is come first, and one of them may take it on. Where none
// does, there is a gap, which any call that moves the cell may fill, however old it is.
void Waits::wait_for_growth(CellId cell) {
  const Version* version = trail_.version(cell);
  const Rank reader = version != nullptr ? first_unplaced(version->readers()) : nothing;
  if (reader != nothing) {
    cite(reader, cell);
    awaited_->push_back(reader);
    return;
  }
  const std::size_t first = awaited_->size();
  wait_for_any(agenda_.writers(cell).doubtful(), nothing);
  wait_for_any(agenda_.writers(cell).computing(), nothing);
  wait_for_any(Agenda::anywhere, nothing);
  if (const Trail::Record* last = trail_.last_change(cell)) cite(last->call, cell);
  // If none can fill this gap, one of them might have filled an earlier gap and freed a call.
  if (argument_ == nullptr || care_ == Care::quick) return;
  for (const Rank filler : std::span(*awaited_).subspan(first)) {
    blame_recent(cell, filler, &agenda_[filler].action.paths.front());
  }
}

void Waits::wait_for_writers(CellId cell, const Guard* guard) {
  const auto helps = [&](Rank call) {
    for (const Path& path : agenda_[call].action.paths) {
      for (const Write& write : path.writes) {
        if (write.cell == cell && guard->admits(Range::only(write.offset))) return true;
      }
    }
    return false;
  };
  const Writers writers = agenda_.writers(cell);
  for (const Roster constants : {writers.certain(), writers.doubtful()}) {
    any_pending(constants, trail_.due(), horizon_, [&](Rank call) {
      if (guard == nullptr || helps(call)) awaited_->push_back(call);
      return false;
    });
  }
  if (inference_.facts(cell).grows) wait_for_growth(cell);
  wait_for_any(writers.computing(), horizon_);
  wait_for_any(Agenda::anywhere, horizon_);
  cite(call_, cell);
  blame_value(cell, guard);
}

/// Tests the elements that the call saw against the list, with its own appends at the end.
bool Waits::lists_agree(const Path& path) {
  for (const Elements& part : path.lists) {
    const Datum length = trail_.value(part.list).lo;
    if (part.appended) {
      const std::span<const Slot> slots = inference_.facts(part.list).slots;
      const Datum position = length - inference_.facts(part.list).first_slot;
      const std::uint32_t at = techniques_.slots ? misfit(slots, position, part.data) : nothing;
      if (at == nothing) continue;
      cite(call_, part.list);
      if (argument_ != nullptr) argument_->citations.push_back({slots[at].observer, part.list});
      // A call that need not happen, and has nothing else to offer, just leaves the slot to others.
      if (call_ < agenda_.deadlines() || path.writes.size() > 1 || care_ > Care::quick)
        wait_for_growth(part.list);
      blame_recent(part.list, call_, &path);
      return false;
    }
    const Datum first = inference_.start(part.list).lo;
    if (shows(path, part, first, length, trail_.elements(part.list))) continue;
    cite(call_, part.list);
    blame_value(part.list, nullptr);
    return false;
  }
  return true;
}

bool Waits::harms(const Change& change, const Move& move) {
  const Version* version = trail_.version(change.cell);
  if (version != nullptr && change.value != trail_.value(change.cell)) {
    if (techniques_.awaited && spoils_readers(change.cell, *version)) return true;
    const auto is_wanted = [&](const Change& other) {
      return other.cell == version->wanted_cell && other.value.has(version->wanted_value);
    };
    if (version->wanted_cell != no_cell && techniques_.slots &&
        std::ranges::none_of(move.changes, is_wanted)) {
      const Version* wanted =
          agenda_.version(version->wanted_cell, Range::only(version->wanted_value));
      cite(agenda_.all(wanted->readers()).front(), version->wanted_cell);
      cite(call_, change.cell);
      if (care_ > Care::quick) wait_for_growth(change.cell);
      blame_recent(version->wanted_cell, call_, nullptr);
      return true;
    }
  }
  return change.overwrites && techniques_.zones && crowds_a_writer(change);
}

bool Waits::spoils_readers(CellId cell, const Version& version) {
  const Rank reader = first_unplaced(version.readers());
  if (reader == nothing) return false;
  const auto any = [](Rank) { return true; };
  const bool grows = inference_.facts(cell).grows;
  if (grows ||
      !(returns_by_computing(cell) || any_pending(version.makers(), reader, horizon_, any))) {
    cite(call_, cell);
    cite(reader, cell);
    awaited_->push_back(reader);
    if (!grows) {
      blame_replacing(cell, trail_.value(cell).lo);
    } else if (path_->expected(cell) == nullptr) {
      blame_recent(cell, call_, path_);
    }
    return true;
  }
  // The version may come back. Still, a read that is legal now loses nothing by going first.
  return any_pending(version.readers(), trail_.due(), 0, [&](Rank read) {
    const Action& action = agenda_[read].action;
    if (!action.read_only || action.opaque || clauses_.mention(read) ||
        !action.paths[0].lists.empty()) {
      return false;
    }
    for (const Guard& guard : action.paths[0].guards) {
      const Range held = trail_.value(guard.cell);
      if (!held.known() || !guard.admits(held)) return false;
    }
    awaited_->push_back(read);
    return true;
  });
}

// The new version must last until its last reader is invoked. Another writer that must return
// before then has to go first.
bool Waits::crowds_a_writer(const Change& change) {
  const Version* version = agenda_.version(change.cell, change.value);
  if (version == nullptr || version->last_reader == nothing) return false;
  const Rank until = agenda_[version->last_reader].from;
  if (until <= trail_.due() || !is_sole(*version, change.cell, change.value.lo) ||
      agenda_.all(version->makers()).front() != call_) {
    return false;
  }
  const Rank writer = first_unplaced(agenda_.writers(change.cell).certain());
  if (writer >= until || writer == version->last_reader) return false;
  for (const Rank call : {call_, writer, version->last_reader}) cite(call, change.cell);
  awaited_->push_back(writer);
  return true;
}

bool Waits::is_forbidden() {
  const std::uint32_t clause = clauses_.forbidding(call_, trail_, clauses_visited_);
  if (clause == nothing) return false;
  for (const Precedence precedence : clauses_.precedences(clause)) {
    if (precedence.first == call_) {
      awaited_->push_back(precedence.second);
    } else if (argument_ != nullptr) {
      argument_->precedences.push_back(precedence);
    }
  }
  if (argument_ != nullptr) argument_->clauses.push_back(clause);
  return true;
}

}  // namespace plumbline::cells
