#pragma once

// Holds the order that a Placer has found to what view reads say of its rows, by the rule in
// check/views/views.hpp. What it does not explain becomes a task, which the next order must pass.

#include <optional>
#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "check/views/queries.hpp"
#include "check/views/reads.hpp"
#include "check/witness/placing.hpp"

namespace plumbline::ess::witness {

class Observer {
 public:
  /// `filters` is by query.
  Observer(Board& board, const Placer& placer, const ViewRules& rules, const Reads& reads,
           std::span<const RowFilter> filters);

  /// Adds a task for the first read that the order does not explain for each row and query. Returns
  /// whether it added any.
  bool add_unexplained(std::span<const ValueId> subjects, Meter& meter);
  /// Whether the order so far explains the observation of such a task.
  bool explains(const Task& task, Index row) { return explains(claims_[task.kind], row); }

 private:
  /// What one read says of a row.
  struct Claim {
    ReadId read;
    bool shown;
  };

  Visibility visibility(QueryId query, Index row, const Cell& cell);
  bool explains(const Claim& claim, Index row);
  std::optional<Claim> first_unexplained(ValueId subject, Index row, QueryId query, Meter& meter);

  Board& board_;
  const Placer& placer_;
  const History& history_;
  const ViewRules& rules_;
  const Reads& reads_;
  std::span<const RowFilter> filters_;
  std::vector<Claim> claims_;  ///< by Task::kind
  /// By query and state, for the filters that read no name.
  boost::unordered_flat_map<std::uint64_t, Visibility> known_;
};

}  // namespace plumbline::ess::witness
