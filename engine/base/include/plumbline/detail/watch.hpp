#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string_view>

#include <plumbline/options.hpp>

namespace plumbline {

/// What ended a check without a verdict.
enum class Limit : std::uint8_t { budget, timeout, memory, cancelled, model };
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
  /// when that is due, so call it every millisecond or so of work.
  std::optional<Limit> poll();
  /// Throws Interrupted where poll() gives a limit.
  void require_time();

  [[nodiscard]] MemoryAccount& memory() const { return *memory_; }
  [[nodiscard]] double elapsed_seconds() const;

  /// For the progress callback.
  void expect_calls(std::size_t calls);
  void add_progress(std::size_t calls_done, std::uint64_t steps);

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
};

}  // namespace plumbline
