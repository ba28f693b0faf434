#pragma once

// Holds reads to one order, of which it needs only what happened to one row. A read that it passes
// is right. It counts as a reader's own write every call of the reader's in the row's life.

#include <vector>

#include "check/views/doubts.hpp"

namespace plumbline::ess {

/// A subclass fills `stages_`, and says what the row holds in each.
class RowLife : public DoubtFinder {
 public:
  /// Whether the stages explain what one read says of the row.
  bool explains(ValueId row, Doubt said);

 protected:
  /// The row as one call left it.
  struct Stage {
    CallId call;    ///< `no_call` for the start, and for a step that no call made
    Instant ready;  ///< no call up to here, on any row, was invoked later
  };

  RowLife(const History& history, const ViewRules& rules, const Reads& reads, Watch& watch)
      : DoubtFinder(rules, reads, watch), history_(history) {}
  ~RowLife() = default;

  virtual Visibility visibility(std::size_t stage, QueryId query) = 0;

  /// The start, and then the calls that name or change the row, in the order in which they take
  /// effect.
  std::vector<Stage> stages_;

 private:
  void summarise(ValueId row, QueryId query, RowSummary& out) final;

  const History& history_;
  std::vector<Earliest> from_;  ///< by stage: over that one and the later ones
  std::vector<std::size_t> answered_;
};

}  // namespace plumbline::ess
