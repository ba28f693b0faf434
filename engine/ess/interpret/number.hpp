#pragma once

#include <compare>
#include <cstdint>

#include <plumbline/value.hpp>

/// Exact arithmetic on numbers in the form that parse_number() gives.
namespace plumbline::ess {

inline bool is_number(const Value& value) {
  return value.is(Value::Type::integer) || value.is(Value::Type::number);
}

std::strong_ordering compare_numbers(const Value& a, const Value& b);
Value add(const Value& a, const Value& b);
Value negate(const Value& number);
/// The greatest whole number that is not above `number`.
Value round_down(const Value& number);
/// The number halfway between two.
Value midpoint(const Value& a, const Value& b);
/// `sum / count` to six decimals, ties to even.
Value average(const Value& sum, std::int64_t count);

}  // namespace plumbline::ess
