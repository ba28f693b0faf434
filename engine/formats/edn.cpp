// The slower paths of the EDN reader: collections, strings, tags and what is ignored.

#include "edn.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <ctime>

#include <fmt/chrono.h>

#include "numbers/date_time.hpp"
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

/// The one spelling of an `#inst`, whose later parts EDN lets a writer leave out.
std::string usual_instant(const std::string& text) {
  constexpr std::string_view start_of_year = "0000-01-01T00:00:00";
  const std::size_t zone = std::min(text.find_first_of("Zz+"), text.find('-', 10));
  std::string full = text.substr(0, zone);
  full += start_of_year.substr(std::min(full.size(), start_of_year.size()));
  full += zone == std::string::npos ? "Z" : text.substr(zone);
  const std::optional<DateTime> time = read_date_time(full);
  if (!time) return text;
  const std::string_view fraction =
      time->fraction.substr(0, time->fraction.find_last_not_of('0') + 1);
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}{}{}Z", fmt::gmtime(std::time_t{time->seconds}),
                     fraction.empty() ? "" : ".", fraction);
}

/// The map that `#:space{...}` stands for. Its keys take the namespace, unless theirs is `_`.
ValueId with_namespace(ValuePool& pool, ValueId map, std::string_view space) {
  std::vector<ValueId> items(pool.items(map).begin(), pool.items(map).end());
  for (std::size_t i = 0; i < items.size(); i += 2) {
    const Value::Type type = pool.type(items[i]);
    if (type != Value::Type::keyword && type != Value::Type::symbol) continue;
    const std::string name(pool.text(items[i]));
    if (name.starts_with("_/")) {
      items[i] = pool.intern_text(type, name.substr(2));
    } else if (name.find('/') == std::string::npos) {
      items[i] = pool.intern_text(type, std::string(space) + '/' + name);
    }
  }
  return pool.intern_items(Value::Type::map, items);
}

ValueId intern_tagged(ValuePool& pool, std::string_view tag, ValueId form) {
  if (tag.starts_with("#:") && pool.type(form) == Value::Type::map) {
    return with_namespace(pool, form, tag.substr(2));
  }
  Value value = pool.value(form);
  if (value.is(Value::Type::string) && tag == "#inst") value = usual_instant(value.text());
  if (value.is(Value::Type::string) && tag == "#uuid") {
    std::string lower = value.text();
    for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    value = lower;
  }
  return pool.intern_text(Value::Type::symbol, std::string(tag) + ' ' + to_edn(value));
}

}  // namespace

void EdnReader::skip_ignored(int depth) {
  while (at_ < end_) {
    if (kind(*at_) == Kind::space) {
      ++at_;
    } else if (*at_ == ';') {
      at_ = std::find_if(at_, end_, [](char c) { return c == '\n' || c == '\r'; });
      if (at_ == end_ && !whole_) throw Unfinished();
    } else if (*at_ == '^' || (*at_ == '#' && (at_[1] == '_' || at_[1] == '^'))) {
      require_nesting(depth, at_);
      at_ += *at_ == '^' ? 1 : 2;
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
  return pool != nullptr ? intern_tagged(*pool, spelling, form) : absent;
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
