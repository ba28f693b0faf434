// Cells under the general search. A state is a persistent map from each cell that differs from its
// start to the range of values that it may hold, so a step costs the cells that it touches.

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cells/kinds.hpp"
#include "cells/waits.hpp"
#include "cells/words.hpp"
#include "interning/shared_maps.hpp"

namespace plumbline::cells {
namespace {

using interning::SharedMaps;

class CellMachine final : public Machine {
 public:
  CellMachine(const Store& store, const Scope& scope)
      : store_(store), scope_(scope), kinds_(store, scope) {}

  Numbering load(std::span<const Entry> entries, Fidelity fidelity,
                 std::span<KindId> kinds) override {
    maps_.clear();
    ranges_ = {};
    positions_ = {};
    merged_ = fidelity == Fidelity::merged;
    kinds_.load(entries, fidelity, kinds, meter());
    return Numbering::renewed;
  }
  [[nodiscard]] std::span<const Kind> kinds() const override { return kinds_.facts(); }
  void start(Successors& out) override { out.push_back({SharedMaps::empty}); }

  void step(StateId state, KindId kind, Successors& out) override {
    const Action& traced = kinds_.action(kind);
    const bool read_only = kinds_.facts()[kind].read_only;
    Action action = traced;
    if (traced.opaque && !traced.paths.empty()) {
      const auto held = [&](CellId cell) { return value(state, cell); };
      if (evaluate(traced.paths.front(), held, changes_) == Outcome::illegal) return;
      action = run(state, kind).action;
      // The step needs a value that is not known, so all that it may have written is unknown.
      if (action.opaque)
        return out.push_back({read_only ? state : forgotten(), !scope_.is_exact()});
      action = restricted(action, kinds_.example(kind).call, scope_, runs_);
    }
    const std::size_t first = out.size();
    for (const Path& path : action.paths) {
      Successor next = take(state, path);
      if (next.state == no_state) continue;
      if (read_only) next = {state, next.certain && next.state == state};
      next.certain |= !scope_.is_exact();
      const auto is_next = [&](Successor other) {
        return other.state == next.state && other.certain >= next.certain;
      };
      if (std::ranges::none_of(std::span(out).subspan(first), is_next)) out.push_back(next);
    }
  }

  /// A cell that only grows never comes back under a bound that it has passed.
  bool may_explain(StateId state, KindId kind) override {
    const auto is_passed = [&](const Guard& guard) {
      return !guard.excludes && kinds_.grows(guard.cell) &&
             value(state, guard.cell).lo > guard.range.hi;
    };
    return std::ranges::any_of(kinds_.action(kind).paths, [&](const Path& path) {
      return std::ranges::none_of(path.guards, is_passed);
    });
  }

  std::string describe(StateId state) override {
    std::vector<std::string> parts;
    for (const auto [key, number] : maps_.items(state)) {
      if (key % 2 == 0) continue;
      const CellId cell = key / 2;
      parts.push_back(store_.name(cell) + ": " + held_words(state, cell));
    }
    if (!parts.empty()) return fmt::format("{}", fmt::join(parts, ", "));
    return std::string(scope_.is_exact() ? unchanged_state : "any state");
  }

  /// It has the cells that the loaded calls name, and is nothing if one of them is unknown.
  std::optional<Value> to_value(StateId state) override {
    std::set<CellId> cells;
    for (KindId kind = 0; kind < kinds_.facts().size(); ++kind) {
      for_each_cell(kinds_.action(kind), [&](CellId cell) { cells.insert(cell); });
    }
    for (const auto [key, number] : maps_.items(state)) {
      if (key % 2 == 1) cells.insert(key / 2);
    }
    std::map<std::string, std::vector<plumbline::Member>> keyed;
    Value families = Value::object();
    for (const CellId cell : cells) {
      meter().step();
      const Range held = value(state, cell);
      if (!held.known()) return std::nullopt;
      Value shown = store_.is_list(cell) ? Value::array() : store_.show(cell, held.lo);
      if (store_.is_list(cell)) {
        const std::vector<Datum> elements = last_elements(state, cell, held.lo);
        if (std::ssize(elements) < held.lo) return std::nullopt;
        for (const Datum element : elements) shown.push(store_.show(cell, element));
      }
      if (const std::optional<Value> key = store_.key(cell)) {
        keyed[store_.family(cell)].push_back({key_text(*key), std::move(shown)});
      } else {
        families.put(store_.family(cell), std::move(shown));
      }
    }
    for (auto& [family, members] : keyed) families.put(family, Value::object(std::move(members)));
    return store_.program().state_from(families);
  }

  std::string objection(StateId state, KindId kind) override {
    const Run ran = run(state, kind);
    if (!ran.reason.empty()) return ran.reason;
    for (const Path& path : kinds_.action(kind).paths) {
      for (const Guard& guard : path.guards) {
        if (!guard.admits(value(state, guard.cell))) return "needs " + guard_words(store_, guard);
      }
      for (const Elements& part : path.lists) {
        if (part.appended || take(state, path).state != no_state) continue;
        for (Datum i = 0; i < std::ssize(part.data); ++i) {
          const std::uint32_t known = maps_.get(state, key_of(part.list, part.position + i));
          if (known == 0 || ranges_[known - 1].lo == part.data[i]) continue;
          return fmt::format("needs {} to have {} at position {} and not {}",
                             store_.name(part.list), to_edn(store_.show(part.list, part.data[i])),
                             part.position + i,
                             to_edn(store_.show(part.list, ranges_[known - 1].lo)));
        }
        return "needs " + elements_words(store_, part);
      }
    }
    return kinds_.action(kind).paths.empty() ? "contradicts itself or another answer" : "";
  }

  [[nodiscard]] std::size_t bytes() const override {
    return kinds_.bytes() + maps_.bytes() + ranges_.bytes() + positions_.bytes();
  }

 private:
  // The keys of a state: 0 is set once all cells are forgotten, an odd key is a cell, and any other
  // is a position in a list.
  static std::uint32_t key_of(CellId cell) { return 2 * cell + 1; }
  std::uint32_t key_of(CellId list, Datum position) {
    return 2 * positions_.intern({list, position}) + 2;
  }
  StateId forgotten() { return maps_.with(SharedMaps::empty, {0, 1}); }

  Range start_of(StateId state, CellId cell) {
    return maps_.get(state, 0) != 0 ? kinds_.unknown(cell) : kinds_.start(cell);
  }
  Range value(StateId state, CellId cell) {
    const std::uint32_t number = maps_.get(state, key_of(cell));
    return number != 0 ? ranges_[number - 1] : start_of(state, cell);
  }
  std::uint32_t number_of(Range range) { return ranges_.intern(Range(range)) + 1; }

  Run run(StateId state, KindId kind) {
    runs_.clear();
    const Seed held = [&](CellId cell) { return value(state, cell); };
    return store_.run(kinds_.example(kind), held, runs_, meter());
  }

  Successor take(StateId state, const Path& path) {
    const auto held = [&](CellId cell) { return value(state, cell); };
    const Outcome outcome = evaluate(path, held, changes_);
    if (outcome == Outcome::illegal) return {no_state};
    StateId next = state;
    for (Change change : changes_) {
      const auto added = std::ranges::find_if(path.lists, [&](const Elements& part) {
        return part.appended && part.list == change.cell;
      });
      Datum position = change.value.lo;
      if (added != path.lists.end()) {
        position -= std::ssize(added->data);
        if (!append(next, *added, position, change.value)) return {no_state};
      }
      if (scope_.is_loose(change.cell)) {
        // Only its own call can fill a position that is pinned.
        const std::vector<Datum>& taken = kinds_.sightings(change.cell).taken;
        const auto skipped = std::ranges::lower_bound(taken, held(change.cell).lo);
        if (skipped != taken.end() && *skipped < position) return {no_state};
        change.value.hi = greatest_datum;
      }
      const bool as_at_start = change.value == start_of(state, change.cell);
      next = maps_.with(next, {key_of(change.cell), as_at_start ? 0 : number_of(change.value)});
    }
    for (const Elements& part : path.lists) {
      if (!part.appended && !put(next, part.list, part.position, part.data)) return {no_state};
    }
    return {next, outcome == Outcome::certain};
  }

  /// Where the list's length is unknown, the elements go no earlier than the first position at
  /// which they agree with what was seen.
  bool append(StateId& state, const Elements& added, Datum& position, Range& length) {
    const std::span<const Slot> slots = kinds_.sightings(added.list).slots;
    if (length.known()) {
      return !(merged_ && misfit(slots, position, added.data) != nothing) &&
             put(state, added.list, position, added.data);
    }
    for (; misfit(slots, position, added.data) != nothing; ++position, ++length.lo) meter().step();
    return length.lo <= length.hi;
  }

  /// Notes elements of a list, and returns false if others are known to be there.
  bool put(StateId& state, CellId list, Datum position, std::span<const Datum> elements) {
    if (kinds_.lengths_suffice()) return true;
    meter().step(elements.size());
    for (const Datum element : elements) {
      const SharedMaps::Item item{key_of(list, position++), number_of(Range::only(element))};
      const std::uint32_t known = maps_.get(state, item.key);
      if (known != 0 && known != item.value) return false;
      if (known == 0) state = maps_.with(state, item);
    }
    return true;
  }

  /// The known elements at the end of a list whose length is known.
  std::vector<Datum> last_elements(StateId state, CellId list, Datum most) {
    std::vector<Datum> last;
    for (Datum position = value(state, list).lo; position-- > 0 && std::ssize(last) < most;) {
      const std::uint32_t number = maps_.get(state, key_of(list, position));
      if (number == 0) break;
      last.push_back(ranges_[number - 1].lo);
    }
    std::ranges::reverse(last);
    return last;
  }

  std::string held_words(StateId state, CellId cell) {
    const Range held = value(state, cell);
    if (!store_.is_list(cell) || !held.known()) return range_words(store_, cell, held);
    const std::vector<Datum> last = last_elements(state, cell, most_elements_shown);
    if (last.empty()) return range_words(store_, cell, held);
    return list_words(store_, cell, held.lo - std::ssize(last), last);
  }

  const Store& store_;
  const Scope& scope_;
  Kinds kinds_;
  SharedMaps maps_;
  typed::Interned<Range> ranges_;
  typed::Interned<std::array<Datum, 2>> positions_;
  std::vector<Change> changes_;
  Arena runs_;
  bool merged_ = false;
};

}  // namespace

std::unique_ptr<Machine> make_machine(const Store& store, const Scope& scope) {
  return std::make_unique<CellMachine>(store, scope);
}

}  // namespace plumbline::cells
