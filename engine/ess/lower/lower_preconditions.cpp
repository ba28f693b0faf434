#include <optional>

#include "interpret/interpreter.hpp"
#include "ir/read_ir.hpp"
#include "lower/lowering.hpp"

namespace plumbline::ess {
namespace {

/// The first success whose input guard the input does not rule out; one that creates a missing row
/// comes first, since nothing has run before.
std::string selected_success(const System& system, const YamlNode& node, const Value& input) {
  const Command& command = system.commands[index_of(system.commands, node["command"].text())];
  if (!command.unsupported.empty()) {
    node.refuse("every history starts with this command, but it " + command.unsupported);
  }
  std::vector<Value> values;
  values.reserve(command.input.size());
  for (const Field& field : command.input) {
    values.push_back(conform(system, field.type, input[field.name]).value_or(undetermined()));
  }
  std::vector<Index> tried = command.accepting;
  if (command.unknown_instance != none &&
      command.outcomes[command.unknown_instance].subject.effect == Effect::creates) {
    tried.insert(tried.begin(), command.unknown_instance);
  }
  if (command.otherwise != none) tried.push_back(command.otherwise);
  tried.insert(tried.end(), command.on_subject.begin(), command.on_subject.end());
  for (const Index index : tried) {
    const Outcome& outcome = command.outcomes[index];
    if (outcome.error || outcome.condition.kind == Condition::Kind::external) continue;
    if (evaluate(outcome.condition.input, {.input = values}) != Truth::no) return outcome.name;
  }
  node.refuse("its input selects no outcome that succeeds");
}

}  // namespace

void lower_preconditions(Lowering& lowering, const YamlNode& header, Value& ir) {
  const std::span<const YamlNode> nodes = header.items_at("preconditions");
  if (nodes.empty()) return;
  const System system = read_ir(ir, lowering.format);
  Value preconditions = Value::array();
  for (const YamlNode& node : nodes) {
    lowering.allow_keys(node, {"command", "as", "input"});
    const Value& command = resolve(lowering.commands, node["command"], "command");
    Value input = Value::object();
    Value fixtures = Value::object();
    for (const YamlNode& field : node.members_at("input")) {
      if (command.find("input") != nullptr) named(command["input"], field, field.key, "input");
      const Value& fixture = field.value["fixture"];
      (fixture.is_null() ? input : fixtures)
          .put(field.key, fixture.is_null() ? field.value : fixture);
    }
    Value precondition = Value::object(
        {{"command", command["name"]}, {"outcome", selected_success(system, node, input)}});
    if (const YamlNode* actor = node.find("as")) {
      precondition.put("actor", resolve(lowering.actors, *actor, "actor")["name"]);
    }
    put_some(precondition, "input", as_ess_literal(input));
    put_some(precondition, "fixtures", as_ess_literal(fixtures));
    if (!fixtures.members().empty()) lowering.unconfirmed.insert("fixtures");
    preconditions.push(precondition);
  }
  ir.put("preconditions", preconditions);
}

}  // namespace plumbline::ess
