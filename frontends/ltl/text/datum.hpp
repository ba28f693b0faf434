#pragma once

// The values that a text formula compares and calculates with.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <plumbline/value.hpp>

namespace plumbline::ltl {

/// Holds every signed and unsigned 64-bit integer, and their sums.
using Whole = __int128;

/// A value in an expression. It owns nothing: its text or composite must outlive it. What goes
/// wrong is a value too, so that atoms can be tried ahead of knowing whether they are needed.
struct Datum {
  enum class Type : std::uint8_t { null, boolean, whole, real, text, composite, missing, fault };

  union {
    Whole whole = 0;
    bool truth;
    /// For a real, its spelling, unless it was calculated. For a fault, what went wrong.
    std::string_view text;
    const Value* composite;  ///< an array, set, map or object
    struct {
      std::uint32_t field;
      bool in_next_state;
    } absence;
  };
  Type type = Type::null;
  double real = 0;

  static Datum of_truth(bool truth) { return {.truth = truth, .type = Type::boolean}; }
  static Datum of_whole(Whole whole) { return {.whole = whole, .type = Type::whole}; }
  static Datum of_text(std::string_view text) { return {.text = text, .type = Type::text}; }
  static Datum of_fault(std::string_view what) { return {.text = what, .type = Type::fault}; }
  static Datum of_real(double real, std::string_view spelling = {});
  /// `spelling` is a JSON number.
  static Datum of_number(std::string_view spelling);
  /// An EDN keyword or symbol counts as its text.
  static Datum of(const Value& value);

  [[nodiscard]] bool is_number() const { return type == Type::whole || type == Type::real; }
  [[nodiscard]] bool is_error() const { return type >= Type::missing; }
};

/// A Datum with a copy of what it points to.
class KeptDatum {
 public:
  explicit KeptDatum(const Datum& datum, std::uint64_t line = 0);
  KeptDatum(const KeptDatum&) = delete;
  KeptDatum& operator=(const KeptDatum&) = delete;

  [[nodiscard]] const Datum& get() const { return datum_; }
  [[nodiscard]] Value value() const;
  /// The line of the trace that it came from, or 0.
  [[nodiscard]] std::uint64_t line() const { return line_; }

 private:
  Value owner_;
  Datum datum_;
  std::uint64_t line_;
};

/// Deep equality, with numbers compared exactly and by value: 1 equals 1.0. Neither is an error.
bool equal(const Datum& a, const Datum& b);
std::uint64_t hash(const Datum& datum);
/// Negative, zero or positive for two numbers or two texts; otherwise nothing.
std::optional<int> order(const Datum& a, const Datum& b);

/// `op` is one of `+ - * / %`. Integers stay exact: an overflow is a fault, and so is one that a
/// double cannot hold where the result needs a fraction.
Datum calculate(char op, const Datum& a, const Datum& b);
/// The items of a composite, or the characters of a text.
Datum length_of(const Datum& datum);

}  // namespace plumbline::ltl
