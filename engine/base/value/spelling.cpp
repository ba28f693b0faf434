#include "value/spelling.hpp"

namespace plumbline {

std::size_t utf8_character_length(std::string_view text) {
  if (text.empty()) return 0;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  char32_t code = lead & (0x7f >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if (starts_character(text[i])) return 0;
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
  constexpr std::size_t most = 80;
  if (text.size() <= most) return "`" + std::string(text) + "`";
  return "`" + std::string(text.substr(0, character_start(text, most))) + "...`";
}

}  // namespace plumbline
