#pragma once

// The limits and callbacks of one check. A check that reaches a limit ends in Verdict::unknown.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

namespace plumbline {

/// Says how far a check has come. The calls done are those that some order has got past.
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
  /// The search stops after this many steps. A step is one call tried from one configuration, so
  /// the result is the same on every machine.
  std::optional<std::uint64_t> budget;
  /// The check stops after this many seconds of wall time.
  std::optional<double> timeout;
  /// The history and its search may take this many bytes. The default is three quarters of what the
  /// process may use.
  std::optional<std::size_t> memory_limit;
  /// At most this many threads are used. With 0, the check uses all of the caller's TBB arena.
  unsigned threads = 0;
  /// Set it, from any thread or a signal handler, to end the check with what is known so far.
  const std::atomic<bool>* cancel = nullptr;
  /// This is called about ten times a second, from any thread but never from two at once.
  std::function<void(const Progress&)> progress;
  /// This is called once a violation is certain, before it is explained.
  std::function<void()> on_violation;
  /// If set, a pass carries an order of the calls that explains it, in Result::order.
  bool witness = true;
  /// If set, a violation is shrunk to a few calls that fail by themselves.
  bool shrink = true;
  /// If set, the facts that a user's model declares are tested against its step() along the whole
  /// history, whatever the verdict. Otherwise they are tested only near a violation. A
  /// contradiction throws Refusal (`model.fact`).
  bool audit_facts = false;
};

}  // namespace plumbline
