#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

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
};

/// What an operation demands of a value.
enum class Shape : std::uint8_t {
  ignored,  ///< anything, since the model does not look at it
  any,
  not_nil,
  integer,
  integer_or_nil,
  string,
  pair,
  collection,  ///< a list or a set, or nil for an empty one
  sequence,    ///< a collection whose order is known
  success,     ///< ignored, unless it is `false`, which says that the call did not take effect
};

struct Operation {
  std::string_view name;
  Verb verb;
  Shape input;
  Shape output;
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

}  // namespace plumbline::builtin
