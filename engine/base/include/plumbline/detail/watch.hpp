#pragma once

// How work is held to the budget, the timeout and the memory limit. A Watch keeps the limits of one
// history, and every loop that grows with the input reports to it through a Meter.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>

#include <plumbline/options.hpp>

namespace plumbline {

inline constexpr std::uint64_t unlimited_steps = std::numeric_limits<std::uint64_t>::max();

/// What ended a check without a verdict. `model` means that only steps which the model cannot
/// confirm explain the history, `evidence` that no call succeeded, and `dropped` that a live check
/// needed calls which it no longer had.
enum class Limit : std::uint8_t { budget, timeout, memory, cancelled, model, evidence, dropped };
std::string_view to_string(Limit limit);

/// Thrown by work that has no partial result to return, such as reading, when a Watch stops it.
class Interrupted : public std::exception {
 public:
  explicit Interrupted(Limit limit) : limit_(limit) {}
  [[nodiscard]] Limit limit() const { return limit_; }
  [[nodiscard]] const char* what() const noexcept override { return "a limit was reached"; }

 private:
  Limit limit_;
};

/// Three quarters of the least of physical memory, the cgroup's limit and the process's own limits.
std::size_t default_memory_limit();

/// The bytes in use against a limit. The histories of a batch share one. Safe from many threads.
class MemoryAccount {
 public:
  /// Without a limit, default_memory_limit() is looked up once the total is large enough to matter.
  explicit MemoryAccount(std::optional<std::size_t> limit) : limit_(limit.value_or(0)) {}

  /// Whether `more` bytes would still be within the limit.
  [[nodiscard]] bool has_room(std::size_t more = 0) const;
  [[nodiscard]] std::size_t used() const { return used_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::size_t limit() const;

 private:
  friend class MemoryCharge;
  mutable std::atomic<std::size_t> limit_;
  std::atomic<std::size_t> used_ = 0;
};

/// One owner's share of a MemoryAccount, given back on destruction.
class MemoryCharge {
 public:
  explicit MemoryCharge(MemoryAccount& account) : account_(&account) {}
  MemoryCharge(const MemoryCharge&) = delete;
  MemoryCharge& operator=(const MemoryCharge&) = delete;
  ~MemoryCharge() { set(0); }

  /// States what the owner holds or is about to. Returns whether the account is within its limit.
  bool set(std::size_t bytes);

 private:
  MemoryAccount* account_;
  std::size_t bytes_ = 0;
};

/// Keeps the timeout, the cancellation flag and the memory limit for one history, from reading to
/// shrinking. The clock starts on construction. Safe from many threads.
class Watch {
 public:
  /// `shared`, if given, replaces the options' memory limit and must outlive the watch.
  explicit Watch(const Options& options, MemoryAccount* shared = nullptr);

  /// `timeout` or `cancelled` once either has happened. It reads the clock and reports progress
  /// when that is due. A loop leaves it to a Meter to say when.
  std::optional<Limit> poll();
  /// Throws Interrupted where poll() gives a limit.
  void require_time();

  [[nodiscard]] MemoryAccount& memory() const { return *memory_; }
  [[nodiscard]] double elapsed_seconds() const;

  /// For the progress callback.
  void expect_calls(std::size_t calls);
  void add_progress(std::size_t calls_done, std::uint64_t steps);
  void note_stuck(std::size_t in_flight, std::size_t unanswered);

 private:
  double started_;
  std::optional<double> timeout_;
  const std::atomic<bool>* cancel_;
  std::function<void(const Progress&)> progress_;
  MemoryAccount own_memory_;
  MemoryAccount* memory_;
  std::atomic<double> next_report_;
  std::atomic<std::size_t> calls_ = 0;
  std::atomic<std::size_t> calls_done_ = 0;
  std::atomic<std::uint64_t> steps_ = 0;
  std::atomic<std::size_t> in_flight_ = 0;
  std::atomic<std::size_t> unanswered_ = 0;
};

/// Accounts for one thread's work: it counts steps against a budget, looks at the clock and charges
/// memory, and throws Interrupted when any of the three runs out.
///
///     Meter meter(watch, budget, [&] { return table.bytes(); });
///     for (const Item& item : items) {
///       meter.step();
///       table.add(item);
///     }
///
/// The budget is exact, and so the same on every machine. The clock and the memory are looked at
/// about four times a millisecond: the meter times the steps, and looks after every one if they are
/// slow. A meter without a watch only counts.
class Meter {
 public:
  /// Gives the memory that the work holds, in constant time.
  using Bytes = std::function<std::size_t()>;

  explicit Meter(std::uint64_t budget = unlimited_steps) : budget_(budget) {}
  explicit Meter(Watch& watch, std::uint64_t budget = unlimited_steps, Bytes bytes = {});
  void attach(Watch& watch, Bytes bytes = {});

  /// Counts steps that are about to be taken. It throws if they would exceed the budget.
  void step(std::uint64_t count = 1) {
    steps_ += count;
    if (steps_ >= next_look_) look();
  }
  /// As step(), before a call of a user's code. That may be slow however fast it has been so far,
  /// so the timeout is tested every time.
  void foreign_step() {
    step();
    if (watch_ != nullptr) watch_->require_time();
  }
  /// Charges memory that is about to be allocated at once, in place of all that was charged before.
  /// It throws if there is no room.
  void hold(std::size_t bytes);
  /// Looks at the budget, the clock and the memory now.
  void look();

  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  /// It may be null.
  [[nodiscard]] Watch* watch() const { return watch_; }

 private:
  std::uint64_t steps_ = 0;
  std::uint64_t next_look_ = 0;
  std::uint64_t budget_;
  std::uint64_t stride_ = 1;
  double looked_at_ = 0;
  Watch* watch_ = nullptr;
  Bytes bytes_;
  std::optional<MemoryCharge> charge_;
  std::size_t fitted_bytes_ = 0;  ///< what it held when the account last had room
};

}  // namespace plumbline
