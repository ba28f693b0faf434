// The sequential explorer: it runs a sequence for each seed, until one fails.

#include <algorithm>
#include <exception>
#include <utility>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <plumbline/explore.hpp>

#include "sequence.hpp"

namespace plumbline::exploring {
namespace {

constexpr std::uint64_t attempts_a_step = 20;
constexpr std::uint64_t seeds_a_round = 256;

/// Draws one move and sends it, unless there is a reason to skip it. Returns whether it was sent.
bool attempt_move(const Plan& plan, Sequence& sequence, std::vector<Index>& included,
                  Mulberry32& random, Coverage& coverage) {
  std::optional<Move> move = sequence.repetition();
  if (!move || !random.chance(0.5)) {
    move =
        draw_move(plan, random.pick(included), sequence.population(), random, coverage.exhausted);
    if (!move) return false;
  }
  const std::span<const Index> choices = sequence.choices(*move);
  if (choices.empty()) {
    if (coverage.excluded.contains(plan.commands[move->command].command->name)) {
      std::erase(included, move->command);
    }
    return false;
  }
  move->external = choices.size() == 1 ? choices[0] : random.pick(choices);
  return sequence.send(std::move(*move));
}

Trace run_sequence(const Plan& plan, const MakeTarget& make_target, std::uint64_t seed,
                   Coverage& coverage) {
  const Options& options = plan.options;
  Sequence sequence(plan, make_target, "explore/seed-" + std::to_string(seed),
                    {plan.read_clock(), options.view_timeout}, coverage);
  ++coverage.sequences;
  Mulberry32 random(seed);
  std::vector<Index> included = plan.included;
  bool restarting = options.restart_every > 0;
  bool restart_pending = false;  // a restart counts once a command has followed it
  for (std::uint64_t attempt = 0, sent = 0;
       !sequence.failed() && (sent < options.steps || restart_pending); ++attempt) {
    require_not_cancelled(options.cancel);
    if (plan.is_outdated(sequence.population().began)) {
      coverage.exhausted.insert(outdated_note);
      break;
    }
    if (included.empty() || attempt / attempts_a_step == options.steps) {
      ++coverage.short_sequences;
      break;
    }
    if (!attempt_move(plan, sequence, included, random, coverage)) continue;
    ++sent;
    coverage.restarts += std::exchange(restart_pending, false) ? 1 : 0;
    if (restarting && !sequence.failed() && sent % options.restart_every == 0 &&
        sent <= options.steps) {
      restart_pending = restarting = sequence.restart();
    }
  }
  return sequence.finish();
}

struct SeedRun {
  Coverage coverage;
  Trace trace;  ///< kept only for a failure
  std::exception_ptr error;
};

/// Runs the seeds from the `first`-th on. Those after one that ends the run may be left untouched.
void run_round(const Plan& plan, const MakeTarget& make_target, std::uint64_t first,
               std::vector<SeedRun>& runs) {
  std::atomic<bool> ended = false;
  std::atomic<std::size_t> next = 0;
  const auto work = [&](int /*worker*/) {
    // Seeds are taken in order and a seed that is taken is run, so no earlier failure is missed.
    for (std::size_t i = 0; !ended && (i = next++) < runs.size();) {
      SeedRun& run = runs[i];
      try {
        Trace trace = run_sequence(plan, make_target, plan.seed(first + i), run.coverage);
        if (!trace.failure) continue;
        run.trace = std::move(trace);
      } catch (...) {
        run.error = std::current_exception();
      }
      ended = true;
    }
  };
  if (runs.size() == 1) return work(0);
  with_threads(plan.options.threads,
               [&] { tbb::parallel_for(0, tbb::this_task_arena::max_concurrency(), work); });
}

}  // namespace

Exploration explore(const MakeTarget& make_target, const Options& options) {
  const Plan plan(options, Mode::sequential);
  if (!options.ltl.empty()) checker_of(plan);  // for its refusal of a formula that cannot fail
  Coverage coverage(plan);
  for (std::uint64_t done = 0; done < plan.seeds();) {
    const std::uint64_t round = options.independent_targets ? seeds_a_round : 1;
    std::vector<SeedRun> runs(std::min(round, plan.seeds() - done), SeedRun{Coverage(plan)});
    run_round(plan, make_target, done, runs);
    for (SeedRun& run : runs) {
      if (run.error) std::rethrow_exception(run.error);
      coverage.add(std::move(run.coverage));
      if (run.trace.failure) {
        return summarize(plan, std::move(coverage),
                         shrink(plan, make_target, plan.seed(done), run.trace));
      }
      ++done;
    }
    if (options.progress) options.progress(done, plan.seeds());
  }
  return summarize(plan, std::move(coverage), std::nullopt);
}

}  // namespace plumbline::exploring
