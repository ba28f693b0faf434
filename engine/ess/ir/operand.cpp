// Reads the compact text of a predicate: paths, literals, offsets, functions, and the connectives
// that it may not have.

#include "ir/operand.hpp"

#include <algorithm>

#include <plumbline/refusal.hpp>

#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

bool is_path_character(char c) {
  return is_decimal_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Quoted text, a boolean or a number.
std::optional<Value> compact_literal(std::string_view text) {
  if (text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0]) {
    return text.substr(1, text.size() - 2);
  }
  if (text == "true" || text == "false") return text == "true";
  if (text.starts_with('+')) text.remove_prefix(1);
  if (is_json_number(text)) return Value::number(std::string(text));
  return std::nullopt;
}

/// Reads `5` or `24h` into the operand's offset.
bool read_magnitude(std::string_view text, bool subtract, Operand& operand) {
  if (text.ends_with('s') || text.ends_with('m') || text.ends_with('h')) {
    operand.unit = text.back();
    text.remove_suffix(1);
  }
  if (text.empty() || !is_decimal_digit(text[0]) || (text[0] == '0' && text.size() > 1)) {
    return false;
  }
  const auto magnitude = whole_number<std::int64_t>(text);
  return magnitude && !__builtin_mul_overflow(subtract ? -*magnitude : *magnitude,
                                              seconds_in(operand.unit), &operand.offset);
}

/// A path or `now`, perhaps with an offset.
std::optional<Operand> moved_reference(std::string_view text, const OperandContext& context) {
  const std::size_t sign = text.find_first_of("+-");
  const bool moved = sign != std::string_view::npos;
  std::optional<Path> path = parse_path(trim(text.substr(0, sign)));
  if (!path) return std::nullopt;
  Operand operand{.kind = Operand::Kind::path, .literal = text, .path = std::move(*path)};
  if (moved && !read_magnitude(trim(text.substr(sign + 1)), text[sign] == '-', operand)) {
    return std::nullopt;
  }
  const bool variable = is_among(operand.path[0], context.variables);
  if (!variable && operand.path == Path{"now"} && context.comparison >= Comparison::lt &&
      (!moved || operand.unit != 0)) {
    operand.kind = Operand::Kind::now;
    return operand;
  }
  if (context.dialect == Dialect::source_with_fields ||
      (!moved && (variable || operand.path.size() > 1))) {
    return operand;
  }
  return std::nullopt;
}

bool calls_function(std::string_view text) {
  return text.starts_with("sha256(") || text.starts_with("base64url(") ||
         text.starts_with("ascii(") || text.starts_with("coalesce(");
}

Operand compact_operand(std::string_view text, const OperandContext& context) {
  if (std::optional<Value> literal = compact_literal(text)) return {.literal = *literal};
  if (text.empty()) refuse_predicate("a comparison has no right side; write \"\" for empty text");
  if (text == "null") refuse_predicate("nothing compares with `null`; write `defined(path)`");
  if (calls_function(text)) return parse_expression(text);
  return moved_reference(text, context).value_or(Operand{.literal = text});
}

Operand explicit_offset(const Value& written) {
  const bool subtract = written.find("subtract") != nullptr;
  const Value& amount = written[subtract ? "subtract" : "add"];
  std::string magnitude = spelling_of(amount);
  if (magnitude.ends_with(".0")) magnitude.resize(magnitude.size() - 2);
  Operand operand = path_operand(written["fact"].text());
  if (written.members().size() != 2 || !read_magnitude(magnitude, subtract, operand)) {
    refuse_predicate("an offset takes `fact`, and `add` or `subtract` with 5, 30s, 5m or 2h");
  }
  return operand;
}

bool is_one_of(char c, std::string_view all) { return all.find(c) != std::string_view::npos; }

/// The length of the connective at a position, or 0.
std::size_t connective_at(std::string_view text, std::size_t at) {
  const auto in_word = [&](std::size_t i) {
    return i < text.size() && !is_json_space(text[i]) && !is_one_of(text[i], "()\"'");
  };
  for (const std::string_view word : {"||", "&&", "or", "and", "OR", "AND", "Or", "And"}) {
    if (!text.substr(at).starts_with(word)) continue;
    if (!is_path_character(word[0])) return word.size();
    // Alone on one side of a comparison, it is a name or a text: `region == OR`.
    const std::string_view before = trim(text.substr(0, at));
    const std::string_view after = trim(text.substr(at + word.size()));
    if (before.empty() || in_word(at - 1) || in_word(at + word.size())) continue;
    if (!is_one_of(before.back(), "=<>(,") && (after.empty() || !is_one_of(after[0], "=!<>"))) {
      return word.size();
    }
  }
  return 0;
}

/// The position of the quote that ends the text which starts at `open`, or else `open`. Quotes have
/// no escapes, so one that a letter follows belongs to the text.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  for (std::size_t at = open + 1; at < text.size(); ++at) {
    if (text[at] != text[open]) continue;
    if (at + 1 == text.size() || !is_path_character(text[at + 1]) ||
        connective_at(text, at + 1) > 0) {
      return at;
    }
  }
  return open;
}

}  // namespace

Joined split_at_connectives(std::string_view text) {
  Joined joined;
  std::string quotes = "\"'";  // those that may yet be closed
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t length = connective_at(text, at);
    if (length == 0) {
      const bool opens =
          is_one_of(text[at], quotes) && (at == 0 || !is_path_character(text[at - 1]));
      const std::size_t end = opens ? closing_quote(text, at) : at;
      if (opens && end == at) std::erase(quotes, text[at]);
      at = end + 1;
      continue;
    }
    (length == 3 || text[at] == '&' ? joined.has_and : joined.has_or) = true;
    joined.parts.push_back(trim(text.substr(start, at - start)));
    start = at += length;
  }
  joined.parts.push_back(trim(text.substr(start)));
  joined.joins_tests = std::any_of(joined.parts.begin() + 1, joined.parts.end(), is_test);
  return joined;
}

bool is_test(std::string_view text) {
  return text.find_first_of("=<>") != std::string_view::npos ||
         std::ranges::any_of(presence_tests, [&](std::string_view call) {
           return text.find(call) != std::string_view::npos;
         });
}

void refuse_predicate(const std::string& fault) { throw Refusal("spec.predicate", fault); }

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_json_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_json_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string to_string(const Path& path) {
  std::string text;
  for (const std::string& segment : path) text += (text.empty() ? "" : ".") + segment;
  return text;
}

std::optional<Path> parse_path(std::string_view text) {
  if (text.empty() || is_decimal_digit(text[0])) return std::nullopt;
  Path path(1);
  for (const char c : text) {
    if (c == '.' && !path.back().empty()) {
      path.emplace_back();
    } else if (is_path_character(c)) {
      path.back() += c;
    } else {
      return std::nullopt;
    }
  }
  if (path.back().empty()) return std::nullopt;
  return path;
}

Operand path_operand(std::string_view text) {
  std::optional<Path> path = parse_path(trim(text));
  if (!path) refuse_predicate(excerpt(text) + " is not a path such as `total.amount`");
  return {.kind = Operand::Kind::path, .path = std::move(*path)};
}

std::optional<Comparison> parse_comparison(std::string_view written) {
  if (written == "equals") return Comparison::eq;
  if (written == "not_equals") return Comparison::ne;
  if (written == "le") return Comparison::le;
  if (written == "ge") return Comparison::ge;
  const auto word = enumerator<Comparison>(written, comparison_words);
  return word ? word : enumerator<Comparison>(written, comparison_symbols);
}

Operand parse_expression(std::string_view text, int depth) {
  text = trim(text);
  if (!calls_function(text) || !text.ends_with(')')) return path_operand(text);
  if (depth == max_predicate_depth) refuse_predicate("functions nest deeper than 32");
  const std::size_t open = text.find('(');
  Operand call{.kind = Operand::Kind::function, .function = std::string(text.substr(0, open))};
  const std::string_view inside = text.substr(open + 1, text.size() - open - 2);
  if (call.function != "coalesce") {
    call.arguments.push_back(parse_expression(inside, depth + 1));
    return call;
  }
  const std::size_t comma = inside.find(',');
  if (comma == std::string_view::npos) refuse_predicate("`coalesce` takes a path and a literal");
  const std::string_view fallback = trim(inside.substr(comma + 1));
  call.arguments.push_back(path_operand(inside.substr(0, comma)));
  call.arguments.push_back({.literal = compact_literal(fallback).value_or(fallback)});
  return call;
}

Operand parse_operand(const Value& written, const OperandContext& context) {
  if (written.is(Value::Type::string)) {
    const std::string_view text = trim(written.text());
    return text.empty() ? Operand{.literal = written} : compact_operand(text, context);
  }
  if (written.is_null()) return compact_operand("null", context);
  if (!written.is(Value::Type::object) && !written.is(Value::Type::array)) {
    return {.literal = written};
  }
  if (written.members().size() == 1) {
    const auto& [form, body] = written.members()[0];
    if (form == "fact") return path_operand(body.text());
    if (form == "input" || form == "param") return path_operand(form + "." + body.text());
    if (form == "offset") return explicit_offset(body);
    if (form == "expr") return parse_expression(body.text());
    if (form == "utf8_bytes") {
      return {.kind = Operand::Kind::utf8_bytes, .path = path_operand(body.text()).path};
    }
  }
  refuse_predicate(excerpt(to_json(written)) +
                   " is no operand; write a scalar, `fact`, `offset`, `utf8_bytes` or `expr`");
}

}  // namespace plumbline::ess
