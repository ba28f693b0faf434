#pragma once

// The product of a model and a formula's automaton, for the linearizability search.

#include <functional>
#include <memory>

#include <plumbline/detail/machine.hpp>

#include "program.hpp"

namespace plumbline::ltl {

/// A machine whose state is a model's exact state and what remains of a formula over its Values. A
/// call is illegal where it would make the formula definitely false; one that leaves the model's
/// state as it is adds nothing to the trace. `program` must outlive it. It throws Refusal if a
/// state has no Value, or lacks what an atom reads. The formula is about the subjects that have a
/// call for which `binds` is true.
std::unique_ptr<Machine> product_machine(std::unique_ptr<Machine> model, const Program& program,
                                         std::function<bool(CallId)> binds);

}  // namespace plumbline::ltl
