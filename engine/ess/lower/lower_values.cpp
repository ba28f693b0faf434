// Lowers the values of `sets`, payloads and mappings, and the references by which they reach other
// rows.

#include "lower/lower_values.hpp"

#include <algorithm>

#include "ir/predicate.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

/// Whether a declared relation says that `field` of `holder` names a row of `target`.
bool relates(const Value& holder, const std::string& field, const Value& target) {
  const auto declares = [&](const Value& owner, std::string_view kind, const Value& other) {
    const std::span<const Value> relations = owner["relations"].items();
    return std::any_of(relations.begin(), relations.end(), [&](const Value& relation) {
      return relation["kind"] == kind && relation["via"] == field &&
             relation["target"] == other["name"];
    });
  };
  return declares(holder, "references", target) || declares(target, "owns", holder);
}

/// The entity with that identity type or, of several, the one that a relation picks.
Value referenced_entity(const Lowering& lowering, const YamlNode& place, const Value& holder,
                        const std::string& field, const Value& type) {
  std::vector<Value> candidates;
  for (const auto& [name, entity] : lowering.entities) {
    if (entity.ir["identity"]["type_ref"] != without_optional(type)) continue;
    if (relates(holder, field, entity.ir)) return entity.ir;
    candidates.push_back(entity.ir);
  }
  if (candidates.size() > 1) {
    std::erase_if(candidates, [&](const Value& one) { return one["identity"]["name"] != field; });
  }
  if (candidates.size() == 1) return candidates[0];
  place.refuse(excerpt(field) +
               " must have the identity type of one entity, or be the `via` of a relation");
}

Value stored_fields(const YamlNode& place, const Sources& sources) {
  if (sources.entity.is_null()) place.refuse("no outcome of this command addresses a row to read");
  return row_fields(sources.entity);
}

Value field_read(std::string_view kind, std::string_view field, const Value& type) {
  return Value::object({{"kind", kind}, {"field", field}, {"type_ref", type}});
}

class ValueLowerer {
 public:
  ValueLowerer(Lowering& lowering, const Sources& sources)
      : lowering_(lowering), sources_(sources) {}

  Value lower(const YamlNode& node, const Value& target) {
    if (sources_.own_source) {
      if (Value own = sources_.own_source(node); !own.is_null()) return own;
    }
    Value value = node.value.is(Value::Type::object) ? mapping(node, target) : scalar(node, target);
    const std::string& kind = value["kind"].text();
    if (is_among(kind, {"increment", "struct", "input_or_generated", "subject_state",
                        "caller_attribute", "element_field", "related_selection"})) {
      lowering_.unconfirmed.insert(kind);
    }
    return value;
  }

 private:
  Value scalar(const YamlNode& node, const Value& target) {
    const std::string text = scalar_text(node);
    if (const std::string prefix = sources_.input_prefix + "."; text.starts_with(prefix)) {
      const std::string path = text.substr(prefix.size());
      const Value type = type_at(lowering_, sources_.input, node, path);
      // ESS narrows an optional input only where it would not fit the target otherwise.
      const bool narrowed =
          type["kind"] == "optional" && target["kind"] != "optional" &&
          is_among(path, sources_.present) &&
          std::ranges::none_of(lowering_.conversions.items(), [&](const Value& conversion) {
            return conversion["from"] == type && conversion["to"] == target;
          });
      return field_read(sources_.input_prefix + "_field", path, narrowed ? type["of"] : type);
    }
    const std::string& element = sources_.element;
    if (!element.empty() && (text == element || text.starts_with(element + "."))) {
      const Value fields = Value::array({field_of(element, sources_.element_type)});
      return field_read("element_field", text.substr(std::min(text.size(), element.size() + 1)),
                        type_at(lowering_, fields, node, text));
    }
    return Value::object({{"kind", "literal"}, {"value", literal(node, target)}});
  }

  [[nodiscard]] std::string literal(const YamlNode& node, const Value& target) const {
    std::string text = scalar_text(node);
    const Value& type = underlying(lowering_, target);
    if (!fits_type(text, type)) {
      node.refuse(excerpt(text) + " is not a value of this field's type" +
                  (find_named(sources_.input, text) != nullptr
                       ? "; write " + excerpt(sources_.input_prefix + "." + text)
                       : suggest(text, names_in(type["variants"]))));
    }
    return text;
  }

  Value mapping(const YamlNode& node, const Value& target) {
    const Value& members = underlying(lowering_, target)["fields"];
    const bool names_members = std::all_of(
        node.members().begin(), node.members().end(),
        [&](const YamlNode& member) { return find_named(members, member.key) != nullptr; });
    if (!names_members) {
      if (node.find("input") != nullptr) return input_or_else(node, target);
      if (node.members().size() == 1) {
        if (Value value = source(node.members()[0]); !value.is_null()) return value;
      }
    }
    if (members.is_null()) {
      lowering_.allow_keys(node, {"generated", "cleared", "increment", "subject", "input", "else",
                                  "caller", "response", "related", "count"});
      if (lowering_.format > covered_format && !lowering_.current->later.items().empty()) {
        return keyed("kind", "generated");
      }
      node.refuse("write one source for this value, such as `{generated: true}`");
    }
    return Value::object(
        {{"kind", "struct"}, {"fields", lower_assignments(lowering_, &node, members, sources_)}});
  }

  /// Null if the key names no source.
  Value source(const YamlNode& node) {
    if (node.key == "generated" || node.key == "cleared") {
      if (!node.boolean()) node.refuse("write `true`, or leave the field out");
      return keyed("kind", node.key);
    }
    if (node.key == "count") {
      one_of(node, {"changed"});
      return keyed("kind", "changed_count");
    }
    if (node.key == "increment") {
      if (!is_json_number(scalar_text(node))) node.refuse("expected a number");
      return Value::object({{"kind", "increment"}, {"by", scalar_text(node)}});
    }
    if (node.key == "subject") {
      const Value type = type_at(lowering_, stored_fields(node, sources_), node, node.text());
      if (node.text() != "state") return field_read("subject_field", node.text(), type);
      return Value::object({{"kind", "subject_state"}, {"type_ref", type}});
    }
    if (node.key == "response") {
      return field_read("response_field", node.text(),
                        type_at(lowering_, sources_.response, node, node.text()));
    }
    if (node.key == "caller") {
      return Value::object(
          {{"kind", "caller_attribute"},
           {"attribute", node.text()},
           {"type_ref", type_at(lowering_, caller_fields(lowering_), node, node.text())}});
    }
    if (node.key != "related") return {};
    return node.find("entity") != nullptr ? selected_field(node) : related_field(node);
  }

  [[nodiscard]] Value input_read(const YamlNode& node) const {
    std::string_view path = node.text();
    if (path.starts_with("input.")) path.remove_prefix(6);
    return Value::object(
        {{"field", path}, {"type_ref", type_at(lowering_, sources_.input, node, path)}});
  }

  Value input_or_else(const YamlNode& node, const Value& target) {
    lowering_.allow_keys(node, {"input", "else"});
    const Value read = input_read(node["input"]);
    Value value = field_read("input_or_generated", read["field"].text(), read["type_ref"]);
    const YamlNode& fallback = node["else"];
    if (fallback.value["generated"] == true) return value;
    const YamlNode& other = fallback.value["input"].is_null() ? fallback : fallback["input"];
    const bool reads_input = &other != &fallback || other.value.text().starts_with("input.");
    if (reads_input) {
      value.put("otherwise", keyed("input", input_read(other)));
    } else {
      value.put("otherwise", literal(fallback, target));
    }
    return value;
  }

  Value selected_field(const YamlNode& node) {
    lowering_.allow_keys(node, {"entity", "where", "field"});
    const Value fields = row_fields(resolve(lowering_.entities, node["entity"], "entity"));
    const YamlNode& field = node["field"];
    return Value::object({{"kind", "related_selection"},
                          {"selection", lower_selection(lowering_, node, sources_)},
                          {"field", field.text()},
                          {"type_ref", type_at(lowering_, fields, field, field.text())}});
  }

  Value related_field(const YamlNode& node) {
    lowering_.allow_keys(node, {"via", "field"});
    const YamlNode& via = node["via"];
    const std::span<const YamlNode> hops =
        via.value.is(Value::Type::array) ? via.items() : std::span(&via, 1);
    if (hops.empty()) via.refuse("name a reference");
    auto [first, entity] = lower_reference(lowering_, hops[0], sources_);
    bool absent_on_the_way = first["type_ref"]["kind"] == "optional";
    Value through = Value::array();
    for (const YamlNode& hop : hops.subspan(1)) {
      const Value type = type_at(lowering_, row_fields(entity), hop, hop.text());
      through.push(
          Value::object({{"entity", entity["name"]}, {"field", hop.text()}, {"type_ref", type}}));
      absent_on_the_way |= type["kind"] == "optional";
      entity = referenced_entity(lowering_, hop, entity, hop.text(), type);
    }
    const Value type = type_at(lowering_, row_fields(entity), node["field"], node["field"].text());
    Value value = Value::object({{"kind", "related_field"}, {"via", first}});
    put_some(value, "through", through);
    if (hops.size() > 1 || absent_on_the_way)
      lowering_.unconfirmed.insert("a value through several or optional references");
    value.put("entity", entity["name"]);
    value.put("field", node["field"].text());
    value.put("type_ref", absent_on_the_way ? optional_type(type) : type);
    return value;
  }

  Lowering& lowering_;
  const Sources& sources_;
};

}  // namespace

Value conversion_reason(const Lowering& lowering, const Value& from, const Value& to) {
  for (const Value& conversion : lowering.conversions.items()) {
    if (without_optional(conversion["from"]) == without_optional(from) &&
        without_optional(conversion["to"]) == without_optional(to) && from != to &&
        optional_type(from) != to) {
      return conversion["because"];
    }
  }
  return {};
}

Readable Sources::over(const Value& other) const {
  return {.bare = row_fields(other),
          .input = input,
          .subject = entity.is_null() ? Value() : row_fields(entity)};
}

Value type_at(const Lowering& lowering, const Value& fields, const YamlNode& place,
              std::string_view dotted) {
  const Path path = parse_path(dotted).value_or(Path{std::string(dotted)});
  Value type = named(fields, place, path[0], "field")["type_ref"];
  for (std::size_t at = 1; at < path.size(); ++at) {
    const Value member =
        named(underlying(lowering, type)["fields"], place, path[at], "member")["type_ref"];
    type = type["kind"] == "optional" ? optional_type(member) : member;
  }
  return type;
}

Value lower_assignments(Lowering& lowering, const YamlNode* mapping, const Value& targets,
                        const Sources& sources) {
  Value assignments = Value::array();
  if (mapping == nullptr) return assignments;
  for (const YamlNode& member : mapping->members()) {
    named(targets, member, member.key, "field");
    if (member.value.is_null()) member.refuse("null is no value; write `{cleared: true}`");
  }
  for (const Value& target : targets.items()) {
    const YamlNode* node = mapping->find(target["name"].text());
    if (node == nullptr) continue;
    const Value& type = target["type_ref"];
    const Value value = ValueLowerer(lowering, sources).lower(*node, type);
    Value assignment =
        Value::object({{"target", target["name"]}, {"target_type", type}, {"value", value}});
    put_some(assignment, "conversion", conversion_reason(lowering, value["type_ref"], type));
    assignments.push(assignment);
  }
  return assignments;
}

LoweredReference lower_reference(const Lowering& lowering, const YamlNode& via,
                                 const Sources& sources) {
  const bool from_input = via.text().starts_with("input.");
  const std::string field = via.text().substr(from_input ? 6 : 0);
  const Value type =
      type_at(lowering, from_input ? sources.input : stored_fields(via, sources), via, field);
  return {Value::object(
              {{"from", from_input ? "input" : "subject"}, {"field", field}, {"type_ref", type}}),
          referenced_entity(lowering, via, sources.entity, field, type)};
}

Value lower_selection(Lowering& lowering, const YamlNode& node, const Sources& sources) {
  const Value& entity = resolve(lowering.entities, node["entity"], "entity");
  return Value::object({{"entity", entity["name"]},
                        {"where", lower_predicate(lowering, node["where"], sources.over(entity))}});
}

}  // namespace plumbline::ess
