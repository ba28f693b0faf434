#pragma once

// The second stage of an explanation: a few calls that show the violation by themselves.

#include <span>

#include "explain/counterexample.hpp"
#include "explain/failing.hpp"
#include "explain/replay.hpp"

namespace plumbline::explaining {

/// What is known of a violation once its failing call is.
struct Evidence {
  const BoundModel& model;
  const Result& violation;
  const Failure& failure;
  const Entries& prefix;  ///< the one that the failing call ends
  Replay* replay;         ///< of a complete order before the failing call; nullptr if there is none
  std::span<const CallId> producers;  ///< see producers_of()
};

/// The best counterexample that the trials find. It has no entries if they find none.
Counterexample shrink(const Evidence& evidence, Trials& trials);

}  // namespace plumbline::explaining
