#pragma once

// Sends one command at a time to a target, and checks all that follows from it.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <plumbline/refusal.hpp>

#include "compare.hpp"
#include "coverage.hpp"
#include "draw.hpp"
#include "row_monitors.hpp"

namespace plumbline::exploring {

/// How time passes for one sequence.
struct Timing {
  std::int64_t now;  ///< what guards take for `now`, in seconds since 1970
  double patience;   ///< seconds for which an eventual view is polled
};

/// The moves that a target was given, and how it disagreed at the last of them, if it did.
struct Trace {
  std::vector<Move> moves;
  Finding failure;
  Timing timing{};
  double longest_lag = 0;  ///< the most seconds that an eventual view was waited for and agreed
};

/// A new target and a new model, kept in step. What it learns of the target changes only its own
/// choices, so a seed draws the same alone as in a run.
class Sequence {
 public:
  /// Begins the scenario and runs the preconditions. Throws Refusal if either fails.
  Sequence(const Plan& plan, const MakeTarget& make_target, std::string name, Timing timing,
           Coverage& coverage);

  /// The values that Move::external may have, `none` being the ordinary outcome. Empty if the move
  /// is not to be sent.
  std::span<const Index> choices(const Move& move);
  /// Sends the move last given to choices() and checks all that follows. Returns whether the target
  /// was given it.
  bool send(Move move);
  /// Restarts the target and checks its views. Returns whether it can restart.
  bool restart();
  /// The last request once more, if the specification says what that gives.
  [[nodiscard]] std::optional<Move> repetition() const;

  [[nodiscard]] const Population& population() const { return population_; }
  [[nodiscard]] bool failed() const { return trace_.failure.has_value(); }
  /// Ends the scenario.
  Trace finish();

 private:
  enum class Reply : std::uint8_t { given, unsupported, error };
  template <class Call>
  Reply ask(const Call& call);

  void run_precondition(const ess::Precondition& precondition);
  bool prepare(const Move& move, Index outcome);
  bool was_refused(const Move& move, bool just_now);
  void check(const Move& move, const Answer& answer);
  Finding adopt_identity(const Move& move, const Answer& answer);
  Finding broken_invariant();
  void commit(const ess::Outcome& outcome);
  void check_views();
  void poll_view(const ess::View& view, ExpectedView& expected);
  [[noreturn]] void refuse_here(const Refusal& refusal) const;

  const Plan& plan_;
  Coverage& coverage_;
  Scenario scenario_;
  std::unique_ptr<Target> target_;
  Population population_;
  std::optional<RowMonitors> monitors_;
  Trace trace_;

  std::vector<Index> choices_;
  ess::Step step_;                      ///< what the move at hand is to do
  std::vector<bool> arranged_;          ///< by command: an arrangement may still be in force
  std::size_t last_sent_ = 0;           ///< in the trace
  Index replayed_ = none;               ///< the outcome that repeating it gives
  const std::string* actor_ = nullptr;  ///< of the precondition that is running
  std::uint64_t numbered_ = 0;          ///< requests with a correlation of their own
  Request request_;
  Query query_;
  std::string token_;
  std::string reason_;  ///< of the last Reply::unsupported
};

/// Removes moves for as long as the failure stays the same, in at most 1,000 replays.
Failure shrink(const Plan& plan, const MakeTarget& make_target, std::uint64_t seed,
               const Trace& original);

}  // namespace plumbline::exploring
