#pragma once

// The spellings that reading and writing a predicate share.

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/predicate.hpp"
#include "ir/words.hpp"

namespace plumbline::ess {

/// By Comparison.
inline constexpr std::array<std::string_view, 6> comparison_symbols = {"==", "!=", "<",
                                                                       "<=", ">",  ">="};
inline constexpr std::array<std::string_view, 6> comparison_words = {"eq",  "ne", "lt",
                                                                     "lte", "gt", "gte"};
/// By TextTest.
inline constexpr std::array<std::string_view, 6> text_test_words = {
    "starts_with", "ends_with", "contains", "equals_ignore_case", "in_ignore_case", "any_of"};
inline constexpr std::array<std::string_view, 3> presence_tests = {"defined(", "exists(",
                                                                   "missing("};
inline constexpr std::array<std::string_view, 7> weekday_words = {"mon", "tue", "wed", "thu",
                                                                  "fri", "sat", "sun"};

constexpr std::int64_t seconds_in(char unit) { return unit == 'h' ? 3600 : unit == 'm' ? 60 : 1; }

/// Any word or symbol for a comparison.
std::optional<Comparison> parse_comparison(std::string_view written);

[[noreturn]] void refuse_predicate(const std::string& fault);
std::string_view trim(std::string_view text);
Operand path_operand(std::string_view text);

/// Compact text, cut at each `or`, `and`, `||` and `&&` that stands outside quotes.
struct Joined {
  std::vector<std::string_view> parts;
  bool has_or = false;
  bool has_and = false;
  bool joins_tests = false;  ///< some part after the first is a test, and not mere words
};
Joined split_at_connectives(std::string_view text);
/// Whether compact text holds a comparison or a test of presence.
bool is_test(std::string_view text);

/// What the right side of a comparison depends on.
struct OperandContext {
  Comparison comparison = Comparison::eq;
  Dialect dialect = Dialect::ir;
  std::span<const std::string> variables;
};

/// Reads compact text, a scalar, or an explicit operand such as `{fact: p}`.
Operand parse_operand(const Value& written, const OperandContext& context);
/// Reads a path, or nested calls of functions.
Operand parse_expression(std::string_view text, int depth = 0);

}  // namespace plumbline::ess
