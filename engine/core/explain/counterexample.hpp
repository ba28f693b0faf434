#pragma once

// Shrinks some calls that fail until none of them can go.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "explain/trials.hpp"

namespace plumbline::explaining {

/// Some calls that are a violation alone, and linearizable once the failing one is open.
struct Counterexample {
  Entries entries;
  /// If a state stands for the earlier calls: that state, and the model that starts in it.
  std::optional<Value> initial;
  std::shared_ptr<const BoundModel> restarted;
  /// No single call can go.
  bool minimal = false;
  /// It is known to fail with all the dropped calls put back, and not only with those near it.
  bool confirmed = true;
};

/// The calls among which a counterexample is sought.
struct Scope {
  const BoundModel& model;
  CallId failing;
  /// Part of the prefix that the failing call ends.
  Entries entries;
  /// The calls that a counterexample must fail with when they are put back; at least those of
  /// `entries`.
  std::span<const CallId> background;
  /// If the entries are already known to fail at the failing call: an order of what comes before.
  const std::vector<CallId>* order = nullptr;
};

/// Whether the calls are a violation even with the rest of `background` put back as optional.
Decision decide_in_background(const BoundModel& model, std::span<const Entry> kept,
                              std::span<const CallId> background, Trials& trials);

/// Finds a minimal counterexample of a scope. Returns false if the scope is not shown to fail at
/// its failing call. `counterexample` is kept up to date, so that it is of use if the trials are
/// interrupted.
bool minimise(const Scope& scope, Trials& trials, Counterexample& counterexample);

}  // namespace plumbline::explaining
