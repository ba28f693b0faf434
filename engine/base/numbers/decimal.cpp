#include "numbers/decimal.hpp"

#include <algorithm>
#include <cstdint>

namespace plumbline {

std::optional<NumberParts> split_number(std::string_view text) {
  const auto take = [&](char wanted) {
    const bool found = text.starts_with(wanted);
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto take_digits = [&](std::string_view& digits) {
    std::size_t count = 0;
    while (count < text.size() && is_decimal_digit(text[count])) ++count;
    digits = text.substr(0, count);
    text.remove_prefix(digits.size());
    return !digits.empty();
  };
  NumberParts parts{.negative = take('-')};
  if (!take_digits(parts.whole) || (take('.') && !take_digits(parts.fraction))) return std::nullopt;
  if (take('e') || take('E')) {
    const bool minus = !take('+') && take('-');
    if (!take_digits(parts.exponent)) return std::nullopt;
    if (minus) parts.exponent = {parts.exponent.data() - 1, parts.exponent.size() + 1};
  }
  return text.empty() ? std::optional(parts) : std::nullopt;
}

bool is_json_number(std::string_view token) {
  const std::optional<NumberParts> parts = split_number(token);
  return parts && (parts->whole.size() == 1 || parts->whole[0] != '0');
}

bool is_decimal(std::string_view token) {
  return token.find_first_of(".eE") != std::string_view::npos && is_json_number(token);
}

std::string usual_decimal(std::string_view number) {
  const NumberParts parts = split_number(number).value_or(NumberParts());
  const std::string sign = parts.negative ? "-" : "";
  std::string digits = std::string(parts.whole).append(parts.fraction);
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return "0.0";
  digits = digits.substr(first, digits.find_last_not_of('0') + 1 - first);

  const auto written = parts.exponent.empty() ? 0 : whole_number<std::int32_t>(parts.exponent);
  if (!written) return std::string(number);
  const std::int64_t exponent =
      *written + static_cast<std::int64_t>(parts.whole.size() - first - 1);
  if (exponent >= 21 || exponent < -6) {
    if (digits.size() > 1) digits.insert(1, ".");
    return sign + digits + (exponent > 0 ? "e+" : "e") + std::to_string(exponent);
  }
  if (exponent < 0) return sign + "0." + std::string(-exponent - 1, '0') + digits;
  const auto whole_digits = static_cast<std::size_t>(exponent) + 1;
  digits.resize(std::max(digits.size(), whole_digits + 1), '0');
  return sign + digits.insert(whole_digits, ".");
}

std::optional<double> nearest_double(std::string_view number) {
  double real = 0;
  const auto read = std::from_chars(number.data(), number.data() + number.size(), real);
  return read.ec == std::errc() ? std::optional(real) : std::nullopt;
}

}  // namespace plumbline
