#pragma once

// Holds the order of a timeline to what view reads say of its rows. What it does not
// explain becomes a task, which the order must then pass.

#include <span>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "check/views/queries.hpp"
#include "check/views/row_life.hpp"
#include "check/witness/timeline.hpp"

namespace plumbline::ess::witness {

class Observer final : private RowLife {
 public:
  Observer(Board& board, const Timeline& timeline, const RowReads& asked, const Queries& queries,
           Watch& watch);

  /// Adds a task for the first read that the order does not explain for each row and query. Returns
  /// whether it added any.
  bool add_unexplained();
  /// Whether the order explains the observation of such a task.
  bool explains(const Task& task, Index row);
  /// Whether an observation of one of these rows is wrong in every order. None is tried twice.
  bool refutes(std::span<const Index> rows, Meter& meter);

 private:
  struct Claim {
    ValueId subject;
    Index row;
    Doubt said;
    bool tried = false;
  };

  void follow(Index row);
  void add_families(ValueId subject, std::vector<QueryId>& out) override;
  Visibility visibility(std::size_t stage, QueryId query) override;

  Board& board_;
  const Timeline& timeline_;
  const RowReads& asked_;
  const Queries& queries_;
  std::vector<Claim> claims_;  ///< by Task::kind
  Index row_ = none;           ///< the one that the stages are of
  std::vector<Cell> cells_;    ///< by stage
  /// By query and state, for the filters that read no name.
  boost::unordered_flat_map<std::uint64_t, Visibility> known_;
};

}  // namespace plumbline::ess::witness
