#pragma once

// Settles which partitions the calls go to that may have changed a row without naming it.

#include <plumbline/detail/watch.hpp>
#include <plumbline/options.hpp>

#include "check/model.hpp"

namespace plumbline::ess {

/// Returns the model's grouping with its unnamed writers placed, so that a partition is a violation
/// only if the history is one however the writers are shared out.
Grouping place_writers(const Model& model, const Options& options, Watch& watch);

}  // namespace plumbline::ess
