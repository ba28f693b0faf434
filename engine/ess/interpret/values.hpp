#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/value.hpp>

#include "ir/system.hpp"

/// Run-time values of ESS types. An absent value is null, a struct or a union an object, an enum a
/// string, and a UUID is in lower case. A number has one spelling, without exponent or trailing
/// zeros, and is an integer if it can be. A symbol stands for a value that the specification does
/// not determine.
namespace plumbline::ess {

/// The value of a field that no outcome has written.
const Value& unwritten();
/// A value that the implementation picks.
const Value& undetermined();
/// False for the two above. A struct may be determined while one of its members is not.
inline bool is_determined(const Value& value) { return !value.is(Value::Type::symbol); }

/// A JSON value in the form above, if it is of the type and keeps the type's constraints. A Decimal
/// may be given as a string.
std::optional<Value> conform(const System& system, Index type, const Value& json);
/// The same for an object, such as an input: one value for each field.
std::optional<std::vector<Value>> conform(const System& system, std::span<const Field> fields,
                                          const Value& object);
/// The reverse: an object, without the absent members that are to be omitted.
Value to_object(std::span<const Field> fields, std::span<const Value> values);

/// The order of two values of a type: numbers by value, timestamps by instant, other text by bytes,
/// false before true, and an absent value before any other. Anything else is equal or unordered.
std::partial_ordering compare(const System& system, Index type, const Value& a, const Value& b);

/// Whether a value of the type is a timestamp, or has parts that may be.
inline bool may_hold_instants(const System& system, Index type) {
  const Type::Kind kind = system.underlying(type).kind;
  return kind == Type::Kind::timestamp || kind > Type::Kind::json;
}

/// RFC 3339 text as exact seconds since 1970, and such seconds as text in UTC.
std::optional<Value> parse_instant(std::string_view text);
std::string format_instant(const Value& seconds);

}  // namespace plumbline::ess
