#pragma once

// Sentences that say why the failing call fails.

#include <span>
#include <string>
#include <vector>

#include "explain/replay.hpp"
#include "explain/shrink.hpp"

namespace plumbline::explaining {

/// States that the subject could be in while the failing call ran: those that the order passes
/// through then, and those to which one more open call leads. A few at most.
std::vector<std::string> possible_states(Replay& replay, CallId failing);

/// Sets the reason and the conflict of an explanation that has its failing call.
void give_reason(const BoundModel& model, Replay& replay, std::span<const CallId> producers,
                 Explanation& explanation);

/// The usual mistakes of a harness that alone explain the violation. Throws Interrupted, after
/// appending those found so far.
void find_mistakes(const Evidence& evidence, Trials& trials, std::vector<std::string>& mistakes);

}  // namespace plumbline::explaining
