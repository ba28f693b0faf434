// Shortens a failing sequence by replaying it with one move removed at a time.

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/format.h>

#include "sequence.hpp"

namespace plumbline::exploring {
namespace {

constexpr unsigned most_replays = 1000;

/// Sends some moves to a new target, and polls its eventual views for `patience` seconds.
using Replay = std::function<Trace(std::span<const Move> moves, double patience)>;

/// Draws nothing, and passes over the moves that no longer apply.
Trace replay(const Plan& plan, const MakeTarget& make_target, std::string name,
             std::span<const Move> moves, Timing timing) {
  Coverage unreported(plan);
  Sequence sequence(plan, make_target, std::move(name), timing, unreported);
  for (const Move& recorded : moves) {
    require_not_cancelled(plan.options.cancel);
    if (plan.is_outdated(timing.now)) throw Refusal("explore.outdated", outdated_note);
    if (recorded.command == none) {
      sequence.restart();
    } else if (std::optional<Move> move = rebind_move(recorded, sequence.population().store)) {
      const std::span<const Index> offered = sequence.choices(*move);
      if (std::count(offered.begin(), offered.end(), move->external) > 0) {
        sequence.send(std::move(*move));
      }
    }
    if (sequence.failed()) break;
  }
  return sequence.finish();
}

std::vector<Index> fresh_inputs(const Move& move) {
  std::vector<Index> fields;
  for (const RowUse& use : move.uses) {
    if (use.row == none) fields.push_back(use.field);
  }
  return fields;
}

/// Where a missing row or an absent value picks the branch, the kind alone would let shrinking
/// slide to another fault.
bool fails_alike(const Plan& plan, const Trace& original, const Trace& other) {
  if (!other.failure || other.failure->kind != original.failure->kind) return false;
  const Move& last = original.moves.back();
  if (last.command == none) return true;
  const CommandPlan& planned = plan.commands[last.command];
  if (!planned.has_optional_input && planned.command->unknown_instance == none &&
      planned.command->existing_instance == none) {
    return true;
  }
  const Move& other_last = other.moves.back();
  return other_last.command == last.command && other_last.external == last.external &&
         fresh_inputs(other_last) == fresh_inputs(last) &&
         other.failure->detail == original.failure->detail;
}

/// Leaves in `shortest` what the last failing replay executed. Returns whether no move can go.
bool remove_moves(const Plan& plan, const Replay& run, const Trace& original, double patience,
                  Trace& shortest) {
  std::vector<Move> kept = original.moves;
  unsigned replays = 0;
  for (bool removed = true; std::exchange(removed, false);) {
    for (std::ptrdiff_t i = std::ssize(kept); i-- > 0;) {
      if (++replays > most_replays) return false;
      std::vector<Move> candidate = kept;
      candidate.erase(candidate.begin() + i);
      Trace trace = run(candidate, patience);
      if (!fails_alike(plan, original, trace)) continue;
      kept = std::move(candidate);
      shortest = std::move(trace);
      removed = true;
    }
  }
  return true;
}

/// Every replay that keeps the fault of an eventual view would wait out the whole timeout. So they
/// first wait only twice as long as any view has lagged, and their result counts if it still fails
/// after the whole timeout.
bool shorten(const Plan& plan, const Replay& run, const Trace& original, Trace& shortest) {
  const double patience = original.timing.patience;
  if (original.failure->polled && 2 * original.longest_lag < patience) {
    Trace guess = original;
    const bool complete = remove_moves(plan, run, original, 2 * original.longest_lag, guess);
    guess = run(guess.moves, patience);
    if (fails_alike(plan, original, guess)) {
      shortest = std::move(guess);
      return complete;
    }
  }
  return remove_moves(plan, run, original, patience, shortest);
}

}  // namespace

Failure shrink(const Plan& plan, const MakeTarget& make_target, std::uint64_t seed,
               const Trace& original) {
  Failure failure{.seed = seed, .original_length = original.moves.size()};
  Trace shortest = original;
  unsigned replays = 0;
  const Replay run = [&](std::span<const Move> moves, double patience) {
    return replay(plan, make_target, fmt::format("explore/seed-{}/shrink-{}", seed, ++replays),
                  moves, {original.timing.now, patience});
  };
  try {
    failure.shrink_complete = shorten(plan, run, original, shortest);
  } catch (const Refusal&) {
    // A target that breaks down, or an interruption, must not cost the failure already found.
    failure.shrink_complete = false;
  }
  for (const Move& move : shortest.moves) failure.trace.push_back(describe_move(plan, move));
  const Disagreement& found = *shortest.failure;
  failure.kind = found.kind;
  const std::string polling =
      found.polled ? fmt::format(", still after {} s of polling", original.timing.patience) : "";
  failure.message = fmt::format("{}: {}{} (step {}: {})", found.kind, found.detail, polling,
                                failure.trace.size(), failure.trace.back());
  failure.formula = found.formula;
  failure.formula_text = found.formula_text;
  return failure;
}

}  // namespace plumbline::exploring
