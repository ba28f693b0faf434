#pragma once

#include <vector>

#include "ir/system.hpp"
#include "symbolic/relevance.hpp"

namespace plumbline::ess {

/// A call belongs with the rows of `entity` whose `field` has some value, and with the other calls
/// that are tied to that value.
struct Tie {
  Index entity = none;
  Index field = identity_field;
  FieldPath input;  ///< where the value is; if nowhere, it is `literal`
  Value literal;
  Index outcome = none;  ///< if set, only a call that may have this outcome is tied
};

/// The rows that a command's calls can touch beyond their subjects.
struct Links {
  std::vector<Tie> ties;
  std::vector<Index> whole;  ///< entities, any of whose rows it can touch

  [[nodiscard]] bool empty() const { return ties.empty() && whole.empty(); }
};

/// By command. What the bindings that a command triggers can touch counts as its own.
std::vector<Links> find_links(const System& system, const Relevance& relevance, bool open_start);

/// Whether no subject's verdict depends on another's calls, retries and calls without a subject
/// aside, in a history that uses these parts.
bool subjects_stand_alone(const System& system, const Usage& usage);

}  // namespace plumbline::ess
