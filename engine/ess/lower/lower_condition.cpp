// Lowers the keys of an outcome that say when it applies.

#include <array>

#include "ir/operand.hpp"
#include "lower/lower_values.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

constexpr std::array<std::string_view, 4> marker_keys = {"wrong_state", "unknown_instance",
                                                         "existing_instance", "input_absent"};
constexpr std::array<std::string_view, 5> guard_keys = {
    "external", "when_subject_state", "when_state_changes", "when_subject", "when_related"};

/// The one key, apart from `when`, that gives the outcome its condition.
const YamlNode* condition_key(Lowering& lowering, const YamlNode& outcome) {
  std::vector<const YamlNode*> present;
  for (const std::string_view key : marker_keys) {
    if (outcome.flag_at(key)) present.push_back(outcome.find(key));
  }
  if (!present.empty() && outcome.find("when") != nullptr) present.push_back(outcome.find("when"));
  for (const std::string_view key : guard_keys) {
    if (const YamlNode* node = outcome.find(key)) present.push_back(node);
  }
  if (present.size() > 1) {
    if (lowering.format <= covered_format) {
      present[1]->refuse("cannot be combined with " + excerpt(present[0]->key));
    }
    lowering.note_later(present[0]->key + " with " + present[1]->key);
  }
  return present.empty() ? nullptr : present[0];
}

Value held_states(const YamlNode& node, const Value& entity) {
  const std::vector<std::string> states = names_in(entity["lifecycle"]["states"]);
  if (!node.value.is(Value::Type::array)) return one_of(node, states);
  for (const YamlNode& state : node.items()) one_of(state, states);
  return sorted_names(node.items());
}

Value state_change(const YamlNode& node, const Value& transition, const Value& when) {
  if (transition.is_null()) node.refuse("needs `moves` in the same outcome");
  Value states = Value::array();
  for (const Value& state : transition["from"].items()) {
    if ((state != transition["to"]) == node.boolean()) states.push(state);
  }
  return Value::object(
      {{"kind", "state_change"}, {"changes", node.value}, {"states", states}, {"predicate", when}});
}

Value subject_condition(Lowering& lowering, const YamlNode& node, const Sources& sources,
                        const Value& when) {
  const Value fields = row_fields(sources.entity);
  if (const YamlNode* predicate = node.find("predicate")) {
    lowering.allow_keys(node, {"predicate"});
    Value condition = Value::object(
        {{"kind", "subject_predicate"},
         {"predicate", lower_predicate(lowering, *predicate, {fields, sources.input})}});
    if (!when.is_null()) condition.put("input", when);
    return condition;
  }
  lowering.allow_keys(node, {"field", "equals", "predicate"});
  const YamlNode& field = node["field"];
  const Value type = type_at(lowering, fields, field, field.text());
  return Value::object(
      {{"kind", "subject_field"},
       {"field", field.text()},
       {"equals", one_of(node["equals"], names_in(underlying(lowering, type)["variants"]))},
       {"predicate", when}});
}

Value row_set_test(Lowering& lowering, const YamlNode& node, const Sources& sources) {
  const YamlNode* count = node.find("count");
  const YamlNode* each = node.find("forall");
  const YamlNode* exists = node.find("exists");
  if (static_cast<int>(count != nullptr) + (each != nullptr) + (exists != nullptr) != 1) {
    node.refuse("write one of `exists`, `count` and `forall`");
  }
  if (exists != nullptr) return keyed("exists", exists->boolean());
  if (each != nullptr) {
    const Value& entity = resolve(lowering.entities, node["entity"], "entity");
    return keyed("forall", lower_predicate(lowering, *each, sources.over(entity)));
  }
  const std::span<const YamlNode> bounds = count->members();
  const auto comparison = bounds.size() == 1 ? parse_comparison(bounds[0].key) : std::nullopt;
  if (!comparison) count->refuse("write one comparison, such as `{gte: 2}`");
  const std::string word(comparison_words[static_cast<std::size_t>(*comparison)]);
  return Value::object({{"count", Value::object({{word, bounds[0].integer()}})}});
}

Value related_condition(Lowering& lowering, const YamlNode& node, const Sources& sources) {
  if (node.find("entity") != nullptr) {
    lowering.allow_keys(node, {"entity", "where", "exists", "count", "forall"});
    lowering.unconfirmed.insert("related_set");
    return Value::object({{"kind", "related_set"},
                          {"selection", lower_selection(lowering, node, sources)},
                          {"test", row_set_test(lowering, node, sources)}});
  }
  lowering.allow_keys(node, {"via", "exists", "predicate", "entity"});
  const auto [via, entity] = lower_reference(lowering, node["via"], sources);
  const YamlNode* predicate = node.find("predicate");
  if (predicate == nullptr ? node.value["exists"] != false : node.find("exists") != nullptr) {
    node.refuse("write either `exists: false` or a `predicate`");
  }
  Value test = "absent";
  if (predicate != nullptr) {
    const Value holds = lower_predicate(lowering, *predicate, sources.over(entity));
    test = Value::object({{"holds", keyed("predicate", holds)}});
  }
  return Value::object(
      {{"kind", "related"}, {"via", via}, {"entity", entity["name"]}, {"test", test}});
}

}  // namespace

Value lower_condition(Lowering& lowering, const YamlNode& outcome, const Value& subject,
                      const Sources& sources) {
  Value when;
  if (const YamlNode* guard = outcome.find("when")) {
    when = lower_predicate(lowering, *guard,
                           {.bare = sources.input, .input = sources.input, .bare_is_input = true});
  }
  const YamlNode* node = condition_key(lowering, outcome);
  if (node == nullptr) {
    if (when.is_null()) return keyed("kind", "otherwise");
    return Value::object({{"kind", "when"}, {"predicate", when}});
  }
  if (node->key == "external") {
    if (when.is_null()) return Value::object({{"kind", "external"}, {"cause", node->text()}});
    return Value::object({{"kind", "external_when"}, {"cause", node->text()}, {"predicate", when}});
  }
  if (!node->key.starts_with("when_")) return keyed("kind", node->key);
  if (node->key == "when_related") {
    Value condition = related_condition(lowering, *node, sources);
    if (!when.is_null()) condition.put("input", when);
    return condition;
  }
  if (sources.entity.is_null()) node->refuse("no outcome of this command addresses a row to read");
  if (node->key == "when_subject") return subject_condition(lowering, *node, sources, when);
  if (node->key == "when_state_changes") return state_change(*node, subject["transition"], when);
  return Value::object({{"kind", "subject_state"},
                        {"state", held_states(*node, sources.entity)},
                        {"predicate", when}});
}

std::string_view test_strategy(const Value& condition) {
  const std::string& kind = condition["kind"].text();
  if (kind == "otherwise") return "default_branch";
  if (kind == "when") return "construct_input";
  if (kind == "wrong_state") return "arrange_state";
  if (kind == "unknown_instance") return "send_unknown_identity";
  if (kind == "existing_instance") return "send_existing_identity";
  if (kind == "input_absent") return "send_no_input";
  if (kind == "subject_state" || kind == "state_change") return "construct_input_in_state";
  if (kind.starts_with("subject")) return "observe_subject_fact";
  return kind.starts_with("external") ? "inject_fault" : "arrange_related_row";
}

}  // namespace plumbline::ess
