#pragma once

// The first stage for joint partitions. It looks for an order and for the names that were not
// recorded, at a cost that follows the rows that each call touches. Where it is stuck, it tries to
// refute the history on the few rows there.

#include <memory>
#include <vector>

#include <plumbline/result.hpp>

#include "check/views/views.hpp"
#include "check/witness/access.hpp"

namespace plumbline::ess::witness {

/// Where the search of one partition was stuck.
struct Impasse {
  ValueId key;  ///< of the partition
  CallId call;  ///< the hardest
  std::vector<TrackedRow> rows;
  bool guesses;   ///< some input of the partition's calls had to be guessed
  bool is_large;  ///< the partition is too large for an exact search to be cheap
  /// Rows on which the history is a violation, whatever the others hold; empty if none are known.
  std::vector<TrackedRow> refuted;
  std::vector<CallId> order;  ///< as far as it came
};

struct Witnesses {
  Partitions left;                          ///< those for which none was found or sought
  std::vector<std::vector<CallId>> orders;  ///< if they are wanted
  std::vector<Impasse> impasses;            ///< of those left
  std::uint64_t steps = 0;
};

/// Takes at most half of the budget. The result does not depend on the number of threads.
Witnesses find_witnesses(const std::shared_ptr<const Analysis>& analysis, const Accesses& accesses,
                         const Grouping& grouping, const Partitions& partitions,
                         const Options& options, Watch& watch);

/// Returns a ViewRules::explain_all for the joint partitions of a model. All the arguments must
/// outlive it.
ExplainAll explain_by_witness(const std::shared_ptr<const Analysis>& analysis,
                              const Accesses& accesses, const Grouping& grouping, Watch& watch);

}  // namespace plumbline::ess::witness
