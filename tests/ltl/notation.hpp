#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/ltl.hpp>

namespace plumbline::testing {

/// A formula in prefix notation, such as `(always (implies =1 (eventually >2)) 3)`.
///
/// `=k`, `>k` and `%k` test a number against k, which may be a bound name; `p` and `q` look for
/// that letter in a text; `same` and `inc` compare a number with the next. A last number is a
/// count.
struct Prefix {
  std::string head;
  std::vector<Prefix> operands;

  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] std::string text() const;
};

Prefix read_prefix(std::string_view text);

/// Over the numbers 0 to 3.
Prefix random_prefix(std::mt19937_64& random, int depth, bool binds);

/// Through the typed builders; and in the syntax of parse_formula(), for a random formula.
ltl::Formula<Value> build(const Prefix& formula);
std::string infix(const Prefix& formula);

struct Meaning {
  ltl::Validity validity;
  bool demands = false;
};
/// The definition, by recursion over the whole of a trace that is not empty.
Meaning meaning(const Prefix& formula, const std::vector<std::int64_t>& trace);

}  // namespace plumbline::testing
