#include <algorithm>

#include <fmt/core.h>

#include <plumbline/refusal.hpp>

#include "value/on_demand.hpp"

namespace plumbline {
namespace {

void require_distinct_names(const std::vector<Member>& members) {
  if (members.size() < 2) return;
  std::vector<std::string_view> names;
  names.reserve(members.size());
  for (const Member& member : members) names.emplace_back(member.name);
  std::sort(names.begin(), names.end());
  const auto repeated = std::adjacent_find(names.begin(), names.end());
  if (repeated != names.end()) refuse_repeated_key(*repeated);
}

/// simdjson's first pass gives no place for what it refuses: bad UTF-8, or a string that holds a
/// control character or never ends.
std::size_t lexical_fault_offset(std::string_view text) {
  const std::size_t valid = valid_utf8_length(text);
  bool in_string = false;
  for (std::size_t at = 0; at < valid; ++at) {
    if (text[at] == '"') {
      in_string = !in_string;
    } else if (in_string && text[at] == '\\') {
      ++at;
    } else if (in_string && static_cast<unsigned char>(text[at]) < 0x20) {
      return at;
    }
  }
  return valid;
}

[[noreturn]] void refuse_json_at(std::string_view text, std::size_t offset,
                                 const std::string& fault) {
  const std::string_view before = text.substr(0, offset);
  const auto line = std::count(before.begin(), before.end(), '\n') + 1;
  const std::size_t column = before.size() - (before.rfind('\n') + 1) + 1;
  throw Refusal("json.malformed", fmt::format("line {}, column {}: {}", line, column, fault));
}

}  // namespace

Value::Type json_literal_type(std::string_view token) {
  if (token == "null") return Value::Type::null;
  if (token == "true" || token == "false") return Value::Type::boolean;
  if (is_json_number(token)) return Value::Type::number;
  if (token.empty() || token == "]" || token == "}" || token == ",") {
    throw BadJson("a JSON value is missing");
  }
  throw BadJson(excerpt(token) + " is not a JSON value");
}

void require_json_depth(int depth) {
  if (depth >= max_nesting) {
    throw BadJson(fmt::format("values are nested more than {} deep", max_nesting));
  }
}

void require_json_end(ondemand::document& document) {
  if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
    throw BadJson("text follows the end of the JSON value");
  }
}

void refuse_repeated_key(std::string_view name) {
  throw BadJson("the key " + excerpt(name) + " is repeated");
}

std::string json_fault(simdjson::error_code error) {
  switch (error) {
    case simdjson::UTF8_ERROR:
      return "the text is not UTF-8; save it as UTF-8";
    case simdjson::UNCLOSED_STRING:
      return "a string is not closed";
    case simdjson::UNESCAPED_CHARS:
      return "a string holds a line break or another control character; close it or escape that";
    case simdjson::STRING_ERROR:
      return "a string holds an escape that JSON does not have";
    case simdjson::TAPE_ERROR:
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return "not JSON: a comma, colon, quote or bracket is missing or out of place";
    default:
      return simdjson::error_message(error);
  }
}

Value json_value(ondemand::value value, int depth) {
  const std::string_view token = json_token(value);
  if (token.starts_with('"')) return std::string_view(value.get_string());
  if (token.starts_with('[')) {
    require_json_depth(depth);
    std::vector<Value> items;
    for (ondemand::value item : value.get_array()) items.push_back(json_value(item, depth + 1));
    return Value::array(std::move(items));
  }
  if (token.starts_with('{')) {
    require_json_depth(depth);
    std::vector<Member> members;
    for (ondemand::field field : value.get_object()) {
      std::string name(std::string_view(field.unescaped_key()));
      members.push_back({std::move(name), json_value(field.value(), depth + 1)});
    }
    require_distinct_names(members);
    return Value::object(std::move(members));
  }
  const Value::Type type = json_literal_type(token);
  if (type == Value::Type::number) return Value::number(std::string(token));
  return type == Value::Type::null ? Value() : Value(token == "true");
}

Value parse_json(std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  // Inside an array, a scalar document is a value like any other.
  std::string wrapped;
  wrapped.reserve(text.size() + 2 + simdjson::SIMDJSON_PADDING);
  wrapped.append(1, '[').append(text).append(1, ']').append(simdjson::SIMDJSON_PADDING, '\0');

  ondemand::parser parser;
  ondemand::document document;
  if (const auto error =
          parser.iterate(wrapped.data(), text.size() + 2, wrapped.size()).get(document)) {
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    refuse_json_at(text, lexical_fault_offset(text), json_fault(error));
  }
  std::string fault = "there is no JSON value";
  std::optional<Value> result;
  try {
    for (ondemand::value value : document.get_array()) {
      if (result) throw BadJson("text follows the end of the JSON value");
      result = json_value(value, 0);
    }
    require_json_end(document);
    if (result) return *result;
  } catch (const simdjson::simdjson_error& error) {
    fault = result ? "text follows the end of the JSON value" : json_fault(error.error());
  } catch (const BadJson& error) {
    fault = error.what();
  }
  const char* place = nullptr;
  const bool placed = !document.current_location().get(place) && place > wrapped.data();
  refuse_json_at(text, placed ? place - wrapped.data() - 1 : text.size(), fault);
}

}  // namespace plumbline
