#pragma once

// Tries to prove the ordering's suspicions, on projections that start narrow and grow.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <plumbline/detail/bound_model.hpp>

#include "cells/projection.hpp"
#include "search/decide.hpp"

namespace plumbline::cells {

struct Refuted {
  RefutedWindow window;
  CallId obstacle = no_call;  ///< the call whose return no order of the window got past
};

class Refutation {
 public:
  /// Whether the calls are a whole subject, or a window that must fail from every start.
  enum class Start : std::uint8_t { initial, unknown };

  /// The arguments must outlive it.
  Refutation(const BoundModel& model, const Inference& inference, Meter& meter,
             Start start = Start::initial)
      : model_(model), inference_(inference), meter_(meter), start_(start) {}

  /// Turns to the calls that the inference has loaded.
  void start();
  /// Drops the suspicions so far, since the ordering has got past them.
  void acquit() { cases_.clear(); }
  /// Of the suspicions about one obstacle, the first two are kept and the latest.
  void suspect(std::span<const Citation> suspects);
  /// Whether some projection is still to be decided.
  [[nodiscard]] bool has_cases() const;

  /// Searches some projections, each for at most `allowance` steps.
  std::optional<Refuted> take_turn(std::uint64_t allowance, std::size_t concurrency);
  [[nodiscard]] std::uint64_t steps() const { return steps_; }

 private:
  struct Case {
    std::vector<Citation> suspects;
    std::vector<bool> passed;  ///< by the number of the projection
    bool closed = false;
  };

  std::optional<Refuted> pursue(Case& open, std::uint64_t allowance, std::size_t concurrency);
  /// If the projection is a violation, the decision has it as its window.
  Decision judge(Projection cut, std::uint64_t allowance);
  RefutedWindow self_contained(std::vector<Citation> suspects, Extent extent,
                               std::uint64_t allowance);

  const BoundModel& model_;
  const Inference& inference_;
  Meter& meter_;
  Start start_;
  std::vector<Case> cases_;
  std::vector<Instant> returns_;
  std::uint64_t steps_ = 0;
};

/// The reads that show where the suspects' appends went.
std::vector<Citation> observers_of(const Inference& inference, std::span<const Citation> suspects);

}  // namespace plumbline::cells
