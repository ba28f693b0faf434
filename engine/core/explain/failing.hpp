#pragma once

// The first stage of an explanation: where the history stops being linearizable.

#include <memory>
#include <vector>

#include "explain/replay.hpp"
#include "explain/trials.hpp"

namespace plumbline::explaining {

struct Failure {
  CallId call = no_call;
  Certainty certainty = Certainty::guess;
  /// The longest order known. Calls that were in flight when `call` returned count as open in it.
  std::vector<CallId> order;
  /// Whether the order holds every call that returned before the failing one.
  bool complete = false;
  /// The replay of that order, if one was needed already.
  std::unique_ptr<Replay> replay;
  std::vector<CallId> suspects;
  /// A part of the prefix that `call` ends, which proves that it fails, if one was found.
  RefutedWindow window;
};

/// The call that ends the shortest prefix that is not linearizable, or else the best candidate.
Failure find_failure(const BoundModel& model, const Result& violation, Trials& trials);

}  // namespace plumbline::explaining
