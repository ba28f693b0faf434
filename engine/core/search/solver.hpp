#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>

#include "search/decide.hpp"
#include "search/problem.hpp"
#include "search/refuter.hpp"
#include "search/search.hpp"

namespace plumbline {

/// Decides some calls of one subject: by a monitor if the model has one that applies, or else by
/// two strategies that take turns. The *seeker* looks for a witness and has the turn for as long as
/// it gets further at a fair pace. When it is stuck, the Refuter gets as much effort, and the quota
/// doubles.
///
/// The turns are fixed by counts alone. So the result is the same however the work is divided among
/// calls of advance(), and whether or not the two run at once.
class Solver {
 public:
  /// The arguments must outlive it.
  Solver(const BoundModel& model, const Options& options, Watch& watch);

  /// Turns to other calls, which must outlive their use here.
  void begin(std::span<const Entry> entries);
  void begin(std::span<const CallId> calls);

  /// Works until it has an outcome, `allowance` steps are spent since begin(), or the watch stops
  /// it. With `unlimited_steps` it may use a second thread.
  void advance(std::uint64_t allowance);

  /// Whether more steps would change nothing. An outcome that took more than the allowance is held
  /// back until the allowance covers it.
  [[nodiscard]] bool finished() const { return ending_.has_value() && steps() <= allowance_; }
  [[nodiscard]] bool passed() const {
    return finished() && ending_->verdict == Verdict::linearizable;
  }
  [[nodiscard]] std::uint64_t steps() const;
  [[nodiscard]] std::string_view decided_by() const;
  /// Whether the memory limit made it forget, which may change its steps and orders.
  [[nodiscard]] bool pressed() const { return pressed_; }
  [[nodiscard]] Decision decision();

 private:
  struct Ending {
    Verdict verdict;
    std::optional<Limit> limit;
  };
  /// Why a strategy gave the thread back.
  struct Halt {
    Search::Status status = Search::Status::paused;
    std::optional<Limit> limit;
    bool turn_over = false;
  };
  /// A strategy's share of the memory account, restated only when it has changed enough to matter.
  struct Share {
    explicit Share(MemoryAccount& account) : charge(account) {}
    bool set(std::size_t now);
    MemoryCharge charge;
    std::size_t bytes = 0;
  };
  struct Reserve {
    Refuter refuter;
    std::unique_ptr<Problem> own_problem;  ///< once it may run on a thread of its own
  };

  void prepare();
  void start_seeker(Counting counting);
  void take_turns();
  void race();
  Halt run_seeker(std::uint64_t step_limit);
  Halt run_refuter(std::uint64_t step_limit, const std::atomic<bool>& cancelled);
  void after_seeker(const Halt& halt);
  void after_refuter(const Halt& halt);
  void try_conjecture();
  void try_refuting(CallId suspect);
  void aim_refuter(Deadline stuck);
  bool tabulate(Problem& problem, std::uint64_t effort);
  void conclude(const Search& search, Search::Status status);
  void stop(Limit limit);
  void drop_refuter();
  void keep_progress();
  [[nodiscard]] std::size_t refuter_bytes() const;
  [[nodiscard]] bool racing() const;
  [[nodiscard]] Deadline furthest() const;

  const BoundModel* model_;
  const Options* options_;
  Watch* watch_;
  Share seeker_share_;
  Share refuter_share_;
  Column<Entry> own_entries_;
  std::span<const Entry> entries_;

  std::unique_ptr<Problem> problem_;
  Search seeker_;
  std::unique_ptr<Reserve> reserve_;
  std::optional<MonitorVerdict> monitored_;
  std::optional<Ending> ending_;
  const Search* decider_ = nullptr;

  std::uint64_t allowance_ = 0;
  std::uint64_t past_steps_ = 0;     ///< of a monitor, and of the seeker before it started again
  std::uint64_t refuter_steps_ = 0;  ///< as far as they are committed
  std::uint64_t quota_ = 0;
  std::uint64_t seeker_turn_began_ = 0;
  std::uint64_t refuter_turn_ends_ = 0;
  Deadline past_furthest_ = 0;
  std::vector<CallId> past_order_;
  Deadline reported_furthest_ = 0;
  Deadline furthest_when_pressed_ = 0;
  unsigned blank_slates_ = 0;  ///< how often it has forgotten all since it last got further
  std::size_t unreported_calls_ = 0;
  bool prepared_ = false;
  bool conjectured_ = false;
  bool searching_ = false;
  bool refuters_turn_ = false;
  bool refuter_dropped_ = false;
  bool possible_steps_ = false;
  bool pressed_ = false;
};

}  // namespace plumbline
