#pragma once

// Turns the IR, which is JSON, into the typed declarations that are executed.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/guard.hpp"
#include "ir/system.hpp"
#include "ir/words.hpp"

namespace plumbline::ess {

/// The typed form of an IR. `format` is the source's, if it is known. Throws Refusal if a type, an
/// entity or a message is unusable; a command, view or binding is only marked as unsupported.
System read_ir(const Value& unmarked, std::optional<int> format);

// What follows is shared by the readers of the IR's parts, and throws Unsupported.

/// The position of a declaration that `name` must name.
template <class Declarations>
Index declared(const Declarations& declarations, const Value& name, std::string_view what) {
  const Index index = index_of(declarations, name.text());
  if (index != none) return index;
  throw Unsupported("names the undeclared " + std::string(what) + " " + to_json(name));
}

std::vector<Field> read_fields(System& system, const Value& written);

/// Reads values for some of `targets`.
std::vector<Assignment> read_assignments(const System& system, const Value& written,
                                         std::span<const Field> targets, const Visible& visible);
FieldPath read_field_path(std::span<const Field> fields, const Value& dotted);
/// `via` and `entity` of a condition or a value.
Reference read_reference(const System& system, const Value& written, const Visible& visible);
Selection read_selection(const System& system, const Value& written, const Visible& visible);
/// `visible`, with bare names belonging to a row of `entity` and `subject.` to the former row.
Visible over_rows(const Entity& entity, const Visible& visible);

/// Fills a command whose name and input have been read.
void read_command(const System& system, const Value& written, int format, Command& command);

}  // namespace plumbline::ess
