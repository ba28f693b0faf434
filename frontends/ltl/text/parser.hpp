#pragma once

// Parses the text of a formula.

#include <memory>
#include <string_view>

#include "expressions.hpp"

namespace plumbline::ltl {

/// A formula over Rows, with the fields that make up a Row.
struct RowFormula {
  Term term;
  std::shared_ptr<const Expressions> expressions;
};

/// Throws SyntaxError, or Refusal (`ltl.limit`).
RowFormula parse_over_rows(std::string_view text);

}  // namespace plumbline::ltl
