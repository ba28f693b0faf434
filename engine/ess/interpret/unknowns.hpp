#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "interpret/interpreter.hpp"
#include "ir/predicate.hpp"

namespace plumbline::ess {

/// Why a step is only possible.
enum class Imprecision : std::uint8_t {
  clock,               ///< a guard reads `now`, and the call has no decision_time
  undecided_guard,     ///< a guard reads an absent value, or a value a missing row
  unsolved,            ///< no input was found that passes the guards, and none was ruled out
  unlinked_replay,     ///< a replay has no retry_of
  unseen_rows,         ///< a guard reads a set of rows, and the history begins in mid-life
  too_many_cases,      ///< the unrecorded values allow more cases than are followed
  broken_invariant,    ///< the step leaves a row that its entity does not allow
  unusable_invariant,  ///< the step meets a value whose invariant could not be compiled
};

/// An unknown is a symbol other than unwritten() and undetermined(). It stands for any value of its
/// type that agrees with what has been learnt of it.
inline bool is_unknown(const Value& value) {
  return !is_determined(value) && value.text()[0] <= '9';
}

/// Lets the interpreter run on unknowns. Wherever a question has several answers, one run takes one
/// of them and holds to it; the owner runs the interpreter again for each of the others.
class Unknowns {
 public:
  Unknowns() = default;
  Unknowns(const Unknowns&) = delete;
  Unknowns& operator=(const Unknowns&) = delete;
  virtual ~Unknowns() = default;

  /// A number below `count`.
  virtual std::size_t choose(std::size_t count) = 0;
  /// Either answer, which makes the run only possible.
  virtual bool guess(Imprecision cause) = 0;
  /// Says that this run may lead to any state.
  virtual void give_up(Imprecision cause) = 0;

  virtual Value fresh(Index type) = 0;
  /// Settles the outside of a value: whether it is absent, and a union's variant. A struct comes
  /// back as an object of unknowns, and anything else may still be an unknown.
  virtual Value open(const Value& value) = 0;

  // These take opened values, of which at least one is an unknown. They give undetermined() or
  // Truth::unknown if they cannot follow.

  virtual Value count(const Value& text_or_collection) = 0;
  /// A list or a map, with unknowns for elements.
  virtual Value elements(const Value& collection) = 0;
  /// Adds to a number, or seconds to a timestamp.
  virtual Value shift(const Value& value, const Value& amount) = 0;
  /// One of the values that the unknown may be.
  virtual Value concretize(const Value& unknown) = 0;
  virtual Truth compare(const Value& a, Comparison comparison, const Value& b) = 0;
  virtual Truth passes(const Value& unknown, TextTest test, bool trimmed,
                       const std::string& operand) = 0;

  /// As Store::find(), where identities may be unknowns. It may add a row to the store.
  virtual Index find(Index entity, const Value& identity) = 0;
  /// As find(), where all that matters is what `guard` says of the row. It may give any of the rows
  /// of which the guard says the same, and leave open which of them the identity names.
  virtual Index find_alike(Index entity, const Value& identity, const Guard& guard) = 0;
  /// Called before all the rows of an entity are read, to change them or else to decide by them. It
  /// may add rows to the store. False if rows that are not in the store may bear on the decision.
  virtual bool scan(Index entity, bool deciding) = 0;
  /// False if nothing reads what the effect changes, so that it is skipped.
  [[nodiscard]] virtual bool matters(const SetEffect& effect) const = 0;
};

/// The value with its outside settled, if there are unknowns.
inline Value opened(const Value& value, Unknowns* unknowns) {
  return unknowns != nullptr && is_unknown(value) ? unknowns->open(value) : value;
}

/// The value at the end of a path of members; absent if a value on the way is.
Value follow(Value value, std::span<const std::string> members, Unknowns* unknowns);

/// Whether two identities, or two values of any one type, are the same. With `instants`, texts that
/// are timestamps are the same if they denote one instant.
Truth same_value(const Value& a, const Value& b, bool instants, Unknowns* unknowns);

}  // namespace plumbline::ess
