// Every model keeps a small budget, timeout and memory limit, on correct histories that are hard in
// different ways. A loop that escaped the accounting would not end here.

#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <plumbline/plumbline.hpp>

#include "../../bench/user_register.hpp"
#include "ess/recording.hpp"
#include "support/random_history.hpp"

namespace plumbline::testing {
namespace {

/// The history is linearizable, and `run` checks it under some options and a watch.
template <class Run>
void require_limits_kept(const Run& run) {
  const auto keeps = [&](const Options& options, Limit limit) {
    Watch watch(options);
    const Result result = run(options, watch);
    CAPTURE(result);
    CHECK(result.verdict != Verdict::violation);
    CHECK(result.steps <= options.budget.value_or(result.steps));
    if (result.limit && result.limit != Limit::model && result.limit != Limit::budget) {
      CHECK(to_string(*result.limit) == to_string(limit));
    }
    CHECK(watch.memory().used() == 0);
  };
  keeps({.budget = 0}, Limit::budget);
  keeps({.budget = 5000}, Limit::budget);
  keeps({.budget = unlimited_steps / 2, .timeout = 0.02}, Limit::timeout);
  keeps({.budget = 30'000, .memory_limit = 256 << 10}, Limit::memory);
}

void require_limits_kept(const Checker& checker, const History& history) {
  require_limits_kept([&](const Options& options, Watch& watch) {
    try {
      return checker.run(history, options, watch).result;
    } catch (const Interrupted& interrupted) {
      return Result{.limit = interrupted.limit()};
    }
  });
}

std::vector<Recipe> hard_recipes(const std::string& model) {
  return {
      {.model = model, .calls = 400, .clients = 80, .values = 4},
      {.model = model, .calls = 400, .clients = 8, .values = 6, .unanswered = 0.4},
      {.model = model, .calls = 4000, .clients = 4, .values = 0, .unanswered = 0.01},
  };
}

}  // namespace

TEST_CASE("every built-in model keeps its limits") {
  for (const std::string_view name : builtin_names()) {
    for (const Recipe& recipe : hard_recipes(std::string(name))) {
      INFO(name, " with ", recipe.clients, " clients");
      const RandomHistory made = random_history(recipe);
      require_limits_kept(*builtin_checker(name, made.initial), made.history);
    }
  }
}

TEST_CASE("a user's model with no facts keeps its limits") {
  for (const Recipe& recipe : hard_recipes("cas-register")) {
    CAPTURE(recipe.clients);
    const auto calls = bench::register_calls(random_history(recipe).history);
    require_limits_kept([&](const Options& options, Watch& watch) {
      return check(*bind_model(bench::PlainRegister{}, calls), options, watch);
    });
  }
}

TEST_CASE("ESS keeps its limits") {
  for (const std::string name : {"chores", "depot", "library", "lockers"}) {
    const ess::Specification& specification = own_specification(name);
    for (const RunShape& shape : {RunShape{.calls = 60, .clients = 20, .inputs = true},
                                  RunShape{.calls = 60, .lost = 0.4, .reads = true}}) {
      INFO(name, " with ", shape.clients, " clients");
      const History history = recorded(specification, random_run(specification, shape, 1));
      require_limits_kept(*ess::make_checker(specification), history);
    }
  }
}

}  // namespace plumbline::testing
