#pragma once

// Decides one subject by giving turns to a schedule of strategies.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "search/strategy.hpp"

namespace plumbline {

/// The turns are fixed by counts alone. So the result is the same however the work is divided among
/// calls of advance(), and whether or not two turns run at once.
class Solver {
 public:
  /// The arguments must outlive it.
  Solver(const BoundModel& model, const Options& options, Watch& watch)
      : model_(&model), watch_(&watch), wants_witness_(options.witness) {}

  /// Turns to other calls, which must outlive their use here.
  void begin(std::span<const Entry> entries);
  void begin(std::span<const CallId> calls);

  /// Works until it has an outcome, `allowance` steps are spent since begin(), or the watch stops
  /// it. With `unlimited_steps` it may run two turns at once.
  void advance(std::uint64_t allowance);

  /// Whether more steps would change nothing. An outcome that took more than the allowance is held
  /// back until the allowance covers it.
  [[nodiscard]] bool finished() const { return ending_.has_value() && steps_ <= allowance_; }
  [[nodiscard]] bool passed() const {
    return finished() && ending_->verdict == Verdict::linearizable;
  }
  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  /// About how many answered calls some order has got past, while it is not finished.
  [[nodiscard]] std::size_t calls_passed() const { return calls_passed_; }
  [[nodiscard]] std::string_view decided_by() const;
  /// Whether the memory limit made it forget, which may change its steps and orders.
  [[nodiscard]] bool pressed() const { return pressed_ || subject_.pressed; }
  [[nodiscard]] Decision decision();

 private:
  struct Ending {
    Verdict verdict;
    std::optional<Limit> limit;
    Strategy* decider = nullptr;
  };
  /// Why a strategy gave the thread back.
  struct Halt {
    Finding finding = Finding::nothing;
    std::optional<Limit> limit;
    bool broken = false;  ///< the limit was thrown in mid-step, so the strategy cannot go on
  };
  /// Where a strategy stands with the present subject.
  struct Standing {
    std::uint64_t steps = 0;      ///< as far as they are committed
    std::optional<Halt> waiting;  ///< of a turn that ran ahead, on the second thread
    bool begun = false;
    bool in_turn = false;
    bool alongside = false;
    bool retired = false;
  };
  struct Slot {
    std::unique_ptr<Strategy> strategy;
    std::unique_ptr<MemoryCharge> charge;
    Standing now;
  };

  void take_turns();
  void start_round();
  bool start_turn(Slot& slot);
  Halt run_beside_partner(Slot& slot);
  Halt run(Slot& slot, std::uint64_t step_limit, const std::atomic<bool>& cancelled);
  void commit(Slot& slot, const Halt& halt);
  void restart();
  void make_room();
  void discard(Slot& slot);
  void stop(Limit limit);

  const BoundModel* model_;
  Watch* watch_;
  bool wants_witness_;
  Column<Entry> own_entries_;
  Subject subject_;
  std::vector<Slot> slots_;
  std::size_t turn_ = 0;  ///< the slot whose turn it is
  std::uint64_t quota_ = 0;
  std::uint64_t steps_ = 0;
  std::uint64_t allowance_ = 0;
  std::optional<Ending> ending_;
  bool started_ = false;

  bool pressed_ = false;
  unsigned full_evictions_ = 0;
  std::size_t passed_when_pressed_ = 0;
  std::size_t calls_passed_ = 0;      ///< as far as the watch has been told, or is about to be
  std::size_t unreported_calls_ = 0;  ///< of earlier subjects
};

}  // namespace plumbline
