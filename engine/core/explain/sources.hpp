#pragma once

#include <span>
#include <vector>

#include "explain/trials.hpp"

namespace plumbline::explaining {

/// The calls that produce something of what `observer` saw, in ascending order: of those invoked
/// before it returned, the latest with each operation and input; failing that, the first invoked
/// too late. Where the model does not say, a call counts if it alone makes the observer legal.
std::vector<CallId> producers_of(const BoundModel& model, CallId observer,
                                 std::span<const CallId> calls, Trials& trials);

}  // namespace plumbline::explaining
