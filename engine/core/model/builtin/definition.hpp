#pragma once

// The table that describes a built-in model: its name, its operations and the values that they
// take.

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <plumbline/builtin.hpp>
#include <plumbline/detail/bound_model.hpp>

namespace plumbline::builtin {

/// What a call does, whatever its model names it.
enum class Verb : std::uint8_t {
  read,
  write,
  cas,
  append,
  clear,
  transact,
  acquire,
  release,
  add,
  remove,
  contains,
  drain,
  mismatch,  ///< a compare-and-set that found another value than it expected
  guess,     ///< a write whose argument is unknown
};

/// What an operation demands of a value.
enum class ValueShape : std::uint8_t {
  ignored,  ///< anything, since the model does not look at it
  any,
  not_nil,
  integer,
  integer_or_nil,
  string,
  pair,
  collection,  ///< a list or a set, or nil for an empty one
  sequence,    ///< a collection whose order is known
  success,     ///< an acknowledgement or the call's own argument, unless `--answers` says otherwise
};

/// What a model can make of an operation's completions besides the usual, as bits.
enum Ability : std::uint8_t {
  checks_previous = 1,     ///< AnswerKind::previous
  checks_total = 2,        ///< AnswerKind::total
  reports_change = 4,      ///< It is an update, although its output is not ValueShape::success.
  sees_key_missing = 8,    ///< Mark::key_missing
  sees_mismatch = 16,      ///< Mark::mismatch, and the answer `false`
  takes_unknown = 32,      ///< the two Marks for an unknown argument
  previous_if_named = 64,  ///< AnswerKind::previous is for this operation only if it is named.
};

struct Operation {
  std::string_view name;
  Verb verb;
  ValueShape input;
  ValueShape output;
  unsigned abilities = 0;

  [[nodiscard]] bool can(Ability ability) const { return (abilities & ability) != 0; }
  [[nodiscard]] bool is_update() const {
    return output == ValueShape::success || can(reports_change);
  }
};

/// A built-in model before it meets a history.
struct Definition {
  std::string_view name;
  std::span<const Operation> operations;
  Value (*usual_initial)();
  /// Whether a value is a state, and what one looks like; nullptr if every value is.
  bool (*is_state)(const Value& value) = nullptr;
  std::string_view state_form;
  std::unique_ptr<BoundModel> (*bind)(const Definition&, const History&, const Value& initial);
  /// What the completions of each Verb mean. with_answers() sets it in a copy of the table.
  std::array<AnswerKind, 32> answers{};

  [[nodiscard]] AnswerKind answer(Verb verb) const {
    return answers.at(static_cast<std::size_t>(verb));
  }
};

template <class Model>
std::unique_ptr<BoundModel> bind_as(const Definition& definition, const History& history,
                                    const Value& initial) {
  return std::make_unique<Model>(definition, history, initial);
}

extern const Definition register_definition;
extern const Definition cas_register_definition;
extern const Definition multi_register_definition;
extern const Definition kv_definition;
extern const Definition mutex_definition;
extern const Definition counter_definition;
extern const Definition set_definition;
extern const Definition fifo_queue_definition;
extern const Definition unordered_queue_definition;
extern const Definition stack_definition;
extern const Definition priority_queue_definition;
extern const Definition list_append_definition;
extern const Definition bank_definition;
extern const Definition bank_overdraft_definition;
extern const Definition revisioned_kv_definition;
extern const Definition log_definition;
extern const Definition versioned_register_definition;
extern const Definition lock_definition;

}  // namespace plumbline::builtin
