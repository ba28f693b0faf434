#pragma once

// Decides view reads with the general search, by making them calls of a model that wraps the
// commands' own.

#include <span>

#include "check/views/views.hpp"
#include "search/decide.hpp"

namespace plumbline::ess {

/// Which of the answered calls that precede a read it must reflect. The numbers are those of the
/// rule in views.hpp.
enum class Freshness : std::uint8_t {
  any,         ///< only 1 and 2 apply
  own_writes,  ///< 3 applies too
  converged,   ///< 4 applies too
};

/// Decides exactly whether some calls of one partition explain one observation.
Decision search_for_read(const BoundModel& model, const ViewRules& rules,
                         std::span<const Entry> entries, const Observation& observation,
                         Freshness freshness, std::uint64_t budget, Watch& watch);

/// Looks for one order of the calls in which each read sees all its observations at one instant
/// within its interval. That is more than a read must satisfy, so only a pass means anything.
Decision search_for_snapshots(const BoundModel& model, const ViewRules& rules,
                              std::span<const Entry> entries, std::vector<Observation> observations,
                              std::uint64_t budget, Watch& watch);

}  // namespace plumbline::ess
