#pragma once

// Holds the rows of an exploration to a temporal formula.

#include <map>
#include <memory>
#include <optional>
#include <string>

#include <plumbline/ltl/text.hpp>

#include "compare.hpp"

namespace plumbline::exploring {

/// Holds the states of each row to the formula of the options, as a check holds each subject's.
class RowMonitors {
 public:
  /// Throws Refusal for a formula that does not parse.
  explicit RowMonitors(const Plan& plan)
      : system_(plan.system),
        entity_(plan.ltl_entity),
        formula_(ltl::parse_formula(plan.options.ltl)) {}

  /// Reads the changes of a step that is not yet committed. Throws Refusal (`ltl.state`) if the
  /// formula needs a field that a state lacks.
  Finding step(const ess::Store& store, std::span<const ess::Change> changes);

 private:
  struct RowTrace {
    ltl::Monitor<Value> monitor;
    std::optional<Value> last;
  };

  Finding add_state(Index entity, const Value& identity, const ess::Row& row);

  const ess::System& system_;
  Index entity_;  ///< `none` for all
  ltl::Formula<Value> formula_;
  std::map<std::string, RowTrace> traces_;  ///< by entity and identity
};

/// The specification's checker, which also keeps the formula if there is one. Throws Refusal for a
/// formula that does not parse or that no trace refutes.
std::unique_ptr<Checker> checker_of(const Plan& plan);

}  // namespace plumbline::exploring
