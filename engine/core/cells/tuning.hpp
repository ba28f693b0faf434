#pragma once

// The constants by which models on cells are traced and searched. None changes a verdict.

#include <cstddef>
#include <cstdint>

namespace plumbline::cells {

/// Each comparison with an unknown cell may double the runs of a step. Past this many in one run,
/// or this many runs in all, running the step in each real state is cheaper.
inline constexpr std::size_t most_tests_a_step = 6;
inline constexpr std::size_t most_runs_a_step = 256;

/// One task traces this many calls. Their actions are still in its cache when they are renumbered.
inline constexpr std::size_t calls_a_batch = 2048;

/// The margin of a window is this fraction of a stretch. Within it, a wrong start is forgotten and
/// a write is nearly always read, if at all.
inline constexpr std::size_t cell_margins_a_stretch = 32;
/// From a guessed start the ordering has this fraction of the usual patience. If it is stuck for
/// longer, it mostly lacks an older open call, and soon gets on when it is searched again.
inline constexpr std::uint64_t patiences_of_a_guess = 8;

/// An unanswered call mostly takes effect about as soon as an answered one would. So the ordering
/// at first considers it only for as many returns as a long call is in flight, and a few more.
inline constexpr std::uint32_t one_call_in_so_many_is_long = 256;
inline constexpr std::uint32_t least_horizon = 16;

/// The conflicts that the ordering may meet without getting further, for each return of its
/// horizon, before it starts again from further back. Each new start doubles the horizon.
inline constexpr std::uint64_t conflicts_a_return = 16;

/// Clauses are about the calls near the frontier, so all are dropped once they hold this many
/// words and the ordering has got further than ever.
inline constexpr std::size_t most_clause_words = std::size_t{1} << 16;

/// A projection is cut in one pass over all the calls, and this many of them count as one step.
inline constexpr std::size_t calls_a_step_of_cutting = 32;
/// The first steps that the search of a projection may take. They double with each turn.
inline constexpr std::uint64_t first_refuting_steps = 4096;
/// A turn ends at this many projections that stay undecided, since wider ones are harder still.
inline constexpr unsigned most_undecided_projections = 2;

/// On a long history the general search is seldom of use, and loading it is not free. So it gets a
/// turn only once this many of its quotas, and this many steps a call, have brought no progress.
inline constexpr std::uint64_t quotas_a_turn = 16;
inline constexpr std::uint64_t steps_a_call_a_turn = 32;
/// The ordering hands back to the solver this often. It is less than `first_refuting_steps`.
inline constexpr std::uint64_t steps_a_slice = 2048;

/// A conflict among more calls than this is no shortcut to a proof.
inline constexpr std::size_t most_suspects = 512;

}  // namespace plumbline::cells
