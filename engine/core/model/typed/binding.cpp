// Joins a user's model to a history, as a BoundModel.

#include <plumbline/detail/as_value.hpp>
#include <plumbline/detail/rules.hpp>

#include "cells/on_cells.hpp"
#include "model/typed/audit.hpp"
#include "model/typed/typed_machine.hpp"
#include "search/stretches.hpp"

namespace plumbline::typed {
namespace {

/// A partition's key is the number of the user's key, as a small integer.
class BoundRules : public BoundModel, public live::Resumable {
 public:
  BoundRules(std::unique_ptr<Rules> rules, const History& numbered, const History& shown)
      : BoundModel(shown), rules_(std::move(rules)), numbered_(numbered) {}

  [[nodiscard]] std::string name() const override { return rules_->name(); }

  [[nodiscard]] std::string initial() const override {
    Meter meter;
    const std::unique_ptr<StateSpace> space = rules_->states(meter);
    Successors starts;
    space->start(starts);
    std::string words;
    for (const Successor start : starts) {
      words += (words.empty() ? "" : " or ") + space->describe(start.state);
    }
    return words;
  }

  [[nodiscard]] Partitions partitions() const override {
    const std::span<const std::uint32_t> key_of_input = rules_->keys();
    if (key_of_input.empty()) return BoundModel::partitions();
    Column<ValueId> keys(history().size());
    for (CallId call = 0; call < keys.size(); ++call) {
      keys[call] = small_integers + key_of_input[action_of(numbered_, call, false).input];
    }
    return partition_by(history(), keys);
  }

  [[nodiscard]] std::string subject(ValueId key) const override {
    if (rules_->keys().empty()) return BoundModel::subject(key);
    return words_of(rules_->key(key - small_integers));
  }

  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return make_machine(*rules_, numbered_, carried_);
  }
  void resume(const live::Starts& starts) override { carried_ = &starts; }
  [[nodiscard]] bool may_lack_facts() const override { return !rules_->on_cells(); }
  void add_strategies(Strategies& schedule, Watch& watch) const override {
    add_strategies_with_stretches(*this, watch, schedule);
  }

  void audit_facts(std::span<const Entry> entries, std::span<const CallId> order,
                   std::span<const CallId> near, Watch& watch) const override {
    audit(*rules_, numbered_, carried_, entries, order, near, watch);
  }

  [[nodiscard]] std::string describe(CallId call, bool with_output) const override {
    return rules_->describe(action_of(numbered_, call, with_output));
  }

  [[nodiscard]] std::optional<Call> spelled(CallId id) const override {
    if (&history() != &numbered_) return std::nullopt;
    const Action asked = action_of(numbered_, id, false);
    Spelling invocation = rules_->spell(asked);
    Call call = numbered_.call(id);
    call.operation = std::move(invocation.operation);
    call.input = std::move(invocation.value);
    if (call.status == Status::ok)
      call.output = rules_->spell(action_of(numbered_, id, true)).value;
    if (!rules_->keys().empty()) call.key = rules_->key(rules_->keys()[asked.input]);
    return call;
  }

  [[nodiscard]] std::unique_ptr<BoundModel> starting_from(const Value& state) const override {
    std::unique_ptr<Rules> rules = rules_->starting_from(state);
    return rules ? bind_rules(std::move(rules), numbered_, history()) : nullptr;
  }

 protected:
  std::unique_ptr<Rules> rules_;
  const History& numbered_;
  const live::Starts* carried_ = nullptr;
};

class BoundCellRules final : public cells::OnCells<BoundRules> {
 public:
  using OnCells::OnCells;

  [[nodiscard]] std::string initial() const override { return "as its cells declare"; }
  /// Its one fact, read_only(), is tested whenever a step is run.
  void audit_facts(std::span<const Entry> /*entries*/, std::span<const CallId> /*order*/,
                   std::span<const CallId> /*near*/, Watch& /*watch*/) const override {}
  Legal step(Cells& cells, CallId call, bool answered) const override {
    return rules_->step(cells, action_of(numbered_, call, answered));
  }
  [[nodiscard]] bool read_only(CallId call, bool answered) const override {
    return rules_->read_only(action_of(numbered_, call, answered));
  }
};

}  // namespace

std::unique_ptr<BoundModel> bind_rules(std::unique_ptr<Rules> rules, const History& numbered,
                                       const History& shown) {
  if (rules->on_cells()) return std::make_unique<BoundCellRules>(std::move(rules), numbered, shown);
  return std::make_unique<BoundRules>(std::move(rules), numbered, shown);
}

History spell_out(const Rules& rules, const History& numbered) {
  History spelled = numbered;
  const std::span<const std::uint32_t> key_of_input = rules.keys();
  for (CallId call = 0; call < numbered.size(); ++call) {
    const Action asked = action_of(numbered, call, false);
    const Spelling invocation = rules.spell(asked);
    spelled.operation[call] = spelled.values.intern_string(invocation.operation);
    spelled.input[call] = spelled.values.intern(invocation.value);
    if (numbered.status[call] == Status::ok) {
      const Spelling completion = rules.spell(action_of(numbered, call, true));
      spelled.output[call] = spelled.values.intern(completion.value);
    }
    if (!key_of_input.empty()) {
      spelled.key[call] = spelled.values.intern(rules.key(key_of_input[asked.input]));
    }
  }
  return spelled;
}

std::string describe_spelled(const Spelling& invocation, const Spelling& completion) {
  std::string words = invocation.operation;
  if (!invocation.value.is_null()) words += " " + to_edn(invocation.value);
  if (completion.value != invocation.value) words += " -> " + to_edn(completion.value);
  return words;
}

}  // namespace plumbline::typed
