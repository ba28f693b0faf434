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
};

/// The techniques of the search. None changes a verdict; tests and benchmarks switch them off
/// singly.
struct Techniques {
  bool deadline_order = true;
  bool eager_reads = true;
  bool twins = true;
  bool no_idle_steps = true;
  bool dominance = true;
  bool lazy_overwrites = true;
  bool lookahead = true;
  bool merging = true;
  bool tabulation = true;
  bool bounds = true;
  bool windows = true;
  bool monitors = true;
  /// The steps that the first strategy may spend without getting further, before the others join.
  std::uint32_t head_start = 1024;
  /// A search forgets what lies more than this many returns from where it is.
  std::uint32_t remembered_returns = 1 << 14;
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
  /// Whether a pass carries its order.
  bool witness = true;
  /// Whether a violation is shrunk.
  bool shrink = true;
  Techniques techniques;
};

}  // namespace plumbline
