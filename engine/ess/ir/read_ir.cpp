// Reads the IR's types, entities, messages, views, actors and bindings into a System.

#include "ir/read_ir.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <plumbline/refusal.hpp>

#include "ir/later.hpp"

namespace plumbline::ess {
namespace {

/// An ir.json does not give its source's format; this is the newest that is covered in full.
constexpr int assumed_format = 23;

Index read_primitive(const Value& name) {
  if (const auto type = enumerator<Index>(name.text(), ir_primitives)) return *type;
  throw Unsupported("uses the unknown primitive type " + to_json(name));
}

Index read_type_ref(System& system, const Value& written) {
  const std::string& kind = written["kind"].text();
  if (kind == "primitive") return read_primitive(written["name"]);
  if (kind == "declared") return declared(system.types, written["name"], "type");
  Type type;
  if (kind == "optional" || kind == "list") {
    type.kind = kind == "list" ? Type::Kind::list : Type::Kind::optional;
    type.of = read_type_ref(system, written["of"]);
    type.name = (kind == "list" ? "List<" : "Optional<") + system.types[type.of].name + ">";
  } else if (kind == "map") {
    type.kind = Type::Kind::map;
    type.key = read_primitive(written["key"]);
    type.of = read_type_ref(system, written["value"]);
    type.name = "Map<" + system.types[type.key].name + ", " + system.types[type.of].name + ">";
  } else {
    throw Unsupported("has the unknown type " + to_json(written));
  }
  if (const Index known = index_of(system.types, type.name); known != none) return known;
  system.types.push_back(std::move(type));
  return static_cast<Index>(system.types.size() - 1);
}

Field read_field(System& system, const Value& written) {
  const auto presence = enumerator<Presence>(written["naming"]["presence"].text(),
                                             {"", "null_when_absent", "omitted_when_absent"});
  return {written["name"].text(), read_type_ref(system, written["type_ref"]),
          presence.value_or(Presence::either)};
}

Type read_type(System& system, const Member& written) {
  const Value& body = written.value["body"];
  const std::string& kind = body["kind"].text();
  Type type{.name = written.name};
  if (kind == "newtype") {
    type.kind = Type::Kind::newtype;
    type.of = read_type_ref(system, body["of"]);
    type.alphabet = body["alphabet"].text();
    type.prefix = body["prefix"].text();
  } else if (kind == "struct") {
    type.kind = Type::Kind::structure;
    type.fields = read_fields(system, body["fields"]);
  } else if (kind == "enum") {
    type.kind = Type::Kind::enumeration;
    for (const Value& variant : body["variants"].items()) {
      type.variants.push_back(variant.is(Value::Type::object) ? variant["name"] : variant);
    }
  } else if (kind == "union") {
    type.kind = Type::Kind::choice;
    type.tag = body["tag"].text();
    type.content = type.tag == "value" ? "content" : "value";
    for (const auto& [label, of] : body["variants"].members()) {
      type.fields.push_back({label, of.is_null() ? none : read_type_ref(system, of)});
    }
  } else {
    throw Unsupported("is of the unknown kind " + to_json(body["kind"]));
  }
  return type;
}

/// A type that wraps an Optional of itself can only be absent. It becomes an optional value with
/// the invariant that it is absent, so that unwrapping a type always ends. Returns whether it did.
bool cut_cycle(System& system, Index start) {
  Index type = start;
  bool optional = false;
  for (std::size_t depth = 0; depth <= system.types.size(); ++depth) {
    const Type& outer = system.types[type];
    if (outer.kind != Type::Kind::newtype && outer.kind != Type::Kind::optional) return false;
    optional |= outer.kind == Type::Kind::optional;
    type = outer.of;
    if (type != start) continue;
    if (!optional) throw Unsupported("wraps itself");
    const Value json = Value::object({{"kind", "primitive"}, {"name", "json"}});
    const Index anything =
        read_type_ref(system, Value::object({{"kind", "optional"}, {"of", json}}));
    system.types[start].of = anything;
    return true;
  }
  return false;
}

std::vector<Guard> read_invariants(const System& system, const Value& written,
                                   const Visible& visible) {
  std::vector<Guard> invariants;
  for (const Value& invariant : written.items()) {
    try {
      invariants.push_back(compile_guard(system, invariant, visible));
    } catch (const Unsupported& problem) {
      invariants.push_back({.text = to_json(invariant), .unusable = problem.what()});
    }
  }
  return invariants;
}

Entity read_entity(System& system, const Member& written) {
  const Value& lifecycle = written.value["lifecycle"];
  const std::span<const Value> states = lifecycle["states"].items();
  Entity entity{.name = written.name,
                .fields = read_fields(system, written.value["fields"]),
                .states = {states.begin(), states.end()},
                .initial = lifecycle["initial"]};
  if (!is_among(entity.initial, states)) {
    throw Unsupported("does not start in one of its states");
  }
  entity.fields.insert(entity.fields.begin(),
                       {read_field(system, written.value["identity"]),
                        {"state", declared(system.types, written.value["state_type"], "type")}});
  entity.invariants = read_invariants(system, written.value["invariants"],
                                      {.bare = Root::row, .row = entity.fields});
  return entity;
}

ViewColumn read_column(const System& system, const Field& field, const Value& function,
                       const Visible& visible) {
  ViewColumn column{field};
  if (function.is_null()) {
    column.source = declared(visible.row, field.name, "field");
    return column;
  }
  const auto aggregate = enumerator<ViewColumn::Aggregate>(
      function["function"].text(), {"no", "count", "count_distinct", "sum", "min", "max", "avg"});
  if (!aggregate) throw Unsupported("uses the aggregate " + to_json(function["function"]));
  column.aggregate = *aggregate;
  if (column.aggregate != ViewColumn::Aggregate::count) {
    column.source = declared(visible.row, function["input"]["name"], "field");
  }
  column.skip_absent = function["skip_absent"].boolean();
  column.where = compile_guard(system, function["where"], visible);
  return column;
}

void read_view(System& system, const Value& written, View& view) {
  view.read_your_writes = written["consistency"] == "read_your_writes";
  view.entity = declared(system.entities, written["source"], "entity");
  require_known_keys(
      written, {"name", "domain", "source", "shape", "fields", "params", "filter", "aggregation",
                "order_by", "paging", "consistency", "assertion_style"});
  view.params = read_fields(system, written["params"]);
  view.aggregates = !written["aggregation"].is_null();
  const Visible visible{.bare = Root::row,
                        .input = view.params,
                        .input_prefix = "param",
                        .row = system.entities[view.entity].fields};
  view.filter = compile_guard(system, written["filter"], visible);
  for (const Field& field : read_fields(system, written["fields"])) {
    view.columns.push_back(
        read_column(system, field, written["aggregation"]["functions"][field.name], visible));
  }
  for (const Value& entry : written["order_by"].items()) {
    const std::string& text = entry.text();
    view.order.push_back({declared(view.columns, text.substr(0, text.find(' ')), "column"),
                          text.ends_with(" desc")});
  }
  if (const Value& paging = written["paging"]; !paging.is_null()) {
    view.paging = {declared(view.params, paging["page"], "parameter"),
                   declared(view.params, paging["size"], "parameter"),
                   paging["first_page"].integer(), paging["total"].boolean()};
  }
}

void read_input(System& system, const Value& written, Command& command) {
  for (const Value& outcome : written["outcomes"].items()) {
    command.outcomes.push_back({.name = outcome["name"].text()});
  }
  command.input = read_fields(system, written["input"]);
  command.response = read_fields(system, written["response"]);
  for (Field& field : command.input) {
    const Value& example = written["examples"][field.name];
    field.example = example.is(Value::Type::number)
                        ? literal_of(system.underlying(field.type), example)
                        : example;
  }
}

void read_binding(const System& system, const Value& written, Binding& binding) {
  binding.delivery = written["delivery"].text();
  binding.from_outside = !written["periodic"].is_null() || !written["context"].is_null();
  binding.event = index_of(system.events, written["event"].text());
  binding.command = declared(system.commands, written["command"], "command");
  if (binding.from_outside)
    throw Unsupported("is triggered by a timer or another system, which no history records");
  if (binding.event == none) throw Unsupported("is not triggered by a declared event");
  if (!written["selection"].is_null())
    throw Unsupported("selects from a list, which cannot be executed");
  require_known_keys(written, {"name", "event", "where", "command", "mapping", "delivery",
                               "failure", "escalation", "retry", "on_refusal"});
  const Visible event{.input = system.events[binding.event].fields, .input_prefix = "event"};
  binding.filter = compile_guard(system, written["where"]["predicate"], event);
  binding.mapping =
      read_assignments(system, written["mapping"], system.commands[binding.command].input, event);
}

void read_actors(System& system, const Value& written) {
  for (const auto& [name, body] : written.members()) {
    Actor& actor = system.actors.emplace_back(Actor{.name = name});
    for (const Value& granted : body["may"].items()) {
      const Index command = index_of(system.commands, granted.text());
      if (command != none) actor.may.push_back(command);
    }
    for (const Field& attribute : read_fields(system, body["attributes"])) {
      if (index_of(system.caller, attribute.name) == none) system.caller.push_back(attribute);
    }
  }
}

Precondition read_precondition(const System& system, const Value& written) {
  const Index command = declared(system.commands, written["command"], "command");
  return {.command = command,
          .outcome = written["outcome"].is_null() ? none
                                                  : declared(system.commands[command].outcomes,
                                                             written["outcome"], "outcome"),
          .actor = written["actor"].text(),
          .input = written["input"].is_null() ? Value::object() : written["input"],
          .uses_fixtures = !written["fixtures"].is_null()};
}

/// Calls `read` with each named declaration and its position, and refuses the first that fails.
template <class Read>
void read_or_refuse(const Value& written, std::string_view what, Read read) {
  Index position = 0;
  for (const Member& member : written.members()) {
    try {
      read(member, position++);
    } catch (const Unsupported& problem) {
      throw Refusal("spec.invalid", std::string(what) + " `" + member.name + "` " + problem.what());
    }
  }
}

/// Calls `read` for each declaration that is still supported, and marks those for which it fails.
template <class Declaration, class Read>
void read_or_mark(const Value& written, std::vector<Declaration>& declarations, Read read) {
  declarations.resize(written.members().size());
  Declaration* declaration = declarations.data();
  for (const Member& member : written.members()) {
    declaration->name = member.name;
    try {
      if (declaration->unsupported.empty()) read(member.value, *declaration);
    } catch (const Unsupported& problem) {
      declaration->unsupported = problem.what();
    }
    ++declaration;
  }
}

void read_types(System& system, const Value& written) {
  for (Index i = 0; i < source_primitives.size(); ++i) {
    system.types.push_back({static_cast<Type::Kind>(i), std::string(source_primitives[i])});
  }
  const auto first = static_cast<Index>(system.types.size());
  for (const Member& member : written.members()) system.types.push_back({.name = member.name});
  read_or_refuse(written, "the type", [&](const Member& member, Index i) {
    Type type = read_type(system, member);
    system.types[first + i] = std::move(type);
  });
  std::vector<bool> always_absent;
  read_or_refuse(written, "the type", [&](const Member&, Index i) {
    always_absent.push_back(cut_cycle(system, first + i));
  });
  read_or_refuse(written, "the type", [&](const Member& member, Index i) {
    Type& type = system.types[first + i];
    type.invariants = read_invariants(system, member.value["body"]["invariants"], {.self = &type});
    if (always_absent[i])
      type.invariants.push_back(compile_guard(system, "missing(value)", {.self = &type}));
  });
}

}  // namespace

std::vector<Field> read_fields(System& system, const Value& written) {
  std::vector<Field> fields;
  for (const Value& field : written.items()) fields.push_back(read_field(system, field));
  return fields;
}

const Type& System::underlying(Index type) const {
  while (types[type].kind == Type::Kind::newtype || types[type].kind == Type::Kind::optional) {
    type = types[type].of;
  }
  return types[type];
}

bool System::is_optional(Index type) const {
  while (types[type].kind == Type::Kind::newtype) type = types[type].of;
  return types[type].kind == Type::Kind::optional;
}

bool RowEffect::starts_from(const Value& state) const {
  return effect != Effect::moves || std::ranges::count(from, state) > 0;
}

System read_ir(const Value& unmarked, std::optional<int> format) {
  const Value ir = with_later_constructs_marked(unmarked);
  System system{.name = ir["system"].text()};
  read_types(system, ir["types"]);
  read_or_refuse(ir["entities"], "the entity", [&](const Member& member, Index) {
    system.entities.push_back(read_entity(system, member));
  });
  read_or_refuse(ir["events"], "the event", [&](const Member& member, Index) {
    system.events.push_back({member.name, read_fields(system, member.value["fields"])});
  });
  read_or_refuse(ir["errors"], "the error", [&](const Member& member, Index) {
    system.errors.push_back({member.name, read_fields(system, member.value["fields"])});
  });
  read_or_mark(ir["commands"], system.commands, std::bind_front(read_input, std::ref(system)));
  try {
    read_actors(system, ir["actors"]);
    for (const Value& written : ir["preconditions"].items()) {
      system.preconditions.push_back(read_precondition(system, written));
    }
  } catch (const Unsupported& problem) {
    throw Refusal("spec.invalid", std::string("an actor or a precondition ") + problem.what());
  }
  read_or_mark(ir["commands"], system.commands, [&](const Value& written, Command& command) {
    read_command(system, written, format.value_or(assumed_format), command);
    for (Outcome& outcome : command.outcomes) {
      if (outcome.instances) outcome.instances->number = system.set_effects++;
      for (SetEffect& effect : outcome.affects) effect.number = system.set_effects++;
    }
  });
  read_or_mark(ir["views"], system.views, std::bind_front(read_view, std::ref(system)));
  read_or_mark(ir["bindings"], system.bindings, std::bind_front(read_binding, std::cref(system)));
  return system;
}

}  // namespace plumbline::ess
