#pragma once

// A guard is a predicate that is ready to evaluate. To add a kind of test, give it a
// Predicate::Kind, and then a case in parse_predicate.cpp, print_predicate.cpp, guard.cpp and
// interpret/evaluate.cpp.

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "ir/predicate.hpp"
#include "ir/system.hpp"
#include "ir/words.hpp"

namespace plumbline::ess {

/// Thrown for a part of the IR that cannot be executed. The text completes "it ...".
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One segment of a path after its root.
struct Access {
  enum class Kind : std::uint8_t { member, element, count, utf8_bytes };

  Kind kind = Kind::member;
  std::string member;
  std::size_t element = 0;
};

/// An Operand with its path resolved.
struct Term {
  Operand::Kind kind = Operand::Kind::literal;  ///< never utf8_bytes, which is an access
  Value literal;
  Root root = Root::input;
  Index field = 0;  ///< for Root::variable, the depth of its quantifier
  std::vector<Access> accesses;
  std::int64_t offset = 0;
  std::string function;
  std::vector<Term> arguments;
};

/// A Predicate with its paths resolved and its literals in the type that they are compared with.
struct GuardNode {
  Predicate::Kind kind = Predicate::Kind::constant;
  bool value = true;
  Comparison comparison = Comparison::eq;
  bool instants = false;  ///< the operands are timestamps
  TextTest test = TextTest::starts_with;
  bool trimmed = false;
  Term left;
  Term right;
  std::vector<Value> values;  ///< for `truthy`, those that are not
  WeeklyWindow window;
  std::vector<GuardNode> children;
};

/// The names that a predicate can see.
struct Visible {
  Root bare = Root::input;  ///< what a name without a prefix belongs to
  std::span<const Field> input;
  std::string_view input_prefix = "input";
  std::span<const Field> row;
  std::span<const Field> subject;
  const Type* self = nullptr;
};

/// Compiles a predicate of the IR; null gives the default guard. Throws Unsupported.
Guard compile_guard(const System& system, const Value& written, const Visible& visible);

/// A scalar of the IR as a value of the type, or as it is if the type has no such value.
Value literal_of(const Type& type, const Value& scalar);

/// Whether a text is a UUID that has a capital letter.
bool is_capitalised_uuid(std::string_view text);
/// A UUID in lower case. Any other text stays as it is, since it only stands for some UUID.
Value folded_uuid(const Value& text);

}  // namespace plumbline::ess
