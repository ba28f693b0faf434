#pragma once

// Changes under which valid calls stay valid, so that whatever still fails proves the original.

#include <span>
#include <utility>
#include <vector>

#include "explain/trials.hpp"

namespace plumbline::explaining {

/// Whether a call is answered before `last` is. Returns at one instant count in the order of calls.
inline bool returns_before(const History& history, CallId call, CallId last) {
  return history.status[call] == Status::ok &&
         std::pair{history.returned[call], call} < std::pair{history.returned[last], last};
}

/// The calls as they stood when `last` returned: those invoked later are gone, and those in flight
/// are open.
Entries prefix_ending_in(const History& history, std::span<const Entry> entries, CallId last);

/// The calls that may take effect between two instants. Those that may also do so outside are
/// optional. It is a weakening only for a model that starts from any state.
Entries window_between(const History& history, std::span<const Entry> entries, Instant begin,
                       Instant end);

/// `background`, with all but the `kept` calls made optional, or open if they are unanswered.
Entries with_rest_optional(const History& history, std::span<const Entry> kept,
                           std::span<const Entry> background);

/// The entries, and those of `more` whose calls they lack.
Entries merged(std::span<const Entry> entries, std::span<const Entry> more);

/// The entries with one call made open.
Entries with_open(std::span<const Entry> entries, CallId call);

/// Leaves out optional and open calls that no order has a use for. The verdict stays the same.
Entries without_irrelevant(const BoundModel& model, Entries entries, Trials& trials);

/// The calls among the entries that never change the state. A model from any state may not know
/// them, since there a read teaches what the state is.
std::vector<CallId> readers_among(const BoundModel& model, std::span<const Entry> entries,
                                  Trials& trials);
/// Leaves out those of the ascending `readers` that are not mandatory. The verdict stays the same.
Entries without_idle(Entries entries, std::span<const CallId> readers);

/// Whether these are calls on a container; see BoundModel::element().
bool has_elements(const BoundModel& model, std::span<const Entry> entries);

/// The entries without the calls on those elements of a container that no `chosen` call has.
Entries on_elements_of(const BoundModel& model, std::span<const CallId> chosen,
                       std::span<const Entry> entries);

inline bool by_call(Entry a, Entry b) { return a.call < b.call; }
std::vector<CallId> calls_of(std::span<const Entry> entries);

}  // namespace plumbline::explaining
