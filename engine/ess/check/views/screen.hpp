#pragma once

// Passes view reads in bulk. It lists the configurations that lie on complete orders of one
// partition, sums them up for one row, and then holds each read to the summary in logarithmic time.
//
// A read that the screen passes is right: it errs only towards doubt. It may have found only some
// of the configurations, it uses only certain steps, and it counts as a reader's own write every
// call that may have changed the row.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "check/views/reads.hpp"
#include "search/live.hpp"

namespace plumbline::ess {

/// A row costs the configurations found, and the reads that list it or have to. One thread uses a
/// screen at a time, and any member may throw Interrupted.
class Screen {
 public:
  Screen(const BoundModel& model, const ViewRules& rules, const Reads& reads, Watch& watch);

  /// As LiveSearch::run(), for at least one call. Costs no steps if the last call covered as much.
  LiveExtent explore(std::span<const Entry> entries, std::uint64_t quota);

  /// The first read, from `from` on, that no configuration found explains for this row.
  std::optional<ReadId> first_doubt(ValueId row, ReadId from = 0);
  /// Whether that answer ignored a state whose visibility depends on what was not recorded.
  [[nodiscard]] bool met_unrecorded() const { return met_unrecorded_; }
  /// Adds all that reads say of the row and no configuration found explains.
  void add_doubts(ValueId row, std::vector<Observation>& doubts);

 private:
  /// When the row can first be hidden, and first be shown; `never` if it cannot.
  struct Earliest {
    Instant hidden = never;
    Instant shown = never;

    [[nodiscard]] Instant of(bool is_shown) const { return is_shown ? shown : hidden; }
    void lower_to(const Earliest& other);
    /// Instants up to `passed` are all alike to a read that is invoked after it.
    [[nodiscard]] Earliest seen_after(Instant passed) const;
    bool operator==(const Earliest&) const = default;
  };
  /// What holds once a call, and all that its client had answered before, have taken effect.
  struct OwnWrite {
    ValueId client;
    Instant returned;
    Earliest earliest;
  };

  void list_queries(ValueId row);
  void summarise(ValueId row, QueryId query);
  void chain_own_writes(ValueId row, QueryId query);
  void summarise_own_writes();
  [[nodiscard]] bool explains(const Read& read, bool shown) const;
  /// Calls `doubt` with the reads of a query that are not explained. It may lower `end`, and reads
  /// from there on are skipped.
  template <class Doubt>
  void scan(ValueId row, QueryId query, const ReadId& end, const Doubt& doubt);

  const History& history_;
  const ViewRules& rules_;
  const Reads& reads_;
  Meter meter_;
  LiveSearch search_;
  std::vector<Entry> entries_;
  LiveExtent extent_;
  std::vector<StateId> states_;  ///< those of the configurations, each once
  bool met_unrecorded_ = false;

  // These are of one row.
  std::vector<QueryId> queries_;
  std::vector<ReadId> listing_;  ///< by query, and then ascending

  // These are of one row in one query.
  std::vector<Visibility> visibilities_;  ///< by state
  Earliest any_;
  Earliest converged_;
  std::vector<OwnWrite> own_writes_;  ///< by client and return; only those that change something
  /// By deadline: over the configurations that have passed just so many, and over those that hold
  /// its call early with the client's earlier ones.
  std::vector<Earliest> passing_;
  std::vector<Earliest> holding_early_;
  std::vector<Deadline> own_order_;     ///< the calls that count as own writes, by client
  std::vector<Deadline> previous_own_;  ///< by deadline
  std::vector<Deadline> held_;
};

}  // namespace plumbline::ess
