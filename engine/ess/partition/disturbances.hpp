#pragma once

#include <vector>

#include "check/calls.hpp"
#include "partition/relevance.hpp"

namespace plumbline::ess {

/// A change to a row by something other than a call that names it.
struct Disturbance {
  Index entity = none;
  Value from;  ///< a state, or null for no row
  Value to;
  std::vector<Index> fields;  ///< those that it may give any value
};

/// Covers all that set effects, new keys, bindings, preconditions and calls without a subject can
/// do to a row, whatever their guards and filters say.
std::vector<Disturbance> find_disturbances(const Calls& calls, const Relevance& relevance);

}  // namespace plumbline::ess
