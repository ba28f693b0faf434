// The corners of lazy overwrites, which random histories seldom reach. Each history has a witness,
// and loses it if one condition of one rule is left out.

#include <doctest/doctest.h>

#include <plumbline/builtin.hpp>

#include "search/decide.hpp"
#include "search/problem.hpp"
#include "search/solver.hpp"
#include "support/brute_force.hpp"
#include "support/check_with.hpp"
#include "support/paths.hpp"
#include "support/table_model.hpp"

namespace plumbline::testing {
namespace {

/// Both the plain search and the one that looks harder must find a witness, or admit that it may
/// have missed one.
void require_witness(const TableCase& made) {
  const auto model = bind_table(made.table, made.history);
  const std::vector<Entry>& entries = made.entries;
  Watch watch(Options{});
  Problem problem(*model, watch);
  problem.load(entries);
  for (const Counting counting : {Counting::exact, Counting::under}) {
    for (const bool harder : {false, true}) {
      Plan plan = problem.plan();
      plan.counting = counting;
      Search search;
      search.start(plan);
      if (harder) search.look_harder();
      if (search.run(unlimited_steps, unlimited_steps) == Search::Status::found) {
        if (harder && counting == Counting::exact) {
          REQUIRE(fault_in_order(*model, entries, search.order()) == std::string());
        }
      } else {
        REQUIRE_FALSE(search.conclusive());
      }
    }
  }
}

}  // namespace

TEST_CASE("a tight run of a register is never refuted") {
  for (unsigned seed = 0; seed < scaled(27000); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    require_witness(tight_register_run(random));
  }
}

TEST_CASE(
    "an under-approximation that ran out of open calls does not call its failure conclusive") {
  std::mt19937_64 random(152082);  // one run in some hundred thousand is such a case
  require_witness(tight_register_run(random));
}

TEST_CASE("a block goes into the gap before a write that is placed already") {
  History history;
  history.add({.operation = "write", .input = 1, .invoked = 0, .returned = 9});
  history.add({.operation = "write", .input = 2, .invoked = 1, .returned = 4});
  history.add({.operation = "read", .output = 1, .invoked = 2, .returned = 7});
  history.add({.operation = "read", .output = 2, .invoked = 10, .returned = 11});
  const Result result = check_with({.monitors = false}, bind_builtin("register", history));
  CHECK((result.order == std::vector<CallId>{0, 2, 1, 3}));
}

TEST_CASE("an append that fits the gap is saved to be buried there") {
  History history;
  history.add({.operation = "put", .input = "a", .invoked = 0, .returned = 1});
  history.add({.operation = "append", .input = "x", .invoked = 0, .returned = 30});
  history.add({.operation = "append", .input = "x", .invoked = 4, .returned = 40});
  history.add({.operation = "get", .output = "ax", .invoked = 5, .returned = 6});
  history.add({.operation = "get", .output = "ax", .invoked = 50, .returned = 51});
  CHECK(to_string(check(*builtin_checker("kv"), history).verdict) == "Linearizable");
}

}  // namespace plumbline::testing
