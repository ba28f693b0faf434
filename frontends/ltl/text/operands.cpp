#include "operands.hpp"

#include <algorithm>

#include "numbers/arithmetic.hpp"
#include "numbers/decimal.hpp"

namespace plumbline::ltl {
namespace {

constexpr std::size_t longest_path = 128;

bool is_reserved(const Token& token) {
  constexpr std::string_view words[] = {
      "U",     "R",       "always", "eventually", "next",     "weak_next", "strong_next",
      "until", "release", "within", "throughout", "leads_to", "implies",   "required_next",
      "iff",   "not",     "and",    "or",         "bind",     "in",        "match",
      "true",  "false",   "null",   "this"};
  return is_operator_letters(token) ||
         std::find(std::begin(words), std::end(words), token.text) != std::end(words);
}

}  // namespace

bool is_operator_letters(const Token& token) {
  return token.type == Token::Type::name &&
         token.text.find_first_not_of("GFX") == std::string_view::npos;
}

bool OperandReader::at_next_path() const {
  return tokens_.at({"next"}) && (tokens_.peek(1).text == "." || tokens_.peek(1).text == "[");
}

std::optional<ExpressionId> OperandReader::bound(std::string_view name) const {
  const auto found = std::find_if(scope_.rbegin(), scope_.rend(),
                                  [&](const auto& entry) { return entry.first == name; });
  return found == scope_.rend() ? std::nullopt : std::optional(found->second);
}

Value OperandReader::json_literal() {
  const Token& token = tokens_.take();
  try {
    Value value = parse_json(token.text);
    if (!Datum::of(value).is_error()) return value;
  } catch (const Refusal&) {
    tokens_.refuse(token, "this is not a number or a string as JSON writes them");
  }
  tokens_.refuse(token, "this number is out of range");
}

std::string OperandReader::string() {
  if (tokens_.peek().type != Token::Type::string) tokens_.refuse_expecting("a string");
  if (tokens_.peek().text.starts_with('"')) return json_literal().text();
  const std::string_view quoted = tokens_.take().text;
  return std::string(quoted.substr(1, quoted.size() - 2));
}

std::uint64_t OperandReader::count() {
  const auto number = whole_number<std::uint64_t>(tokens_.peek().text);
  if (!number || *number > max_count) tokens_.refuse_expecting("a whole number from 0 to 2^62");
  tokens_.take();
  return *number;
}

const Token& OperandReader::new_name() {
  if (tokens_.peek().type != Token::Type::name || is_reserved(tokens_.peek())) {
    tokens_.refuse_expecting("a name for the value");
  }
  return tokens_.take();
}

std::pair<Field, bool> OperandReader::path() {
  const Token& first = tokens_.peek();
  const bool in_next_state = at_next_path();
  Field field;
  if (first.type != Token::Type::name) tokens_.refuse_expecting("a field, a value or a formula");
  if (in_next_state && tokens_.peek(1).text == "." && tokens_.peek(2).text == "this") {
    tokens_.take();
    tokens_.take();
  } else if (!in_next_state && first.text != "this") {
    if (is_reserved(first) || bound(first.text)) {
      const std::string name(first.text);
      tokens_.refuse(
          first, "`" + name + "` cannot stand here; a field of that name is `this." + name + "`");
    }
    field.path.emplace_back(std::string(first.text));
  }
  tokens_.take();
  steps(first, field);
  if (field.spelling.starts_with("next.")) field.spelling.erase(0, 5);
  return {std::move(field), in_next_state};
}

/// Reads the rest of the path that began at `first`.
void OperandReader::steps(const Token& first, Field& field) {
  while (tokens_.at({".", "["})) {
    if (field.path.size() == longest_path) tokens_.refuse(first, "this path has over 128 steps");
    if (tokens_.take().text == ".") {
      if (tokens_.peek().type != Token::Type::name) tokens_.refuse_expecting("a field's name");
      field.path.emplace_back(std::string(tokens_.take().text));
      continue;
    }
    const bool named = tokens_.peek().type == Token::Type::string;
    field.path.push_back(named ? PathStep(string()) : PathStep(count()));
    tokens_.expect("]");
  }
  field.spelling = tokens_.since(first);
}

Value OperandReader::scalar() {
  if (tokens_.peek().type == Token::Type::string) return string();
  if (tokens_.peek(1).type == Token::Type::number && tokens_.accept({"-"}))
    return negate(json_literal());
  return json_literal();
}

ExpressionId OperandReader::operand() {
  const Token& first = tokens_.peek();
  if (first.type == Token::Type::string || first.type == Token::Type::number ||
      tokens_.at({"true", "false", "null"})) {
    return expressions_.literal(scalar());
  }
  if (tokens_.accept({"["})) {
    Value array = Value::array();
    for (bool more = !tokens_.at({"]"}); more; more = tokens_.accept({","})) array.push(scalar());
    tokens_.expect("]");
    return expressions_.literal(std::move(array));
  }
  const bool is_call = at_call({"len", "exists"});
  if (is_call) {
    tokens_.take();
    tokens_.take();
  }
  const std::optional<ExpressionId> named = bound(tokens_.peek().text);
  auto [field, in_next_state] = named ? std::pair(Field{}, false) : path();
  if (named) steps(tokens_.take(), field);
  if (is_call) {
    field.reading = first.text == "len" ? Field::Reading::length : Field::Reading::presence;
    tokens_.expect(")");
  }
  if (!named) return expressions_.field(std::move(field), in_next_state);
  return is_call || !field.path.empty() ? expressions_.part(*named, std::move(field)) : *named;
}

}  // namespace plumbline::ltl
