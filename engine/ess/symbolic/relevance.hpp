#pragma once

// What a state must keep of a row, and a kind of a call, for the answers of one history.

#include <algorithm>
#include <string>
#include <vector>

#include "ir/system.hpp"

namespace plumbline::ess {

/// Which parts of a specification a history uses.
struct Usage {
  std::vector<bool> called;     ///< by command
  std::vector<bool> publishes;  ///< by command: some call has recorded events
  std::vector<bool> read;       ///< by view
  bool all_inputs = true;       ///< every call has a recorded input
};

/// Whether a recorded value of a payload field is checked by a step, rather than against the call's
/// own record or not at all.
bool needs_step(const System& system, const Usage& usage, const Command& command,
                const Outcome& outcome, Index event, const Assignment& source);

/// What can bear on the answers of some commands. The rest is left out of states and kinds.
struct Relevance {
  /// By command: it is called, or else a binding or a precondition may run it.
  std::vector<bool> runs;
  std::vector<bool> fires;                ///< by binding: it may change a row
  std::vector<bool> matters;              ///< by set effect
  std::vector<std::vector<bool>> kept;    ///< by entity and field
  std::vector<std::vector<bool>> inputs;  ///< by command and input
  /// By command: a guard reads a stored field other than `state`, or another row.
  std::vector<bool> inspects;
  std::vector<bool> reads_clock;  ///< by command
  /// By command: an invariant of one of its inputs or entities that could not be compiled, or null.
  std::vector<const Guard*> unusable;
  /// Something reads an identity, so that subjects cannot share their states.
  bool identities = false;
  bool any_fires = false;
  bool redelivers = false;  ///< some binding that fires is delivered at least once
  /// A kept field may get a value that no input gives it.
  bool invents = false;
  /// Why a binding or a precondition that might explain a call cannot be run; empty if all can.
  std::string unsupported;

  /// Whether an outcome leaves everything that is kept as it is.
  [[nodiscard]] bool is_inert(const Outcome& outcome) const;
};

Relevance find_relevance(const System& system, const Usage& usage);

/// The same, but also keeping the fields that can be shown at no cost to any other subject.
Relevance with_shown_fields(const System& system, const Usage& usage, const Relevance& relevance);

inline bool may_repeat(const Binding& binding) { return binding.delivery == "at_least_once"; }

/// Calls `visit` with each RowEffect of an outcome that has an entity, and with that SetEffect if
/// it is one, or else nullptr.
template <class Visit>
void for_each_effect(const Outcome& outcome, Visit visit) {
  if (outcome.subject.entity != none)
    visit(outcome.subject, static_cast<const SetEffect*>(nullptr));
  if (outcome.instances) visit(*outcome.instances, &*outcome.instances);
  for (const SetEffect& effect : outcome.affects) visit(effect, &effect);
}

/// The entity of the row that `{subject: f}` reads in one of an outcome's effects.
inline Index at_hand(const Outcome& outcome, const RowEffect& effect, Index addressed) {
  const bool is_instances = outcome.instances && &effect == &*outcome.instances;
  return is_instances || addressed == none ? effect.entity : addressed;
}

/// Calls `visit` with an assignment and all its parts.
template <class Visit>
void for_each_part(const Assignment& assignment, const Visit& visit) {
  visit(assignment);
  for (const Assignment& part : assignment.parts) for_each_part(part, visit);
}

/// Whether an assignment holds the number of rows that a set effect changed.
inline bool counts_rows(const Assignment& assignment) {
  return assignment.kind == Assignment::Kind::changed ||
         std::any_of(assignment.parts.begin(), assignment.parts.end(), counts_rows);
}

}  // namespace plumbline::ess
