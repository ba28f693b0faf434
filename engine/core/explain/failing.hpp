#pragma once

// The first stage of an explanation: where the history stops being linearizable.

#include <optional>
#include <vector>

#include "explain/trials.hpp"

namespace plumbline::explaining {

/// Where a subject's calls stop being linearizable.
struct Failure {
  CallId call = no_call;
  /// The shortest prefix that is known to fail ends here: at `call`, unless that is only a guess.
  CallId refuted_at = no_call;
  /// The longest order known. Calls that were in flight when `call` returned count as open in it.
  std::vector<CallId> order;
  /// Whether the order holds every call that returned before the failing one.
  bool complete = false;
  std::vector<CallId> suspects;
};

/// The call that ends the shortest prefix that is not linearizable. If the trials give out, the
/// best guess so far.
Failure find_failure(const BoundModel& model, const Result& violation, Trials& trials);

}  // namespace plumbline::explaining
