#pragma once

// The atoms of a text formula: expressions over the fields of a state.

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <plumbline/detail/ltl/term.hpp>
#include <plumbline/refusal.hpp>

#include "datum.hpp"

namespace plumbline::ltl {

/// The name of a member, or the place of an item.
using PathStep = std::variant<std::string, std::size_t>;

/// Something that a formula reads from each state.
struct Field {
  enum class Reading : std::uint8_t { value, length, presence };
  std::vector<PathStep> path;
  Reading reading = Reading::value;
  std::string spelling;

  /// What the field is where its path leads to `found`, which may be missing.
  [[nodiscard]] Datum from(const Datum& found) const {
    if (reading == Reading::value) return found;
    return reading == Reading::length ? length_of(found)
                                      : Datum::of_truth(found.type != Datum::Type::missing);
  }
};

/// A state, cut down to the fields that a formula reads. This is the state type of a parsed term.
struct Row {
  const Datum* fields = nullptr;
  /// A bit for each of the first 64 tests: whether it was tried ahead, and whether it held.
  std::uint64_t tried = 0;
  std::uint64_t held = 0;
  /// For a state of a trace file: where it starts in its piece, and its line.
  std::size_t offset = 0;
  std::uint64_t line = 0;
};

/// Thrown when an atom cannot be evaluated.
class StateFault : public Refusal {
 public:
  StateFault(const std::string& detail, bool previous)
      : Refusal("ltl.state", detail), previous_(previous) {}
  /// The fault is in the state before the one that was being read.
  [[nodiscard]] bool in_previous_state() const { return previous_; }

 private:
  bool previous_;
};

using ExpressionId = std::uint32_t;

struct Expression {
  enum class Kind : std::uint8_t {
    literal,
    field,
    next_field,
    variable,
    arithmetic,
    equal,
    less,
    less_or_equal,
    contains,  ///< `right` is an array with the item `left`
    implies,   ///< the one connective inside a quantifier; `right` is read only if `left` is true
    any,       ///< `right` is true of some item of `left`
    sum,       ///< of `right` over the items of `left`
    item,      ///< the item that an enclosing `any` or `sum` is at
    part,      ///< a field of `left`, which is an item or a captured value
  };
  Kind kind = Kind::literal;
  char arithmetic = 0;
  std::uint32_t subject = 0;  ///< the number of its literal, field, variable, item or part
  ExpressionId left = 0;
  ExpressionId right = 0;

  bool reads_next = false;
  bool monotone = false;  ///< it reads one variable, and only rises or only falls as that grows
  std::uint32_t depth = 1;
  std::vector<std::uint32_t> variables;
};

/// The fields and expressions of one formula. The atoms and variables that it makes keep it alive.
class Expressions : public std::enable_shared_from_this<Expressions> {
 public:
  ExpressionId literal(Value value);
  ExpressionId field(Field field, bool in_next_state);
  ExpressionId binary(Expression::Kind kind, ExpressionId left, ExpressionId right,
                      char arithmetic = 0);
  /// Stands for each item in turn, in the body of a quantifier.
  ExpressionId item();
  /// `kind` is `any` or `sum`.
  ExpressionId quantifier(Expression::Kind kind, ExpressionId item, ExpressionId array,
                          ExpressionId body);
  ExpressionId part(ExpressionId whole, Field field);
  /// A variable that captures `value`, and the expression that reads it.
  std::pair<std::shared_ptr<const Variable>, ExpressionId> variable(std::string_view name,
                                                                    ExpressionId value,
                                                                    const std::string& spelling);
  /// An atom over Rows.
  Term test(ExpressionId id, const std::string& spelling);

  const Expression& operator[](ExpressionId id) const { return expressions_[id]; }
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }

  /// The fields of a state that has none of them.
  [[nodiscard]] const std::vector<Datum>& absent() const { return absent_; }
  /// Appends the fields of a state, which they point into.
  void read_fields(const Value& state, std::vector<Datum>& out) const;
  /// Tries the tests that need no captured value. `previous` may be null.
  void try_ahead(Row& row, const Row* previous) const;

 private:
  /// Where the quantifiers around an expression are, from the innermost.
  struct Item {
    ExpressionId id;
    Datum value;
    const Item* outer;
  };
  struct Part {
    Field field;
    std::string fault;  ///< for when it is missing
  };
  struct Inputs {
    const Datum* fields;
    const Datum* next_fields = nullptr;
    const Expression* whole = nullptr;  ///< lists the variables in the order of `bound`
    const void* const* bound = nullptr;
    const Item* items = nullptr;
  };

  ExpressionId add(Expression expression);
  [[nodiscard]] Datum evaluate(ExpressionId id, const Inputs& inputs) const;
  [[nodiscard]] Datum evaluate_over(const Datum& left, const Expression& expression,
                                    Inputs inputs) const;
  [[nodiscard]] Datum require(ExpressionId id, const Inputs& inputs,
                              const std::string& spelling) const;
  [[nodiscard]] bool holds(ExpressionId id, const AtomInput& given,
                           const std::string& spelling) const;

  std::vector<Expression> expressions_;
  std::deque<Value> literal_values_;
  std::vector<Datum> literals_;
  std::vector<Field> fields_;
  std::vector<Datum> absent_;
  std::deque<Part> parts_;
  std::vector<std::weak_ptr<const Variable>> variables_;
  std::vector<ExpressionId> tests_ahead_;
};

}  // namespace plumbline::ltl
