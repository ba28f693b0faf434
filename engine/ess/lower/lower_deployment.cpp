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

/// The first part of a binding that is more than an event, a command and a plain mapping.
std::string richer_binding_construct(const YamlNode& node) {
  for (const YamlNode& trigger : node["when"].members()) {
    if (trigger.key != "event") return "when." + trigger.key;
  }
  for (const std::string_view key : {"selections", "selection_inputs", "context"}) {
    if (node.find(key) != nullptr) return std::string(key);
  }
  for (const YamlNode& source : node.members_at("mapping")) {
    if (source.value.is(Value::Type::object)) return "mapping." + source.key;
  }
  return {};
}

void put_failure_policy(Lowering& lowering, const YamlNode& node, Value& binding) {
  if (!node.value.is(Value::Type::object)) {
    binding.put("failure", one_of(node, {"retry", "drop", "escalate"}));
    return;
  }
  if (node.members().empty()) node.refuse("write `retry`, `drop` or `escalate`");
  const YamlNode* escalate = node.find("escalate");
  binding.put("failure", node.members()[0].key);
  if (escalate == nullptr || node.members().size() > 1 || escalate->members().size() > 1) {
    lowering.unconfirmed.insert("on_failure");
  } else {
    binding.put("escalation", resolve(lowering.events, (*escalate)["emits"], "event")["name"]);
  }
}

Value lower_binding(Lowering& lowering, const YamlNode& node) {
  Declaration own;
  lowering.current = &own;
  lowering.allow_keys(node, {"id", "when", "invoke", "mapping", "delivery", "on_failure", "summary",
                             "naming", "refs", "selections", "selection_inputs", "context"});
  lowering.unconfirm_keys(node, {"refs"});
  lowering.allow_keys(node["invoke"], {"command"});
  const Value& command = resolve(lowering.commands, node["invoke"]["command"], "command");
  std::string richer = richer_binding_construct(node);
  if (richer.empty() && command.find("input") == nullptr) richer = command["name"].text();
  Value mapping = Value::array();
  if (richer.empty()) {
    const Value& event = resolve(lowering.events, node["when"]["event"], "event");
    mapping = lower_assignments(lowering, node.find("mapping"), command["input"],
                                {.input = event["fields"], .input_prefix = "event"});
  } else {
    lowering.note_later(richer);
  }
  Value binding = Value::object({{"name", node["id"].text()},
                                 {"event", node["when"].text_at("event")},
                                 {"command", command["name"]},
                                 {"mapping", mapping},
                                 {"delivery", node["delivery"].text()}});
  put_failure_policy(lowering, node["on_failure"], binding);
  binding.put("naming", lower_naming(lowering, node));
  put_some(binding, "refs", node.value["refs"]);
  put_some(binding, "unsupported", own.later);
  lowering.current = nullptr;
  return binding;
}

Value surface(Lowering& lowering, const YamlNode& component, std::string_view side,
              std::string_view key) {
  const YamlNode* node = component.find(side);
  if (node == nullptr) return Value::array();
  lowering.allow_keys(*node, {key});
  return sorted_names(node->items_at(key));
}

Value lower_component(Lowering& lowering, const YamlNode& node) {
  lowering.allow_keys(node, {"component", "owns", "accepts", "publishes", "reached_by", "cli",
                             "settings", "summary", "naming", "refs"});
  lowering.unconfirm_keys(node, {"cli", "settings", "refs"});
  Value component = Value::object({{"name", node["component"].text()},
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
    const Value& fixture = field.value["fixture"];
    (fixture.is_null() ? input : fixtures)
        .put(field.key, fixture.is_null() ? field.value : fixture);
  }
  Value precondition = Value::object({{"command", command["name"]}, {"outcome", nullptr}});
  if (const YamlNode* actor = node.find("as")) {
    precondition.put("actor", resolve(lowering.actors, *actor, "actor")["name"]);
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
      add_once(bindings, node["id"], lower_binding(lowering, node));
    }
    for (const YamlNode& node : file.items_at("components")) {
      add_once(components, node["component"], lower_component(lowering, node));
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
