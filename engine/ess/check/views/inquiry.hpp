#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "check/views/survey.hpp"

namespace plumbline::ess {

/// Steps a call that every partition is explored with at first. That finds all of a calm subject's
/// configurations, and some orders of a busy one, which mostly explain its reads.
inline constexpr std::uint64_t first_steps_a_call = 16;

/// A subject with the calls that are to explain what was read of it.
struct Case {
  ValueId subject = absent;
  std::vector<Entry> entries;  ///< ascending
};

/// What became of a case. With neither member, every read is explained.
struct Finding {
  std::optional<Misread> misread;  ///< which nothing can explain
  std::optional<Limit> limit;      ///< or what left the question open
};

/// Decides cases in full, one after another, within a budget that they share.
class Inquiry {
 public:
  Inquiry(Survey& survey, std::uint64_t budget) : survey_(survey), budget_(budget) {}

  /// Judges one read, or all of them.
  Finding decide(const Case& one, std::optional<ReadId> read = std::nullopt);
  [[nodiscard]] std::uint64_t steps() const { return steps_; }

 private:
  Survey& survey_;
  std::uint64_t budget_;
  std::uint64_t steps_ = 0;
};

/// Shares the lost creations out among the subjects that need one, each to one subject. The
/// commands' own search gave some away already, but another might serve there as well, so this is a
/// bipartite matching that grows by augmenting paths.
class LostCreations {
 public:
  LostCreations(const History& history, const Partitions& partitions, const ViewRules& rules,
                Inquiry& inquiry);

  /// Looks for a creation that explains a misread, and returns what then holds. If a spare one only
  /// moves the misread to a later read, that is returned, and the creation joins `needy`.
  Finding supply(Case& needy, const Misread& misread);

 private:
  struct Creation {
    CallId call;
    std::optional<Case> holder;  ///< without this creation
  };

  std::optional<Finding> augment(const Case& needy, Case& nearest, Misread& misread);

  const History& history_;
  Inquiry& inquiry_;
  std::vector<Creation> creations_;  ///< by invocation
};

/// Fills in a violation's read, order and explanation.
void report_misread(const BoundModel& model, const ViewRules& rules, const Reads& reads,
                    const Case& one, const Misread& misread, const Options& options, Watch& watch,
                    Result& result);

}  // namespace plumbline::ess
