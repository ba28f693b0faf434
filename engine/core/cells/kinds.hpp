#pragma once

// Sorts calls on cells into the kinds of the general search, after cutting each down to a scope.

#include <cstddef>
#include <span>
#include <vector>

#include "cells/inference.hpp"
#include "cells/scope.hpp"

namespace plumbline::cells {

/// What a scope leaves of an action, kept in `arena`.
Action restricted(const Action& action, CallId call, const Scope& scope, Arena& arena);

class Kinds {
 public:
  /// What the calls that must take effect show of one list.
  struct Sightings {
    std::vector<Slot> slots;
    std::vector<Datum> taken;  ///< ascending: the positions to which a loaded call is pinned
  };

  Kinds(const Store& store, const Scope& scope) : store_(store), scope_(scope) {}

  /// As Machine::load().
  void load(std::span<const Entry> entries, Fidelity fidelity, std::span<KindId> kinds,
            Meter& meter);

  [[nodiscard]] std::span<const Kind> facts() const { return facts_; }
  [[nodiscard]] const Action& action(KindId kind) const { return actions_[kind]; }
  /// One of the calls of a kind.
  [[nodiscard]] Entry example(KindId kind) const { return examples_[kind]; }

  [[nodiscard]] Range start(CellId cell) const;
  /// The range of a cell about which nothing is known.
  [[nodiscard]] Range unknown(CellId cell) const {
    return store_.is_list(cell) ? Range{.lo = 0} : Range{};
  }
  [[nodiscard]] bool grows(CellId cell) const { return !opaque_ && !falling_.contains(cell); }
  [[nodiscard]] const Sightings& sightings(CellId list) const;
  /// Whether the sightings hold all that any call says of elements. A state then needs only the
  /// length of each list: an append is legal if it agrees with what will be seen at its position.
  [[nodiscard]] bool lengths_suffice() const { return lengths_suffice_; }
  [[nodiscard]] std::size_t bytes() const {
    return arena_.bytes() + bytes_ + store_.bytes_of_runs();
  }

 private:
  [[nodiscard]] const Action* inferred(Entry entry, std::span<const Entry> entries) const;
  void note_sightings(Entry entry, bool pinned, Action& action);
  void merge_unread(std::span<Action> actions, Meter& meter);
  [[nodiscard]] Kind facts_of(const Action& action, bool all_known) const;

  const Store& store_;
  const Scope& scope_;
  Arena arena_;
  std::vector<Action> actions_;
  std::vector<Entry> examples_;
  std::vector<Kind> facts_;
  boost::unordered_flat_set<CellId> falling_;
  boost::unordered_flat_map<CellId, Sightings> sightings_;
  std::size_t bytes_ = 0;
  bool opaque_ = false;
  bool lengths_suffice_ = false;
};

}  // namespace plumbline::cells
