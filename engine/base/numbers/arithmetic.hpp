#pragma once

// Exact arithmetic on numbers of any size.

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include <plumbline/value.hpp>

namespace plumbline {

inline bool is_number(const Value& value) {
  return value.is(Value::Type::integer) || value.is(Value::Type::number);
}

/// The number that the text spells, with no exponent and no needless zero, so that equal numbers
/// are equal values. Gives nothing for other text, or for over 1,024 digits or such an exponent.
/// The functions below give their results in the same form.
std::optional<Value> parse_number(std::string_view text);

std::strong_ordering compare_numbers(const Value& a, const Value& b);
Value add(const Value& a, const Value& b);
Value negate(const Value& number);
/// The greatest whole number that is not above `number`.
Value round_down(const Value& number);
/// The number halfway between two.
Value midpoint(const Value& a, const Value& b);
/// `sum / count` to six decimals, ties to even.
Value average(const Value& sum, std::int64_t count);

}  // namespace plumbline
