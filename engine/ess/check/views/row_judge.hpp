#pragma once

// Settles the rows that the screen left in doubt, one after another.

#include <cstdint>
#include <optional>
#include <vector>

#include "check/views/screen.hpp"

namespace plumbline::ess {

/// The steps a call with which a partition is screened. That finds all of a calm subject's
/// configurations, and some orders of a busy one, which mostly explain its reads.
inline constexpr std::uint64_t screening_steps_a_call = 16;

enum class Anomaly : std::uint8_t { duplicate_row, future_read, stale_read, not_converged };

/// A read that is wrong about one row.
struct WrongRead {
  ReadId read;
  bool shown;
  Anomaly anomaly;
  bool operator==(const WrongRead&) const = default;
};

/// A row, with the calls that are to explain what was read of it.
struct RowCalls {
  ValueId row = absent;
  std::vector<Entry> entries;  ///< ascending
};

/// With neither member, every read is explained.
struct RowVerdict {
  std::optional<WrongRead> wrong;
  std::optional<Limit> limit;  ///< what left the question open
};

/// All its work shares one budget.
class RowJudge {
 public:
  RowJudge(const BoundModel& model, const ViewRules& rules, const Reads& reads,
           std::uint64_t budget, Watch& watch)
      : model_(model),
        rules_(rules),
        reads_(reads),
        watch_(watch),
        screen_(model, rules, reads, watch),
        budget_(budget) {}

  /// Finds the first read that is wrong about the row.
  RowVerdict judge(const RowCalls& calls);
  RowVerdict judge(const RowCalls& calls, ReadId read);
  /// Whether one order of a partition explains all that the screen doubts of some of its rows. It
  /// spends at most half of the budget that is left.
  bool explain_together(std::span<const Entry> entries, std::span<const ValueId> rows);

  [[nodiscard]] std::uint64_t steps() const { return steps_; }

 private:
  [[nodiscard]] std::uint64_t left() const { return budget_ - steps_; }
  /// Returns whether it found all the configurations.
  bool explore(std::span<const Entry> entries, std::uint64_t quota);

  const BoundModel& model_;
  const ViewRules& rules_;
  const Reads& reads_;
  Watch& watch_;
  Screen screen_;
  std::uint64_t budget_;
  std::uint64_t steps_ = 0;
};

/// Fills in a violation's read, order and explanation.
void report_wrong_read(const BoundModel& model, const ViewRules& rules, const Reads& reads,
                       const RowCalls& calls, const WrongRead& wrong, const Options& options,
                       Watch& watch, Result& result);

}  // namespace plumbline::ess
