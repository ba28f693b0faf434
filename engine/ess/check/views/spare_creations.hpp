#pragma once

// A creation that never answered may have made a row that a read lists, but only one row.

#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "check/views/row_judge.hpp"
#include "partition/matching.hpp"

namespace plumbline::ess {

/// Shares the unanswered creations out among the rows that need one. The commands' own search gave
/// some away already, but another might serve there as well, so its matching goes on here.
class SpareCreations {
 public:
  SpareCreations(const History& history, const ViewRules& rules, RowJudge& judge, Meter& meter);

  /// Notes the creations that lie among the calls of a row's partition.
  void note_holder(ValueId row, std::span<const CallId> partition);
  /// Looks for a creation that explains a wrong read, and returns what then holds. If a spare one
  /// only moves the fault to a later read, that is returned, and the creation joins `calls`.
  RowVerdict supply(RowCalls& calls, const WrongRead& wrong);

 private:
  /// Tries to find a creation for one of `takers_`. If there is none, `nearest` and `wrong` become
  /// those of the spare one that gets furthest.
  std::optional<RowVerdict> serve(std::size_t taker, RowCalls& nearest, WrongRead& wrong);

  const History& history_;
  RowJudge& judge_;
  Meter& meter_;
  std::vector<CallId> creations_;  ///< by invocation
  std::vector<RowCalls> takers_;   ///< each without the creation that it holds
  Matching matching_;
  /// By taker and creation: what left it open whether the creation serves.
  std::map<std::pair<std::size_t, std::size_t>, Limit> limits_;
};

}  // namespace plumbline::ess
