#pragma once

// Proves that calls are a violation whatever the dropped calls did.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "live/window.hpp"

namespace plumbline::live {

/// A result, with all that its call ids and its page refer to. The members end in reverse order.
struct Finding {
  std::unique_ptr<View> view;
  Partitions subjects;
  std::unique_ptr<Starts> starts;
  std::shared_ptr<const BoundModel> model;
  Result result;
};

/// What is known of a subject that fails from its carried state. Ids are those of the window.
struct Suspicion {
  ValueId subject = absent;
  std::vector<CallId> calls;     ///< all of the subject's that are left, ascending
  CallId failing = no_call;      ///< `no_call` for a lost subject
  bool quickly = false;          ///< only a short search is wanted
  std::vector<CallId> evidence;  ///< a few calls that fail together
  /// What the check from the carried state found: an order of the calls before the failing one,
  /// whether that is known to explain them all, and the harness's mistakes that would explain it.
  std::vector<CallId> order;
  bool fails_first = false;
  std::vector<std::string> mistakes;
};

/// Returns an explained violation, or null. Some calls of the subject must have been dropped, and
/// no view may be alive.
std::unique_ptr<Finding> prove(Window& window, const Past& past, const Suspicion& suspicion,
                               const Options& options, Watch& watch);

}  // namespace plumbline::live
