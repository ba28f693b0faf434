#pragma once

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/detail/watch.hpp>
#include <plumbline/options.hpp>
#include <plumbline/result.hpp>

namespace plumbline {

/// Gives a violation from decide_all() its explanation, and makes its order cover what comes before
/// the failing call. It has its own bounded budget and never changes the verdict.
void explain(const BoundModel& model, const Options& options, Watch& watch, Result& result);

}  // namespace plumbline
