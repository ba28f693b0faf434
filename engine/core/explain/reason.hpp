#pragma once

// The last stage of an explanation: sentences that say why the failing call fails.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "explain/replay.hpp"

namespace plumbline::explaining {

/// What a replay shows about its failing call.
struct Narration {
  std::string reason;
  std::optional<Conflict> conflict;
  std::vector<Difference> differences;
  /// Whether the reason rests on the place of some call in the order, and not only on its end.
  bool cites_order = false;
};

/// What a narration may take for granted.
struct Premises {
  std::span<const CallId> producers;  ///< see producers_of()
  bool refuted = true;                ///< no order explains the replay's entries
  bool known_start = true;            ///< the replay's first state is not merely one of many
};

/// `entries` are those of the replay, which is complete.
Narration narrate(const BoundModel& model, std::span<const Entry> entries, Replay& replay,
                  const Premises& premises);

/// The state at a position after the first, in words; of a long one, only what has just changed.
std::string state_after(const Replay& replay, std::size_t position);

/// States that the subject could be in while the failing call ran: those that the order passes
/// through then, and those to which one more open call leads. A few at most.
std::vector<std::string> possible_states(Replay& replay);

}  // namespace plumbline::explaining
