#pragma once

// Sorts the view reads of a history into queries: a view, with the parameters that the read
// recorded.

#include <deque>
#include <functional>
#include <map>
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
  /// It is a family's, and shows a row that passes for some values of the undetermined parameters.
  bool family = false;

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
  /// Those whose rows some read lists, each once.
  [[nodiscard]] std::span<const Index> entities() const { return entities_; }

  /// Adds the families that may show a row. `stored` gives a field of the row: null if that or the
  /// row is absent, and undetermined() if it may be anything.
  void add_candidates(const std::function<Value(Index entity, Index field)>& stored,
                      std::vector<QueryId>& out) const;

 private:
  /// The families whose filters need some fields of an entity to equal parameters. They are indexed
  /// by those values, so that a row costs only the families that ask for it.
  struct Lookup {
    Index entity;
    std::vector<Index> fields;
    std::vector<QueryId> all;
    std::unordered_multimap<std::uint64_t, QueryId> by_hash;
  };

  void add_query(const System& system, Index view, const Value& input, ViewRules& rules);
  void add_to_family(Index view, QueryId query, ViewRules& rules);

  std::vector<RowFilter> filters_;
  std::vector<Index> entities_;
  std::vector<Lookup> lookups_;
  /// By view, and by the parameters that a family keeps.
  std::map<std::pair<Index, std::string>, QueryId> families_;
  std::deque<std::vector<ValueId>> respelled_;  ///< the rows of reads that spell a UUID otherwise
};

}  // namespace plumbline::ess
