#pragma once

// Passes view reads in bulk. It lists the configurations that lie on complete orders of one
// partition, and sums them up for one row at a time.
//
// A read that the screen passes is right: it errs only towards doubt. It may have found only some
// of the configurations, it uses only certain steps, and it counts as a reader's own write every
// call that may have changed the row.

#include <cstdint>
#include <span>
#include <vector>

#include "check/views/doubts.hpp"
#include "search/live.hpp"

namespace plumbline::ess {

/// A row costs the configurations found, for each query that lists it or may have to.
class Screen final : public DoubtFinder {
 public:
  Screen(const BoundModel& model, const ViewRules& rules, const Reads& reads, Watch& watch);

  /// As LiveSearch::run(), for at least one call. Costs no steps if the last call covered as much.
  LiveExtent explore(std::span<const Entry> entries, std::uint64_t quota);

  /// Whether the doubts about the last row ignored a state whose visibility depends on what was not
  /// recorded.
  [[nodiscard]] bool met_unrecorded() const { return met_unrecorded_; }

 private:
  void add_families(ValueId row, std::vector<QueryId>& out) override;
  void summarise(ValueId row, QueryId query, RowSummary& out) override;
  void chain_own_writes(ValueId row, QueryId query);

  const History& history_;
  Meter tables_meter_;
  LiveSearch search_;
  std::vector<Entry> entries_;
  LiveExtent extent_;
  std::vector<StateId> states_;  ///< those of the configurations, each once
  bool met_unrecorded_ = false;

  // These are of one row in one query.
  std::vector<Visibility> visibilities_;  ///< by state
  /// By deadline: over the configurations that have passed just so many, and over those that hold
  /// its call early with the client's earlier ones.
  std::vector<Earliest> passing_;
  std::vector<Earliest> holding_early_;
  std::vector<Deadline> own_order_;     ///< the calls that count as own writes, by client
  std::vector<Deadline> previous_own_;  ///< by deadline
  std::vector<Deadline> held_;
};

}  // namespace plumbline::ess
