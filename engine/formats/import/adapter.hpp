#pragma once

// An adapter says where the parts of a call lie in the records of a JSON log.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/history.hpp>

namespace plumbline::importing {

/// In the order in which ESS tests the fields of a line.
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
  output,
  line_kind,
};
inline constexpr std::array<std::string_view, 13> field_names = {
    "operation_id", "client",  "completion", "rows",  "command", "subject_key", "invoked_at",
    "returned_at",  "outcome", "retry_of",   "input", "output",  "line"};

using FieldSet = std::uint16_t;
constexpr FieldSet set_of(Field field) { return static_cast<FieldSet>(1U << field); }

/// The fields that may lie in another place for each command.
inline constexpr FieldSet fields_by_command =
    set_of(subject_key) | set_of(input) | set_of(output) | set_of(outcome) | set_of(rows);

/// Each distinct pointer of an adapter has a number, its slot.
using Slot = std::uint32_t;
inline constexpr Slot no_slot = ~Slot{0};

/// The pointers of an adapter, merged so that one pass over a record follows them all.
struct PointerTree {
  std::string name;  ///< a key, or an index in decimal
  Slot slot = no_slot;
  std::vector<PointerTree> children;
};

/// One row of a field's table of `values`.
struct Word {
  std::string spelling;
  bool integer;  ///< whether the adapter has it as a YAML integer
  std::string meaning;
};

/// The meaning of a command or a line that is no part of the history.
inline constexpr std::string_view ignored_word = "Ignored";

/// Where one field lies, and how to translate it.
struct FieldSource {
  std::string pointer;      ///< as the adapter has it, for messages; empty if the field is absent
  std::vector<Slot> slots;  ///< several if the field is put together from a list of pointers
  bool list = false;
  std::vector<Word> words;
  std::optional<std::string> missing;  ///< the meaning if the pointer finds nothing
  std::vector<std::string> each;       ///< the keys that lead from a row to its identity
};
using FieldSources = std::array<FieldSource, field_names.size()>;

struct Adapter {
  /// True for ess-history-adapter/1, which has only what ESS's own tool reads.
  bool as_ess = false;
  /// The first variant holds for any command. Variant i + 1 holds for `commands[i]`.
  std::vector<FieldSources> variants{1};
  std::vector<std::string> commands;
  PointerTree tree;
  std::size_t slots = 0;
  FieldSet mentioned = 0;  ///< the fields that are named anywhere, even as `absent`

  [[nodiscard]] bool has(Field field, std::size_t variant = 0) const {
    return !variants[variant][field].slots.empty();
  }
};

/// Reads JSON or YAML. Throws Refusal (`import.adapter-malformed`), naming the file and the place.
Adapter parse_adapter(std::string_view text, const std::string& name);
/// The same for a file, or Refusal (`import-history.adapter-unreadable`).
Adapter load_adapter(const std::string& path);

}  // namespace plumbline::importing
