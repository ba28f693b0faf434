#pragma once

// The numbers that a live check is tuned with. None of them bears on whether a verdict is right.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace plumbline::live {

/// How much is kept, in proportion to the window.
struct Sizes {
  explicit Sizes(std::size_t calls) : window(std::max<std::size_t>(calls, 1)) {}

  std::size_t window;
  /// The latest calls are not dropped. What they saw has chosen among the orders of earlier ones,
  /// and a proof about the next calls starts among them.
  std::size_t margin = window / 8 + 1;
  /// So many calls of each subject stay for the same reasons, however old they are.
  std::size_t subject_margin = std::min<std::size_t>(16, margin);
  /// The margins of the subjects that are at rest hold at most so many calls together.
  std::size_t resting = 2 * window;
  /// A call in flight keeps the later calls of its subject, until so many calls follow it.
  std::size_t overdue = 4 * window;
  /// The cells of one subject, and the states of all subjects, that are out of use are forgotten
  /// beyond these.
  std::size_t cell_bytes = 128 * window;
  std::size_t past_bytes = 512 * window;
};

/// A window that is still filling is checked this often, or less if that takes long.
inline constexpr std::chrono::milliseconds probe_interval{100};

/// Without a budget from the user, a full window gets these steps, and a probe at first a tenth.
inline constexpr std::uint64_t steps_a_window = 10'000'000;
inline constexpr std::uint64_t steps_a_call = 1000;
/// The same for each attempt to prove a violation without the dropped calls.
inline constexpr std::uint64_t steps_a_proof = 2'000'000;
inline constexpr std::uint64_t proof_steps_a_call = 20;
/// A first attempt, before shelved calls are tried, gets this share of those.
inline constexpr std::uint64_t quick_proofs_a_proof = 32;
/// A proof is sought among so many calls before the failing one, in turn, and then among all.
inline constexpr std::size_t proof_widths[] = {64, 1024, 16384};

/// Of the faults that the page may draw, so many are kept when calls are dropped.
inline constexpr std::ptrdiff_t most_faults = 4096;

/// After so many failures in one window that prove nothing, the rest of it is given up.
inline constexpr unsigned most_failures_pursued = 3;
/// A window has at least one call for so many bytes of carried state, which it may have to visit.
inline constexpr std::size_t past_bytes_a_call = 512;

/// An order is replayed from an overwrite, if there is one within so many calls of the cut.
inline constexpr std::size_t calls_around_cut = 64;
/// Replaying an order may take so many steps a call, where calls have several outcomes.
inline constexpr std::uint64_t replay_steps_a_call = 256;
/// The states that a model without facts may be in are followed for at most so many steps a call.
inline constexpr std::uint64_t bounding_steps_a_call = 256;
/// A state with more than one item for so many calls is not worth more than the calls themselves.
inline constexpr std::size_t calls_an_item = 4;

}  // namespace plumbline::live
