#include "value/json_reader.hpp"

#include <new>

#include <simdjson.h>

namespace plumbline {

static_assert(PaddedText::padding >= simdjson::SIMDJSON_PADDING);

struct JsonReader::Escapes {
  simdjson::dom::parser parser;
  PaddedText decoded;
};

JsonReader::JsonReader() = default;
JsonReader::~JsonReader() = default;

void JsonReader::require_utf8(const char* from, const char* to) const {
  if (simdjson::validate_utf8(from, to - from)) return;
  const char* fault = from + valid_utf8_length({from, to});
  const bool is_cut = end_ - fault < 4 && (end_[-1] & 0x80) != 0;
  if (is_cut) throw Unfinished();
  throw BadText(fault, "the text is not UTF-8; save it as UTF-8");
}

const char* JsonReader::after_string(const char* quote) const {
  const char* end = skip_plain<std::int8_t>(quote + 1);
  if (*end == '"') return end + 1;
  for (end = skip_plain<std::uint8_t>(end); *end == '\\'; end = skip_plain<std::uint8_t>(end))
    end += end[1] == '"' || end[1] == '\\' ? 2 : 1;
  require_utf8(quote, end);
  if (*end == '"') return end + 1;
  if (end == end_) throw Unfinished();
  throw BadText(end,
                "a string is not closed on its line, or holds a control character that is not "
                "escaped");
}

std::string_view JsonReader::other_string() {
  const std::string_view quoted = token();
  if (quoted.find('\\') == std::string_view::npos) return quoted.substr(1, quoted.size() - 2);
  if (!escapes_) escapes_ = std::make_unique<Escapes>();
  std::string_view text;
  const auto error = escapes_->parser.parse(quoted.data(), quoted.size(), false).get(text);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error) throw BadText(quoted.data() + 1, "a string holds an escape that JSON does not have");
  escapes_->decoded.assign(text);
  return escapes_->decoded.view();
}

std::string_view JsonReader::token() {
  if (!more()) throw Unfinished();
  const char* start = at_;
  const char* end = start + 1;
  if (*start == '"') {
    end = after_string(start);
  } else if (*start == '\0' || !ends_literal(*start)) {
    char bits = *start;
    for (; *end != '"' && !ends_literal(*end); ++end) bits = static_cast<char>(bits | *end);
    if ((bits & 0x80) != 0) require_utf8(start, end);
    // Where a quote was lost, the string that the next one opens shows it best.
    if (*end == '"') end = after_string(end);
  }
  move_to(end);
  return {start, end};
}

std::string_view JsonReader::literal() {
  const char first = peek();
  if (first == ',' || first == ':' || first == ']' || first == '}') refuse_missing("a value");
  const std::string_view spelling = token();
  if (is_spelled(spelling, "null") || is_spelled(spelling, "true") ||
      is_spelled(spelling, "false") || is_json_number(spelling)) {
    return spelling;
  }
  if (spelling.data() + spelling.size() == end_) throw Unfinished();
  if (peek() == '"') token();
  throw BadText(spelling.data(), excerpt(spelling) + " is not a JSON value");
}

void JsonReader::skip_other(int depth) {
  if (peek() == '"') {
    string();
  } else if (peek() == '[') {
    require_nesting(depth, at());
    items([&] { skip(depth + 1); });
  } else if (peek() == '{') {
    require_nesting(depth, at());
    members([&](std::string_view /*name*/) { skip(depth + 1); });
  } else {
    literal();
  }
}

void JsonReader::refuse_missing(const char* wanted) {
  const std::string_view found = token();
  // A string that is not closed is the likelier cause.
  if (peek() == '"') token();
  throw BadText(found.data(),
                std::string("not JSON: ") + wanted + " is missing before " + excerpt(found));
}

}  // namespace plumbline
