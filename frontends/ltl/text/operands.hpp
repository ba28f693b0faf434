#pragma once

// The part of the parser that reads the leaves of a formula.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "expressions.hpp"
#include "tokens.hpp"

namespace plumbline::ltl {

/// Reads the leaves of a formula: literals, field paths and bound names.
class OperandReader {
 public:
  OperandReader(Tokens& tokens, Expressions& expressions)
      : tokens_(tokens), expressions_(expressions) {}

  ExpressionId operand();
  /// A path, and whether it began with `next`.
  std::pair<Field, bool> path();
  /// The text of a string token.
  std::string string();
  std::uint64_t count();

  /// A name that a bind or a quantifier may give to a value.
  const Token& new_name();
  void bind(std::string_view name, ExpressionId variable) { scope_.emplace_back(name, variable); }
  void unbind() { scope_.pop_back(); }

  [[nodiscard]] bool at_call(std::initializer_list<std::string_view> names) const {
    return tokens_.at(names) && tokens_.peek(1).text == "(";
  }
  [[nodiscard]] bool at_next_path() const;

 private:
  [[nodiscard]] std::optional<ExpressionId> bound(std::string_view name) const;
  Value json_literal();
  Value scalar();
  void steps(const Token& first, Field& field);

  Tokens& tokens_;
  Expressions& expressions_;
  std::vector<std::pair<std::string_view, ExpressionId>> scope_;
};

/// Such as `G` or `GF`.
bool is_operator_letters(const Token& token);

}  // namespace plumbline::ltl
