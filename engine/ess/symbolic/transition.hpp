#pragma once

// One symbolic step: a call, a binding or an interference, run on the interpreter.

#include <span>
#include <utility>
#include <vector>

#include "symbolic/constraints.hpp"
#include "symbolic/kind.hpp"
#include "symbolic/relevance.hpp"

namespace plumbline::ess {

/// The name that a subject goes by in states that many subjects share.
const Value& any_subject();

/// A change to a row by something other than a call that names it.
struct Interference {
  Index entity = none;
  Value from;  ///< a state, or null for no row
  Value to;
  std::vector<Index> fields;  ///< those that it may give any value
};

/// How a model departs from the specification.
enum class Approximation : std::uint8_t {
  exact,
  /// An under-approximation, in which no binding fires twice for one event. Only its passes count.
  single_delivery,
  /// An over-approximation, in which each subject is by itself, other rows may hold anything, and
  /// interference may come at any time. Only its violations count.
  isolated,
  /// An over-approximation, in which a few rows meet every call that may change them, and other
  /// rows may hold anything. Only its violations count.
  few_rows,
};

/// What the steps of one partition have in common.
struct Setting {
  const System* system = nullptr;
  std::span<const Naming> namings;  ///< by command
  const Relevance* relevance = nullptr;
  bool open_start = false;
  bool isolated = false;    ///< the rows that are not named may hold anything
  bool redelivers = false;  ///< a binding that is delivered at least once may fire again
  bool joint = false;
  /// Unless the partition is joint: the name of its subject. It has no other rows.
  Value subject;
  /// With an open start or in isolation: the entities and identities that are kept track of.
  std::vector<std::pair<Index, Value>> named;

  [[nodiscard]] Value identity(Index entity, const Value& name) const {
    return name == any_subject() ? name : identity_of(*system, entity, name);
  }
};

/// One run of the interpreter from a state, under one leaf of a tree of choices.
class Transition : public ConstraintSolver {
 public:
  Transition(const Setting& setting, SymbolicState state, Choices& choices)
      : ConstraintSolver(*setting.system, std::move(state), choices),
        setting_(setting),
        relevance_(*setting.relevance) {}

  /// Takes a call. The run is dead if the call cannot give its answer.
  void call(const CallKind& kind);
  /// Fires one of the state's triggers.
  void fire(std::size_t trigger);
  /// Lets something that is not one of its own calls change an isolated subject.
  void interfere(const Interference& interference);
  /// With an open start, settles how the partition's named rows start.
  void settle_named(Index entity = none);
  /// Whether the run changed anything but what is known of the unknowns.
  [[nodiscard]] bool had_effect() const { return had_effect_; }

  Index find(Index entity, const Value& identity) override;
  Index find_alike(Index entity, const Value& identity, const Guard& guard) override;
  bool scan(Index entity, bool deciding) override;
  [[nodiscard]] bool matters(const SetEffect& effect) const override {
    return relevance_.matters[effect.number];
  }

 protected:
  Index first_sight(Index entity, const Value& identity);
  bool is_same(const Value& a, const Value& b, bool instants = false);

 private:
  /// The subject of the call at hand, if it has one.
  struct Named {
    const Address* address = nullptr;
    Value identity;
  };

  std::vector<Value> input_of(Index command, const std::optional<std::vector<Value>>& recorded);
  Named name_subject(const CallKind& kind, std::vector<Value>& input);
  void execute(const CallKind& kind, std::span<const Value> input, const Named& named);
  void check_published(const CallKind& kind, const Step& step);
  void retain(const CallKind& kind, Index outcome);
  void commit(Step step);
  void check_invariants(const Change& change);
  void complete(Index entity, Row& row);
  [[nodiscard]] bool repeats(Index binding) const;
  void forget_other_subjects();

  bool is_other(Index entity, const Value& identity);

  const Setting& setting_;
  const Relevance& relevance_;
  bool had_effect_ = false;
};

}  // namespace plumbline::ess
