#pragma once

// Which rows a call of each shape may touch, in terms of the few values that name them.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "check/model.hpp"
#include "partition/links.hpp"

namespace plumbline::ess::witness {

/// A name is a value by which calls find rows: an identity, a reference, or a key that a filter
/// compares. A row may store this many besides its identity.
inline constexpr std::size_t most_stored_names = 3;

/// Where a call gets one of its names.
struct Slot {
  FieldPath input;  ///< if nowhere, the name is `literal`
  Value literal;
  Index type = none;
  Index target = none;  ///< the entity of which it is an identity, if it is one
  /// Slots share this number if a name that suits one is likely to suit the other.
  Index likeness = none;
};

struct CallAccess {
  /// A tie, by the position of its slot.
  struct Link {
    Tie::Use use;
    Index entity;
    Index field;
    std::size_t slot;
  };

  Index entity = none;      ///< of the subject
  std::vector<Slot> slots;  ///< the first is the subject's, even if there is none
  std::vector<Link> links;
  std::vector<Via> vias;
  std::vector<Index> whole;
  bool opens = false;     ///< it stands for no call, but for how a row was when the history began
  bool observes = false;  ///< it stands for what a view read says of a row
  bool changes_subject = false;
  bool changes_others = false;
  /// It reads sets of rows only to change them, each by itself and in a way that cannot fail.
  bool row_by_row = true;
};

/// How a witness search sees an entity.
struct RowAccess {
  std::vector<Index> name_fields;
  /// Only the calls that have a row as their subject depend on it. After the last of those, a set
  /// effect need not visit the row.
  bool private_rows = true;
  bool scanned_whole = false;
  /// A step may look for a row by a value that is no name and was not recorded, so that any of the
  /// rows may be the one.
  bool found_by_unknowns = false;
  bool removable = false;
  /// Every filter over its rows, with the set effect that it belongs to, if any.
  std::vector<std::pair<const Guard*, const SetEffect*>> filters;
  CallAccess opening;  ///< its slots are the identity and then `name_fields`
  CallAccess observation;

  [[nodiscard]] bool is_scanned() const { return scanned_whole || !filters.empty(); }
  /// Whether some filter may pass a row, for some input. Its unknowns may be anything.
  [[nodiscard]] bool may_select(Row row) const;
  [[nodiscard]] std::size_t position_of(Index field) const {
    return static_cast<std::size_t>(std::find(name_fields.begin(), name_fields.end(), field) -
                                    name_fields.begin());
  }
};

struct Accesses {
  std::vector<CallAccess> shapes;   ///< by position in Calls::shapes()
  std::vector<RowAccess> entities;  ///< by entity
  bool has_timestamp_names = false;
};

/// Gives nothing if the history needs what the witness search does not model: bindings, requests
/// that replay, subjects that may be any of several inputs, or rows with too many names.
std::optional<Accesses> find_accesses(const Analysis& analysis);

}  // namespace plumbline::ess::witness
