#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "search/decide.hpp"

namespace plumbline::explaining {

/// Calls of one subject in ascending order.
using Entries = std::vector<Entry>;

/// The searches of one stage of an explanation, which share a budget of steps.
class Trials {
 public:
  /// The budget grows with the size of the subject and with what its refutation took.
  Trials(const Result& violation, const Options& options, Watch& watch);

  /// Gives `unknown` if this one search is too hard. Throws Interrupted once the budget is spent or
  /// the watch says stop.
  Decision run(const BoundModel& model, std::span<const Entry> entries, bool witness = false);
  /// Counts a pass over some calls as that many steps. Throws as run() does.
  void charge(std::size_t calls);

  /// How many searches were too hard so far.
  [[nodiscard]] std::size_t abandoned() const { return abandoned_; }
  [[nodiscard]] Watch& watch() const { return *watch_; }

 private:
  Options options_;
  Watch* watch_;
  std::uint64_t steps_a_trial_;
  std::uint64_t steps_left_;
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
