#include "value/spelling.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace plumbline {

bool is_json_number(std::string_view token) {
  const auto take = [&](std::string_view any_of) {
    const bool found = !token.empty() && any_of.find(token.front()) != std::string_view::npos;
    if (found) token.remove_prefix(1);
    return found;
  };
  const auto take_digits = [&] {
    const std::size_t before = token.size();
    while (!token.empty() && is_decimal_digit(token.front())) token.remove_prefix(1);
    return token.size() < before;
  };
  take("-");
  if (!take("0") && !take_digits()) return false;
  if (take(".") && !take_digits()) return false;
  if (take("eE")) {
    take("+-");
    if (!take_digits()) return false;
  }
  return token.empty();
}

bool is_decimal(std::string_view token) {
  return token.find_first_of(".eE") != std::string_view::npos && is_json_number(token);
}

std::string usual_decimal(std::string_view number) {
  const std::size_t mark = std::min(number.find_first_of("eE"), number.size());
  const std::string sign = number.starts_with('-') ? "-" : "";
  std::string digits(number.substr(sign.size(), mark - sign.size()));
  const std::size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return "0.0";
  digits = digits.substr(first, digits.find_last_not_of('0') + 1 - first);

  std::int32_t written = 0;
  if (mark < number.size()) {
    const char* start = number.data() + mark + (number[mark + 1] == '+' ? 2 : 1);
    if (std::from_chars(start, number.data() + number.size(), written).ec != std::errc()) {
      return std::string(number);
    }
  }
  const std::int64_t exponent = written + static_cast<std::int64_t>(point - first - 1);
  if (exponent >= 21 || exponent < -6) {
    if (digits.size() > 1) digits.insert(1, ".");
    return sign + digits + (exponent > 0 ? "e+" : "e") + std::to_string(exponent);
  }
  if (exponent < 0) return sign + "0." + std::string(-exponent - 1, '0') + digits;
  const auto whole_digits = static_cast<std::size_t>(exponent) + 1;
  digits.resize(std::max(digits.size(), whole_digits + 1), '0');
  return sign + digits.insert(whole_digits, ".");
}

std::size_t utf8_character_length(std::string_view text) {
  if (text.empty()) return 0;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  char32_t code = lead & (0x7f >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return overlong || surrogate || code > 0x10ffff ? 0 : length;
}

std::size_t valid_utf8_length(std::string_view text) {
  std::size_t valid = 0;
  while (const std::size_t length = utf8_character_length(text.substr(valid))) valid += length;
  return valid;
}

std::string excerpt(std::string_view text) {
  std::size_t length = 80;
  if (text.size() <= length) return "`" + std::string(text) + "`";
  while (length > 0 && (text[length] & 0xc0) == 0x80) --length;
  return "`" + std::string(text.substr(0, length)) + "...`";
}

}  // namespace plumbline
