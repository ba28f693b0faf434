#pragma once

// Symbolic states: rows that hold unknowns, with what has been learnt of those.

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <plumbline/detail/value_pool.hpp>

#include "interpret/store.hpp"
#include "symbolic/domain.hpp"

namespace plumbline::ess {

/// What has been learnt of one unknown.
struct Variable {
  Index type = none;
  /// If set, the unknown is this value, which may be or hold other unknowns, plus `offset`.
  std::optional<Value> is;
  Value offset = 0;
  Domain domain;
  Index length = none;  ///< of a text or a collection: another variable
};

/// Variable `a` lies in one of `orders` against variable `b` plus `offset`.
struct Relation {
  Index a;
  Index b;
  Value offset;
  Orders orders;
};

/// A binding whose event has been emitted, and which has not fired.
struct Trigger {
  Index binding;
  std::vector<Value> input;
};

/// A state of the model: every store that comes from giving the unknowns values that agree with
/// what has been learnt of them.
struct SymbolicState {
  Store store;
  std::vector<Variable> variables;
  std::vector<Relation> relations;
  /// The requests, by their number in the partition, with the outcomes that they may now replay.
  std::vector<std::pair<Index, Index>> retained;
  std::vector<Trigger> triggers;
  /// With an open start: the entities and identities whose start has been settled.
  std::vector<std::pair<Index, Value>> seen;
  /// The model has lost track. Any answer is possible from here, and none is certain.
  bool anything = false;
};

Value unknown(Index variable);
Index variable_of(const Value& unknown);
/// Whether there is no unknown anywhere in a value.
bool is_ground(const Value& value);

/// An unbound variable plus an offset, or else a value.
struct Resolved {
  Index variable = none;
  Value offset = 0;
  Value value;
};
Resolved resolve(const System& system, const SymbolicState& state, const Value& value);

/// A value as a point of the domain of a variable of an underlying type, and back.
std::optional<Value> to_point(const Type& type, const Value& value);
Value from_point(const Type& type, const Value& point);

/// Marks the variables that a value holds, itself or through others.
void mark_live(const SymbolicState& state, const Value& value, std::vector<bool>& live);
/// Which variables the state still holds, outside its relations.
std::vector<bool> live_variables(const System& system, const SymbolicState& state);

/// A state in a form that does not depend on how it was reached. Equal keys mean equal states.
struct Canonical {
  SymbolicState state;
  std::string key;
};
/// The relations must be between live, unbound variables.
Canonical canonical(const System& system, const SymbolicState& state);

/// Numbers the keys of states or of kinds from 0, in the order in which they first come.
class KeyInterner {
 public:
  std::uint32_t number(std::string_view key) { return pool_.intern_string(key) - first_; }
  void clear() { pool_ = {}; }
  [[nodiscard]] std::size_t bytes() const { return pool_.bytes(); }

 private:
  ValuePool pool_;
  ValueId first_ = static_cast<ValueId>(pool_.size());
};

}  // namespace plumbline::ess
