#pragma once

// An explanation is made of many small searches, called trials. This is where their work, and every
// other pass over the calls, is counted against the budget and the clock.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "search/decide.hpp"

namespace plumbline::explaining {

/// Calls of one subject in ascending order.
using Entries = std::vector<Entry>;

/// The steps that one stage of an explanation may take in all, and in one trial. A trial may also
/// take a few steps for each of its calls.
struct Allowance {
  std::uint64_t total;
  std::uint64_t a_trial;
};

class Trials {
 public:
  /// `spent` is the part of the options' budget that deciding the history has used.
  Trials(const Options& options, std::uint64_t spent, Watch& watch);

  /// Runs one stage as attempt() does. A stage within another spends from both allowances.
  bool within(Allowance allowance, const std::function<void()>& stage);

  /// Gives `unknown` if this one search is too hard. Throws Interrupted once the stage's allowance
  /// or the budget is spent, or the watch says stop.
  Decision run(const BoundModel& model, std::span<const Entry> entries, bool witness = false);
  /// Counts steps that are about to be taken outside a search. Throws as run() does.
  void charge(std::uint64_t steps);

  /// How many searches were too hard so far.
  [[nodiscard]] std::size_t abandoned() const { return abandoned_; }
  [[nodiscard]] Watch& watch() const { return *meter_.watch(); }

 private:
  Options options_;
  Meter meter_;
  Allowance stage_;  ///< its total is the count of the meter at which the stage ends
  std::size_t abandoned_ = 0;
};

/// Returns false if the work met a limit, or took the model to a step that it refuses to judge.
/// Neither may cost a verdict that has been reached.
bool attempt(const std::function<void()>& work);

inline bool refuted(const Decision& decision) { return decision.verdict == Verdict::violation; }
/// Some order explains the calls, if only by steps that the model calls possible.
inline bool explained(const Decision& decision) {
  return decision.verdict == Verdict::linearizable || decision.limit == Limit::model;
}

}  // namespace plumbline::explaining
