// How commands name their subjects, and the key under which equal kinds of call are found.

#include "symbolic/kind.hpp"

#include <plumbline/refusal.hpp>

#include "interpret/values.hpp"
#include "ir/guard.hpp"
#include "symbolic/relevance.hpp"

namespace plumbline::ess {

bool admits_every_text(const System& system, Index number) {
  const Type& type = system.types[number];
  if (type.kind != Type::Kind::newtype)
    return type.kind == Type::Kind::string || type.kind == Type::Kind::uuid;
  return type.prefix.empty() && type.alphabet.empty() && type.invariants.empty() &&
         admits_every_text(system, type.of);
}

Naming naming_of(const System& system, const Command& command) {
  Naming naming;
  if (!command.unsupported.empty()) return naming;
  for (const Outcome& outcome : command.outcomes) {
    naming.replays |= outcome.replays != none;
    const Address address{outcome.subject.entity, outcome.instance};
    const auto same = [&](const Address& other) {
      return other.entity == address.entity && other.input == address.input;
    };
    if (!address || std::any_of(naming.addresses.begin(), naming.addresses.end(), same)) continue;
    naming.addresses.push_back(address);
    naming.manifold |= address.input != naming.addresses[0].input;
    const Index type = system.entities[address.entity].fields[identity_field].type;
    naming.constrained |= !admits_every_text(system, type);
    naming.may_be_empty |= address.input.field != none &&
                           system.underlying(type).kind == Type::Kind::string &&
                           conform(system, type, "");
  }
  return naming;
}

bool has_textual_identity(const System& system, Index entity) {
  using enum Type::Kind;
  const Type::Kind kind =
      system.underlying(system.entities[entity].fields[identity_field].type).kind;
  return kind == string || kind == uuid || kind == enumeration ||
         (kind >= timestamp && kind <= json);
}

bool has_uuid_identity(const System& system, Index entity) {
  return system.underlying(system.entities[entity].fields[identity_field].type).kind ==
         Type::Kind::uuid;
}

Value identity_of(const System& system, Index entity, const Value& name) {
  if (has_uuid_identity(system, entity)) return folded_uuid(name);
  if (has_textual_identity(system, entity)) return name;
  try {
    const Index type = system.entities[entity].fields[identity_field].type;
    return conform(system, type, parse_json(name.text())).value_or(name);
  } catch (const Refusal&) {
    return name;
  }
}

bool publishes_subject(const System& system, const Command& command, const Outcome& outcome,
                       Index event, const Assignment& source) {
  const Address address = outcome.subject.entity != none
                              ? Address{outcome.subject.entity, outcome.instance}
                              : command.subject;
  if (!address) return false;
  if (event == outcome.carrier && source.field == outcome.carrier_field) return true;
  if (source.kind == Assignment::Kind::stored) return source.path == FieldPath{identity_field};
  return source.kind == Assignment::Kind::input && source.path == address.input &&
         source.path.members.empty() && !system.is_optional(command.input[source.path.field].type);
}

std::string CallKind::key() const {
  std::string key;
  for (const Index number :
       {shape.unanswered, shape.outcome, request, Index{shape.undeclared}, Index{vouched},
        static_cast<Index>(replay), static_cast<Index>(closed.size())}) {
    key.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  for (const Index outcome : closed) key.append(std::to_string(outcome)).append(",");
  append_json(key, subject);
  append_json(key, now);
  for (const Published& field : published) append_json(key += ';', field.value);
  if (input) {
    key += '[';
    for (const Value& value : *input) {
      if (is_determined(value)) append_json(key, value);
      key += ',';
    }
  }
  return key.append(flaw);
}

bool removes(const Outcome& outcome, Index entity) {
  bool found = false;
  for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* /*rows*/) {
    if (effect.entity != entity || effect.effect == Effect::creates) return;
    found |= effect.effect == Effect::deletes;
    for (const Assignment& set : effect.sets) found |= set.field == identity_field;
  });
  return found;
}

}  // namespace plumbline::ess
