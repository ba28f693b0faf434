#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace plumbline {

/// The most collections that may enclose a value, in JSON or EDN.
inline constexpr int max_nesting = 128;

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_json_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

bool is_json_number(std::string_view token);
/// Whether it is a JSON number with a fraction or an exponent.
bool is_decimal(std::string_view token);
/// The one spelling of all decimals with the value of this JSON number: `1.5` for
/// `1.50` or `15e-1`. Every digit is kept, and placed as JavaScript would; a whole number gets
/// `.0`.
std::string usual_decimal(std::string_view number);

/// The length of the UTF-8 character that starts `text`, or 0 if none does.
std::size_t utf8_character_length(std::string_view text);
/// The length of the longest start of `text` that is UTF-8.
std::size_t valid_utf8_length(std::string_view text);

/// The start of a user's text, in backticks, for a message.
std::string excerpt(std::string_view text);

}  // namespace plumbline
