#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/detail/watch.hpp>

#include "search/tuning.hpp"

namespace plumbline {

struct Conjecture {
  std::optional<std::vector<CallId>> witness;
  CallId suspect = no_call;  ///< without a witness: a call that the guessed model cannot explain
};

/// For a model that declares too little and has too many states to tabulate. It guesses from a few
/// steps that each call overwrites, or leads from one state to one other, as a register's calls do;
/// searches the guessed model, where every technique applies; and replays the order on the real
/// one. A guess may be wrong, so only an order that survives the replay is returned, and nothing
/// else proves anything. The effort is linear in the calls, and its steps are added to `steps`.
Conjecture conjecture(const BoundModel& model, std::span<const Entry> entries,
                      const Techniques& techniques, Watch& watch, std::uint64_t& steps);

}  // namespace plumbline
