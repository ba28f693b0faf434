#include "numbers/arithmetic.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <boost/multiprecision/cpp_int.hpp>

#include "numbers/decimal.hpp"

namespace plumbline {
namespace {

using Digits = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                             boost::multiprecision::et_off>;

/// Longer spellings and greater exponents are not numbers.
constexpr int most_digits = 1024;

/// `digits` / 10^`scale`.
struct Scaled {
  Digits digits;
  unsigned scale = 0;

  void rescale(unsigned finer) {
    digits *= pow(Digits(10), finer - scale);
    scale = finer;
  }
};

std::optional<Scaled> read_scaled(std::string_view text) {
  const std::optional<NumberParts> parts = split_number(text);
  if (!parts) return std::nullopt;
  const auto written = parts->exponent.empty() ? 0 : whole_number<int>(parts->exponent);
  if (!written || *written < -most_digits || *written > most_digits) return std::nullopt;
  const int exponent = *written - static_cast<int>(parts->fraction.size());
  Scaled number;
  for (const std::string_view digits : {parts->whole, parts->fraction}) {
    for (const char digit : digits) number.digits = number.digits * 10 + (digit - '0');
  }
  if (parts->negative) number.digits = -number.digits;
  if (exponent > 0) number.digits *= pow(Digits(10), static_cast<unsigned>(exponent));
  number.scale = static_cast<unsigned>(std::max(-exponent, 0));
  return number;
}

Scaled to_scaled(const Value& number) {
  if (number.is(Value::Type::integer)) return {number.integer()};
  return read_scaled(number.text()).value_or(Scaled{});
}

Value to_number(Scaled number) {
  for (; number.scale > 0 && number.digits % 10 == 0; --number.scale) number.digits /= 10;
  std::string text = abs(number.digits).str();
  if (number.scale > 0) {
    if (text.size() <= number.scale) text.insert(0, number.scale + 1 - text.size(), '0');
    text.insert(text.size() - number.scale, 1, '.');
  }
  if (number.digits < 0) text.insert(0, 1, '-');
  return Value::number(std::move(text));
}

std::pair<Scaled, Scaled> on_one_scale(const Value& a, const Value& b) {
  std::pair both{to_scaled(a), to_scaled(b)};
  const unsigned scale = std::max(both.first.scale, both.second.scale);
  both.first.rescale(scale);
  both.second.rescale(scale);
  return both;
}

}  // namespace

std::optional<Value> parse_number(std::string_view text) {
  if (text.size() > most_digits) return std::nullopt;
  std::optional<Scaled> number = read_scaled(text);
  if (!number) return std::nullopt;
  return to_number(std::move(*number));
}

std::strong_ordering compare_numbers(const Value& a, const Value& b) {
  if (a.is(Value::Type::integer) && b.is(Value::Type::integer)) return a.integer() <=> b.integer();
  const auto [x, y] = on_one_scale(a, b);
  return x.digits.compare(y.digits) <=> 0;
}

Value add(const Value& a, const Value& b) {
  std::int64_t sum = 0;
  if (a.is(Value::Type::integer) && b.is(Value::Type::integer) &&
      !__builtin_add_overflow(a.integer(), b.integer(), &sum)) {
    return sum;
  }
  const auto [x, y] = on_one_scale(a, b);
  return to_number({x.digits + y.digits, x.scale});
}

Value negate(const Value& number) {
  if (number.is(Value::Type::integer) && number.integer() != INT64_MIN) return -number.integer();
  const Scaled x = to_scaled(number);
  return to_number({-x.digits, x.scale});
}

Value round_down(const Value& number) {
  if (number.is(Value::Type::integer)) return number;
  const Scaled x = to_scaled(number);
  const Digits unit = pow(Digits(10), x.scale);
  return to_number({x.digits / unit - (x.digits % unit < 0 ? 1 : 0)});
}

Value midpoint(const Value& a, const Value& b) {
  const Scaled sum = to_scaled(add(a, b));
  return to_number({sum.digits * 5, sum.scale + 1});
}

Value average(const Value& sum, std::int64_t count) {
  constexpr unsigned decimals = 6;
  const Scaled x = to_scaled(sum);
  const Digits dividend = abs(x.digits) * pow(Digits(10), decimals);
  const Digits divisor = pow(Digits(10), x.scale) * count;
  Digits quotient = dividend / divisor;
  const int against_half = (dividend % divisor * 2).compare(divisor);
  if (against_half > 0 || (against_half == 0 && quotient % 2 != 0)) ++quotient;
  return to_number({x.digits < 0 ? -quotient : quotient, decimals});
}

}  // namespace plumbline
