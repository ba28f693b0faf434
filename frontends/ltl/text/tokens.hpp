#pragma once

// Splits the text of a formula into tokens, and words its syntax errors.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace plumbline::ltl {

struct Token {
  enum class Type : std::uint8_t { name, number, string, symbol, end };
  Type type;
  std::string_view text;
};

/// A cursor over the tokens of a formula, whose text must outlive it. Every member that finds
/// something wrong throws SyntaxError.
class Tokens {
 public:
  explicit Tokens(std::string_view text);

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  const Token& take();
  [[nodiscard]] bool at(std::initializer_list<std::string_view> spellings) const;
  /// Takes the next token if it is one of these.
  bool accept(std::initializer_list<std::string_view> spellings);
  void expect(std::string_view spelling);

  /// The text from a token to the last one taken.
  [[nodiscard]] std::string since(const Token& first) const;

  [[noreturn]] void refuse(const Token& token, const std::string& fault) const;
  /// Refuses the next token.
  [[noreturn]] void refuse_expecting(const std::string& expected) const;

 private:
  [[nodiscard]] Token scan(std::string_view rest) const;

  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

}  // namespace plumbline::ltl
