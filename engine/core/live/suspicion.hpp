#pragma once

// Turns a check that failed into the calls among which a proof is sought.

#include <string>
#include <vector>

#include "live/window.hpp"

namespace plumbline::live {

/// What is known of a subject that fails from its carried state. Ids are those of the window.
struct Suspicion {
  ValueId subject = absent;
  std::vector<CallId> calls;     ///< all of the subject's that are left, ascending
  CallId failing = no_call;      ///< `no_call` for a lost subject
  std::vector<CallId> evidence;  ///< a few calls that fail together
  /// What the check from the carried state found: an order of the calls before the failing one,
  /// whether that is known to explain them all, and the harness's mistakes that would explain it.
  std::vector<CallId> order;
  bool fails_first = false;
  std::vector<std::string> mistakes;
};

/// A call of the subject that a result is about, as near to the trouble as is known.
CallId call_at_fault(const Result& result);

/// `result` is a violation from the carried state, on the calls of `view`.
Suspicion suspicion_of(const Window& window, const View& view, const Result& result);

/// The lost subjects that have calls to examine.
std::vector<Suspicion> lost_subjects(const Window& window);

}  // namespace plumbline::live
