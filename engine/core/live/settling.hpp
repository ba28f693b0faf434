#pragma once

// Chooses the calls that a live check drops, once it has an order of its window.

#include <span>
#include <vector>

#include "live/sequel.hpp"
#include "live/window.hpp"

namespace plumbline::live {

/// Carries each subject's state past a beginning of its part of `order`, which explains all of the
/// view, and gives the window's calls their new standings.
///
/// Those beginnings, one window after another, make an order of the whole history. It keeps real
/// time, since a call that comes later, or is still in flight, returns after all of them began.
void settle(Window& window, const Bound& bound, Sequel& sequel, const Setting& setting,
            std::span<const CallId> order);

/// Marks the old calls of lost subjects as dropped.
void settle_lost(Window& window, Past& past, const Sizes& sizes);

/// Notes the elements of the calls that are marked as dropped. No view may be alive.
void note_elements(Window& window, Past& past, Watch& watch);

/// Whether one of the calls has no element, and is answered and changes the state. Such a call
/// may be the counterpart of calls on any element.
bool has_update_without_element(const BoundModel& model, std::span<const CallId> calls,
                                Watch& watch);

}  // namespace plumbline::live
