#pragma once

// The strategy that goes first for a model on cells: the ordering looks for a witness, and where it
// is stuck, the refutation tries to prove what it suspects.

#include <memory>

#include "cells/store.hpp"
#include "search/strategy.hpp"

namespace plumbline::cells {

/// The arguments must outlive it.
std::unique_ptr<Strategy> make_strategy(const BoundModel& model, const Store& store, Watch& watch);

}  // namespace plumbline::cells
