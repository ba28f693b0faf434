#pragma once

// Changes under which valid calls stay valid, so that whatever still fails proves the original.

#include <span>
#include <vector>

#include "explain/trials.hpp"

namespace plumbline::explaining {

/// The calls as they stood when `last` returned: those invoked later are gone, and those in flight
/// are open. Returns at one instant count in the order of their calls.
Entries prefix_ending_in(const History& history, std::span<const CallId> calls, CallId last);

/// `kept` as it is, and the rest of `calls` as optional, or open if they are unanswered.
Entries with_rest_optional(const History& history, std::span<const Entry> kept,
                           std::span<const CallId> calls);

/// The entries with one call made open.
Entries with_open(std::span<const Entry> entries, CallId call);

/// Leaves out optional and open calls that no order has a use for. The verdict stays the same.
Entries without_irrelevant(const BoundModel& model, Entries entries, Trials& trials);

/// Whether these are calls on a container; see BoundModel::element().
bool has_elements(const BoundModel& model, std::span<const Entry> entries);

/// The calls on the same elements of a container as `chosen`, and the unanswered calls that might
/// take any element. Empty if `chosen` has no element.
std::vector<CallId> calls_on_elements_of(const BoundModel& model, std::span<const CallId> chosen,
                                         std::span<const CallId> calls);

inline bool by_call(Entry a, Entry b) { return a.call < b.call; }
std::vector<CallId> calls_of(std::span<const Entry> entries);

}  // namespace plumbline::explaining
