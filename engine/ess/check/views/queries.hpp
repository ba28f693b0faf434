#pragma once

// Sorts the view reads of a history into queries: a view, with the parameters that the read
// recorded.

#include <deque>
#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "check/views/views.hpp"
#include "partition/calls.hpp"

namespace plumbline::ess {

/// Says which rows a query shows.
struct RowFilter {
  const View* view = nullptr;
  std::vector<Value> params;  ///< undetermined() where they were not recorded
  /// A read may leave out a row that passes, since it has only one page or unknown parameters.
  bool partial = false;

  /// For a row that exists. It is never `unsure`.
  [[nodiscard]] Visibility of(std::span<const Value> row) const;

  /// If the filter reads only the lifecycle state: the answer for each.
  std::vector<std::pair<Value, Visibility>> by_state;
};

class Queries {
 public:
  /// Fills the `queries` and `reads` of the rules.
  Queries(const Calls& calls, ViewRules& rules);

  [[nodiscard]] std::span<const RowFilter> filters() const { return filters_; }
  [[nodiscard]] Index entity(QueryId query) const { return filters_[query].view->entity; }

  /// Adds the queries that may show a row. `stored` gives a field of the row: null if that or the
  /// row is absent, and undetermined() if it may be anything.
  void add_candidates(const std::function<Value(Index entity, Index field)>& stored,
                      std::vector<QueryId>& out) const;

 private:
  /// The queries of one view. If its filter needs a field to equal a parameter, they are indexed by
  /// that parameter, so that a row costs only the queries that ask for it.
  struct OfView {
    Index entity = none;
    Index field = none;
    Index param = none;
    std::vector<QueryId> all;
    std::unordered_multimap<std::uint64_t, QueryId> by_hash;
  };

  void add_query(const System& system, Index view, const Value& input, ViewRules& rules);

  std::vector<RowFilter> filters_;
  std::vector<OfView> views_;
  std::deque<std::vector<ValueId>> respelled_;  ///< the rows of reads that spell a UUID otherwise
};

}  // namespace plumbline::ess
