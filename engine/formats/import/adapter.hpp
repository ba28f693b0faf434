#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/history.hpp>

namespace plumbline::importing {

/// In the order in which the fields of a line are tested.
enum Field : std::uint8_t {
  operation_id,
  client,
  completion,
  rows,
  command,
  subject_key,
  invoked_at,
  returned_at,
  outcome,
  retry_of,
  input,
};
inline constexpr std::array<std::string_view, 11> field_names = {
    "operation_id", "client",      "completion", "rows",     "command", "subject_key",
    "invoked_at",   "returned_at", "outcome",    "retry_of", "input"};

using FieldSet = std::uint16_t;
constexpr FieldSet set_of(Field field) { return static_cast<FieldSet>(1U << field); }

/// The pointers of an adapter, merged so that one pass over a line follows them all.
struct PointerTree {
  std::string name;     ///< a key, or an index in decimal
  FieldSet fields = 0;  ///< those that point here
  std::vector<PointerTree> children;
};

struct CompletionWord {
  std::string spelling;
  bool integer;  ///< it matches a JSON integer and not a string
  Status status;
};

struct Adapter {
  std::array<std::string, field_names.size()> pointers;  ///< empty if absent
  PointerTree tree;
  std::vector<CompletionWord> words;
};

/// Reads JSON or YAML. Throws Refusal (`import.adapter-malformed`), naming the file and the place.
Adapter parse_adapter(std::string_view text, const std::string& name);

}  // namespace plumbline::importing
