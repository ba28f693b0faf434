#pragma once

// Shrinks some calls that fail, from one given start, until none of them can go.

#include <memory>
#include <optional>
#include <span>

#include "explain/trials.hpp"

namespace plumbline::explaining {

/// Some calls that are a violation alone, and linearizable once the failing one is open.
struct Counterexample {
  /// Those that were in flight when the failing call returned are open.
  Entries entries;
  /// The model from whose start they fail, unless that is the history's own.
  std::shared_ptr<const BoundModel> model;
  /// These four are as in Shrunk.
  std::optional<Value> initial;
  bool from_any_state = false;
  bool conclusive = false;
  bool minimal = false;
};

/// The calls among which a counterexample is sought.
struct Scope {
  const BoundModel& model;
  CallId failing;
  /// Part of the prefix that the failing call ends.
  Entries entries;
  /// See producers_of(). They need not be among the entries.
  std::span<const CallId> producers;
  /// Whether what is kept must still fail when the rest of the scope is put back as optional.
  bool put_back = true;
  /// If the entries are already known to fail at the failing call: an order of what comes before.
  const std::vector<CallId>* order = nullptr;
  /// See readers_among(). They are given for a model that does not know them.
  std::vector<CallId> readers;
};

/// Whether the calls are a violation even with the rest of `background` put back as optional.
Decision decide_in_background(const BoundModel& model, std::span<const Entry> kept,
                              std::span<const Entry> background, Trials& trials);

/// Whether some of the entries bring about a state in which the failing one gives its answer.
bool answer_can_arise(const BoundModel& model, Entries entries, CallId failing, Trials& trials);

/// Sets the entries of `found`, which says how the scope starts, and whether they are minimal.
/// If it says `conclusive`, the scope is known to fail. Any other gives false unless it is shown to
/// fail at its failing call. The entries are kept up to
/// date, so that they are of use if the trials are interrupted.
bool minimise(const Scope& scope, Trials& trials, Counterexample& found);

}  // namespace plumbline::explaining
