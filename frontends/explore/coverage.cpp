#include "coverage.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace plumbline::exploring {
namespace {

/// A command that the target refused is excluded if it never ran, and otherwise refused in places.
void sort_out_refusals(const Plan& plan, Coverage& coverage, Exploration& result) {
  for (const CommandPlan& planned : plan.commands) {
    const std::string& name = planned.command->name;
    const auto first = coverage.reached.begin() + planned.first_outcome;
    const bool ran = std::count(first, first + std::ssize(planned.command->outcomes), 1) > 0;
    for (const auto& [key, refusal] : coverage.refusals) {
      if (refusal.command != name || coverage.excluded.contains(name)) continue;
      if (ran) {
        result.refused.push_back(refusal);
      } else {
        coverage.excluded[name] = "the target does not expose it: " + refusal.reason;
      }
    }
  }
}

void sort_out_outcomes(const CommandPlan& planned, const Coverage& coverage, Exploration& result) {
  const bool command_excluded = coverage.excluded.contains(planned.command->name);
  for (Index i = 0; i < planned.command->outcomes.size(); ++i) {
    const Index number = planned.first_outcome + i;
    const std::string id = planned.outcome_id(i);
    const bool reached = coverage.reached[number] != 0;
    const bool excluded =
        command_excluded || (!reached && coverage.refused_outcomes.contains(number));
    const bool unarrangeable = !excluded && !reached && coverage.unarrangeable.contains(number);
    if (reached) result.reached.push_back(id);
    if (excluded) result.excluded_outcomes.push_back(id);
    if (!reached && !excluded && !unarrangeable) result.unreached.push_back(id);

    const ess::Condition& condition = planned.command->outcomes[i].condition;
    if (condition.kind != ess::Condition::Kind::external) continue;
    const char* reach = excluded        ? "excluded"
                        : reached       ? "reached"
                        : unarrangeable ? "unarrangeable"
                                        : "unreached";
    result.external.push_back(
        {id, condition.cause, reach, unarrangeable ? coverage.unarrangeable.at(number) : ""});
  }
}

std::vector<std::string> problems_of(const Exploration& result, const Coverage& coverage,
                                     const Options& options) {
  std::vector<std::string> problems;
  const auto count = [&](std::size_t many, std::string_view what) {
    if (many > 0) problems.push_back(fmt::format("{} {}", many, what));
  };
  if (result.failure) {
    // A failure ends the run, so what the run did not get to is no problem of its own.
    return {fmt::format("seed {}: {}", result.failure->seed, result.failure->message)};
  }
  count(result.unreached.size(), "outcome(s) were never reached");
  if (!options.allow_excluded) {
    if (!options.ess_subset) {
      count(coverage.unchecked_invariants.size(), "invariant(s) could not be evaluated");
    }
    count(result.excluded_outcomes.size(), "outcome(s) were excluded");
    count(result.refused.size(), "time(s) the target refused a command in some state");
    count(std::count_if(result.external.begin(), result.external.end(),
                        [](const External& one) { return one.reach == "unarrangeable"; }),
          "external outcome(s) could not be arranged");
  }
  if (result.restarts && result.restarts->unsupported) {
    problems.push_back("restarts were asked for, but " + *result.restarts->unsupported);
  } else if (result.restarts && result.restarts->performed == 0) {
    problems.emplace_back("restarts were asked for, but none was performed");
  }
  if (result.executed == 0) problems.emplace_back("no command was sent");
  return problems;
}

}  // namespace

void Coverage::add(Coverage later) {
  sequences += later.sequences;
  short_sequences += later.short_sequences;
  executed += later.executed;
  restarts += later.restarts;
  if (!restart_unsupported) restart_unsupported = std::move(later.restart_unsupported);
  for (std::size_t i = 0; i < reached.size(); ++i) reached[i] |= later.reached[i];
  refused_outcomes.merge(later.refused_outcomes);
  unarrangeable.merge(later.unarrangeable);
  refusals.merge(later.refusals);
  for (const auto& [key, repeated] : later.refusals) refusals[key].count += repeated.count;
  excluded.merge(later.excluded);
  undetermined.merge(later.undetermined);
  unchecked_invariants.merge(later.unchecked_invariants);
  ambiguous.merge(later.ambiguous);
  exhausted.merge(later.exhausted);
}

Exploration summarize(const Plan& plan, Coverage coverage, std::optional<Failure> failure) {
  Exploration result{.sequences = coverage.sequences,
                     .steps = plan.options.steps,
                     .executed = coverage.executed,
                     .failure = std::move(failure)};
  for (const auto* exclusions : {&plan.excluded_commands, &plan.excluded_views}) {
    for (const auto& [subject, reason] : *exclusions) coverage.excluded[subject] = reason;
  }
  sort_out_refusals(plan, coverage, result);
  for (const CommandPlan& planned : plan.commands) sort_out_outcomes(planned, coverage, result);
  for (auto* ids : {&result.reached, &result.unreached, &result.excluded_outcomes}) {
    std::sort(ids->begin(), ids->end());
  }
  std::sort(result.external.begin(), result.external.end(),
            [](const External& a, const External& b) { return a.outcome < b.outcome; });
  for (const auto& [subject, reason] : coverage.excluded) {
    result.excluded.push_back({subject, reason});
  }

  for (const ess::Entity& entity : plan.system.entities) {
    for (const ess::Guard& invariant : entity.invariants) {
      if (invariant.unusable.empty()) continue;
      coverage.unchecked_invariants.insert(&invariant);
      coverage.undetermined.insert(fmt::format("{}: the invariant `{}` is not checked: {}",
                                               entity.name, invariant.text, invariant.unusable));
    }
  }
  if (coverage.short_sequences > 0) {
    coverage.exhausted.insert(fmt::format("{} sequence(s) ran out of attempts before their end",
                                          coverage.short_sequences));
  }
  result.undetermined.assign(coverage.undetermined.begin(), coverage.undetermined.end());
  result.ambiguous.assign(coverage.ambiguous.begin(), coverage.ambiguous.end());
  result.exhausted.assign(coverage.exhausted.begin(), coverage.exhausted.end());
  if (plan.options.restart_every > 0) {
    result.restarts = {plan.options.restart_every, coverage.restarts, coverage.restart_unsupported};
  }
  result.problems = problems_of(result, coverage, plan.options);
  return result;
}

}  // namespace plumbline::exploring
