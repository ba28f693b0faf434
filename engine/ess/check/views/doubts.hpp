#pragma once

// Holds reads to a summary of some orders, one row at a time, and finds those that no such order
// explains. It looks only at the reads that list the row or would have to, so a correct history
// costs the rows that its reads list.
//
// A view with parameters may have as many queries as reads. So the reads that leave a row out are
// first held to their family (see Query::family), which is one query for all of them.

#include <optional>
#include <vector>

#include "check/views/reads.hpp"
#include "search/live.hpp"

namespace plumbline::ess {

/// When a row can first be hidden, and first be shown; `never` if it cannot.
struct Earliest {
  Instant hidden = never;
  Instant shown = never;

  /// For one state, which can be reached from `ready` on.
  static Earliest in(Visibility visibility, Instant ready);
  [[nodiscard]] Instant of(bool is_shown) const { return is_shown ? shown : hidden; }
  void lower_to(const Earliest& other);
  /// Instants up to `passed` are all alike to a read that is invoked after it.
  [[nodiscard]] Earliest seen_after(Instant passed) const;
  bool operator==(const Earliest&) const = default;
};

/// What some orders allow the reads of one query to say of one row.
struct RowSummary {
  /// What holds once a call, and all that its client had answered before, have taken effect.
  struct OwnWrite {
    ValueId client;
    Instant returned;
    Earliest earliest;
  };

  Earliest any;
  Earliest converged;                ///< once every answered call has taken effect
  std::vector<OwnWrite> own_writes;  ///< by client and return; only those that change something

  /// Takes the writes by client and return, once `any` is set.
  void add(OwnWrite write);
  [[nodiscard]] bool explains(const Read& read, bool shown) const;
};

/// What a read says of a row, and no order at hand explains.
struct Doubt {
  ReadId read;
  bool shown;
};

/// A subclass has the orders. One thread uses it at a time, and any member may throw Interrupted.
class DoubtFinder {
 public:
  DoubtFinder(const DoubtFinder&) = delete;
  DoubtFinder& operator=(const DoubtFinder&) = delete;

  /// The first read, from `from` on, that is in doubt.
  std::optional<ReadId> first_doubt(ValueId row, ReadId from = 0);
  /// The first doubt of each query.
  std::vector<Doubt> first_doubts(ValueId row);
  /// Adds every doubt.
  void add_doubts(ValueId row, std::vector<Observation>& doubts);

 protected:
  DoubtFinder(const ViewRules& rules, const Reads& reads, Watch& watch);
  ~DoubtFinder() = default;

  /// Adds the families for which the row may be anything but hidden, and perhaps others.
  virtual void add_families(ValueId row, std::vector<QueryId>& out) = 0;
  /// Completes a summary that holds only what the time before the history allows.
  virtual void summarise(ValueId row, QueryId query, RowSummary& out) = 0;

  const RowSummary& summary_of(ValueId row, QueryId query);

  const ViewRules& rules_;
  const Reads& reads_;
  Meter meter_;

 private:
  void list_queries(ValueId row);
  void add_members(ValueId row, QueryId family);
  /// Calls `visit` with each read that leaves the row out although the summary may show it, and
  /// skips those from `end` on. `visit` may lower `end`.
  template <class Visit>
  void for_each_omission(ValueId row, QueryId query, const ReadId& end, const Visit& visit);
  /// The same for the doubts of a query.
  template <class Visit>
  void for_each_doubt(ValueId row, QueryId query, const ReadId& end, const Visit& visit);

  // These are of one row.
  std::vector<QueryId> families_;
  std::vector<QueryId> queries_;
  std::vector<ReadId> listing_;  ///< by query, and then ascending
  RowSummary summary_;
};

void sort_distinct(std::vector<std::uint32_t>& numbers);

}  // namespace plumbline::ess
