#pragma once

// Facts about text that all readers and writers share, UTF-8 among them.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "numbers/decimal.hpp"

namespace plumbline {

/// The most collections that may enclose a value, in JSON or EDN.
inline constexpr int max_nesting = 128;

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr bool is_json_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

/// Whether a byte of UTF-8 starts a character rather than continues one.
constexpr bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }
inline std::size_t count_characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), starts_character);
}
/// Where the character that holds the byte `at` starts, or the size of a text that ends before it.
constexpr std::size_t character_start(std::string_view text, std::size_t at) {
  if (at >= text.size()) return text.size();
  while (at > 0 && !starts_character(text[at])) --at;
  return at;
}
/// The length of the UTF-8 character that starts `text`, or 0 if none does.
std::size_t utf8_character_length(std::string_view text);
/// The length of the longest start of `text` that is UTF-8.
std::size_t valid_utf8_length(std::string_view text);

/// The start of a user's text, in backticks, for a message.
std::string excerpt(std::string_view text);

}  // namespace plumbline
