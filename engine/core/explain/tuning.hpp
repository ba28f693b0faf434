#pragma once

// The constants of an explanation, each with its reason. A step takes about 100 ns on a built-in
// model, and explaining aims to take no longer than the check did, or else 0.2 s.

#include <cstddef>
#include <cstdint>

#include "explain/trials.hpp"

namespace plumbline::explaining {

/// Up to this many calls, searching all of them is quicker than choosing some.
inline constexpr std::size_t short_history = 128;
/// How many calls around the failure a window holds, in turn. Most proofs fit in the first.
inline constexpr std::size_t window_margins[] = {16, 256};
/// A pass that only looks at each call gets through this many in the time of one step.
inline constexpr std::size_t calls_a_step = 8;
/// A shrunk history of this many calls fits on a screen, and no smaller one is looked for.
inline constexpr std::size_t readable_calls = 12;
/// Trials on more calls than this use a stage's allowance up before much is dropped.
inline constexpr std::size_t most_calls_to_sift = 2048;

/// What it is worth to prove more of a counterexample that is short already.
inline constexpr Allowance extra_allowance{.total = 30'000, .a_trial = 3000};

/// A model that gives its own window has steps several times as slow, and needs fewer of them.
inline Allowance after_a_window(const Result& violation) {
  return {.total = 80'000 + violation.subject_calls.size() / 4, .a_trial = 4000};
}

/// One stage of small searches: a few hundred of them, and a pass or two over the subject.
inline Allowance stage_allowance(const Result& violation) {
  if (!violation.window.entries.empty()) return after_a_window(violation);
  return {.total = 300'000 + violation.steps / 4 + 3 * violation.subject_calls.size(),
          .a_trial = 20'000 + violation.steps / 16};
}

/// The searches of whole prefixes: a dozen of a middling history, and one or two of a long or hard
/// one. The calls in flight at a cut are open, so a prefix can be harder than the whole was.
/// Where a window has proven a failure, only a short history is searched for an earlier one.
inline Allowance prefix_allowance(const Result& violation) {
  if (!violation.window.entries.empty()) return {40'000, 40'000};
  const std::uint64_t steps =
      1'200'000 + 3 * violation.steps / 2 + 3 * violation.subject_calls.size();
  return {.total = steps, .a_trial = steps};
}

}  // namespace plumbline::explaining
