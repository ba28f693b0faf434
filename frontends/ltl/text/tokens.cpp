#include "tokens.hpp"

#include <algorithm>

#include <plumbline/ltl/text.hpp>

#include "value/spelling.hpp"

namespace plumbline::ltl {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view long_symbols[] = {
    "<->", "->", "~>", "=>", "==", "!=", "<=", ">=", "&&", "||"};
constexpr std::string_view short_symbols = "()[]{},:.!&|<>=+-*/%";

/// Beyond ASCII, all but the blocks of punctuation and signs: a curly quote is a slip, not a name.
bool is_in_name(char byte) {
  if ((byte & 0x80) != 0) return byte != '\xC2' && byte != '\xE2';
  return is_decimal_digit(byte) || byte == '_' || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

/// How far what may be a number reaches. The JSON reader says whether it is one.
std::size_t number_length(std::string_view rest) {
  const std::size_t end = std::min(rest.find_first_not_of("0123456789.eE"), rest.size());
  if ((rest[end - 1] | 0x20) != 'e' || rest.find_first_of("+-", end) != end) return end;
  return std::min(rest.find_first_not_of("0123456789", end + 1), rest.size());
}

std::string_view without_blanks(std::string_view rest) {
  for (;;) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    if (rest.starts_with('#')) {
      rest.remove_prefix(std::min(rest.find_first_of("\r\n"), rest.size()));
    } else if (rest.starts_with(no_break_space)) {
      rest.remove_prefix(no_break_space.size());
    } else {
      return rest;
    }
  }
}

}  // namespace

Tokens::Tokens(std::string_view text) : text_(text) {
  std::string_view rest = text;
  for (std::string_view next; !(next = without_blanks(rest)).empty();) {
    tokens_.push_back(scan(next));
    rest = next.substr(tokens_.back().text.size());
  }
  tokens_.push_back({Token::Type::end, rest.substr(0, 0)});
}

Token Tokens::scan(std::string_view rest) const {
  if (is_decimal_digit(rest[0])) return {Token::Type::number, rest.substr(0, number_length(rest))};
  std::size_t end = 0;
  while (end < rest.size() && is_in_name(rest[end])) ++end;
  if (end > 0) return {Token::Type::name, rest.substr(0, end)};
  if (rest[0] == '"' || rest[0] == '\'') {
    for (end = 1; end < rest.size() && rest[end] != '\n'; ++end) {
      if (rest[end] == rest[0]) return {Token::Type::string, rest.substr(0, end + 1)};
      if (rest[end] == '\\' && rest[0] == '"') ++end;
    }
    refuse({Token::Type::string, rest}, "this string is not closed");
  }
  for (const std::string_view symbol : long_symbols) {
    if (rest.starts_with(symbol)) return {Token::Type::symbol, rest.substr(0, symbol.size())};
  }
  if (short_symbols.find(rest[0]) != std::string_view::npos) {
    return {Token::Type::symbol, rest.substr(0, 1)};
  }
  for (end = 1; end < std::min<std::size_t>(rest.size(), 4) && !starts_character(rest[end]);) ++end;
  refuse({Token::Type::symbol, rest},
         "`" + std::string(rest.substr(0, end)) +
             "` has no meaning here; quotes and operators are plain ASCII, and an unusual field is "
             "written this[\"its name\"]");
}

const Token& Tokens::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::take() {
  const Token& token = peek();
  if (token.type != Token::Type::end) ++next_;
  return token;
}

bool Tokens::at(std::initializer_list<std::string_view> spellings) const {
  return std::find(spellings.begin(), spellings.end(), peek().text) != spellings.end();
}

bool Tokens::accept(std::initializer_list<std::string_view> spellings) {
  if (!at(spellings)) return false;
  take();
  return true;
}

void Tokens::expect(std::string_view spelling) {
  if (!accept({spelling})) refuse_expecting("`" + std::string(spelling) + "`");
}

std::string Tokens::since(const Token& first) const {
  const std::string_view last = tokens_[next_ - 1].text;
  return {first.text.data(), last.data() + last.size()};
}

void Tokens::refuse(const Token& token, const std::string& fault) const {
  const std::string_view before = text_.substr(0, token.text.data() - text_.data());
  const std::size_t start = before.rfind('\n') + 1;
  const std::size_t end = std::min(text_.find_first_of("\r\n", before.size()), text_.size());
  const std::size_t line = std::count(before.begin(), before.end(), '\n') + 1;
  const std::size_t column = count_characters(before.substr(start)) + 1;
  const std::string place = (line > 1 ? "line " + std::to_string(line) + ", column " : "column ");
  throw SyntaxError(place + std::to_string(column) + ": " + fault,
                    std::string(before.substr(start)),
                    std::string(text_.substr(before.size(), end - before.size())));
}

void Tokens::refuse_expecting(const std::string& expected) const {
  const Token& found = peek();
  refuse(found, "expected " + expected + ", but " +
                    (found.type == Token::Type::end
                         ? "the formula ends"
                         : "found `" + std::string(found.text.substr(0, 40)) + "`"));
}

}  // namespace plumbline::ltl
