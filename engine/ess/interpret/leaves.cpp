#include "interpret/leaves.hpp"

#include <algorithm>
#include <array>
#include <string>

#include <openssl/evp.h>

#include "interpret/values.hpp"
#include "numbers/arithmetic.hpp"
#include "value/sha256.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

char fold_ascii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

std::partial_ordering order_of(const Value& a, const Value& b, bool instants) {
  if (is_number(a) && is_number(b)) return compare_numbers(a, b);
  if (a.is_null() || b.is_null()) return !a.is_null() <=> !b.is_null();
  if (a.type() != b.type()) return std::partial_ordering::unordered;
  if (a.is(Value::Type::boolean)) return a.boolean() <=> b.boolean();
  if (a.is(Value::Type::string) && !instants) return a.text() <=> b.text();
  if (a.is(Value::Type::string)) {
    const std::optional<Value> x = parse_instant(a.text());
    const std::optional<Value> y = parse_instant(b.text());
    if (x && y) return compare_numbers(*x, *y);
  }
  return a == b ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
}

bool satisfies(std::partial_ordering order, Comparison comparison) {
  switch (comparison) {
    case Comparison::eq:
      return order == 0;
    case Comparison::ne:
      return order != 0;
    case Comparison::lt:
      return order < 0;
    case Comparison::le:
      return order <= 0;
    case Comparison::gt:
      return order > 0;
    case Comparison::ge:
      return order >= 0;
  }
  return false;
}

bool in_alphabet(std::string_view text, std::string_view alphabet) {
  while (!text.empty() && !alphabet.empty()) {
    const auto length = static_cast<std::size_t>(
        std::find_if(text.begin() + 1, text.end(), starts_character) - text.begin());
    if (alphabet.find(text.substr(0, length)) == std::string_view::npos) return false;
    text.remove_prefix(length);
  }
  return true;
}

bool passes(std::string_view text, TextTest test, bool trimmed, std::string_view operand) {
  if (trimmed) {
    constexpr std::string_view whitespace = " \t\n\v\f\r";
    text.remove_prefix(std::min(text.find_first_not_of(whitespace), text.size()));
    text = text.substr(0, text.find_last_not_of(whitespace) + 1);
  }
  switch (test) {
    case TextTest::starts_with:
      return text.starts_with(operand);
    case TextTest::ends_with:
      return text.ends_with(operand);
    case TextTest::contains:
      return text.find(operand) != std::string_view::npos;
    case TextTest::any_of:
      return text == operand;
    default:
      return std::equal(text.begin(), text.end(), operand.begin(), operand.end(),
                        [](char a, char b) { return fold_ascii(a) == fold_ascii(b); });
  }
}

bool lies_in(const Value& seconds, const WeeklyWindow& window) {
  constexpr std::int64_t day = 24 * 60 * 60;
  constexpr std::int64_t week = 7 * day;
  // 1970 began on a Thursday, three days into its week.
  const std::int64_t local = round_down(seconds).integer() + window.offset_minutes * 60 + 3 * day;
  const std::int64_t in_week = (local % week + week) % week;
  const std::int64_t minute = in_week % day / 60;
  const auto opens = [&](std::int64_t weekday) { return (window.days >> (weekday % 7) & 1) != 0; };
  if (window.from_minute <= window.to_minute) {
    return opens(in_week / day) && minute >= window.from_minute && minute < window.to_minute;
  }
  return (opens(in_week / day) && minute >= window.from_minute) ||
         (opens(in_week / day + 6) && minute < window.to_minute);
}

std::string apply_function(std::string_view function, std::string_view bytes) {
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  if (function == "sha256") {
    const Sha256Digest digest = sha256(bytes);
    return {digest.begin(), digest.end()};
  }
  if (function != "base64url") return std::string(bytes);
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), data,
                  static_cast<int>(bytes.size()));
  text.resize((bytes.size() * 4 + 2) / 3);
  std::replace(text.begin(), text.end(), '+', '-');
  std::replace(text.begin(), text.end(), '/', '_');
  return text;
}

}  // namespace plumbline::ess
