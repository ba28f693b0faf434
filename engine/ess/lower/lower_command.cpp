// Lowers a command: its input, and each outcome's effects and messages, with the marks that ESS
// derives for its test generator.

#include <algorithm>

#include "ir/predicate.hpp"
#include "lower/lower_values.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

bool lists_name(std::span<const YamlNode> names, const std::string& name) {
  return std::ranges::count(names, name, &YamlNode::text) > 0;
}

bool group_selects(const Lowering& lowering, const YamlNode& group, const std::string& command) {
  if (lists_name(group.items_at("except"), command)) return false;
  if (const YamlNode* actor = group.find("actor")) {
    return lists_name(lowering.actors.at(actor->text()).node->items_at("may"), command);
  }
  if (const YamlNode* domain = group.find("domain"))
    return lowering.current->domain == domain->value;
  return lists_name(group["commands"].items(), command);
}

bool reads_caller(const Value& condition) {
  return (to_json(condition["predicate"]) + to_json(condition["input"])).find("caller.") !=
         std::string::npos;
}

/// The fields that `sets` may write: writing the identity re-keys the row.
Value writable_fields(const Value& entity) {
  Value fields = Value::array({entity["identity"]});
  for (const Value& field : entity["fields"].items()) fields.push(field);
  return fields;
}

class CommandLowerer {
 public:
  CommandLowerer(Lowering& lowering, const YamlNode& node) : lowering_(lowering), node_(node) {}

  Value lower() {
    lowering_.allow_keys(node_, {"name", "input", "response", "outcomes", "fixture_inputs",
                                 "naming", "summary", "refs"});
    lowering_.unconfirm_keys(node_, {"refs"});
    sources_.input = lower_fields(lowering_, node_.items_at("input"), "example");
    sources_.response = lower_fields(lowering_, node_.items_at("response"));
    Value examples = Value::object();
    for (const YamlNode& field : node_.items_at("input")) {
      if (const YamlNode* example = field.find("example")) {
        examples.put(field["name"].text(), example->value);
      }
    }
    Value command = Value::object({{"name", node_["name"].text()},
                                   {"domain", lowering_.current->domain},
                                   {"input", sources_.input}});
    put_some(command, "examples", as_ess_literal(examples));
    put_some(command, "fixture_inputs", as_ess_literal(node_.value["fixture_inputs"]));
    put_some(command, "response", sources_.response);
    command.put("outcomes", outcomes());
    command.put("naming", lower_naming(lowering_, node_));
    put_some(command, "refs", node_.value["refs"]);
    return command;
  }

 private:
  Value outcomes() {
    for (const YamlNode& outcome : node_["outcomes"].items()) written_.push_back(&outcome);
    if (written_.empty()) node_["outcomes"].refuse("a command needs an outcome");
    for (const auto& [name, group] : lowering_.outcome_groups) {
      if (!group_selects(lowering_, *group, node_["name"].text())) continue;
      for (const YamlNode& outcome : (*group)["outcomes"].items()) written_.push_back(&outcome);
    }
    for (const YamlNode* outcome : written_) {
      allow_outcome_keys(*outcome);
      const Value subject = subject_of(*outcome);
      if (sources_.entity.is_null() && subject["instance"]["from"] == "supplied") {
        sources_.entity = entity_of(subject);
      }
    }
    Value lowered = Value::array();
    for (const YamlNode* outcome : written_) push_named(lowered, lower_outcome(*outcome), *outcome);
    return lowered;
  }

  void allow_outcome_keys(const YamlNode& node) {
    // clang-format off
    lowering_.allow_keys(node, {
        "name", "when", "external", "before_row", "wrong_state", "unknown_instance",
        "existing_instance", "input_absent", "when_subject_state", "when_state_changes",
        "when_subject", "when_related", "creates", "moves", "updates", "preserves", "deletes",
        "into", "instance", "instances", "affects", "sets", "emits", "payload", "error", "refuses",
        "accepts", "compensates", "replays", "returns", "one_time_response", "summary", "refs"});
    // clang-format on
    lowering_.unconfirm_keys(node, {"before_row", "compensates", "refs"});
  }

  [[nodiscard]] const Value& entity_of(const Value& effect) const {
    return lowering_.entities.at(effect["entity"].text()).ir;
  }

  /// `entity`, `effect` and a move's `transition`; null if the node has no effect.
  [[nodiscard]] Value effect_of(const YamlNode& node) const {
    Value effect;
    for (const std::string_view key : {"creates", "moves", "updates", "preserves", "deletes"}) {
      const YamlNode* target = node.find(key);
      if (target == nullptr) continue;
      if (!effect.is_null()) target->refuse("cannot be combined with " + to_json(effect["effect"]));
      const std::string& text = target->text();
      const std::size_t end = key == "moves" ? text.rfind('.') : std::string::npos;
      const Value& entity = resolve(lowering_.entities, *target, text.substr(0, end), "entity").ir;
      effect = Value::object({{"entity", entity["name"]}, {"effect", key}});
      if (key != "moves") continue;
      effect.put("transition", named(entity["lifecycle"]["transitions"], *target,
                                     text.substr(end + 1), "transition"));
    }
    return effect;
  }

  [[nodiscard]] Value observed_instance(const YamlNode& node) const {
    const YamlNode& instance = node["instance"];
    for (const YamlNode& name : node.items_at("emits")) {
      const Value& event = resolve(lowering_.events, name, "event");
      if (const Value* field = find_named(event["fields"], instance.text())) {
        return Value::object({{"from", "observed"}, {"event", name.value}, {"field", *field}});
      }
    }
    instance.refuse("a creation names its row by a field of an event that it emits, and none has " +
                    excerpt(instance.text()));
  }

  [[nodiscard]] Value subject_of(const YamlNode& node) const {
    Value subject = effect_of(node);
    for (const std::string_view key : {"instance", "instances", "sets", "into"}) {
      if (subject.is_null() && node.find(key) != nullptr) {
        node[key].refuse("needs `creates`, `moves`, `updates`, `preserves` or `deletes` beside it");
      }
    }
    if (subject.is_null() || node.find("instances") != nullptr) return {};
    if (subject["effect"] != "creates") {
      const YamlNode& instance = node["instance"];
      const Value& field = named(sources_.input, instance, instance.text(), "input");
      subject.put("instance", Value::object({{"from", "supplied"}, {"field", field}}));
      return subject;
    }
    subject.put("instance", observed_instance(node));
    if (const YamlNode* into = node.find("into")) {
      subject.put("into", one_of(*into, names_in(entity_of(subject)["lifecycle"]["states"])));
    }
    return subject;
  }

  [[nodiscard]] Value replay_of(const YamlNode& node) const {
    const YamlNode* origin = node.find("replays");
    if (origin == nullptr) return {};
    std::vector<std::string> siblings;
    for (const YamlNode* sibling : written_) {
      if (sibling == &node) continue;
      siblings.push_back((*sibling)["name"].text());
      if (siblings.back() != origin->text()) continue;
      return Value::object({{"origin", origin->value}, {"subject", subject_of(*sibling)}});
    }
    return one_of(*origin, siblings);
  }

  Value lower_outcome(const YamlNode& node) {
    const std::string& name = node["name"].text();
    const Value subject = subject_of(node);
    const Value effect = effect_of(node);
    Sources sources = sources_;
    if (!effect.is_null()) sources.entity = entity_of(effect);
    const bool own_row = subject["instance"]["from"] == "supplied" || sources_.entity.is_null();
    const Value condition = lower_condition(lowering_, node, subject, own_row ? sources : sources_);
    if (lowering_.format >= 16) sources.present = present_inputs(condition);
    const Value replays = replay_of(node);
    const bool refusal = node.find("error") != nullptr;
    const bool replayed = std::any_of(written_.begin(), written_.end(), [&](const YamlNode* other) {
      return other->value["replays"] == name;
    });

    Value outcome = Value::object({{"name", name}, {"condition", condition}});
    put_some(outcome, "subject", subject);
    put_some(outcome, "replays", replays);
    put_some(outcome, "retains_result", replayed || !replays.is_null());
    put_some(outcome, "complete_refusal",
             refusal && ((lowering_.format >= 7 && condition["kind"] == "wrong_state") ||
                         (lowering_.format >= 23 && condition["kind"] == "subject_predicate" &&
                          subject.is_null())));
    outcome.put("test_strategy", replays.is_null() ? test_strategy(condition) : "replay_result");
    put_messages(node, sources, outcome);
    put_marks(node, outcome);
    if (!effect.is_null()) put_some(outcome, "sets", sets_of(node, sources.entity, sources));
    put_some(outcome, "decided_by_caller", decided_by_caller(condition, refusal));
    if (const YamlNode* rows = node.find("instances")) {
      lowering_.allow_keys(*rows, {"where"});
      Value instances = effect;
      instances.put("filter", lower_predicate(lowering_, (*rows)["where"],
                                              {row_fields(sources.entity), sources.input}));
      outcome.put("instances", instances);
    }
    Value affects = Value::array();
    for (const YamlNode& entry : node.items_at("affects")) affects.push(affected(entry, sources));
    put_some(outcome, "affects", affects);
    return outcome;
  }

  /// An input is present where the guard needs `defined` of it, and in the default if a refusal is
  /// guarded by exactly its absence.
  std::vector<std::string> present_inputs(const Value& condition) {
    std::vector<Predicate> required;
    const Value& guard =
        condition[condition["kind"] == "subject_predicate" || condition.find("input") != nullptr
                      ? "input"
                      : "predicate"];
    if (!guard.is_null()) required.push_back(parse_predicate(guard));
    for (const YamlNode* other : written_) {
      const bool refuses_input =
          other->find("error") != nullptr && other->find("when") != nullptr &&
          std::ranges::none_of(other->members(), [](const YamlNode& member) {
            return member.key.starts_with("when_") || member.key == "external";
          });
      if (condition["kind"] != "otherwise" || !refuses_input) continue;
      const Predicate absence =
          parse_predicate(lower_condition(lowering_, *other, {}, sources_)["predicate"]);
      if (absence.kind == Predicate::Kind::negation &&
          absence.children[0].kind == Predicate::Kind::defined)
        required.push_back(absence.children[0]);
    }
    std::vector<std::string> present;
    for (std::size_t i = 0; i < required.size(); ++i) {
      const Predicate test = required[i];
      if (test.kind == Predicate::Kind::defined && test.left.path.size() == 1)
        present.push_back(test.left.path[0]);
      if (test.kind == Predicate::Kind::all)
        required.insert(required.end(), test.children.begin(), test.children.end());
    }
    return present;
  }

  /// An unguarded refusal is the caller's too, once an accepting guard has read the caller.
  bool decided_by_caller(const Value& condition, bool refusal) {
    const bool reads = reads_caller(condition);
    if (reads) lowering_.unconfirmed.insert("caller");
    accepted_by_caller_ |= reads && !refusal;
    return reads || (accepted_by_caller_ && refusal && condition["kind"] == "otherwise");
  }

  Value sets_of(const YamlNode& node, const Value& entity, const Sources& sources) {
    return lower_assignments(lowering_, node.find("sets"), writable_fields(entity), sources);
  }

  void put_messages(const YamlNode& node, const Sources& sources, Value& outcome) {
    Value emits = Value::array();
    for (const YamlNode& name : node.items_at("emits")) {
      emits.push(resolve(lowering_.events, name, "event")["name"]);
    }
    const YamlNode* error = node.find("error");
    Value error_payload;
    std::map<std::string, Value, NameOrder> by_event;
    for (const YamlNode& payload : node.members_at("payload")) {
      const bool of_error = error != nullptr && error->text() == payload.key;
      if (!of_error && !lists_name(node.items_at("emits"), payload.key)) {
        payload.refuse("the outcome does not emit it" + suggest(payload.key, names_in(emits)));
      }
      const Value& message = of_error ? resolve(lowering_.errors, *error, "error")
                                      : lowering_.events.at(payload.key).ir;
      (of_error ? error_payload : by_event[payload.key]) =
          lower_assignments(lowering_, &payload, message["fields"], sources);
    }
    Value payloads = Value::array();
    for (const auto& [event, fields] : by_event) {
      payloads.push(Value::object({{"event", event}, {"fields", fields}}));
    }
    outcome.put("emits", emits);
    put_some(outcome, "payload", payloads);
    if (error != nullptr) outcome.put("error", resolve(lowering_.errors, *error, "error")["name"]);
    put_some(outcome, "error_payload", error_payload);
  }

  static void put_marks(const YamlNode& node, Value& outcome) {
    if (node.find("refuses") != nullptr && !node.flag_at("refuses")) outcome.put("refuses", false);
    if (const YamlNode* accepts = node.find("accepts")) {
      outcome.put("accepts_nothing", one_of(*accepts, {"nothing"}) == "nothing");
    }
    if (node.find("error") != nullptr && !outcome["subject"].is_null() &&
        !node.flag_at("compensates")) {
      node["error"].refuse("a refusal changes no row, unless it has `compensates: true`");
    }
    for (const std::string_view key : {"returns", "compensates", "before_row"}) {
      put_some(outcome, key, node.flag_at(key));
    }
    put_some(outcome, "one_time_response", node.value["one_time_response"]);
    put_some(outcome, "summary", node.text_at("summary"));
    put_some(outcome, "refs", node.value["refs"]);
  }

  Value affected(const YamlNode& node, const Sources& sources) {
    lowering_.allow_keys(node, {"entity", "where", "sets", "moves", "deletes", "each", "instance"});
    const Value& entity = resolve(lowering_.entities, node["entity"], "entity");
    if (node.find("each") != nullptr) return upserted(node, entity, sources);
    Value entry =
        Value::object({{"entity", entity["name"]},
                       {"filter", lower_predicate(lowering_, node["where"], sources.over(entity))},
                       {"sets", sets_of(node, entity, sources)}});
    const Value deletion = Value::object({{"entity", entity["name"]}, {"effect", "deletes"}});
    const Value effect = node.value["deletes"] == true ? deletion : effect_of(node);
    if (effect.is_null()) return entry;
    if (effect["entity"] != entity["name"]) node.refuse("its effect names another entity");
    lowering_.unconfirmed.insert("affects that moves or deletes");
    put_some(entry, "moves", effect["transition"]);
    put_some(entry, "deletes", effect["effect"] == "deletes");
    return entry;
  }

  Value upserted(const YamlNode& node, const Value& entity, Sources sources) {
    lowering_.allow_keys(node, {"entity", "each", "instance", "sets"});
    lowering_.unconfirmed.insert("each");
    const YamlNode& each = node["each"];
    lowering_.allow_keys(each, {"in", "as"});
    const std::string& written = each["in"].text();
    const std::string list = written.substr(written.starts_with("input.") ? 6 : 0);
    const Value list_type = type_at(lowering_, sources.input, each["in"], list);
    if (underlying(lowering_, list_type)["kind"] != "list") each["in"].refuse("must name a list");
    sources.element = each["as"].text();
    sources.element_type = underlying(lowering_, list_type)["of"];
    const Value element = Value::array({field_of(sources.element, sources.element_type)});
    const std::string& instance = node["instance"].text();
    type_at(lowering_, element, node["instance"], instance);
    const std::string member =
        instance.substr(std::min(instance.size(), sources.element.size() + 1));
    return Value::object(
        {{"entity", entity["name"]},
         {"sets", sets_of(node, entity, sources)},
         {"each", Value::object({{"in", list}, {"as", sources.element}, {"instance", member}})}});
  }

  Lowering& lowering_;
  const YamlNode& node_;
  std::vector<const YamlNode*> written_;  ///< its own outcomes, and then those of groups
  Sources sources_;
  bool accepted_by_caller_ = false;
};

}  // namespace

Value lower_command(Lowering& lowering, const YamlNode& node) {
  return CommandLowerer(lowering, node).lower();
}

}  // namespace plumbline::ess
