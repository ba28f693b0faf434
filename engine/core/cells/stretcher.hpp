#pragma once

// Stretches for a model on cells; search/stretches.hpp explains them. The ordering searches each
// from a guessed start, and its witness is then replayed on the real cells.

#include <memory>

#include "cells/store.hpp"
#include "search/stretches.hpp"

namespace plumbline::cells {

/// The arguments must outlive it. No action of the store may be opaque.
std::unique_ptr<Stretcher> make_stretcher(const BoundModel& model, const Store& store,
                                          Watch& watch);

}  // namespace plumbline::cells
