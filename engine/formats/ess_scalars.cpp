#include "formats/ess_scalars.hpp"

#include <charconv>
#include <chrono>
#include <string>

#include "value/spelling.hpp"

namespace plumbline {
namespace {

constexpr unsigned upper_case_digit = 0x100;
constexpr unsigned not_a_digit = 0x200;

constexpr auto hex_digit_values = [] {
  std::array<std::uint16_t, 256> values{};
  values.fill(not_a_digit);
  for (unsigned i = 0; i < 10; ++i) values['0' + i] = i;
  for (unsigned i = 0; i < 6; ++i) {
    values['a' + i] = 10 + i;
    values['A' + i] = (10 + i) | upper_case_digit;
  }
  return values;
}();

}  // namespace

UuidSpelling read_uuid(std::string_view text, Uuid& id) {
  if (text.size() != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' ||
      text[23] != '-') {
    return UuidSpelling::invalid;
  }
  constexpr std::size_t starts[] = {0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34};
  unsigned seen = 0;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < id.size(); ++i) {
    const unsigned high = hex_digit_values[static_cast<unsigned char>(text[starts[i]])];
    const unsigned low = hex_digit_values[static_cast<unsigned char>(text[starts[i] + 1])];
    seen |= high | low;
    id[i] = static_cast<std::uint8_t>(high << 4 | low);
  }
  if ((seen & not_a_digit) != 0) return UuidSpelling::invalid;
  return (seen & upper_case_digit) != 0 ? UuidSpelling::upper_case : UuidSpelling::canonical;
}

bool is_decision_time(std::string_view text) {
  constexpr std::string_view longest = "0000-00-00T00:00:00.000000000";
  constexpr std::size_t whole_seconds = 19;
  if (!text.ends_with('Z')) return false;
  text.remove_suffix(1);
  if (text.size() < whole_seconds || text.size() > longest.size()) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (longest[i] == '0' ? !is_decimal_digit(text[i]) : text[i] != longest[i]) return false;
  }
  if (text.size() > whole_seconds && (text.back() == '0' || text.back() == '.')) return false;
  const auto pair = [&](std::size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  const auto date = std::chrono::year(pair(0) * 100 + pair(2)) / pair(5) / pair(8);
  return date.ok() && pair(11) < 24 && pair(14) < 60 && pair(17) < 60;
}

bool is_stringified_number(std::string_view spelling) {
  if (spelling == "0") return true;
  if (spelling.starts_with('-')) spelling.remove_prefix(1);
  double number = 0;
  std::from_chars(spelling.data(), spelling.data() + spelling.size(), number);
  if (number == 0) return false;  // also when it is out of range

  // Both take the shortest digits that give the number back; JavaScript only places them otherwise.
  char buffer[32];
  const std::string_view shortest(
      buffer, std::to_chars(buffer, std::end(buffer), number, std::chars_format::scientific).ptr);
  const std::string mantissa(shortest.substr(0, shortest.find('e')));
  const int exponent = std::stoi(std::string(shortest.substr(mantissa.size() + 1)));
  if (exponent >= 21 || exponent < -6) {
    return spelling == mantissa + (exponent > 0 ? "e+" : "e") + std::to_string(exponent);
  }
  std::string digits = mantissa;
  std::erase(digits, '.');
  if (exponent < 0) return spelling == "0." + std::string(-exponent - 1, '0') + digits;
  const auto whole_digits = static_cast<std::size_t>(exponent) + 1;
  if (digits.size() > whole_digits) return spelling == digits.insert(whole_digits, ".");
  return spelling == digits.append(whole_digits - digits.size(), '0');
}

}  // namespace plumbline
