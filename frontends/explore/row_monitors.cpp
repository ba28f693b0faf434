#include "row_monitors.hpp"

#include <limits>
#include <map>

#include <plumbline/ltl/text.hpp>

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

struct RowTrace {
  explicit RowTrace(const ltl::Formula<Value>& formula) : monitor(formula) {}

  /// A step that changes nothing adds no state.
  Finding add(Value state, const std::string& row) {
    if (last == state) return std::nullopt;
    if (monitor.step(state) != ltl::Validity::definitely_false) {
      last = std::move(state);
      return std::nullopt;
    }
    const ltl::Report report{monitor.evaluation(),
                             ltl::Failure{monitor.states() - 1, 0, "", last, std::move(state)}};
    return Disagreement{"formula", "the states of " + row + " make the formula false",
                        ltl::to_value(report), ltl::to_text(report)};
  }

  ltl::Monitor<Value> monitor;
  std::optional<Value> last;
};

}  // namespace

struct RowMonitors::Rows {
  ltl::Formula<Value> formula;
  std::map<std::string, RowTrace> traces;  ///< by entity and identity
};

RowMonitors::RowMonitors(const Plan& plan)
    : system_(plan.system), rows_(new Rows{ltl::parse_formula(plan.options.ltl)}) {}

RowMonitors::~RowMonitors() = default;

Finding RowMonitors::step(const ess::Store& store, std::span<const ess::Change> changes) {
  const auto add = [&](Index entity, const Value& identity, const ess::Row& row) {
    const std::string name = "`" + system_.entities[entity].name + "` " + to_json(identity);
    const auto [trace, is_new] = rows_->traces.try_emplace(name, rows_->formula);
    const Finding start =
        is_new ? trace->second.add(state_of_row(system_, entity, {}), name) : std::nullopt;
    return start ? start : trace->second.add(state_of_row(system_, entity, row), name);
  };
  for (const auto& [entity, position, after] : changes) {
    Finding finding;
    if (position != none) {
      const Value& before = store.rows(entity)[position][ess::identity_field];
      if (after.empty() || after[ess::identity_field] != before) finding = add(entity, before, {});
    }
    if (!finding && !after.empty()) finding = add(entity, after[ess::identity_field], after);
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
  return ltl::keeping(std::move(checker), plan.options.ltl);
}

}  // namespace plumbline::exploring
