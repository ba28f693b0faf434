#pragma once

#include <memory>
#include <span>

#include "model/executor.hpp"
#include "search/timeline.hpp"

namespace plumbline {

/// A coarser model that tells one state, the focus, from all the others, and no more. Every run of
/// the real model is a run of this one, so what it refutes is refuted. Its few kinds make nearly
/// all calls twins, so it refutes a stale or repeated value at any concurrency.
class Abstraction {
 public:
  Abstraction();

  /// Replaces the kinds of `intervals` by coarse ones. Returns false, with no change, unless
  /// `kinds` describes all of them in full.
  static bool coarsen(std::span<Interval> intervals, std::span<const Kind> kinds, StateId focus);

  [[nodiscard]] Executor& executor() { return executor_; }
  /// Both of its states.
  [[nodiscard]] static std::span<const Successor> states();

 private:
  Executor executor_;
};

}  // namespace plumbline
