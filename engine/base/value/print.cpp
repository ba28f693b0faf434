// Values and text as JSON, as EDN, and for a terminal.

#include <algorithm>
#include <charconv>
#include <cstring>

#include <plumbline/value.hpp>

#include "value/spelling.hpp"

namespace plumbline {
namespace {

void append_hex_byte(std::string& out, std::string_view prefix, unsigned char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  out += prefix;
  out += digits[byte >> 4];
  out += digits[byte & 15];
}

void append_control(std::string& out, unsigned char control) {
  const std::size_t named = std::string_view("\b\f\n\r\t").find(static_cast<char>(control));
  if (named == std::string_view::npos) return append_hex_byte(out, "\\u00", control);
  out += '\\';
  out += "bfnrt"[named];
}

char32_t code_point(std::string_view character) {
  char32_t code = static_cast<unsigned char>(character[0]);
  if (character.size() > 1) code &= 0x7f >> character.size();
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3f);
  return code;
}

/// Beyond ASCII: the C1 controls, and what turns text around, breaks its line or hides in it.
bool is_control(char32_t code) {
  return (code >= 0x80 && code < 0xa0) || code == 0x61c || code == 0x200b || code == 0x200e ||
         code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2060 && code <= 0x206f) || code == 0xfeff || (code >= 0xfff9 && code <= 0xfffb);
}

/// Whether eight bytes are all ASCII that needs no escape.
bool is_plain_word(const char* bytes) {
  constexpr std::uint64_t each = 0x0101010101010101;
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  // A byte below 0x80 gets its high bit from a subtraction only if it is less than what is taken.
  const std::uint64_t unusual =
      word | (word - each * 0x20) | ((word ^ each * '"') - each) | ((word ^ each * '\\') - each);
  return (unusual & each * 0x80) == 0;
}

/// JSON cannot hold a byte that is not UTF-8, and gets U+FFFD for it; EDN keeps the byte.
void append_quoted(std::string& out, std::string_view text, bool keep_bytes) {
  out += '"';
  std::size_t written = 0;
  std::size_t at = 0;
  while (at + 8 <= text.size() && is_plain_word(&text[at])) at += 8;
  for (; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte >= 0x80) {
      const std::size_t length = keep_bytes ? 1 : utf8_character_length(text.substr(at));
      if (length > 0) {
        at += length - 1;
        continue;
      }
    } else if (byte >= 0x20 && byte != '"' && byte != '\\') {
      continue;
    }
    out.append(text, written, at - written);
    written = at + 1;
    if (byte < 0x20) {
      append_control(out, byte);
    } else {
      out += byte == '"' ? "\\\"" : byte == '\\' ? "\\\\" : "\xef\xbf\xbd";
    }
  }
  out.append(text, written);
  out += '"';
}

/// Booleans and numbers, which both notations spell alike.
void append_literal(std::string& out, const Value& value) {
  if (value.is(Value::Type::boolean)) {
    out += value.boolean() ? "true" : "false";
  } else if (value.is(Value::Type::integer)) {
    char digits[20];
    out.append(digits, std::to_chars(digits, digits + sizeof digits, value.integer()).ptr);
  } else {
    out += value.text();
  }
}

/// A map is an object if its keys are scalars of one type, whose names cannot collide. Any other
/// is an array of pairs.
Value map_as_json(std::span<const Value> items) {
  std::vector<Member> members;
  std::vector<Value> pairs;
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    const Value& key = items[i];
    pairs.push_back(Value::array({key, items[i + 1]}));
    if (key.is(items[0].type()) && key.type() < Value::Type::array) {
      members.push_back(
          {key.type() < Value::Type::number ? to_edn(key) : key.text(), items[i + 1]});
    }
  }
  return members.size() == pairs.size() ? Value::object(std::move(members))
                                        : Value::array(std::move(pairs));
}

void append_indented(std::string& out, const Value& value, int indent, int depth) {
  using Type = Value::Type;
  if (value.is_null()) {
    out += "null";
    return;
  }
  if (value.type() <= Type::number) return append_literal(out, value);
  if (value.type() <= Type::symbol) return append_json_string(out, value.text());
  if (value.is(Type::map)) return append_indented(out, map_as_json(value.items()), indent, depth);

  const auto new_line = [&](int level) {
    if (indent > 0) out.append(1, '\n').append(static_cast<std::size_t>(indent) * level, ' ');
  };
  const bool object = value.is(Type::object);
  const std::size_t count = object ? value.members().size() : value.items().size();
  out += object ? '{' : '[';
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) out += ',';
    new_line(depth + 1);
    if (object) {
      append_json_string(out, value.members()[i].name);
      out += indent > 0 ? ": " : ":";
    }
    append_indented(out, object ? value.members()[i].value : value.items()[i], indent, depth + 1);
  }
  if (count > 0) new_line(depth);
  out += object ? '}' : ']';
}

void append_edn(std::string& out, const Value& value) {
  using Type = Value::Type;
  switch (value.type()) {
    case Type::null:
      out += "nil";
      return;
    case Type::string:
      return append_quoted(out, value.text(), true);
    case Type::keyword:
      out.append(1, ':').append(value.text());
      return;
    case Type::array:
    case Type::set:
    case Type::map:
      out += value.is(Type::array) ? "[" : value.is(Type::set) ? "#{" : "{";
      for (std::size_t i = 0; i < value.items().size(); ++i) {
        if (i > 0) out += value.is(Type::map) && i % 2 == 0 ? ", " : " ";
        append_edn(out, value.items()[i]);
      }
      out += value.is(Type::array) ? ']' : '}';
      return;
    case Type::object:
      out += '{';
      for (const Member& member : value.members()) {
        if (&member != value.members().data()) out += ", ";
        append_quoted(out, member.name, true);
        out += ' ';
        append_edn(out, member.value);
      }
      out += '}';
      return;
    default:
      return append_literal(out, value);
  }
}

}  // namespace

void append_json_string(std::string& out, std::string_view text) {
  append_quoted(out, text, false);
}

void append_json(std::string& out, const Value& value) { append_indented(out, value, 0, 0); }

std::string to_json(const Value& value, int indent) {
  std::string out;
  append_indented(out, value, indent, 0);
  return out;
}

std::string to_edn(const Value& value) {
  std::string out;
  append_edn(out, value);
  return out;
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::size_t length = utf8_character_length(text);
    if (length == 0) {
      append_hex_byte(out, "\\x", lead);
    } else if (lead < 0x20 || lead == 0x7f) {
      append_control(out, lead);
    } else if (const char32_t code = code_point(text.substr(0, length)); is_control(code)) {
      append_hex_byte(out, "\\u", code >> 8);
      append_hex_byte(out, "", code & 0xff);
    } else {
      out.append(text, 0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

}  // namespace plumbline
