#pragma once

// The four truth values of a formula over a finite trace.

#include <cstdint>
#include <string_view>

namespace plumbline::ltl {

/// What a finite trace says of a formula. No continuation changes a definite value.
enum class Validity : std::uint8_t {
  definitely_false,
  probably_false,
  probably_true,
  definitely_true
};

constexpr Validity operator&(Validity a, Validity b) { return a < b ? a : b; }
constexpr Validity operator|(Validity a, Validity b) { return a < b ? b : a; }
constexpr Validity operator!(Validity a) { return static_cast<Validity>(3 - static_cast<int>(a)); }

constexpr bool is_true(Validity a) { return a >= Validity::probably_true; }
constexpr bool is_definite(Validity a) {
  return a == Validity::definitely_false || a == Validity::definitely_true;
}

/// Such as `probably true`.
std::string_view to_string(Validity validity);

}  // namespace plumbline::ltl
