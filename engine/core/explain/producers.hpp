#pragma once

// Which calls wrote what another call saw.

#include <span>
#include <vector>

#include "explain/trials.hpp"

namespace plumbline::explaining {

/// The calls that produce something of what `observer` saw, in ascending order: of those invoked
/// before it returned, the latest with each operation and input; failing that, the first invoked
/// too late. There are none if the model does not say.
std::vector<CallId> producers_of(const BoundModel& model, CallId observer,
                                 std::span<const CallId> calls, Trials& trials);

}  // namespace plumbline::explaining
