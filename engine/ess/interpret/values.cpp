#include "interpret/values.hpp"

#include <algorithm>
#include <utility>

#include "interpret/interpreter.hpp"
#include "interpret/leaves.hpp"
#include "ir/guard.hpp"
#include "numbers/arithmetic.hpp"

namespace plumbline::ess {
namespace {

std::optional<Value> conform_number(Type::Kind kind, const Value& json) {
  if (json.is(Value::Type::integer)) return json;
  if (!json.is(Value::Type::number) &&
      !(kind == Type::Kind::decimal && json.is(Value::Type::string))) {
    return std::nullopt;
  }
  std::optional<Value> number = parse_number(json.text());
  if (kind == Type::Kind::integer && number && !number->is(Value::Type::integer)) number.reset();
  return number;
}

std::optional<Value> conform_collection(const System& system, const Type& type, const Value& json) {
  const bool list = type.kind == Type::Kind::list;
  if (!json.is(list ? Value::Type::array : Value::Type::object)) return std::nullopt;
  std::vector<Value> items;
  std::vector<Member> members;
  for (const Value& item : json.items()) {
    std::optional<Value> value = conform(system, type.of, item);
    if (!value) return std::nullopt;
    items.push_back(std::move(*value));
  }
  for (const Member& member : json.members()) {
    std::optional<Value> value = conform(system, type.of, member.value);
    if (!value) return std::nullopt;
    members.push_back({member.name, std::move(*value)});
  }
  return list ? Value::array(std::move(items)) : Value::object(std::move(members));
}

std::optional<Value> conform_struct(const System& system, const Type& type, const Value& json) {
  std::optional<std::vector<Value>> values = conform(system, type.fields, json);
  if (!values) return std::nullopt;
  std::vector<Member> members;
  members.reserve(values->size());
  for (std::size_t i = 0; i < values->size(); ++i) {
    members.push_back({type.fields[i].name, std::move((*values)[i])});
  }
  return Value::object(std::move(members));
}

std::optional<Value> conform_union(const System& system, const Type& type, const Value& json) {
  const Index variant = index_of(type.fields, json[type.tag].text());
  if (variant == none) return std::nullopt;
  Value value = Value::object({{type.tag, json[type.tag]}});
  if (const Index of = type.fields[variant].type; of != none) {
    std::optional<Value> content = conform(system, of, json[type.content]);
    if (!content) return std::nullopt;
    value.put(type.content, std::move(*content));
  }
  if (json.members().size() > value.members().size()) return std::nullopt;
  return value;
}

std::optional<Value> conform_shape(const System& system, const Type& type, const Value& given) {
  using enum Type::Kind;
  const auto as_it_is = [&](bool fits) { return fits ? std::optional(given) : std::nullopt; };
  switch (type.kind) {
    case boolean:
      return as_it_is(given.is(Value::Type::boolean));
    case integer:
    case decimal:
    case binary64:
      return conform_number(type.kind, given);
    case timestamp:
      return as_it_is(parse_instant(given.text()).has_value());
    case uuid:
      return given.is(Value::Type::string) ? std::optional(folded_uuid(given)) : std::nullopt;
    case json:
      return given;
    case optional:
      return given.is_null() ? given : conform(system, type.of, given);
    case list:
    case map:
      return conform_collection(system, type, given);
    case newtype:
      if (!given.is_null() &&
          !(given.text().starts_with(type.prefix) && in_alphabet(given.text(), type.alphabet))) {
        return std::nullopt;
      }
      return conform(system, type.of, given);
    case structure:
      return conform_struct(system, type, given);
    case enumeration:
      return as_it_is(std::find(type.variants.begin(), type.variants.end(), given) !=
                      type.variants.end());
    case choice:
      return conform_union(system, type, given);
    default:
      return as_it_is(given.is(Value::Type::string));
  }
}

}  // namespace

const Value& unwritten() {
  static const Value symbol = Value::symbol("unwritten");
  return symbol;
}

const Value& undetermined() {
  static const Value symbol = Value::symbol("undetermined");
  return symbol;
}

std::optional<Value> conform(const System& system, Index type, const Value& json) {
  std::optional<Value> value = conform_shape(system, system.types[type], json);
  for (const Guard& invariant : system.types[type].invariants) {
    if (value && evaluate(invariant, {.self = &*value}) == Truth::no) value.reset();
  }
  return value;
}

std::optional<std::vector<Value>> conform(const System& system, std::span<const Field> fields,
                                          const Value& object) {
  if (!object.is(Value::Type::object)) return std::nullopt;
  std::vector<Value> values;
  values.reserve(fields.size());
  std::size_t found = 0;
  for (const Field& field : fields) {
    const Value* member = object.find(field.name);
    found += member != nullptr ? 1 : 0;
    std::optional<Value> value = conform(system, field.type, member != nullptr ? *member : Value());
    if (!value) return std::nullopt;
    values.push_back(std::move(*value));
  }
  if (found != object.members().size()) return std::nullopt;
  return values;
}

Value to_object(std::span<const Field> fields, std::span<const Value> values) {
  std::vector<Member> members;
  members.reserve(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (values[i].is_null() && fields[i].presence == Presence::omitted_when_absent) continue;
    members.push_back({fields[i].name, values[i]});
  }
  return Value::object(std::move(members));
}

std::partial_ordering compare(const System& system, Index type, const Value& a, const Value& b) {
  return order_of(a, b, system.underlying(type).kind == Type::Kind::timestamp);
}

}  // namespace plumbline::ess
