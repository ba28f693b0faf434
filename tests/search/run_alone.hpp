#pragma once

// Runs one strategy without a solver.

#include "search/strategy.hpp"

namespace plumbline::testing {

/// Gives it one turn that never ends, whether or not it wants one.
inline Finding run_alone(Strategy& strategy, Subject& subject) {
  strategy.begin(subject);
  strategy.start_turn(unlimited_steps >> 8);
  Finding finding = Finding::nothing;
  while (finding == Finding::nothing) finding = strategy.run(unlimited_steps);
  return finding;
}

}  // namespace plumbline::testing
