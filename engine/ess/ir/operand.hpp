#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "ir/predicate.hpp"

/// The spellings that reading and writing a predicate share.
namespace plumbline::ess {

/// By Comparison.
inline constexpr std::array<std::string_view, 6> comparison_symbols = {"==", "!=", "<",
                                                                       "<=", ">",  ">="};
inline constexpr std::array<std::string_view, 6> comparison_words = {"eq",  "ne", "lt",
                                                                     "lte", "gt", "gte"};
/// By TextTest.
inline constexpr std::array<std::string_view, 6> text_test_words = {
    "starts_with", "ends_with", "contains", "equals_ignore_case", "in_ignore_case", "any_of"};
inline constexpr std::array<std::string_view, 7> weekday_words = {"mon", "tue", "wed", "thu",
                                                                  "fri", "sat", "sun"};

constexpr std::int64_t seconds_in(char unit) { return unit == 'h' ? 3600 : unit == 'm' ? 60 : 1; }

/// Any word or symbol for a comparison.
std::optional<Comparison> parse_comparison(std::string_view written);

[[noreturn]] void refuse_predicate(const std::string& fault);
std::string_view trim(std::string_view text);
Operand path_operand(std::string_view text);

/// What the right side of a comparison depends on.
struct OperandContext {
  Comparison comparison = Comparison::eq;
  BareWords words = BareWords::text;
  std::span<const std::string> variables;
};

/// Reads compact text, a scalar, or an explicit operand such as `{fact: p}`.
Operand parse_operand(const Value& written, const OperandContext& context);
/// Reads a path, or nested calls of functions.
Operand parse_expression(std::string_view text, int depth = 0);

}  // namespace plumbline::ess
