#pragma once

// The one reader of numbers in text. A number means exactly what its digits say, so `0.1` and
// `0.10000000000000000001` differ; only nearest_double() rounds.

#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>

namespace plumbline {

constexpr bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

/// The parts of `-12.50e+3`, as views of that text.
struct NumberParts {
  bool negative = false;
  std::string_view whole;     ///< `12`; never empty
  std::string_view fraction;  ///< `50`
  std::string_view exponent;  ///< `3`, after a minus sign if it has one
};

/// Splits a number as JSON spells it, but allows leading zeros. Gives nothing for any other text.
std::optional<NumberParts> split_number(std::string_view text);

bool is_json_number(std::string_view token);
/// Whether it is a JSON number with a fraction or an exponent.
bool is_decimal(std::string_view token);
/// The one spelling of all decimals with the value of this JSON number: `1.5` for `1.50` or
/// `15e-1`. Every digit is kept, and placed as JavaScript would; a whole number gets `.0`.
std::string usual_decimal(std::string_view number);

/// The binary64 nearest to a JSON number, or nothing if the number is out of its range.
std::optional<double> nearest_double(std::string_view number);

/// The integer that all of `text` spells, if `Whole` can hold it.
template <std::integral Whole>
std::optional<Whole> whole_number(std::string_view text, int base = 10) {
  Whole whole = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, whole, base);
  return error == std::errc() && stop == end ? std::optional(whole) : std::nullopt;
}

}  // namespace plumbline
