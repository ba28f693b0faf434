#pragma once

// What a step is told about a call: its command, its answer, and what else was recorded.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/system.hpp"

namespace plumbline::ess {

/// How a command's calls name their subjects.
struct Naming {
  /// The ways in which its outcomes name their subjects. A generated identity has no input.
  std::vector<Address> addresses;
  /// The addresses have different inputs, so that a subject_key may be any of them.
  bool manifold = false;
  /// The caller may pass the empty text as the identity.
  bool may_be_empty = false;
  bool constrained = false;  ///< not every text is an identity
  bool replays = false;      ///< an outcome does
};

/// Gives an empty naming for a command that is unsupported.
Naming naming_of(const System& system, const Command& command);

/// A command with an answer. The calls of one shape differ only in subject and recorded details.
struct CallShape {
  Index command = none;
  Index outcome = none;  ///< `none` if the answer is unknown or undeclared
  bool undeclared = false;
  /// The subject was not recorded, as for a creation that was refused or never answered.
  bool anonymous = false;
  Index unanswered = none;  ///< the same shape without its answer
};

/// The identity of an entity that a subject_key spells: JSON, unless the identity is a text.
Value identity_of(const System& system, Index entity, const Value& name);
bool has_textual_identity(const System& system, Index entity);
bool has_uuid_identity(const System& system, Index entity);
/// Whether every text is a value of the type with this number, and nothing else is.
bool admits_every_text(const System& system, Index number);

/// Whether a field of an emitted event repeats the identity of the call's subject.
bool publishes_subject(const System& system, const Command& command, const Outcome& outcome,
                       Index event, const Assignment& source);

/// A recorded payload field that only a step can check, since it depends on the store or on an
/// input that was not recorded.
struct Published {
  Index event;  ///< among the outcome's
  const Assignment* source;
  Value value;
};

/// Everything that a call's step reads. A part that was not recorded, or that nothing reads, is
/// left out, so that calls share their kind.
struct CallKind {
  enum class Replay : std::uint8_t {
    barred,
    linked,    ///< once its request has had the original answer
    unlinked,  ///< possibly, as the history records no retries
  };

  CallShape shape;
  Value subject;  ///< its name, in a joint partition
  std::optional<std::vector<Value>> input;
  /// Values for some inputs, in place of what was or was not recorded. They are no part of the key.
  std::vector<std::pair<Index, Value>> given;
  Value now;
  std::vector<Published> published;
  std::vector<Index> closed;  ///< external outcomes that nobody had arranged
  Index request = none;       ///< its number in the partition
  Replay replay = Replay::barred;
  bool vouched = false;  ///< see Grouping::is_vouched_for()
  /// Why what was recorded fits no state at all; empty if it may.
  std::string flaw;

  /// Equal keys mean equal kinds.
  [[nodiscard]] std::string key() const;
};

/// Whether a call of this shape may have an outcome of which `test` holds.
template <class Test>
bool may_answer(const System& system, const CallShape& shape, Test test) {
  const std::vector<Outcome>& outcomes = system.commands[shape.command].outcomes;
  if (shape.outcome != none) return test(outcomes[shape.outcome]);
  return !shape.undeclared && std::any_of(outcomes.begin(), outcomes.end(), test);
}

inline bool creates(const Outcome& outcome, Index entity) {
  return outcome.subject.effect == Effect::creates && outcome.subject.entity == entity;
}

/// Whether an outcome may delete a row of the entity, or give it another key.
bool removes(const Outcome& outcome, Index entity);

}  // namespace plumbline::ess
