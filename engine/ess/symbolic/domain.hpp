#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <plumbline/value.hpp>

#include "ir/predicate.hpp"

namespace plumbline::ess {

/// A set of the ways in which one value can lie against another.
using Orders = std::uint8_t;
inline constexpr Orders below = 1;
inline constexpr Orders equal = 2;
inline constexpr Orders above = 4;
inline constexpr Orders apart = below | above;
inline constexpr Orders any_order = below | equal | above;

Orders orders_of(Comparison comparison);
/// The same, seen from the other value.
Orders mirrored(Orders orders);

/// The values that an unknown may still have. Booleans and variants are held as small integers, and
/// timestamps as seconds. Equal sets of numbers have equal domains.
struct Domain {
  enum class Sort : std::uint8_t { unopened, whole, dense, text, collection };
  struct Bound {
    Value at;  ///< null if there is none
    bool strict = false;
  };
  struct Rule {
    TextTest test;
    bool trimmed;
    bool holds;
    std::string operand;
    auto operator<=>(const Rule&) const = default;
  };

  Sort sort = Sort::unopened;
  Bound lower;
  Bound upper;
  std::vector<Value> excluded;  ///< ascending
  /// If set, all the texts that are left, ascending; nothing else is then kept of them.
  std::optional<std::vector<Value>> listed;
  std::vector<Rule> rules;  ///< ascending
  std::string alphabet;     ///< empty for any

  /// Keeps the values that lie in one of `orders` against `point`, which for a text must be
  /// `apart`. Each of these returns false if it sees that no value is left.
  bool restrict(Orders orders, const Value& point);
  bool add(Rule rule);
  bool keep_only(std::vector<Value> texts);
  /// Keeps the values v for which `other` holds v + `offset`.
  bool intersect(const Domain& other, const Value& offset);

  void limit_alphabet(const std::string& allowed);

  /// For a text, whatever its length.
  [[nodiscard]] bool contains(const Value& point) const;
  /// The only number, or listed text, that is left.
  [[nodiscard]] std::optional<Value> only() const;
  /// The greatest whole number that is left less the least; nothing if there are more than a state
  /// could ever exclude.
  [[nodiscard]] std::optional<std::int64_t> width() const;
  /// A number that is left.
  [[nodiscard]] Value some_number() const;
  /// A text that is left, whose length is in `lengths` if that is given, and that has at least
  /// `free` characters that no rule asks for. Failing to find one does not prove that there is
  /// none.
  [[nodiscard]] std::optional<Value> some_text(const Domain* lengths, std::size_t free) const;

  /// How many single values it lists or excludes.
  [[nodiscard]] std::size_t points() const { return listed ? listed->size() : excluded.size(); }
  void append_key(std::string& key) const;

 private:
  void tighten(Bound& bound, int direction, Bound wanted) const;
  bool normalise();
};

}  // namespace plumbline::ess
