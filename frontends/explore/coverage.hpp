#pragma once

// Records what a run reached and what it had to leave out.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "plan.hpp"

namespace plumbline::exploring {

/// What one sequence, or all of a run's, came upon. Outcomes go by their numbers in the plan.
struct Coverage {
  explicit Coverage(const Plan& plan) : reached(plan.outcomes) {}

  /// Adds those of a later sequence.
  void add(Coverage later);

  std::uint64_t sequences = 0;
  std::uint64_t short_sequences = 0;  ///< those that ran out of attempts
  std::uint64_t executed = 0;
  std::uint64_t restarts = 0;
  std::optional<std::string> restart_unsupported;
  std::vector<std::uint8_t> reached;
  std::set<Index> refused_outcomes;
  std::map<Index, std::string> unarrangeable;                       ///< with the reason
  std::map<std::pair<std::string, std::string>, Refused> refusals;  ///< by command and state
  std::map<std::string, std::string> excluded;                      ///< commands and views
  std::set<std::string> undetermined;
  std::set<const ess::Guard*> unchecked_invariants;  ///< those that some row left undecided
  std::set<std::string> ambiguous;
  std::set<std::string> exhausted;
};

Exploration summarize(const Plan& plan, Coverage coverage, std::optional<Failure> failure);

}  // namespace plumbline::exploring
