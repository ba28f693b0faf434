#pragma once

// Works out, once for a run, which commands can be sent and which views can be read.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <plumbline/explore.hpp>

#include "interpret/interpreter.hpp"

namespace plumbline::exploring {

using ess::Index;
using ess::none;

enum class Mode : std::uint8_t { sequential, concurrent };

/// How to draw a value of one type at one place in an input.
struct InputSpace {
  ess::Type::Kind kind = ess::Type::Kind::json;
  Index type = none;
  Index entity = none;       ///< whose identity the type is
  bool constrained = false;  ///< a draw must be tested against the type
  bool endless = false;      ///< the type contains itself here, and is drawn no deeper
  /// Values; for a collection, sizes; for a timestamp, offsets from `now`.
  std::vector<Value> pool;
  std::vector<InputSpace> parts;
  std::string alphabet;  ///< of a text, if its type has one
};

struct CommandPlan {
  const ess::Command* command = nullptr;
  std::string actor;
  Index first_outcome = 0;  ///< the number of its first outcome among all of the plan's
  std::vector<InputSpace> input;
  std::vector<InputSpace> caller;  ///< empty unless a guard reads the caller
  /// The inputs that name the subject and, with `existing_instance`, the row to create; or `none`.
  Index subject_input = none;
  Index creation_input = none;
  bool has_optional_input = false;
  bool reads_clock = false;
  bool reads_other_rows = false;
  bool replays = false;

  [[nodiscard]] std::string outcome_id(Index outcome) const {
    return command->name + "/" + command->outcomes[outcome].name;
  }
};

struct ViewPlan {
  const ess::View* view = nullptr;
  Index identity_column = none;
};

/// A drawn timestamp lies at least this many seconds from every instant that a guard compares it
/// with, so that the target's own clock decides the guard as the model's does.
inline constexpr std::int64_t clock_margin = 3600;
inline constexpr const char* outdated_note =
    "a scenario was ended after 50 minutes, before the clock could change what a guard decides";

/// What a run may send and read. Sequences share it and never change it.
struct Plan {
  /// Throws Refusal for options or a specification that cannot be explored.
  Plan(const Options& given, Mode mode);

  [[nodiscard]] Scenario scenario(std::string name) const {
    return {std::move(name), correlation, specification};
  }
  [[nodiscard]] std::uint64_t seeds() const { return options.seed ? 1 : options.seeds; }
  [[nodiscard]] std::uint64_t seed(std::uint64_t nth) const {
    return options.seed.value_or(nth + 1);
  }
  /// The seconds since 1970 that a scenario which begins at this moment takes for `now`.
  [[nodiscard]] std::int64_t read_clock() const;
  /// Whether the real clock has come so far from a scenario's `now` that a guard could tell.
  [[nodiscard]] bool is_outdated(std::int64_t now) const;

  const Options& options;
  ess::Specification specification;
  const ess::System& system;
  std::string correlation;
  Index ltl_entity = none;  ///< the only one whose rows must keep the formula
  std::optional<std::int64_t> fixed_now;
  std::set<std::int64_t> now_offsets;  ///< from the guards of all commands, in seconds

  std::vector<CommandPlan> commands;  ///< all of them, sorted by name
  std::vector<Index> included;        ///< among `commands`
  Index outcomes = 0;                 ///< how many all commands have
  std::vector<ViewPlan> views;        ///< those that are read, sorted by name
  std::vector<Exclusion> excluded_commands;
  std::vector<Exclusion> excluded_views;
};

/// Fills in the spaces of a command's input. Returns why it cannot be drawn, or nothing.
std::string plan_input(const Plan& plan, Mode mode, CommandPlan& command);

/// Throws Refusal (`explore.cancelled`) if the flag is set.
void require_not_cancelled(const std::atomic<bool>* cancel);

/// A new target on which the scenario has begun. Throws Refusal if that fails.
std::unique_ptr<Target> begin_scenario(const MakeTarget& make_target, const Scenario& scenario);
/// An error of the target is ignored.
void end_scenario(Target& target, const Scenario& scenario);

}  // namespace plumbline::exploring
