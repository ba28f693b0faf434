#pragma once

// How much of a store a machine follows. The default is all of it, exactly. Every other setting
// only allows more orders, so calls that fail in a scope fail in the real model too.

#include <cstdint>
#include <memory>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "cells/store.hpp"

namespace plumbline::cells {

struct Scope {
  struct Followed {
    Range start;
    /// The cell only grows, and calls that are left out may make it grow at any moment. All that is
    /// known of it is a lower bound.
    bool loose = false;
  };
  struct Pinned {
    Action action;
    /// The entries from which it was inferred. It counts only while they keep their answers, so
    /// that a proof is never shrunk to a claim without its evidence.
    std::vector<CallId> readers;
  };
  /// What becomes of the cells that `cells` does not list.
  enum class Others : std::uint8_t { initial, unknown, hidden };

  boost::unordered_flat_map<CellId, Followed> cells;
  Others others = Others::initial;
  /// The calls of which only the writes count.
  boost::unordered_flat_set<CallId> unheeded;
  /// Calls that must take effect, with the actions that were inferred for them, kept in `arena`.
  boost::unordered_flat_map<CallId, Pinned> inferred;
  Arena arena;

  [[nodiscard]] bool is_exact() const { return others == Others::initial && cells.empty(); }
  [[nodiscard]] bool hides(CellId cell) const {
    return others == Others::hidden && !cells.contains(cell);
  }
  [[nodiscard]] bool is_loose(CellId cell) const {
    const auto found = cells.find(cell);
    return found != cells.end() && found->second.loose;
  }
};

/// The store as the general search sees any model. Both arguments must outlive it.
std::unique_ptr<Machine> make_machine(const Store& store, const Scope& scope);

}  // namespace plumbline::cells
