#pragma once

// How a command's calls reach rows other than their subjects.

#include <cstdint>
#include <vector>

#include "ir/system.hpp"
#include "symbolic/relevance.hpp"

namespace plumbline::ess {

/// A call belongs with the rows of `entity` whose `field` has some value, and with the other calls
/// that are tied to that value.
struct Tie {
  enum class Use : std::uint8_t {
    names,    ///< the call reads or changes the row with this identity
    selects,  ///< its filter passes only rows with this value
    stores,   ///< it writes the value to its subject, where a Via or a filter reads it later
  };

  Index entity = none;
  Index field = identity_field;
  FieldPath input;  ///< where the value is; if nowhere, it is `literal`
  Value literal;
  Index outcome = none;  ///< if set, only a call that may have this outcome is tied
  Use use = Use::names;
};

/// A call reaches the rows of `entity` whose `field` has the value that a row of `holder` has in
/// `stored`. The calls that store such values are tied to them.
struct Via {
  Index holder;
  Index stored;
  Index entity;
  Index field;
  Index outcome;  ///< as for a Tie
  bool operator==(const Via&) const = default;
};

/// The rows that a command's calls can touch beyond their subjects.
struct Links {
  std::vector<Tie> ties;
  std::vector<Index> whole;  ///< entities, any of whose rows it can touch
  std::vector<Via> vias;
  /// Its answer or a value may depend on a set of rows, or on a row that no tie or via leads to.
  bool reads_any_row = false;

  [[nodiscard]] bool empty() const { return ties.empty() && whole.empty(); }
};

/// By command. What the bindings that a command triggers can touch counts as its own.
std::vector<Links> find_links(const System& system, const Relevance& relevance, bool open_start);

/// Whether no subject's verdict depends on another's calls, retries and calls without a subject
/// aside, in a history that uses these parts.
bool subjects_stand_alone(const System& system, const Usage& usage);

}  // namespace plumbline::ess
