// Reads the IR's values: where a stored field, a payload field or a binding's input comes from.

#include <utility>

#include "ir/later.hpp"
#include "ir/read_ir.hpp"

namespace plumbline::ess {
namespace {

Value read_literal(const System& system, Index type, const Value& written) {
  return literal_of(system.underlying(type), written);
}

/// `x` of `{input: x, else: ...}`, and what stands in for it.
void read_input_with_fallback(const System& system, const Value& written, const Visible& visible,
                              Assignment& assignment) {
  Assignment fallback = assignment;
  const Value& otherwise = written["otherwise"];
  if (otherwise.is(Value::Type::object)) {
    fallback.kind = Assignment::Kind::input;
    fallback.path = read_field_path(visible.input, otherwise["input"]["field"]);
  } else if (!otherwise.is_null()) {
    fallback.kind = Assignment::Kind::literal;
    fallback.literal = read_literal(system, assignment.type, otherwise);
  }
  assignment.kind = Assignment::Kind::input;
  assignment.path = read_field_path(visible.input, written["field"]);
  assignment.parts.push_back(std::move(fallback));
}

/// `entity` is the row that is read at last; each of `through` is a row on the way to it.
void read_related_value(const System& system, const Value& written, const Visible& visible,
                        Assignment& assignment) {
  assignment.kind = Assignment::Kind::related;
  assignment.hops.push_back(read_reference(system, written, visible));
  const Index last = assignment.hops.back().entity;
  for (const Value& hop : written["through"].items()) {
    const Index entity = declared(system.entities, hop["entity"], "entity");
    assignment.hops.back().entity = entity;
    assignment.hops.push_back(
        {true, read_field_path(system.entities[entity].fields, hop["field"]), last});
  }
  assignment.path = read_field_path(system.entities[last].fields, written["field"]);
}

void read_value(const System& system, const Value& written, const Visible& visible,
                Assignment& assignment) {
  using enum Assignment::Kind;
  const std::string& kind = written["kind"].text();
  const auto read_from = [&](Assignment::Kind source, std::span<const Field> fields,
                             const Value& path) {
    assignment.kind = source;
    assignment.path = read_field_path(fields, path);
  };
  if (kind == "input_field" || kind == "event_field") {
    read_from(input, visible.input, written["field"]);
  } else if (kind == "event_accessor") {
    for (const Value& node : written["plan"]["nodes"].items()) {
      if (node["operation"]["kind"] == "union")
        throw Unsupported("reads a member through a union, which cannot be executed");
    }
    Path path;
    for (const Value& segment : written["plan"]["segments"].items()) path.push_back(segment.text());
    read_from(input, visible.input, to_string(path));
  } else if (kind == "subject_field" || kind == "subject_state") {
    read_from(stored, visible.row, kind == "subject_state" ? "state" : written["field"]);
  } else if (kind == "caller_attribute") {
    read_from(caller, system.caller, written["attribute"]);
  } else if (kind == "literal") {
    assignment.kind = literal;
    assignment.literal = read_literal(system, assignment.type, written["value"]);
  } else if (kind == "cleared") {
    assignment.kind = literal;
  } else if (kind == "changed_count") {
    assignment.kind = changed;
  } else if (kind == "increment") {
    assignment.kind = increment;
    assignment.literal = read_literal(system, primitive_type(Type::Kind::decimal), written["by"]);
    if (assignment.literal.is(Value::Type::string)) {
      throw Unsupported("increments by " + to_json(written["by"]) + ", which is no number");
    }
  } else if (kind == "input_or_generated") {
    read_input_with_fallback(system, written, visible, assignment);
  } else if (kind == "struct") {
    assignment.kind = structure;
    assignment.parts = read_assignments(system, written["fields"],
                                        system.underlying(assignment.type).fields, visible);
  } else if (kind == "related_field") {
    read_related_value(system, written, visible, assignment);
  } else if (kind == "related_selection") {
    assignment.selection = read_selection(system, written["selection"], visible);
    read_from(selected, system.entities[assignment.selection.entity].fields, written["field"]);
  } else if (kind == "element_field") {
    assignment.kind = element;
    assignment.path.members = parse_path(written["field"].text()).value_or(Path());
  } else if (kind != "generated" && kind != "response_field") {
    throw Unsupported("uses the value `" + kind + "`, from a format after ess/23");
  }
}

}  // namespace

FieldPath read_field_path(std::span<const Field> fields, const Value& dotted) {
  Path path = parse_path(dotted.text()).value_or(Path{dotted.text()});
  const Index field = declared(fields, path[0], "field");
  path.erase(path.begin());
  return {field, std::move(path)};
}

std::vector<Assignment> read_assignments(const System& system, const Value& written,
                                         std::span<const Field> targets, const Visible& visible) {
  std::vector<Assignment> assignments;
  for (const Value& entry : written.items()) {
    const Index field = declared(targets, entry["target"], "field");
    Assignment& assignment = assignments.emplace_back(
        Assignment{.name = targets[field].name, .field = field, .type = targets[field].type});
    read_value(system, entry["value"], visible, assignment);
  }
  return assignments;
}

Reference read_reference(const System& system, const Value& written, const Visible& visible) {
  const Value& via = written["via"];
  const bool stored = via["from"] == "subject";
  return {stored, read_field_path(stored ? visible.row : visible.input, via["field"]),
          declared(system.entities, written["entity"], "entity")};
}

Visible over_rows(const Entity& entity, const Visible& visible) {
  return {.bare = Root::row, .input = visible.input, .row = entity.fields, .subject = visible.row};
}

Selection read_selection(const System& system, const Value& written, const Visible& visible) {
  require_known_keys(written, {"entity", "where"});
  const Index entity = declared(system.entities, written["entity"], "entity");
  return {entity,
          compile_guard(system, written["where"], over_rows(system.entities[entity], visible))};
}

}  // namespace plumbline::ess
