#pragma once

// What reading the IR and writing it both need for its words and scalars.

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/value.hpp>

namespace plumbline::ess {

using Words = std::initializer_list<std::string_view>;

template <class List = Words, class Word>
bool is_among(const Word& word, const List& list) {
  return std::find(list.begin(), list.end(), word) != list.end();
}

/// The enumerator whose word this is, where `list` has the words in their order; or nothing.
template <class Enum, class List = Words>
std::optional<Enum> enumerator(std::string_view word, const List& list) {
  const auto found = std::find(list.begin(), list.end(), word);
  return found == list.end() ? std::nullopt : std::optional(Enum(found - list.begin()));
}

/// The primitive types by Type::Kind, as the source spells them and as the IR does.
inline constexpr std::array<std::string_view, 10> source_primitives = {
    "String",   "Uuid",      "Boolean",  "Integer", "Decimal",
    "Binary64", "Timestamp", "Duration", "Bytes",   "Json"};
inline constexpr std::array<std::string_view, 10> ir_primitives = {
    "string",   "uuid",      "boolean",  "integer", "decimal",
    "binary64", "timestamp", "duration", "bytes",   "json"};

/// A text as it is, and any other value as JSON.
inline std::string spelling_of(const Value& value) {
  return value.is(Value::Type::string) ? value.text() : to_json(value);
}

inline Value keyed(std::string_view key, Value value) {
  return Value::object({{std::string(key), std::move(value)}});
}

/// The object with its members in the order of their names' bytes.
inline Value sorted_by_key(const Value& object) {
  std::vector<Member> members(object.members().begin(), object.members().end());
  std::ranges::sort(members, {}, &Member::name);
  return Value::object(std::move(members));
}

}  // namespace plumbline::ess
