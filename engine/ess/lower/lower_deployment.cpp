// Lowers what belongs to the whole system and to no domain: bindings, components, workloads and
// preconditions.

#include <algorithm>

#include "lower/lower_values.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

void add_once(Value& all, const YamlNode& name, Value ir) {
  if (all.find(name.text()) != nullptr) name.refuse(excerpt(name.text()) + " is declared twice");
  all.put(name.text(), std::move(ir));
}

/// A binding and a component each have a key of their own for their name, and may use `name`.
const YamlNode& name_under(const YamlNode& node, std::string_view key) {
  if (node.find("name") == nullptr) return node[key];
  if (node.find(key) != nullptr) node[key].refuse("`name` says the same; write one of them");
  return node["name"];
}

Value surface(Lowering& lowering, const YamlNode& component, std::string_view side,
              std::string_view key) {
  const YamlNode* node = component.find(side);
  if (node == nullptr) return Value::array();
  lowering.allow_keys(*node, {key});
  return sorted_names(node->items_at(key));
}

Value lower_component(Lowering& lowering, const YamlNode& node) {
  lowering.allow_keys(node, {"component", "name", "owns", "accepts", "publishes", "reached_by",
                             "cli", "settings", "summary", "naming", "refs"});
  lowering.unconfirm_keys(node, {"cli", "settings", "refs"});
  Value component = Value::object({{"name", name_under(node, "component").text()},
                                   {"owns", surface(lowering, node, "owns", "domains")},
                                   {"accepts", surface(lowering, node, "accepts", "commands")},
                                   {"publishes", surface(lowering, node, "publishes", "events")}});
  if (node.text_at("reached_by") != "in_process") {
    put_some(component, "reached_by", node.text_at("reached_by"));
  }
  put_some(component, "cli", node.value["cli"]);
  component.put("naming", lower_naming(lowering, node));
  put_some(component, "settings", node.value["settings"]);
  put_some(component, "refs", node.value["refs"]);
  return component;
}

Value lower_workload(Lowering& lowering, const YamlNode& node) {
  lowering.allow_keys(node, {"replicas", "stateless", "requires"});
  const YamlNode* replicas = node.find("replicas");
  if (replicas != nullptr) lowering.allow_keys(*replicas, {"min", "max"});
  const Value& least = node.value["replicas"]["min"];
  if (least.is_null() || node.find("stateless") == nullptr) {
    lowering.unconfirmed.insert("a workload's defaults");
  }
  Value requirements = Value::array();
  for (const YamlNode& requirement : node.items_at("requires")) {
    for (const YamlNode& one : requirement.members()) {
      requirements.push(Value::object({{"kind", one.key}, {"name", one.text()}}));
    }
  }
  return Value::object({{"component", node.key},
                        {"replicas", Value::object({{"min", least.is_null() ? 1 : least},
                                                    {"max", node.value["replicas"]["max"]}})},
                        {"stateless", node.flag_at("stateless")},
                        {"requires", requirements}});
}

Value lower_precondition(Lowering& lowering, const YamlNode& node) {
  lowering.allow_keys(node, {"command", "as", "input"});
  const Value& command = resolve(lowering.commands, node["command"], "command");
  Value input = Value::object();
  Value fixtures = Value::object();
  for (const YamlNode& field : node.members_at("input")) {
    if (command.find("input") != nullptr) named(command["input"], field, field.key, "input");
    const bool fixed =
        !field.value["fixture"].is_null() && !command["fixture_inputs"][field.key].is_null();
    (fixed ? fixtures : input).put(field.key, fixed ? field.value["fixture"] : field.value);
  }
  Value precondition = Value::object({{"command", command["name"]}, {"outcome", nullptr}});
  if (const YamlNode* actor = node.find("as")) {
    precondition.put("actor", resolve(lowering.actors, *actor, "actor")["name"]);
  }
  // Without `as`, it is run by the first actor that may.
  for (const auto& [name, actor] : lowering.actors) {
    if (precondition["actor"].is_null() && is_among(command["name"], actor.ir["may"].items())) {
      precondition.put("actor", name);
    }
  }
  put_some(precondition, "input", as_ess_literal(input));
  put_some(precondition, "fixtures", as_ess_literal(fixtures));
  if (!fixtures.members().empty()) lowering.unconfirmed.insert("fixtures");
  return precondition;
}

}  // namespace

void lower_deployment(Lowering& lowering, std::span<const YamlNode> files, Value& ir) {
  lowering.current = nullptr;
  Value bindings = Value::object();
  Value components = Value::object();
  Value workloads = Value::object();
  Value preconditions = Value::array();
  for (const YamlNode& file : files) {
    for (const YamlNode& node : file.items_at("preconditions")) {
      preconditions.push(lower_precondition(lowering, node));
    }
    for (const YamlNode& node : file.items_at("bindings")) {
      const YamlNode& name = name_under(node, "id");
      add_once(bindings, name, lower_binding(lowering, node, name.text()));
    }
    for (const YamlNode& node : file.items_at("components")) {
      add_once(components, name_under(node, "component"), lower_component(lowering, node));
    }
    const YamlNode* topology = file.find("topology");
    if (topology == nullptr) continue;
    lowering.allow_keys(*topology, {"workloads"});
    for (const YamlNode& node : topology->members_at("workloads")) {
      workloads.put(node.key, lower_workload(lowering, node));
    }
  }
  ir.put("bindings", sorted_by_key(bindings));
  ir.put("components", sorted_by_key(components));
  ir.put("workloads", sorted_by_key(workloads));
  put_some(ir, "preconditions", preconditions);
}

}  // namespace plumbline::ess
