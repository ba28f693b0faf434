#include "cells/inference.hpp"

#include <algorithm>

#include "search/ranking.hpp"

namespace plumbline::cells {

bool never_lowers(const Write& write, const Path& path) {
  if (!write.is_constant()) return write.source == write.cell && write.offset >= 0;
  return std::ranges::any_of(path.guards, [&](const Guard& guard) {
    return guard.cell == write.cell && !guard.excludes && guard.range.hi <= write.offset;
  });
}

void Inference::load(const Store& store, std::span<const Entry> entries, bool enabled,
                     Meter& meter) {
  survey(store, entries, {}, meter);
  guesses_ = false;
  for (const CellId cell : used_) {
    facts_[cell].start = store.initial(cell);
    facts_[cell].slot_room = facts_[cell].appends;
  }
  if (enabled) infer();
}

void Inference::load_stretch(const Store& store, std::span<const Entry> entries,
                             std::span<const Timing> timings, const Seed& start, bool enabled,
                             Meter& meter) {
  survey(store, entries, timings, meter);
  guesses_ = true;
  for (const CellId cell : used_) {
    facts_[cell].start = start(cell);
    facts_[cell].start_is_open = !facts_[cell].start.known();
  }
  place_slots();
  if (enabled) infer();
  settle_growing_starts();
}

void Inference::survey(const Store& store, std::span<const Entry> entries,
                       std::span<const Timing> timings, Meter& meter) {
  store_ = &store;
  meter_ = &meter;
  entries_ = entries;
  for (const CellId cell : used_) facts_[cell] = {};
  facts_.resize(store.cells());
  used_.clear();
  makers_ = {};
  contradiction_.clear();
  arena_.clear();
  guard_count_ = write_count_ = slots_ = 0;
  writes_anywhere_ = pairs_matter_ = false;

  calls_.clear();
  calls_.reserve(entries.size());
  for (const Entry entry : entries) {
    meter.step();
    const Timing timing =
        timings.empty() ? timing_of(store.history(), entry) : timings[calls_.size()];
    calls_.push_back({.action = store.action(entry, arena_, meter),
                      .invoked = timing.invoked,
                      .returned = timing.returned,
                      .may_be_past = timing.may_be_past});
    writes_anywhere_ |= calls_.back().action.writes_anywhere();
    for (const Path& path : calls_.back().action.paths) survey(path);
  }
}

void Inference::infer() {
  if (writes_anywhere_) return;
  std::vector<std::pair<Instant, Member>> by_return;
  by_return.reserve(calls_.size());
  for (Member member = 0; member < calls_.size(); ++member) {
    if (calls_[member].returned != never) by_return.emplace_back(calls_[member].returned, member);
  }
  makers_.reserve(write_count_ / 2);
  for (Member member = 0; member < calls_.size(); ++member) index_makers(member);
  // In this order, the first reader to reach a maker gives it its earliest deadline.
  sort_by_instant(std::span(by_return), [](const auto& call) { return call.first; });
  followed_.assign(calls_.size(), false);
  for (const auto& [returned, member] : by_return) {
    for (to_follow_.assign(1, member); !to_follow_.empty();) {
      const Member next = to_follow_.back();
      to_follow_.pop_back();
      follow(next);
    }
  }
  makers_ = {};
}

void Inference::survey(const Path& path) {
  const auto use = [&](CellId cell) -> CellFacts& {
    if (cell >= facts_.size()) facts_.resize(cell + 1);
    if (!std::exchange(facts_[cell].used, true)) used_.push_back(cell);
    return facts_[cell];
  };
  guard_count_ += path.guards.size();
  write_count_ += path.writes.size();
  for (const Guard& guard : path.guards) use(guard.cell);
  for (const Write& write : path.writes) {
    if (!write.is_constant()) use(write.source).read_by_a_write = true;
    CellFacts& cell = use(write.cell);
    cell.grows = cell.grows && never_lowers(write, path);
    if (write.is_constant()) continue;
    const bool alike =
        !cell.computed || (cell.source == write.source && cell.offset == write.offset);
    cell.source = alike && write.source != write.cell ? write.source : no_cell;
    cell.offset = write.offset;
    cell.computed = true;
    pairs_matter_ |= write.source != write.cell;
  }
  for (const Elements& elements : path.lists) {
    if (elements.appended) facts_[elements.list].appends += elements.data.size();
  }
}

void Inference::note_companions(const Path& path) {
  const auto is_written = [&](CellId cell) {
    return std::ranges::count(path.writes, cell, &Write::cell) > 0;
  };
  for (const Write& write : path.writes) {
    auto& companions = facts_[write.cell].companions;
    if (std::exchange(facts_[write.cell].written, true)) {
      companions.erase(std::partition(companions.begin(), companions.end(), is_written),
                       companions.end());
      continue;
    }
    for (const Write& other : path.writes) {
      const bool useful = !facts_[other.cell].computed && companions.size() < companions.capacity();
      if (useful) companions.push_back(other.cell);
    }
  }
}

void Inference::index_makers(Member member) {
  meter_->step();
  const std::span<const Path> paths = calls_[member].action.paths;
  for (std::uint32_t path = 0; path < paths.size(); ++path) {
    const auto add = [&](CellId cell, Datum value) {
      const auto [maker, is_new] = makers_.try_emplace({cell, value}, Maker{member, path});
      if (!is_new) maker->second.member = nothing;
    };
    for (const Write& write : paths[path].writes) {
      const CellFacts& cell = facts_[write.cell];
      if (!cell.computed && cell.appends == 0) add(write.cell, write.offset);
    }
    for (const Elements& elements : paths[path].lists) {
      if (!elements.appended) break;
      for (const Datum element : elements.data) add(elements.list, element);
    }
    if (pairs_matter_) note_companions(paths[path]);
  }
}

/// The call takes effect by that path, and before the reader does.
const Path& Inference::require(Maker maker, Citation reader) {
  Inferred& call = calls_[maker.member];
  if (call.action.paths.size() > 1) call.action.paths = call.action.paths.subspan(maker.path, 1);
  if (call.may_be_past) return call.action.paths.front();
  if (calls_[reader.member].returned < call.returned) {
    call.returned = calls_[reader.member].returned;
    call.reader = reader;
  }
  if (!followed_[maker.member]) to_follow_.push_back(maker.member);
  return call.action.paths.front();
}

/// The call's one path is taken only where a cell holds this value. Returns false if it is known to
/// need another.
bool Inference::pin(Member member, CellId cell, Datum value, Member reader) {
  Action& action = calls_[member].action;
  Path path = action.paths.front();
  const Datum* const expected = path.expected(cell);
  if (expected != nullptr && *expected == value) return true;
  calls_[member].pinned_by[calls_[member].pinned_by[0] == nothing ? 0 : 1] = reader;
  guards_.assign(1, {cell, false, Range::only(value)});
  guards_.insert(guards_.end(), path.guards.begin(), path.guards.end());
  writes_.assign(path.writes.begin(), path.writes.end());
  for (Write& write : writes_) {
    if (write.source == cell) write = {write.cell, no_cell, checked_sum(value, write.offset)};
  }
  path.guards = arena_.keep(guards_);
  path.writes = arena_.keep(writes_);
  action.paths = arena_.keep(std::span<const Path>(&path, 1));
  return expected == nullptr;
}

/// Draws the conclusions from a call that must take effect.
void Inference::follow(Member member) {
  meter_->step();
  if (calls_[member].action.paths.size() != 1 || followed_[member]) return;
  followed_[member] = true;
  const Path path = calls_[member].action.paths.front();

  for (const Guard& guard : path.guards) {
    CellFacts& cell = facts_[guard.cell];
    if (!guard.is_equality() || cell.computed || cell.appends > 0) continue;
    const auto maker = makers_.find({guard.cell, guard.range.lo});
    if (maker != makers_.end() && maker->second.member == nothing) continue;
    // A version that no call of a stretch can make in time was there at its start.
    if (cell.start_is_open && cell.start.has(guard.range.lo) &&
        (maker == makers_.end() ||
         calls_[maker->second.member].invoked > calls_[member].returned)) {
      cell.start = guard.range;
      cell.start_is_open = false;
    }
    if (maker == makers_.end() || may_start_with(guard.cell, guard.range.lo)) continue;
    require(maker->second, {member, guard.cell});
    if (pairs_matter_) follow_companions(path, {member, guard.cell}, maker->second);
  }

  for (const Elements& elements : path.lists) {
    const Datum* position = elements.appended ? path.expected(elements.list) : &elements.position;
    if (position != nullptr) observe(member, elements.list, *position, elements.data);
  }
}

// Say that a put stores a value, and beside it the store's revision. The reader's value came from
// this put. Every call that stores the revision stores a value too, so the revision that the reader
// saw came from this put as well, and it tells when the put took effect.
void Inference::follow_companions(const Path& read, Citation reader, Maker maker) {
  const Inferred& made = calls_[maker.member];
  for (const Write& write : std::span(made.action.paths.front().writes)) {
    if (std::ranges::count(facts_[write.cell].companions, reader.cell) == 0) continue;
    const Datum* seen = read.expected(write.cell);
    Datum source = 0;
    if (seen == nullptr || write.source == write.cell ||
        __builtin_sub_overflow(*seen, write.offset, &source)) {
      continue;
    }
    const bool agrees =
        write.is_constant() ? source == 0 : pin(maker.member, write.source, source, reader.member);
    if (!agrees && contradiction_.empty()) {
      contradiction_ = {reader, {reader.member, write.cell}, {maker.member, write.cell}};
    }
  }
}

void Inference::observe(Member observer, CellId list, Datum position,
                        std::span<const Datum> elements) {
  CellFacts& facts = facts_[list];
  // A call that needs a longer list than all the appends make is never legal anyway.
  if (position < 0 || position - facts.first_slot > facts.slot_room - std::ssize(elements)) return;
  const Datum earlier = std::max<Datum>(facts.first_slot - position, 0);
  if (earlier >= std::ssize(elements)) return;
  elements = elements.subspan(static_cast<std::size_t>(earlier));
  const auto first = static_cast<std::size_t>(position + earlier - facts.first_slot);
  if (facts.slots.size() < first + elements.size()) {
    slots_ += first + elements.size() - facts.slots.size();
    facts.slots.resize(first + elements.size());
  }
  meter_->step(elements.size() / 16);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    Slot& slot = facts.slots[first + i];
    if (slot.observer != nothing) {
      if (slot.element != elements[i] && contradiction_.empty()) {
        contradiction_ = {{slot.observer, list}, {observer, list}};
      }
      continue;
    }
    slot = {elements[i], observer};
    const auto maker = makers_.find({list, elements[i]});
    if (maker == makers_.end() || maker->second.member == nothing) continue;
    for (const Elements& made : require(maker->second, {observer, list}).lists) {
      if (!made.appended || made.list != list) continue;
      const auto before = std::ranges::find(made.data, elements[i]) - made.data.begin();
      const Datum length = facts.first_slot + static_cast<Datum>(first + i) - before;
      if (length >= 0) pin(maker->second.member, list, length, observer);
      // Otherwise the list has no room for what the same call appended first.
      if (length < 0 && contradiction_.empty()) {
        contradiction_ = {{observer, list}, {maker->second.member, list}};
      }
    }
  }
}

std::size_t Inference::bytes() const {
  return calls_.capacity() * sizeof(Inferred) + facts_.capacity() * sizeof(CellFacts) +
         makers_.bucket_count() * sizeof(Makers::value_type) + slots_ * sizeof(Slot) +
         arena_.bytes();
}

}  // namespace plumbline::cells
