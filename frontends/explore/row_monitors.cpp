#include "row_monitors.hpp"

#include <limits>
#include <utility>

namespace plumbline::exploring {
namespace {

Value known_part(const Value& value) {
  if (!value.is(Value::Type::object)) return value;
  Value known = Value::object();
  for (const Member& member : value.members()) {
    if (ess::is_determined(member.value)) known.put(member.name, known_part(member.value));
  }
  return known;
}

Value state_of_row(const ess::System& system, Index entity, const ess::Row& row) {
  if (row.empty()) return Value::object({{"state", "absent"}});
  Value state = Value::object();
  for (std::size_t i = 0; i < row.size(); ++i) {
    const ess::Field& field = system.entities[entity].fields[i];
    const bool absent = row[i] == ess::unwritten() && system.is_optional(field.type);
    state.put(field.name, absent ? Value() : row[i]);
  }
  return known_part(state);
}

}  // namespace

/// A trace begins with the row absent, and a step that changes nothing adds no state.
Finding RowMonitors::add_state(Index entity, const Value& identity, const ess::Row& row) {
  const std::string name = "`" + system_.entities[entity].name + "` " + to_json(identity);
  if (!traces_.contains(name)) {
    traces_.emplace(name, RowTrace{ltl::Monitor<Value>(formula_)});
    if (Finding finding = add_state(entity, identity, {})) return finding;
  }
  auto& [monitor, last] = traces_.at(name);
  const Value state = state_of_row(system_, entity, row);
  const std::optional<Value> previous = std::exchange(last, state);
  if (previous == state || monitor.step(state) != ltl::Validity::definitely_false)
    return std::nullopt;
  const ltl::Report report{monitor.evaluation(),
                           ltl::Failure{monitor.states() - 1, 0, "", previous, state}};
  return Disagreement{"formula", "the states of " + name + " make the formula false",
                      ltl::to_value(report), ltl::to_text(report)};
}

Finding RowMonitors::step(const ess::Store& store, std::span<const ess::Change> changes) {
  for (const auto& [entity, position, after] : changes) {
    if (entity_ != none && entity != entity_) continue;
    Finding finding;
    if (position != none) {
      const Value& before = store.rows(entity)[position][ess::identity_field];
      if (after.empty() || after[ess::identity_field] != before)
        finding = add_state(entity, before, {});
    }
    if (!finding && !after.empty()) finding = add_state(entity, after[ess::identity_field], after);
    if (finding) return finding;
  }
  return std::nullopt;
}

std::unique_ptr<Checker> checker_of(const Plan& plan) {
  // Concurrent clients never pause, so no number of their reads gives an eventual view the time to
  // converge. The sequential explorer tests that it does.
  std::unique_ptr<Checker> checker =
      ess::make_checker(plan.specification, {.settle = std::numeric_limits<std::uint32_t>::max()});
  if (plan.options.ltl.empty()) return checker;
  std::optional<std::set<std::string>> commands;
  if (plan.ltl_entity != none) commands.emplace();
  for (const ess::Command& command : plan.system.commands) {
    for (const ess::Outcome& outcome : command.outcomes) {
      if (commands && outcome.subject.entity == plan.ltl_entity) commands->insert(command.name);
    }
  }
  return ltl::keeping(std::move(checker), plan.options.ltl, std::move(commands));
}

}  // namespace plumbline::exploring
