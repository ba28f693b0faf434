#include "explain/trials.hpp"

#include <algorithm>
#include <new>

#include <plumbline/refusal.hpp>

namespace plumbline::explaining {
namespace {

constexpr std::uint64_t least_steps_a_trial = 200'000;
constexpr std::uint64_t trial_steps_a_call = 4;
constexpr std::uint64_t hard_trials = 16;
constexpr std::uint64_t passes_over_the_subject = 48;
/// What it costs to set a search up, in steps.
constexpr std::size_t trial_overhead = 100;

}  // namespace

Trials::Trials(const Result& violation, const Options& options, Watch& watch)
    : options_(options),
      watch_(&watch),
      steps_a_trial_(least_steps_a_trial + 2 * violation.steps),
      steps_left_(hard_trials * least_steps_a_trial + 8 * violation.steps +
                  passes_over_the_subject * violation.subject_calls.size()) {}

Decision Trials::run(const BoundModel& model, std::span<const Entry> entries, bool witness) {
  charge(entries.size() + trial_overhead);
  options_.witness = witness;
  options_.budget = std::min(steps_left_, steps_a_trial_ + trial_steps_a_call * entries.size());
  Decision decision;
  attempt([&] { decision = decide(model, entries, options_, *watch_); });
  steps_left_ -= std::min(steps_left_, decision.steps);
  if (decision.limit == Limit::timeout || decision.limit == Limit::cancelled) {
    throw Interrupted(*decision.limit);
  }
  if (!refuted(decision) && !explained(decision)) ++abandoned_;
  return decision;
}

void Trials::charge(std::size_t calls) {
  watch_->require_time();
  if (calls >= steps_left_) throw Interrupted(Limit::budget);
  steps_left_ -= calls;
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
