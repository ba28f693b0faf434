#pragma once

#include <memory>

#include "compare.hpp"

namespace plumbline::exploring {

/// Holds the states of each row to the formula of the options, as a check holds each subject's.
class RowMonitors {
 public:
  /// Throws Refusal for a formula that does not parse.
  explicit RowMonitors(const Plan& plan);
  ~RowMonitors();

  /// Reads the changes of a step that is not yet committed. Throws Refusal (`ltl.state`) if the
  /// formula needs a field that a state lacks.
  Finding step(const ess::Store& store, std::span<const ess::Change> changes);

 private:
  struct Rows;
  const ess::System& system_;
  std::unique_ptr<Rows> rows_;
};

/// The specification's checker, which also keeps the formula if there is one. Throws Refusal for a
/// formula that does not parse or that no trace refutes.
std::unique_ptr<Checker> checker_of(const Plan& plan);

}  // namespace plumbline::exploring
