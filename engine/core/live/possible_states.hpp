#pragma once

// A model that declares no facts says nothing about an unknown state, so no violation could be
// proven once calls are dropped. For such a model, a live check carries all the states that any
// order of those calls may have left, for as long as they are few. See search/state_bound.hpp.

#include "live/window.hpp"

namespace plumbline::live {

/// Brings SubjectPast::possible past the calls that are marked as dropped. No view may be alive.
void carry_possible_states(Window& window, Past& past, Watch& watch);

}  // namespace plumbline::live
