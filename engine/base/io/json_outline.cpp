#include "io/json_outline.hpp"

#include <plumbline/refusal.hpp>
#include <plumbline/value.hpp>

#include "value/spelling.hpp"

namespace plumbline {
namespace {

/// A line break cannot be in a string, so it ends one too: a lost quote spoils only its own line.
std::size_t json_string_end(std::string_view text, std::size_t at) {
  for (++at; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\n') return at + 1;
    if (text[at] == '\\') ++at;
  }
  return std::string_view::npos;
}

std::string json_member_name(std::string_view quoted) {
  if (quoted.find('\\') == std::string_view::npos) {
    return std::string(quoted.substr(1, quoted.size() - 2));
  }
  try {
    return parse_json(quoted).text();
  } catch (const Refusal&) {
    return {};  // whoever parses the object will name the place
  }
}

}  // namespace

std::size_t skip_json_space(std::string_view text, std::size_t at) {
  while (at < text.size() && is_json_space(text[at])) ++at;
  return at;
}

std::size_t json_value_end(std::string_view text, std::size_t at) {
  if (text[at] == '"') return json_string_end(text, at);
  if (text[at] != '{' && text[at] != '[') return text.find_first_of(",]} \t\r\n", at + 1);
  for (int depth = 0; at < text.size();) {
    const char c = text[at];
    at = c == '"' ? json_string_end(text, at) : at + 1;
    // A value that is bound to be refused ends where that becomes plain.
    if (c == '"' && at != std::string_view::npos && text[at - 1] == '\n') return at;
    if ((c == '{' || c == '[') && ++depth > 2 * max_nesting) return at;
    if ((c == '}' || c == ']') && --depth == 0) return at;
  }
  return std::string_view::npos;
}

bool visit_json_members(std::string_view text,
                        const std::function<bool(std::string_view, std::size_t)>& visit) {
  std::size_t at = 0;
  const auto next_is = [&](char wanted) {
    at = skip_json_space(text, at);
    return at < text.size() && text[at] == wanted;
  };
  for (char before = '{'; next_is(before); before = ',') {
    ++at;
    if (!next_is('"')) break;
    const std::size_t name = at;
    at = json_string_end(text, name);
    const std::string_view quoted = text.substr(name, at - name);
    if (!next_is(':')) break;
    at = skip_json_space(text, at + 1);
    if (at == text.size() || !visit(json_member_name(quoted), at)) break;
    at = json_value_end(text, at);
  }
  return at < text.size();
}

std::string json_signature(std::string_view text) {
  const std::string_view start = text.substr(0, 256);
  const std::size_t name = skip_json_space(start, 1);
  if (!start.starts_with('{') || !start.substr(name).starts_with('"')) return "{";
  return std::string(start.substr(0, json_string_end(start, name)));
}

}  // namespace plumbline
