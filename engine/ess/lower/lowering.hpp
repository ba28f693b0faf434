#pragma once

// Lowers ESS source to its IR. Everything here is a Value in the IR's shape and key order, because
// the digest is taken of those bytes. A fault throws Refusal through the node that has it.

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/value.hpp>

#include "ir/words.hpp"
#include "lower/load.hpp"
#include "value/yaml.hpp"

namespace plumbline::ess {

/// The newest format whose every construct is lowered.
inline constexpr int covered_format = 23;

/// Qualified names are ordered segment by segment.
struct NameOrder {
  using is_transparent = void;
  bool operator()(std::string_view a, std::string_view b) const;
};

struct Declaration {
  const YamlNode* node = nullptr;
  Value domain;
  Value ir;
  Value later = Value::array();  ///< the constructs in it that have no lowering
};
using Declarations = std::map<std::string, Declaration, NameOrder>;

/// What is known of a specification while it is lowered.
struct Lowering {
  int format = 1;
  Declarations types, entities, events, errors, actors, commands, views;
  Value conversions = Value::array();
  std::multimap<std::string, const YamlNode*> outcome_groups;  ///< by name
  std::set<std::string> unconfirmed;
  Declaration* current = nullptr;

  /// Refuses any other key. In a format past `covered_format` it may be a later construct, and is
  /// noted for the current declaration instead.
  void allow_keys(const YamlNode& node, Words keys);
  void note_later(const std::string& construct);
  /// Notes those of the keys that the node has as unconfirmed.
  void unconfirm_keys(const YamlNode& node, Words keys);
};

/// `; did you mean ...?` for a near miss, or else the choices.
std::string suggest(std::string_view written, const std::vector<std::string>& choices);
/// The text of a node that must be one of the words.
const std::string& one_of(const YamlNode& node, const std::vector<std::string>& words);
/// The declaration called `name`, which `place` holds.
const Declaration& resolve(const Declarations& among, const YamlNode& place, std::string_view name,
                           std::string_view kind);
const Value& resolve(const Declarations& among, const YamlNode& name, std::string_view kind);
/// The member of a list whose `name` is given; nullptr or a refusal if there is none.
const Value* find_named(const Value& list, std::string_view name);
const Value& named(const Value& list, const YamlNode& place, std::string_view name,
                   std::string_view kind);
std::vector<std::string> names_in(const Value& list);
/// Appends to a list, unless it has a member of the same `name`.
void push_named(Value& list, Value member, const YamlNode& place);

/// Adds a member unless it is null, false or empty.
void put_some(Value& object, std::string_view key, const Value& value);
Value sorted_names(std::span<const YamlNode> names);
/// A literal as ESS holds it: keys sorted, and numbers as floats where that is exact.
Value as_ess_literal(const Value& written);
std::string scalar_text(const YamlNode& scalar);

Value lower_naming(Lowering& lowering, const YamlNode& owner, bool with_summary = true);
Value lower_type_ref(const Lowering& lowering, const YamlNode& expression);
/// `extra` are the further keys that a field may have in this place.
Value lower_fields(Lowering& lowering, std::span<const YamlNode> fields,
                   std::string_view extra = {});
Value declared_type(const std::string& name);
Value optional_type(const Value& type);
const Value& without_optional(const Value& type);
/// Through optionals and newtypes: a primitive, list or map, or the body of a declared type.
const Value& underlying(const Lowering& lowering, const Value& type);
bool may_be_absent(const Lowering& lowering, const Value& type);
/// An entity's fields with its identity and `state`.
Value row_fields(const Value& entity);
/// A field that nothing declares, such as `state` or a quantifier's variable.
Value field_of(std::string_view name, const Value& type);

// These take a type as underlying() gives it.
inline bool is_numeric(const Value& type) {
  return is_among(type["name"].text(), {"integer", "decimal", "binary64"});
}
bool fits_type(const std::string& literal, const Value& type);

Value lower_type(Lowering& lowering, const YamlNode& node);
Value lower_entity(Lowering& lowering, const YamlNode& node);
/// Fills in the invariants, which may read any type.
void lower_invariants(Lowering& lowering);
Value lower_command(Lowering& lowering, const YamlNode& node);
Value lower_view(Lowering& lowering, const YamlNode& node);
Value lower_binding(Lowering& lowering, const YamlNode& node, const std::string& name);

/// Adds `bindings`, `components`, `workloads` and `preconditions`.
void lower_deployment(Lowering& lowering, std::span<const YamlNode> files, Value& ir);

/// Fills `ir`, `format` and `unconfirmed`.
LoadedSpec lower_files(std::span<const YamlNode> files);

/// The fields that a predicate or a value can read; each is a list of fields, or null.
struct Readable {
  Value bare;
  Value input;
  Value subject;
  std::string_view input_prefix = "input";
  bool bare_is_input = false;
};

/// Checks a predicate against the declarations and writes it as the IR does.
Value lower_predicate(Lowering& lowering, const YamlNode& node, const Readable& readable);
/// The attributes of all actors, as fields.
Value caller_fields(const Lowering& lowering);

}  // namespace plumbline::ess
