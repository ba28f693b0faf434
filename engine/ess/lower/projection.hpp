#pragma once

// For `event.a.b` in a binding, ESS's IR does not hold the path but a typed plan of the walk along
// it. Nothing here executes a plan. It is built because the digest depends on it.

#include "ir/predicate.hpp"
#include "lower/lowering.hpp"

namespace plumbline::ess {

struct Projection {
  Value plan;
  Value type;  ///< of the value at the end; optional if the walk may stop short
  std::set<std::string, NameOrder> types;  ///< the declared types on the way
};

/// `path` starts with the name of the field `root`.
Projection project(const Lowering& lowering, const YamlNode& place, const Value& root,
                   const Path& path);

/// Plans hold types and fields as the source writes them.
std::string type_as_written(const Value& type);
Value field_as_written(const Value& field);
/// An enum by the bare names of its variants.
Value enum_shape(const Value& body);

}  // namespace plumbline::ess
