#include "edn.hpp"

#include <algorithm>
#include <charconv>

#include "value/spelling.hpp"

namespace plumbline {
namespace {

ValueId intern_edn_token(ValuePool& pool, std::string_view token) {
  if (token[0] == ':') return pool.intern_text(Value::Type::keyword, token.substr(1));
  if (token == "nil") return null_id;
  if (token == "true") return true_id;
  if (token == "false") return false_id;
  // For Clojure, `+12` and `12N` equal `12`.
  std::string_view number = token.substr(token[0] == '+' ? 1 : 0);
  if (number.ends_with('N')) number.remove_suffix(1);
  if (is_json_number(number)) return pool.intern(Value::number(std::string(number)));
  if (number.ends_with('M') && is_json_number(number.substr(0, number.size() - 1))) {
    number.remove_suffix(1);
    return pool.intern_text(Value::Type::symbol, usual_decimal(number) + 'M');
  }
  return pool.intern_text(Value::Type::symbol, token);
}

/// Half a surrogate pair is encoded like a character, which keeps different strings different.
void append_code_point(std::string& out, unsigned code) {
  const int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr unsigned leads[] = {0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(leads[following] | code >> (6 * following));
  for (int i = following - 1; i >= 0; --i)
    out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

/// The code of the `\uXXXX` that starts `text`.
std::optional<unsigned> unicode_escape(std::string_view text) {
  unsigned code = 0;
  if (text.size() < 6 || !text.starts_with("\\u") ||
      std::from_chars(text.data() + 2, text.data() + 6, code, 16).ptr != text.data() + 6) {
    return std::nullopt;
  }
  return code;
}

}  // namespace

void EdnReader::skip_ignored(int depth) {
  while (at_ < end_) {
    if (kind(*at_) == Kind::space) {
      ++at_;
    } else if (*at_ == ';') {
      at_ = std::find_if(at_, end_, [](char c) { return c == '\n' || c == '\r'; });
      if (at_ == end_ && !whole_) throw Unfinished();
    } else if (*at_ == '#' && at_[1] == '_') {
      require_nesting(depth, at_);
      at_ += 2;
      read(nullptr, depth + 1);
    } else {
      if (*at_ == '#' && at_ + 1 == end_ && !whole_) throw Unfinished();
      return;
    }
  }
}

ValueId EdnReader::read_other(ValuePool* pool, int depth) {
  const char* start = at_;
  switch (*start) {
    case '[':
      return read_items(pool, depth, Value::Type::array, ']');
    case '(':
      return read_items(pool, depth, Value::Type::array, ')');
    case '{':
      return read_items(pool, depth, Value::Type::map, '}');
    case '#':
      return read_dispatch(pool, depth);
    case '"': {
      const std::string_view quoted = read_quoted();
      return pool != nullptr ? pool->intern_string(unescape(quoted)) : absent;
    }
    case '\\':  // a character, which may be a bracket or a quote
      if (end_ - at_ < 2) throw Unfinished();
      at_ += 2;
      break;
    default:
      break;
  }
  token();
  if (at_ == start) throw BadText(start, excerpt({start, 1}) + " stands where a value should");
  return pool != nullptr ? intern_edn_token(*pool, {start, at_}) : absent;
}

ValueId EdnReader::read_items(ValuePool* pool, int depth, Value::Type type, char closer) {
  require_nesting(depth, at_);
  const char* start = at_++;
  const std::size_t outer = items_.size();
  while (!take(closer, depth + 1)) items_.push_back(read(pool, depth + 1));
  const std::span<const ValueId> items = std::span(items_).subspan(outer);
  if (type == Value::Type::map && items.size() % 2 != 0) {
    throw BadText(start, "a map has a key with no value");
  }
  const ValueId id = pool != nullptr ? pool->intern_items(type, items) : absent;
  items_.resize(outer);
  if (pool != nullptr && type == Value::Type::map) {
    const std::span<const ValueId> sorted = pool->items(id);
    for (std::size_t i = 2; i < sorted.size(); i += 2) {
      if (sorted[i] != sorted[i - 2]) continue;
      refuse_repeated_key(start, to_edn(pool->value(sorted[i])));
    }
  }
  return id;
}

ValueId EdnReader::read_dispatch(ValuePool* pool, int depth) {
  const char* start = at_++;
  if (at_ == end_) throw Unfinished();
  if (*at_ == '{') return read_items(pool, depth, Value::Type::set, '}');
  const bool tagged = *at_ != '"' && *at_ != '#' && *at_ != '\'';
  *at_ == '"' ? read_quoted() : token();
  const std::string_view spelling(start, at_);
  if (!tagged) return pool != nullptr ? pool->intern_text(Value::Type::symbol, spelling) : absent;

  // Each tag that is kept copies the text of its form, so it counts as several levels.
  constexpr int levels_a_tag = 16;
  require_nesting(depth, at_);
  const ValueId form = read(pool, depth + (pool != nullptr ? levels_a_tag : 1));
  if (pool == nullptr) return absent;
  return pool->intern_text(Value::Type::symbol,
                           std::string(spelling) + ' ' + to_edn(pool->value(form)));
}

std::string_view EdnReader::read_quoted() {
  const char* start = ++at_;
  while (const void* found = std::memchr(at_, '"', end_ - at_)) {
    const char* quote = static_cast<const char*>(found);
    at_ = quote + 1;
    const char* backslashes = quote;
    while (backslashes[-1] == '\\') --backslashes;
    if ((quote - backslashes) % 2 == 0) return {start, quote};
  }
  throw Unfinished();
}

std::string_view EdnReader::unescape(std::string_view quoted) {
  if (quoted.find('\\') == std::string_view::npos) return quoted;
  unescaped_.clear();
  for (std::size_t at = 0; at < quoted.size(); ++at) {
    if (quoted[at] != '\\') {
      unescaped_ += quoted[at];
    } else if (const std::size_t i = std::string_view("\"\\/bfnrt").find(quoted[at + 1]);
               i != std::string_view::npos) {
      unescaped_ += "\"\\/\b\f\n\r\t"[i];
      ++at;
    } else if (std::optional<unsigned> code = unicode_escape(quoted.substr(at))) {
      at += 5;
      const unsigned low = unicode_escape(quoted.substr(at + 1)).value_or(0);
      if (*code >> 10 == 0xd800 >> 10 && low >> 10 == 0xdc00 >> 10) {
        code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
        at += 6;
      }
      append_code_point(unescaped_, *code);
    } else {
      throw BadText(&quoted[at],
                    "a string has the unknown escape " + excerpt(quoted.substr(at, 2)));
    }
  }
  return unescaped_;
}

}  // namespace plumbline
