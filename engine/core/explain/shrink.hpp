#pragma once

// Finds a few calls that show a violation by themselves.

#include <span>

#include "explain/counterexample.hpp"
#include "explain/failing.hpp"
#include "explain/replay.hpp"

namespace plumbline::explaining {

/// What is known of a violation once its failing call is.
struct Evidence {
  const BoundModel& model;
  std::span<const CallId> calls;  ///< all of the subject's
  const Failure& failure;
  const Entries& prefix;  ///< the one that the failing call ends
  Replay* replay;         ///< of the order before the failing call; nullptr if there is none
  /// See producers_of(). Empty if the replay has a source for the failing call, unless in a
  /// container.
  std::span<const CallId> producers;
  Allowance allowance;  ///< for each stage
};

/// The smallest counterexample that the trials find. At worst it is the whole prefix, or has no
/// entries if that is long.
Counterexample shrink(const Evidence& evidence, Trials& trials);

}  // namespace plumbline::explaining
