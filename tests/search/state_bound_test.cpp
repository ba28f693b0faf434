#include "search/state_bound.hpp"

#include <algorithm>

#include <doctest/doctest.h>

#include <plumbline/builtin.hpp>

#include "search/decide.hpp"
#include "search/problem.hpp"
#include "search/solver.hpp"
#include "support/paths.hpp"
#include "support/table_model.hpp"

namespace plumbline::testing {
namespace {

/// The states of one random order, as each deadline passes, for as long as the order is legal.
std::vector<StateId> random_walk(const Plan& plan, std::mt19937_64& random) {
  const Timeline& calls = *plan.timeline;
  std::vector<StateId> states;
  std::vector<KindId> open;
  std::vector<bool> placed(calls.size());
  StateId state = plan.starts[random() % plan.starts.size()].state;
  const auto place = [&](KindId kind) {
    const auto next = plan.executor->step(state, kind);
    if (!next.empty()) state = next[random() % next.size()].state;
    return !next.empty();
  };
  for (Deadline due = 0; due < calls.size(); ++due) {
    for (const OpenClass& each : calls.open_classes()) {
      for (const OpenCall& member : calls.members(each)) {
        if (member.from == due) open.push_back(each.kind);
      }
    }
    for (int tries = 0; tries < 6; ++tries) {
      const std::size_t pick = due + random() % (calls[due].reach + 1 - due);
      if (!open.empty() && random() % 4 == 0) {
        if (place(open.back())) open.pop_back();
      } else if (!placed[pick] && calls[pick].from <= due && random() % 2 == 0) {
        placed[pick] = place(calls[pick].kind);
      }
    }
    if (!placed[due] && !calls[due].optional && !place(calls[due].kind)) break;
    states.push_back(state);
  }
  return states;
}

}  // namespace

TEST_CASE("a state bound holds every state that an order passes through") {
  for (unsigned seed = 0; seed < scaled(1500); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const TableCase made =
        random_table_case(random, {.calls = 2 + seed % 11, .family = family_for(seed)});
    const auto model = bind_table(made.table, made.history);
    Watch watch(Options{});
    Problem problem(*model, watch);
    problem.load(made.entries);
    const Plan plan = problem.plan();
    StateBound bound;
    bound.start(plan);
    for (int walk = 0; walk < 4; ++walk) {
      Deadline deadline = 0;
      for (const StateId state : random_walk(plan, random)) {
        std::uint64_t steps = 0;
        bound.aim(++deadline);
        REQUIRE(bound.advance(steps, unlimited_steps));
        REQUIRE(std::ranges::count(bound.states(), state, &Successor::state) == 1);
      }
    }
  }
}

TEST_CASE("a state bound that gives up offers none of the states that it found") {
  History history;
  history.add({.operation = "dequeue", .invoked = 0, .returned = 1});
  history.add({.operation = "dequeue", .invoked = 0, .returned = 5});
  history.add({.operation = "enqueue", .input = 1, .output = 1, .invoked = 2, .returned = 9});
  const auto model = bind_builtin("fifo-queue", history);
  const std::vector<Entry> entries = entries_of(history, model->partitions()[0]);
  use_techniques(*model, {.merging = false});
  Watch watch(Options{});
  Problem problem(*model, watch);
  problem.load(entries);
  StateBound bound;
  bound.start(problem.plan());
  std::uint64_t steps = 0;
  bound.aim(2);
  REQUIRE(bound.advance(steps, unlimited_steps));
  CHECK(bound.states().empty());
  CHECK(bound.impasse() == no_deadline);
}

}  // namespace plumbline::testing
