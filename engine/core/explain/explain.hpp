#pragma once

// Turns the bare verdict of a violation into an explanation.

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/detail/watch.hpp>
#include <plumbline/options.hpp>
#include <plumbline/result.hpp>

namespace plumbline {

/// Gives a violation from decide_all() its explanation, and makes its order cover what comes before
/// the failing call. It spends what is left of the budget, up to a bound of its own, and never
/// changes the verdict.
void explain(const BoundModel& model, const Options& options, Watch& watch, Result& result);

}  // namespace plumbline
