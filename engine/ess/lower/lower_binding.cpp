// Lowers a binding: what triggers it, how it fills the input of its command, and what it does when
// that fails.

#include <algorithm>

#include "lower/lower_values.hpp"
#include "lower/projection.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

using PathSet = std::set<Path>;

void add_paths_read(const Predicate& test, PathSet& paths) {
  if (!test.left.path.empty()) paths.insert(test.left.path);
  for (const Predicate& child : test.children) add_paths_read(child, paths);
}

/// The paths, with their prefixes, that must be present for a predicate to have this truth.
PathSet present_when(const Predicate& test, bool truth) {
  using enum Predicate::Kind;
  if (test.kind == negation) return present_when(test.children[0], !truth);
  PathSet paths;
  for (const Predicate& child : test.children) {
    PathSet own = present_when(child, truth);
    if ((test.kind == all) == truth || &child == test.children.data()) {
      paths.merge(own);
    } else {
      std::erase_if(paths, [&](const Path& path) { return !own.contains(path); });
    }
  }
  if (test.kind == defined && !truth) return paths;
  for (Path path = test.left.path; path.size() > 1; path.pop_back()) paths.insert(path);
  return paths;
}

class BindingLowerer {
 public:
  BindingLowerer(Lowering& lowering, const YamlNode& node)
      : lowering_(lowering), node_(node), when_(node["when"]) {}

  Value lower(const std::string& name) {
    lowering_.allow_keys(
        node_, {"id", "name", "when", "invoke", "mapping", "delivery", "on_failure", "summary",
                "naming", "refs", "selections", "selection_inputs"});
    lowering_.allow_keys(when_,
                         {"event", "where", "periodic", "context_authority", "context_fields"});
    lowering_.allow_keys(node_["invoke"], {"command"});
    lowering_.unconfirm_keys(node_, {"refs"});
    const Value& command = resolve(lowering_.commands, node_["invoke"]["command"], "command");
    binding_.put("name", name);
    put_trigger();
    binding_.put("command", command["name"]);
    const Value selection = selection_plan();
    const Sources sources{.input = event_,
                          .input_prefix = "event",
                          .own_source = [this](const YamlNode& node) { return source(node); }};
    // The input of a command that could not be lowered is not known.
    binding_.put(
        "mapping",
        lower_assignments(lowering_, command["input"].is_null() ? nullptr : node_.find("mapping"),
                          command["input"], sources));
    if (!selection.is_null()) {
      binding_.put("selection",
                   Value::object({{"plan", selection}, {"types", handles(selected_types_)}}));
    }
    binding_.put("delivery", node_["delivery"].text());
    put_failure_policy(node_["on_failure"], command);
    binding_.put("naming", lower_naming(lowering_, node_));
    put_some(binding_, "refs", node_.value["refs"]);
    return binding_;
  }

 private:
  static Value handles(const std::set<std::string, NameOrder>& types) {
    Value object = Value::object();
    for (const std::string& name : types) object.put(name, name);
    return object;
  }

  void put_trigger() {
    if (const YamlNode* periodic = when_.find("periodic")) return put_periodic(*periodic);
    const Value& event = resolve(lowering_.events, when_["event"], "event");
    event_ = event["fields"];
    binding_.put("event", event["name"]);
    if (const YamlNode* authority = when_.find("context_authority")) {
      outside_.put("context", lower_fields(lowering_, when_.items_at("context_fields")));
      binding_.put("context", Value::object({{"authority", authority->text()},
                                             {"fields", outside_["context"]}}));
    }
    if (const YamlNode* where = when_.find("where")) binding_.put("where", condition(*where));
  }

  void put_periodic(const YamlNode& node) {
    const Words keys = {"every",  "anchor",   "first",        "cadence", "overlap",
                        "missed", "lifetime", "cancellation", "host"};
    lowering_.allow_keys(node, keys);
    const YamlNode& host = node["host"];
    lowering_.allow_keys(host,
                         {"owner", "authority", "eligibility", "context_fields", "read_fields"});
    Value contract = Value::object();
    for (const std::string_view key : {"owner", "authority", "eligibility"})
      contract.put(key, host[key].text());
    Value periodic = Value::object();
    for (const std::string_view key : keys) periodic.put(key, node[key].value);
    for (const std::string part : {"context", "read"}) {
      const Value fields = lower_fields(lowering_, host.items_at(part + "_fields"));
      Value written = Value::array();
      for (const Value& field : fields.items()) written.push(field_as_written(field));
      contract.put(part + "_fields", written);
      periodic.put(part, fields);
      outside_.put("host_" + part, fields);
    }
    periodic.put("host", contract);
    binding_.put("periodic", periodic);
  }

  Value condition(const YamlNode& node) {
    lowering_.unconfirmed.insert("where");
    const Value written =
        lower_predicate(lowering_, node, {.input = event_, .input_prefix = "event"});
    const Predicate predicate = parse_predicate(written);
    PathSet paths;
    add_paths_read(predicate, paths);
    Value reads = Value::object();
    for (const Path& path : paths) reads.put(to_string(path), condition_read(path));
    Value present = Value::array();
    for (const Path& path : present_when(predicate, true)) present.push(to_string(path));
    return Value::object(
        {{"predicate", written}, {"reads", sorted_by_key(reads)}, {"present", present}});
  }

  [[nodiscard]] Value condition_read(const Path& path) const {
    Value optional = Value::array();
    Value type = keyed("fields", event_);
    for (std::size_t at = 1; at < path.size(); ++at) {
      const Value* field = find_named(type["fields"], path[at]);
      optional.push(field != nullptr && may_be_absent(lowering_, (*field)["type_ref"]));
      type = field == nullptr ? Value() : Value(underlying(lowering_, (*field)["type_ref"]));
    }
    const bool named =
        type["name"] == "string" || (type["name"] == "boolean" && lowering_.format >= 27);
    return Value::object(
        {{"members", Value::array({path.begin() + 1, path.end()})},
         {"optional", optional},
         {"leaf", type["kind"] == "enum" ? enum_shape(type)
                                         : keyed("kind", named ? type["name"] : "other")}});
  }

  /// The path after `event.`, and the field that it starts with.
  [[nodiscard]] std::pair<Path, Value> event_path(const YamlNode& node) const {
    Path path = parse_path(node.text()).value_or(Path());
    if (path.size() < 2 || path[0] != "event") node.refuse("write `event.` and a field");
    path.erase(path.begin());
    return {path, named(event_, node, path[0], "field")};
  }

  /// A value that only a binding can have; otherwise null.
  Value source(const YamlNode& node) {
    if (!node.value["selection"].is_null()) return selected(node);
    const Path path = parse_path(node.value.text()).value_or(Path());
    if (path.size() == 2 && outside_.find(path[0]) != nullptr) {
      return Value::object(
          {{"kind", path[0] == "context" ? "delivery_context" : path[0]},
           {"field", path[1]},
           {"type_ref", named(outside_[path[0]], node, path[1], "field")["type_ref"]}});
    }
    if (path.size() < 3 || path[0] != "event") return {};
    const auto [members, root] = event_path(node);
    const Projection walk = project(lowering_, node, root, members);
    return Value::object({{"kind", "event_accessor"},
                          {"plan", walk.plan},
                          {"type_ref", walk.type},
                          {"types", handles(walk.types)}});
  }

  Value selection_input(const YamlNode& node) {
    lowering_.allow_keys(node, {"name", "from", "as"});
    const auto [path, root] = event_path(node["from"]);
    Projection walk = project(lowering_, node, root, path);
    selected_types_.merge(walk.types);
    const Value list = lower_type_ref(lowering_, node["as"]);
    if (underlying(lowering_, list)["kind"] != "list") node["as"].refuse("must be a list");
    const Value& item = underlying(lowering_, list)["of"];
    items_.push_back(field_of("item", without_optional(item)));
    const bool whole = path.size() == 1;
    return Value::object({{"name", node["name"].text()},
                          {"source", Value::object({{"kind", whole ? "field" : "accessor"},
                                                    {whole ? "field" : "plan",
                                                     whole ? field_as_written(root) : walk.plan}})},
                          {"list_type", type_as_written(list)},
                          {"item_type", type_as_written(without_optional(item))},
                          {"optional_items", item["kind"] == "optional"},
                          {"conversion", conversion_reason(lowering_, walk.type, list)}});
  }

  static Value position_in(const Value& list, const YamlNode& name, std::string_view kind) {
    return &named(list, name, name.text(), kind) - list.items().data();
  }

  Projection project_item(const YamlNode& place, const Value& input, const Path& path) {
    Projection walk = project(lowering_, place, items_[input.integer()], path);
    selected_types_.merge(walk.types);
    return walk;
  }

  Value selector(const YamlNode& node, const Value& inputs) {
    lowering_.allow_keys(node, {"name", "first", "first_present"});
    const YamlNode* first = node.find("first");
    Value earlier = Value::array();
    for (const YamlNode& name :
         first != nullptr ? first->items_at("excluding") : node["first_present"].items()) {
      earlier.push(position_in(selectors_, name, "earlier selection"));
    }
    Value input;
    Value operation = Value::object({{"kind", "first_present"}, {"selections", earlier}});
    if (first == nullptr) {
      if (earlier.items().empty()) node.refuse("`first_present` needs an earlier selection");
      input = selectors_.items()[earlier.items()[0].integer()]["input"];
    } else {
      lowering_.allow_keys(*first, {"in", "excluding", "where"});
      input = position_in(inputs, (*first)["in"], "selection input");
      const Value where = lower_predicate(lowering_, (*first)["where"],
                                          {.bare = Value::array({items_[input.integer()]})});
      PathSet paths;
      add_paths_read(parse_predicate(where), paths);
      Value reads = Value::object();
      for (const Path& path : paths)
        reads.put(to_string(path), project_item(node, input, path).plan);
      operation = Value::object({{"kind", "first"},
                                 {"excluding", earlier},
                                 {"predicate", where},
                                 {"reads", sorted_by_key(reads)}});
    }
    return Value::object(
        {{"name", node["name"].text()}, {"input", input}, {"operation", operation}});
  }

  /// Null if the binding selects nothing from a list.
  Value selection_plan() {
    Value inputs = Value::array();
    for (const YamlNode& node : node_.items_at("selection_inputs"))
      push_named(inputs, selection_input(node), node);
    for (const YamlNode& node : node_.items_at("selections"))
      push_named(selectors_, selector(node, inputs), node);
    return inputs.items().empty() ? Value()
                                  : Value::object({{"inputs", inputs}, {"selectors", selectors_}});
  }

  Value selected(const YamlNode& node) {
    lowering_.allow_keys(node, {"selection", "path"});
    const Value number = position_in(selectors_, node["selection"], "selection");
    Path path = {"item"};
    for (const YamlNode& member : node.items_at("path")) path.push_back(member.text());
    const Projection walk = project_item(node, selectors_.items()[number.integer()]["input"], path);
    return Value::object({{"kind", "selection"},
                          {"selector", number},
                          {"projection", walk.plan},
                          {"type_ref", optional_type(walk.type)}});
  }

  void put_failure_policy(const YamlNode& node, const Value& command) {
    if (!node.value.is(Value::Type::object)) {
      return binding_.put("failure", one_of(node, {"retry", "drop", "escalate"}));
    }
    if (node.members().empty()) node.refuse("write `retry`, `drop` or `escalate`");
    const YamlNode& policy = node.members()[0];
    binding_.put("failure", policy.key);
    const std::size_t keys = policy.value.members().size();
    if (node.members().size() == 1 && policy.key == "escalate" && keys == 1) {
      return binding_.put("escalation",
                          resolve(lowering_.events, policy["emits"], "event")["name"]);
    }
    if (node.members().size() > 1 || policy.key != "retry" ||
        keys != (policy.find("final") != nullptr ? 2 : 1)) {
      lowering_.unconfirmed.insert("a failure policy for each refusal");
      return;
    }
    // `final` names outcomes, or the errors that they report.
    const std::vector<std::string> names = names_in(policy.value["final"]);
    Value finals = Value::array();
    for (const Value& outcome : command["outcomes"].items()) {
      if (is_among(outcome["name"].text(), names) || is_among(outcome["error"].text(), names))
        finals.push(outcome["name"]);
    }
    Value retry = keyed("attempts", policy["attempts"].integer());
    put_some(retry, "final", finals);
    binding_.put("retry", retry);
  }

  Lowering& lowering_;
  const YamlNode& node_;
  const YamlNode& when_;
  Value binding_ = Value::object();
  Value event_ = Value::array();     ///< its fields
  Value outside_ = Value::object();  ///< by prefix: the fields that a channel or a host supplies
  std::vector<Value> items_;         ///< by selection input: its element, as the field `item`
  Value selectors_ = Value::array();
  std::set<std::string, NameOrder> selected_types_;
};

}  // namespace

Value lower_binding(Lowering& lowering, const YamlNode& node, const std::string& name) {
  Declaration own;
  lowering.current = &own;
  Value binding = BindingLowerer(lowering, node).lower(name);
  put_some(binding, "unsupported", own.later);
  lowering.current = nullptr;
  return binding;
}

}  // namespace plumbline::ess
