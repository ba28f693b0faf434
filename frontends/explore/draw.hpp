#pragma once

// Draws the inputs of commands at random, and spells them for the target and for a trace.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "generators.hpp"
#include "plan.hpp"

namespace plumbline::exploring {

/// A place in an input that names a row, so that a replay can name its own.
struct RowUse {
  Index field = none;
  std::vector<Index> path;  ///< positions of members and elements within the field
  Index entity = none;
  Index row = none;  ///< `none` if the value had to be one that no row has
};

/// One step of a sequence.
struct Move {
  Index command = none;  ///< in the plan; `none` for a restart
  std::vector<Value> input;
  std::vector<Value> caller;
  bool input_absent = false;
  std::vector<RowUse> uses;
  Index external = none;  ///< the outcome that is arranged, or that a repeated request must give
};

/// What the model knows in one scenario: the rows that a draw may name, and the time.
struct Population {
  Population(const ess::System& system, std::int64_t seconds)
      : store(system),
        deleted(system.entities.size()),
        began(seconds),
        now(ess::format_instant(seconds)) {}

  ess::Store store;
  std::vector<std::vector<Value>> deleted;  ///< identities, by entity
  std::int64_t began;                       ///< in seconds since 1970
  Value now;                                ///< the same instant, as guards read it
};

/// Draws an input exactly as ESS's explorers do, where they can. Gives nothing if the command needs
/// a row and there is none, or if it ran out of attempts, which it notes in `exhausted`.
std::optional<Move> draw_move(const Plan& plan, Index command, const Population& population,
                              Mulberry32& random, std::set<std::string>& exhausted);

/// The move with the identities of these rows; nothing if a row is missing or a fresh value taken.
std::optional<Move> rebind_move(Move move, const ess::Store& store);

/// The move as the interpreter takes it. It points into its arguments.
inline ess::Request request_of(const Plan& plan, const Population& population, const Move& move) {
  return {.command = plan.commands[move.command].command,
          .input = move.input,
          .input_absent = move.input_absent,
          .caller = move.caller,
          .now = &population.now};
}

/// Sets all of a request but its correlation.
void fill_request(const Plan& plan, const Move& move, Request& request);

/// A line of a trace.
std::string describe_move(const Plan& plan, const Move& move);

}  // namespace plumbline::exploring
