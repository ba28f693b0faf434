#pragma once

// Compares a target's answers and views with those of the model.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <plumbline/detail/hash_index.hpp>

#include "draw.hpp"

namespace plumbline::exploring {

/// How a target differs from its specification.
struct Disagreement {
  std::string kind;
  std::string detail;
  /// As in Failure.
  Value formula;
  std::string formula_text;
  bool polled = false;  ///< an eventual view still differed when the explorer stopped waiting
};
using Finding = std::optional<Disagreement>;

/// Compares the outcome, the error, the events, their determined fields and the response.
Finding compare_answer(const ess::System& system, const ess::Command& command,
                       const ess::Step& step, const Answer& answer);

/// The identity that the answer to a creation publishes, in the model's form; null if it has none.
Value published_identity(const ess::System& system, const ess::Outcome& outcome,
                         const Answer& answer);

/// What a view must hold in one state of the model.
class ExpectedView {
 public:
  ExpectedView(const Plan& plan, const ViewPlan& planned, const Population& population);

  /// False if the model cannot tell which rows there are.
  [[nodiscard]] bool known() const { return known_; }
  /// Compares the count, the rows and their order.
  Finding compare(std::span<const Value> rows);

 private:
  Finding compare_by_identity(std::span<const Value> rows);
  Finding compare_by_content(std::span<const Value> rows);
  [[nodiscard]] Finding compare_order(std::span<const Value> rows) const;
  Index position_of(const Value& identity, Index guess);

  const Plan& plan_;
  const ess::View& view_;
  Index identity_column_;
  bool known_ = true;
  std::vector<const ess::Row*> shown_;  ///< of a view with identities
  HashIndex index_;  ///< of the first `indexed_` of those, which is all once a row is out of place
  Index indexed_ = 0;
  std::vector<std::vector<Value>> anonymous_;  ///< the rows of any other view
};

}  // namespace plumbline::exploring
