// Lowers type expressions, fields, declared types and entities.

#include "ir/operand.hpp"
#include "lower/lowering.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

constexpr int max_type_depth = 32;

/// The IR's name for a primitive; empty for any other text.
std::string primitive_in_ir(std::string_view text) {
  const auto type = enumerator<std::size_t>(text, source_primitives);
  return type ? std::string(ir_primitives[*type]) : "";
}

Value type_expression(const Lowering& lowering, const YamlNode& place, std::string_view text,
                      int depth) {
  if (depth > max_type_depth) place.refuse("a type nests deeper than 32");
  text = trim(text);
  const std::size_t open = text.find('<');
  if (open == std::string_view::npos) {
    if (const std::string name = primitive_in_ir(text); !name.empty()) {
      return Value::object({{"kind", "primitive"}, {"name", name}});
    }
    if (lowering.types.contains(text)) return declared_type(std::string(text));
    std::vector<std::string> known(source_primitives.begin(), source_primitives.end());
    for (const auto& type : lowering.types) known.push_back(type.first);
    place.refuse("no type " + excerpt(text) + " is declared" + suggest(text, known));
  }
  const std::string_view outer = trim(text.substr(0, open));
  const std::string_view inner = text.substr(open + 1, text.size() - open - 2);
  const std::size_t comma = inner.find(',');
  const std::string key = primitive_in_ir(trim(inner.substr(0, comma)));
  if (text.ends_with('>') && (outer == "Optional" || outer == "List")) {
    return Value::object({{"kind", outer == "List" ? "list" : "optional"},
                          {"of", type_expression(lowering, place, inner, depth + 1)}});
  }
  if (!text.ends_with('>') || outer != "Map" || comma == std::string_view::npos || key.empty()) {
    place.refuse(excerpt(text) +
                 " is no type; write Optional<T>, List<T> or, in quotes, \"Map<String, T>\"");
  }
  return Value::object(
      {{"kind", "map"},
       {"key", key},
       {"value", type_expression(lowering, place, inner.substr(comma + 1), depth + 1)}});
}

Value lower_field(Lowering& lowering, const YamlNode& node, std::string_view extra) {
  lowering.allow_keys(node, {"name", "type", "naming", "wire", "display", "summary", "code",
                             "presence", extra.empty() ? "name" : extra});
  const std::string& name = node["name"].text();
  if (parse_path(name) != Path{name})
    node["name"].refuse("a field's name is letters, digits and _");
  return Value::object({{"name", name},
                        {"type_ref", lower_type_ref(lowering, node["type"])},
                        {"naming", lower_naming(lowering, node)}});
}

Value lower_variant(Lowering& lowering, const YamlNode& node, const Value& attributes) {
  if (!node.value.is(Value::Type::object)) return scalar_text(node);
  lowering.unconfirmed.insert("enum variants as mappings");
  lowering.allow_keys(node, {"name", "naming", "wire", "display", "summary", "code", "attributes"});
  Value variant = keyed("name", node["name"].text());
  const Value naming = lower_naming(lowering, node);
  for (const auto& [key, value] : naming.members()) variant.put(key, value);
  Value given = Value::object();
  for (const YamlNode& attribute : node.members_at("attributes")) {
    named(attributes, attribute, attribute.key, "attribute");
    if (!attribute.value.is_null()) given.put(attribute.key, scalar_text(attribute));
  }
  put_some(variant, "attributes", given);
  return variant.members().size() == 1 ? variant["name"] : variant;
}

void lower_enum(Lowering& lowering, const YamlNode& node, Value& body) {
  const Value attributes = lower_fields(lowering, node.items_at("attributes"));
  Value variants = Value::array();
  for (const YamlNode& variant : node["variants"].items()) {
    variants.push(lower_variant(lowering, variant, attributes));
  }
  if (variants.items().empty()) node["variants"].refuse("an enum needs a variant");
  body.put("variants", variants);
  put_some(body, "attributes", attributes);
}

void lower_union(Lowering& lowering, const YamlNode& node, Value& body) {
  Value variants = Value::object();
  for (const YamlNode& variant : node["variants"].members()) {
    variants.put(variant.key,
                 variant.value.is_null() ? Value() : lower_type_ref(lowering, variant));
  }
  body.put("tag", node["tag"].text());
  body.put("variants", sorted_by_key(variants));
}

Value lower_lifecycle(Lowering& lowering, const YamlNode& node) {
  lowering.allow_keys(node, {"initial", "states", "terminal", "transitions"});
  const Value states = sorted_names(node["states"].items());
  const std::vector<std::string> names = names_in(states);
  const auto some_states = [&](std::span<const YamlNode> listed) {
    for (const YamlNode& state : listed) one_of(state, names);
    return sorted_names(listed);
  };
  Value lifecycle =
      Value::object({{"states", states}, {"initial", one_of(node["initial"], names)}});
  put_some(lifecycle, "terminal", some_states(node.items_at("terminal")));
  Value transitions = Value::array();
  for (const YamlNode& move : node.items_at("transitions")) {
    lowering.allow_keys(move, {"name", "from", "to"});
    push_named(transitions,
               Value::object({{"name", move["name"].text()},
                              {"from", some_states(move["from"].items())},
                              {"to", one_of(move["to"], names)}}),
               move);
  }
  put_some(lifecycle, "transitions", transitions);
  return lifecycle;
}

Value lower_relation(Lowering& lowering, const YamlNode& node) {
  lowering.allow_keys(node, {"name", "kind", "target", "cardinality", "via"});
  resolve(lowering.entities, node["target"], "entity");
  return Value::object({{"name", node["name"].text()},
                        {"kind", one_of(node["kind"], {"owns", "references"})},
                        {"target", node["target"].text()},
                        {"cardinality", one_of(node["cardinality"], {"one", "many"})},
                        {"via", node["via"].text()}});
}

/// An invariant keeps its author's spelling wherever that means the same in the IR.
Value invariants_over(Lowering& lowering, Declaration& owner, const Value& fields) {
  lowering.current = &owner;
  Value invariants = Value::array();
  for (const YamlNode& node : owner.node->items_at("invariants")) {
    const Value lowered = lower_predicate(lowering, node, {.bare = fields});
    const bool as_written =
        node.value.is(Value::Type::string) && to_ir(parse_predicate(node.value)) == lowered;
    invariants.push(as_written ? node.value : lowered);
  }
  return invariants;
}

}  // namespace

Value declared_type(const std::string& name) {
  return Value::object({{"kind", "declared"}, {"name", name}});
}

Value optional_type(const Value& type) {
  return type["kind"] == "optional" ? type : Value::object({{"kind", "optional"}, {"of", type}});
}

const Value& without_optional(const Value& type) {
  return type["kind"] == "optional" ? without_optional(type["of"]) : type;
}

const Value& underlying(const Lowering& lowering, const Value& type) {
  const Value* inner = &without_optional(type);
  for (std::size_t wraps = 0; (*inner)["kind"] == "declared"; ++wraps) {
    const Declaration& declaration = lowering.types.at((*inner)["name"].text());
    if (wraps > lowering.types.size()) {
      // An Optional of itself is always absent, so nothing can be read in it.
      static const Value opaque = Value::object({{"kind", "primitive"}, {"name", "json"}});
      if (may_be_absent(lowering, *inner)) return opaque;
      declaration.node->refuse("this type wraps itself");
    }
    const Value& body = declaration.ir["body"];
    inner = body["kind"] == "newtype" ? &without_optional(body["of"]) : &body;
  }
  return *inner;
}

bool may_be_absent(const Lowering& lowering, const Value& type) {
  const Value* inner = &type;
  for (std::size_t wraps = 0; wraps <= lowering.types.size() && (*inner)["kind"] == "declared";
       ++wraps) {
    inner = &lowering.types.at((*inner)["name"].text()).ir["body"]["of"];
  }
  return (*inner)["kind"] == "optional";
}

Value row_fields(const Value& entity) {
  Value fields = entity["fields"];
  fields.push(entity["identity"]);
  fields.push(field_of("state", declared_type(entity["state_type"].text())));
  return fields;
}

Value field_of(std::string_view name, const Value& type) {
  return Value::object({{"name", name}, {"type_ref", type}});
}

bool fits_type(const std::string& literal, const Value& type) {
  if (type["kind"] == "enum") return is_among(literal, names_in(type["variants"]));
  if (type["name"] == "boolean") return literal == "true" || literal == "false";
  return !is_numeric(type) || is_json_number(literal);
}

Value lower_type_ref(const Lowering& lowering, const YamlNode& expression) {
  return type_expression(lowering, expression, expression.text(), 0);
}

Value lower_fields(Lowering& lowering, std::span<const YamlNode> fields, std::string_view extra) {
  Value lowered = Value::array();
  for (const YamlNode& field : fields) {
    push_named(lowered, lower_field(lowering, field, extra), field);
  }
  return lowered;
}

Value lower_type(Lowering& lowering, const YamlNode& node) {
  const std::string& kind = one_of(node["kind"], {"newtype", "struct", "enum", "union"});
  lowering.unconfirm_keys(node, {"prefix", "attributes"});
  Value body = keyed("kind", kind);
  if (kind == "newtype") {
    lowering.allow_keys(node, {"name", "kind", "naming", "summary", "of", "invariants", "alphabet",
                               "prefix", "reading"});
    body.put("of", lower_type_ref(lowering, node["of"]));
    put_some(body, "alphabet", node.text_at("alphabet"));
    put_some(body, "prefix", node.text_at("prefix"));
  } else if (kind == "struct") {
    lowering.allow_keys(node, {"name", "kind", "naming", "summary", "fields", "invariants"});
    body.put("fields", lower_fields(lowering, node["fields"].items()));
  } else if (kind == "enum") {
    lowering.allow_keys(node, {"name", "kind", "naming", "summary", "variants", "attributes"});
    lower_enum(lowering, node, body);
  } else {
    lowering.allow_keys(node, {"name", "kind", "naming", "summary", "tag", "variants"});
    lower_union(lowering, node, body);
  }
  Value type = Value::object(
      {{"name", node["name"].text()}, {"body", body}, {"naming", lower_naming(lowering, node)}});
  put_some(type, "reading", node.value["reading"]);
  return type;
}

Value lower_entity(Lowering& lowering, const YamlNode& node) {
  lowering.allow_keys(node, {"name", "identity", "fields", "invariants", "lifecycle", "relations",
                             "naming", "summary"});
  const std::string state_type = node["name"].text() + ".State";
  Value entity = Value::object({{"name", node["name"].text()},
                                {"domain", lowering.current->domain},
                                {"identity", lower_field(lowering, node["identity"], {})},
                                {"fields", lower_fields(lowering, node.items_at("fields"))},
                                {"state_type", state_type},
                                {"lifecycle", lower_lifecycle(lowering, node["lifecycle"])},
                                {"invariants", Value::array()}});
  Value distinct = Value::array();
  const Value fields = row_fields(entity);
  for (const Value& field : fields.items()) push_named(distinct, field, node);
  Value relations = Value::array();
  for (const YamlNode& relation : node.items_at("relations")) {
    push_named(relations, lower_relation(lowering, relation), relation);
  }
  put_some(entity, "relations", relations);
  entity.put("naming", lower_naming(lowering, node));
  lowering.types.at(state_type).ir = Value::object(
      {{"name", state_type},
       {"body", Value::object({{"kind", "enum"}, {"variants", entity["lifecycle"]["states"]}})},
       {"naming", Value::object()}});
  return entity;
}

void lower_invariants(Lowering& lowering) {
  for (auto& [name, type] : lowering.types) {
    Value body = type.ir["body"];
    if (body["kind"] != "newtype" && body["kind"] != "struct") continue;
    Value fields = underlying(lowering, declared_type(name))["fields"];
    if (fields.is_null()) fields = Value::array();
    if (body["kind"] == "newtype") {
      fields.push(field_of("value", body["of"]));
    }
    body.put("invariants", invariants_over(lowering, type, fields));
    type.ir.put("body", body);
  }
  for (auto& [name, entity] : lowering.entities) {
    entity.ir.put("invariants", invariants_over(lowering, entity, row_fields(entity.ir)));
  }
}

}  // namespace plumbline::ess
