#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

namespace plumbline {

/// How far a check has come. The calls done are those that some order has got past.
struct Progress {
  std::size_t calls_done = 0;
  std::size_t calls = 0;
  std::uint64_t steps = 0;
  /// Where a search was last stuck: the answered calls in flight, and the unanswered calls that had
  /// been invoked. Both are 0 until a search is stuck.
  std::size_t in_flight = 0;
  std::size_t unanswered = 0;
};

struct Options {
  /// Steps for the whole history. A step is one call tried from one configuration.
  std::optional<std::uint64_t> budget;
  /// Seconds of wall time.
  std::optional<double> timeout;
  /// Bytes for the history and its search. The default is three quarters of what the process may
  /// use.
  std::optional<std::size_t> memory_limit;
  /// The most threads to use; 0 for all of the caller's TBB arena.
  unsigned threads = 0;
  /// Set it, from any thread or a signal handler, to end the check with what is known so far.
  const std::atomic<bool>* cancel = nullptr;
  /// Called about ten times a second, from any thread but never from two at once.
  std::function<void(const Progress&)> progress;
  /// Called once a violation is certain, before it is explained.
  std::function<void()> on_violation;
  /// Whether a pass carries its order.
  bool witness = true;
  /// Whether a violation is shrunk.
  bool shrink = true;
  /// Whether the facts that a user's model declares are tested against its step() along the whole
  /// history, whatever the verdict. Otherwise they are tested only near a violation. A
  /// contradiction throws Refusal (`model.fact`).
  bool audit_facts = false;
};

}  // namespace plumbline
