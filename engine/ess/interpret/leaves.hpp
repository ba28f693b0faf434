#pragma once

#include <compare>
#include <cstddef>
#include <string_view>

#include <plumbline/value.hpp>

#include "ir/predicate.hpp"

/// The tests at the leaves of a predicate, on values that are present and determined.
namespace plumbline::ess {

/// As compare() in <plumbline/ess/values.hpp>; `instants` says that texts are timestamps.
std::partial_ordering order_of(const Value& a, const Value& b, bool instants);
/// False for an ordering of unordered values.
bool satisfies(std::partial_ordering order, Comparison comparison);

/// Whether every code point of `text` is in `alphabet`, or that is empty.
bool in_alphabet(std::string_view text, std::string_view alphabet);
bool passes(std::string_view text, TextTest test, bool trimmed, std::string_view operand);
bool lies_in(const Value& seconds, const WeeklyWindow& window);
/// `sha256`, `base64url` or `ascii` of some bytes.
std::string apply_function(std::string_view function, std::string_view bytes);

}  // namespace plumbline::ess
