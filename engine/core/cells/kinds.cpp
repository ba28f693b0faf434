#include "cells/kinds.hpp"

#include <algorithm>
#include <iterator>

namespace plumbline::cells {
namespace {

template <class T, class Keep>
std::span<const T> filtered(std::span<const T> items, Arena& arena, Keep keep) {
  if (std::ranges::all_of(items, keep)) return items;
  std::vector<T> kept;
  std::ranges::copy_if(items, std::back_inserter(kept), keep);
  return arena.keep(kept);
}

/// Equal for actions that do the same.
std::vector<Datum> signature(const Action& action, Entry entry) {
  // A call with no paths is its own kind too, so that the reason given for it is its own.
  if (action.opaque || action.paths.empty()) return {entry.call};
  std::vector<Datum> words;
  for (const Path& path : action.paths) {
    words.insert(words.end(),
                 {std::ssize(path.guards), std::ssize(path.writes), std::ssize(path.lists)});
    for (const Guard& guard : path.guards) {
      words.insert(words.end(), {guard.cell, guard.excludes, guard.range.lo, guard.range.hi});
    }
    for (const Write& write : path.writes) {
      words.insert(words.end(), {write.cell, write.source, write.offset});
    }
    for (const Elements& part : path.lists) {
      words.insert(words.end(), {part.list, part.appended, part.position, std::ssize(part.data)});
      words.insert(words.end(), part.data.begin(), part.data.end());
    }
  }
  return words;
}

}  // namespace

Action restricted(const Action& action, CallId call, const Scope& scope, Arena& arena) {
  if (scope.others != Scope::Others::hidden) return action;
  const bool heeded = !scope.unheeded.contains(call);
  const auto changes = [&](CellId cell) {
    return !scope.hides(cell) && (heeded || !scope.is_loose(cell));
  };
  std::vector<Path> paths;
  bool read_only = !action.writes_anywhere();
  for (const Path& path : action.paths) {
    paths.push_back(
        {filtered(path.guards, arena,
                  [&](const Guard& guard) { return heeded && !scope.hides(guard.cell); }),
         filtered(path.writes, arena, [&](const Write& write) { return changes(write.cell); }),
         filtered(path.lists, arena, [&](const Elements& part) {
           return changes(part.list) && (heeded || part.appended);
         })});
    read_only &= paths.back().writes.empty();
  }
  // An opaque read is left with the guards that it is known to need.
  return {arena.keep(paths), action.writes_anywhere(), read_only};
}

Range Kinds::start(CellId cell) const {
  const auto listed = scope_.cells.find(cell);
  if (listed != scope_.cells.end()) return listed->second.start;
  return scope_.others == Scope::Others::initial ? store_.initial(cell) : unknown(cell);
}

const Kinds::Sightings& Kinds::sightings(CellId list) const {
  static const Sightings none;
  const auto found = sightings_.find(list);
  return found == sightings_.end() ? none : found->second;
}

/// Null unless the scope has an action for the call that still holds among these entries.
const Action* Kinds::inferred(Entry entry, std::span<const Entry> entries) const {
  const auto found = scope_.inferred.find(entry.call);
  if (found == scope_.inferred.end()) return nullptr;
  if (entry.role == Role::open && store_.history().status[entry.call] == Status::ok) return nullptr;
  const auto has_answer = [&](CallId reader) {
    const auto at = std::ranges::lower_bound(entries, reader, {}, &Entry::call);
    return at != entries.end() && at->call == reader && at->role == Role::mandatory;
  };
  return std::ranges::all_of(found->second.readers, has_answer) ? &found->second.action : nullptr;
}

void Kinds::load(std::span<const Entry> entries, Fidelity fidelity, std::span<KindId> kinds,
                 Meter& meter) {
  arena_.clear();
  falling_.clear();
  sightings_.clear();
  opaque_ = false;
  lengths_suffice_ = fidelity == Fidelity::merged;
  bytes_ = entries.size() * (2 * sizeof(Action) + sizeof(Entry) + sizeof(Kind));

  std::vector<Action> actions;
  bool all_known = true;
  for (const Entry entry : entries) {
    meter.step();
    const Action* const pinned = inferred(entry, entries);
    const Action whole = pinned != nullptr ? *pinned : store_.action(entry, arena_, meter);
    const Action& action = actions.emplace_back(restricted(whole, entry.call, scope_, arena_));
    opaque_ |= action.opaque;
    for_each_cell(action, [&](CellId cell) { all_known = all_known && start(cell).known(); });
    for (const Path& path : action.paths) {
      for (const Write& write : path.writes) {
        if (!never_lowers(write, path)) falling_.insert(write.cell);
      }
    }
  }
  lengths_suffice_ &= !opaque_;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    meter.step();
    note_sightings(entries[i], inferred(entries[i], entries) != nullptr, actions[i]);
  }
  for (auto& [list, seen] : sightings_) {
    std::ranges::sort(seen.taken);
    bytes_ += seen.slots.size() * sizeof(Slot);
  }
  if (fidelity == Fidelity::merged && !opaque_) merge_unread(actions, meter);

  actions_.clear();
  examples_.clear();
  facts_.clear();
  typed::Interned<std::vector<Datum>> numbers;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    meter.step();
    kinds[i] = numbers.intern(signature(actions[i], entries[i]));
    if (kinds[i] < actions_.size()) continue;
    actions_.push_back(actions[i]);
    examples_.push_back(entries[i]);
    facts_.push_back(facts_of(actions[i], all_known));
  }
}

// An element never changes, so what a mandatory call saw at a position is what any append must put
// there. Of two calls that saw different elements, the later is never legal.
void Kinds::note_sightings(Entry entry, bool pinned, Action& action) {
  const bool certain = action.paths.size() == 1 &&
                       (entry.role == Role::mandatory || (entry.role == Role::open && pinned));
  for (const Path& path : action.paths) {
    for (const Elements& part : path.lists) {
      const Datum* position = part.appended ? path.expected(part.list) : &part.position;
      // A position past all the appends is made up, and is not worth a table that reaches it.
      if (!certain || position == nullptr || !Range{0, store_.appends()}.has(*position)) {
        lengths_suffice_ &= part.appended;
        continue;
      }
      Sightings& seen = sightings_[part.list];
      if (part.appended && scope_.is_loose(part.list)) seen.taken.push_back(*position);
      auto at = static_cast<std::size_t>(*position);
      seen.slots.resize(std::max(seen.slots.size(), at + part.data.size()));
      for (const Datum element : part.data) {
        Slot& slot = seen.slots[at++];
        if (slot.observer == nothing) slot = {element, entry.call};
        if (slot.element != element && lengths_suffice_) action.paths = {};
      }
    }
  }
}

// A write to a cell that no call reads changes no answer, and is dropped. Where calls only test a
// cell for equality, all the values that none of them names behave alike, and become one. That is
// not so in a loose cell, where a value is a lower bound on those that follow.
void Kinds::merge_unread(std::span<Action> actions, Meter& meter) {
  struct Use {
    bool by_order = false;
    std::optional<Datum> unnamed;
  };
  boost::unordered_flat_map<CellId, Use> read;
  boost::unordered_flat_set<std::pair<CellId, Datum>> named;
  for (const Action& action : actions) {
    for (const Path& path : action.paths) {
      meter.step();
      for (const Guard& guard : path.guards) {
        read[guard.cell].by_order |= !guard.range.known() || scope_.is_loose(guard.cell);
        named.emplace(guard.cell, guard.range.lo);
      }
      for (const Write& write : path.writes) {
        if (!write.is_constant()) read[write.source].by_order = true;
      }
      for (const Elements& part : path.lists) read[part.list].by_order = true;
    }
  }
  std::vector<Path> paths;
  std::vector<Write> writes;
  for (Action& action : actions) {
    meter.step();
    if (action.read_only) continue;
    paths.assign(action.paths.begin(), action.paths.end());
    action.read_only = true;
    for (Path& path : paths) {
      writes.clear();
      for (Write write : path.writes) {
        const auto use = read.find(write.cell);
        if (use == read.end()) continue;
        if (write.is_constant() && !use->second.by_order &&
            !named.contains({write.cell, write.offset})) {
          use->second.unnamed = write.offset = use->second.unnamed.value_or(write.offset);
          falling_.insert(write.cell);
        }
        writes.push_back(write);
      }
      path.writes = arena_.keep(writes);
      action.read_only &= writes.empty();
    }
    action.paths = arena_.keep(paths);
  }
}

Kind Kinds::facts_of(const Action& action, bool all_known) const {
  const auto is_capped = [&](const Guard& guard) {
    return !guard.excludes && guard.range.hi != greatest_datum && grows(guard.cell);
  };
  const auto has_cap = [&](const Path& path) {
    return std::ranges::any_of(path.guards, is_capped);
  };
  const auto is_unguarded = [](const Path& path) { return path.guards.empty(); };
  // A read of an unknown cell changes what is known of it.
  Kind kind{.read_only = action.read_only && (all_known || action.opaque ||
                                              std::ranges::all_of(action.paths, is_unguarded)),
            .selective = std::ranges::all_of(action.paths, has_cap)};
  if (scope_.others == Scope::Others::hidden && scope_.cells.size() == 1 && !opaque_ &&
      action.paths.size() == 1) {
    const Path& path = action.paths.front();
    kind.overwrites = path.guards.empty() && path.lists.empty() && path.writes.size() == 1 &&
                      path.writes.front().is_constant();
  }
  return kind;
}

}  // namespace plumbline::cells
