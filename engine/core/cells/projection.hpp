#pragma once

// Cuts a small problem out of a long history, around the calls that the ordering suspects. Any
// linearization of the whole gives one of the small problem, so if the general search finds that it
// has none, the whole is a violation.
//
// A projection keeps a stretch of time and a few cells. What came before the stretch is replaced by
// unknown values, and calls that may lie on either side of its ends are optional.
//
// The narrowest keeps the suspects and almost nothing else. Of the other calls it needs only the
// writes that could give a suspect what it saw: in a real order, that write is the last before the
// suspect, so dropping other writes changes nothing for it. For a cell that only grows it needs
// none, and lets the cell grow at any moment instead.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "cells/inference.hpp"
#include "cells/scope.hpp"

namespace plumbline::cells {

/// How much a projection keeps.
struct Extent {
  enum class Cells : std::uint8_t {
    suspected,  ///< those of the conflict
    touched,    ///< all that the suspects touch
    all,
  };
  Cells cells = Cells::suspected;
  /// Whether the answers of all calls in the stretch count, or only the suspects'.
  bool all_calls = false;
  /// Whether a cell that nothing earlier can have affected starts with its initial value.
  bool from_initial = false;
  /// By how many returns the stretch goes beyond the suspects on each side.
  std::size_t margin = 0;
  /// Whether calls end when the history says, even if a later read shows that they were over
  /// sooner.
  bool as_recorded = false;
};

struct Projection {
  std::shared_ptr<Scope> scope;
  std::vector<Entry> entries;
  bool from_initial = false;  ///< some cell starts with its initial value
};

/// `returns` has the deadlines of all the calls, in order.
Projection project(const Inference& inference, std::span<const Citation> suspects,
                   std::span<const Instant> returns, const Extent& extent, Meter& meter);

}  // namespace plumbline::cells
