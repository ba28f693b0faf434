#pragma once

// The machine through which the search steps an ESS model.

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <plumbline/detail/machine.hpp>

#include "check/model.hpp"
#include "check/views/queries.hpp"
#include "symbolic/transition.hpp"

namespace plumbline::ess {

/// Steps an ESS model. Its states are symbolic, and its first kinds are the shapes of calls.
///
/// Where nothing reads an identity, a subject's row goes by any_subject(), so that one partition's
/// states and kinds serve for the next.
class StoreMachine final : public Machine {
 public:
  explicit StoreMachine(const Model& model);

  Numbering load(std::span<const Entry> entries, Fidelity fidelity,
                 std::span<KindId> kinds) override;
  [[nodiscard]] std::span<const Kind> kinds() const override { return facts_; }
  void start(Successors& out) override;
  void step(StateId state, KindId kind, Successors& out) override;
  [[nodiscard]] std::size_t bytes() const override {
    return bytes_ + state_ids_.bytes() + detailed_ids_.bytes() + cached_kinds_.bytes();
  }

  std::string describe(StateId state) override;
  std::optional<Value> to_value(StateId state) override;
  std::string objection(StateId state, KindId kind) override;
  /// Whether a state puts a subject's row in the answer to a query. `attested` says that an
  /// answered call made or needed the row.
  Visibility visibility(StateId state, const RowFilter& filter, ValueId subject, bool attested);
  /// A field of a subject's row. It is null if there is no such row, and undetermined() if a row
  /// whose identity or start is not known may be it.
  Value stored(StateId state, Index entity, ValueId subject, Index field);
  /// Adds the cases of a state in which some observations are true. `filters` is by query.
  void observe(StateId state, std::span<const RowFilter> filters,
               std::span<const Observation> observations, Successors& out);

 private:
  using Action = std::function<void(Transition&)>;

  Numbering turn_to(std::span<const Entry> entries, Fidelity fidelity);
  KindId detailed_kind(Entry entry);
  KindId read_kind(Entry entry);
  void list_named(std::span<const Entry> entries);
  [[nodiscard]] CallKind kind_at(KindId kind) const;

  [[nodiscard]] Value identity_for(Index entity, ValueId subject) const;

  StateId number(Canonical canonical);
  /// Adds the states that `action` leads to. With `stays`, or with `may_idle` if it has no effect,
  /// that is the state that it began in.
  void branch(StateId state, const Action& action, bool stays, bool may_idle, Successors& out);
  void add_unrecorded_steps(Successors& out);
  Successors prepared_starts();
  [[nodiscard]] Value row_value(Index entity, const Row& row, Fidelity fidelity) const;

  const Model& model_;
  const Calls& calls_;
  std::optional<Fidelity> fidelity_;
  Setting setting_;
  bool shared_ = false;  ///< the states and kinds do not depend on the partition
  bool prepared_ = false;
  std::optional<ValueId> subject_;

  /// By entity: some state of a joint partition has had a row whose identity is unknown.
  std::vector<bool> had_unnamed_;
  std::deque<SymbolicState> states_;
  KeyInterner state_ids_;
  std::vector<Kind> facts_;
  std::vector<CallKind> detailed_;  ///< the kinds after the shapes
  KeyInterner detailed_ids_;
  KindCache cached_kinds_;
  std::vector<ValueId> input_;
  std::unordered_map<CallId, Index> requests_;
  std::size_t bytes_ = 0;
};

}  // namespace plumbline::ess
