// Runs the searches of an explanation on one Meter.

#include "explain/trials.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <plumbline/refusal.hpp>

namespace plumbline::explaining {
namespace {

constexpr std::uint64_t trial_steps_a_call = 4;
/// What it costs to set a search up, in steps.
constexpr std::uint64_t trial_overhead = 100;

}  // namespace

Trials::Trials(const Options& options, std::uint64_t spent, Watch& watch)
    : options_(options),
      meter_(watch),
      stage_{options.budget ? *options.budget - std::min(spent, *options.budget) : unlimited_steps,
             0} {}

bool Trials::within(Allowance allowance, const std::function<void()>& stage) {
  allowance.total = std::min(stage_.total, meter_.steps() + allowance.total);
  const Allowance outer = std::exchange(stage_, allowance);
  const bool finished = attempt(stage);
  stage_ = outer;
  return finished;
}

Decision Trials::run(const BoundModel& model, std::span<const Entry> entries, bool witness) {
  charge(entries.size() + trial_overhead);
  options_.witness = witness;
  options_.budget =
      std::min(stage_.total - meter_.steps(), stage_.a_trial + trial_steps_a_call * entries.size());
  Decision decision;
  attempt([&] { decision = decide(model, entries, options_, watch()); });
  meter_.step(decision.steps);
  if (!refuted(decision) && !explained(decision)) ++abandoned_;
  return decision;
}

void Trials::charge(std::uint64_t steps) {
  watch().require_time();
  if (meter_.steps() + steps >= stage_.total) throw Interrupted(Limit::budget);
  meter_.step(steps);
}

bool attempt(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Interrupted&) {
    return false;
  } catch (const Refusal&) {
    return false;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

}  // namespace plumbline::explaining
