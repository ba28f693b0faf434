#pragma once

// Says what was hard in a history that was left undecided.

#include <span>

#include <plumbline/result.hpp>

#include "check/model.hpp"
#include "check/witness/witness.hpp"

namespace plumbline::ess {

/// Adds notes on the hardest call and its rows, with the advice that applies to them. If the
/// witness search came further in the undecided subject than the exact one, the result says how
/// far.
void explain_unknown(const Model& model, std::span<const witness::Impasse> impasses,
                     Result& result);

}  // namespace plumbline::ess
