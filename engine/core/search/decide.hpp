#pragma once

// The entry points of the search: one subject, or every partition of a history.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/detail/watch.hpp>
#include <plumbline/options.hpp>
#include <plumbline/result.hpp>

namespace plumbline {

/// What is known about some calls of one subject.
struct Decision {
  Verdict verdict = Verdict::unknown;
  std::optional<Limit> limit;
  std::uint64_t steps = 0;
  std::string_view decided_by;
  /// The witness of a pass, if asked for. Otherwise the longest order found, which holds every
  /// mandatory call that returned before `reach.deadline`; empty if a monitor decided.
  std::vector<CallId> order;
  Reach reach;
  std::vector<CallId> suspects;
  RefutedWindow window;
};

/// Decides some calls of one partition, given in ascending order, within the options' budget.
Decision decide(const BoundModel& model, std::span<const Entry> entries, const Options& options,
                Watch& watch);

/// Decides every partition on the TBB pool, in rounds of growing quotas that share the options'
/// budget. Fills the whole Result but for the explanation, the view reads and the timings. Unless
/// the watch stops it, the result does not depend on the number of threads.
Result decide_all(const BoundModel& model, const Partitions& partitions, const Options& options,
                  Watch& watch);

}  // namespace plumbline
