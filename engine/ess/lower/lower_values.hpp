#pragma once

// The parts of an outcome: its condition, its values and its references to other rows.

#include <functional>
#include <string>
#include <vector>

#include "lower/lowering.hpp"

namespace plumbline::ess {

/// What the values and references of one outcome can read.
struct Sources {
  Value input;     ///< fields
  Value response;  ///< fields
  Value entity;    ///< of the row at hand; null if there is none
  std::string input_prefix = "input";
  /// Inside an `each`, the name and the type of the element.
  std::string element;
  Value element_type;
  /// The optional inputs that are present whenever the outcome is taken.
  std::vector<std::string> present;
  /// If set, it is asked first for each value, and gives null for one that is not its own.
  std::function<Value(const YamlNode&)> own_source;

  /// For a predicate over the rows of `other`.
  [[nodiscard]] Readable over(const Value& other) const;
};

/// The assignments of a `sets`, a payload or a mapping, in the order of `targets`.
Value lower_assignments(Lowering& lowering, const YamlNode* mapping, const Value& targets,
                        const Sources& sources);

/// The `because` of the conversion that bridges two types, or null.
Value conversion_reason(const Lowering& lowering, const Value& from, const Value& to);

/// The type that a dotted path through structs has; optional if anything on the way is.
Value type_at(const Lowering& lowering, const Value& fields, const YamlNode& place,
              std::string_view dotted);

/// `input.f` or a stored field, as the IR's `via`, and the entity whose row it names.
struct LoweredReference {
  Value via;
  Value entity;
};
LoweredReference lower_reference(const Lowering& lowering, const YamlNode& via,
                                 const Sources& sources);

/// The `entity` and `where` of a node.
Value lower_selection(Lowering& lowering, const YamlNode& node, const Sources& sources);

/// The condition of an outcome whose IR `subject`, which may be null, is given.
Value lower_condition(Lowering& lowering, const YamlNode& outcome, const Value& subject,
                      const Sources& sources);
/// How ESS's test generator reaches an outcome with this condition.
std::string_view test_strategy(const Value& condition);

}  // namespace plumbline::ess
