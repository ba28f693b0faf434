#pragma once

// The monitors. That of the register is the zone test of Gibbons and Korach, "Testing shared
// memories", 1997. Those of the containers solve the problems of Lee and Mathur, "Efficient
// decrease-and-conquer linearizability monitoring", 2024.

#include <cstdint>
#include <optional>
#include <span>

#include <plumbline/detail/bound_model.hpp>

#include "monitors/dense_history.hpp"

/// Deciders for special histories, in log-linear time or better. Each gives nothing unless its
/// precondition holds and it is sure, and may throw Interrupted. Witnesses and suspects hold the
/// history's CallIds as they are, `no_call` included.
namespace plumbline::monitors {

using Answer = std::optional<MonitorVerdict>;
using Monitor = Answer(const DenseHistory& dense, bool witness, Watch& watch);

/// Takes `put` and `see`; no value may be put twice. The initial value is a put.
Monitor check_register;

/// One element of a set, or a lock, absent at first. `put` needs it absent and `take` present;
/// either may be optional only if it is open. Also takes `see` and `see_nothing`.
Monitor check_membership;

/// A set that only grows. Takes `put`, of no value twice, and `see`, whose value is an index into
/// `reads`, none of which repeats an element.
Answer check_growing_set(const DenseHistory& dense, std::span<const Column<std::uint32_t>> reads,
                         bool witness, Watch& watch);

/// These take `put`, `take`, `see_nothing`, and `take_any` if it is open. The last two may be
/// unsure if there is a `take_any`. If a value is put twice, all but the first only find one that
/// is taken too often.
Monitor check_queue;
Monitor check_bag;
Monitor check_stack;
/// The least value leaves first.
Monitor check_priority_queue;

/// What check_queue() falls back on when values repeat. It is exact, but gives up after an effort
/// proportional to the number of calls.
Monitor align_queue;

}  // namespace plumbline::monitors
