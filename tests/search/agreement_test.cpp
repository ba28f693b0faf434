#include <array>

#include <doctest/doctest.h>

#include "run_alone.hpp"
#include "search/decide.hpp"
#include "search/refinement.hpp"
#include "search/solver.hpp"
#include "support/brute_force.hpp"
#include "support/paths.hpp"
#include "support/table_model.hpp"

namespace plumbline::testing {
namespace {

TableCase case_for(unsigned seed, std::mt19937_64& random) {
  return random_table_case(random, {.calls = 2 + seed % 17, .family = family_for(seed)});
}

/// Leaves a window nothing to begin from but a StateBound.
void hide_overwrites(TableCase& made, Techniques& techniques) {
  for (Kind& facts : made.table.facts) facts = {.read_only = facts.read_only};
  techniques.tabulation = false;
}

void require_agreement(BoundModel& model, const TableCase& made, const Techniques& techniques,
                       Verdict expected) {
  use_techniques(model, techniques);
  const Options options;
  Watch watch(options);
  const Decision decision = decide(model, made.entries, options, watch);
  REQUIRE(static_cast<int>(decision.verdict) == static_cast<int>(expected));
  REQUIRE((decision.limit == Limit::model) == (expected == Verdict::unknown));
  REQUIRE(fault_in_order(model, made.entries, decision.order, expected != Verdict::linearizable) ==
          std::string());
}

}  // namespace

TEST_CASE("the search agrees with brute force, with all techniques and with any mix of them") {
  std::array<unsigned, 3> verdicts{};
  for (unsigned seed = 0; seed < scaled(20000); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const TableCase made = case_for(seed, random);
    const auto model = bind_table(made.table, made.history);
    const Verdict expected = brute_force(*model, made.entries);
    ++verdicts.at(static_cast<std::size_t>(expected));
    require_agreement(*model, made, {}, expected);
    require_agreement(*model, made, random_techniques(random), expected);
  }
  CHECK(verdicts[0] > scaled(20000) / 5);
  CHECK(verdicts[1] > scaled(20000) / 10);
  CHECK(verdicts[2] > 0);
}

TEST_CASE("each technique alone agrees with brute force") {
  for (unsigned seed = 0; seed < scaled(10000); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(~seed);
    const TableCase made = case_for(seed, random);
    const auto model = bind_table(made.table, made.history);
    Techniques techniques{.head_start = 4};
    for (const Switch each : switches) techniques.*each.on = false;
    techniques.*switches.at(seed % switches.size()).on = true;
    require_agreement(*model, made, techniques, brute_force(*model, made.entries));
  }
}

// Too long for brute force, so the plainest search is the judge. These reach the cases in which a
// gap, a late open call and a window all meet.
TEST_CASE("on longer histories the techniques agree with the search without them") {
  const Techniques plain{.symmetry = false,
                         .lazy_overwrites = false,
                         .deferred_open_calls = false,
                         .lookahead = false,
                         .unobserved_moves = false,
                         .producers = false,
                         .distances = false,
                         .tabulation = false,
                         .under_approximation = false,
                         .over_approximation = false,
                         .windows = false};
  unsigned judged = 0;
  for (unsigned seed = 0; seed < scaled(1500); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const TableCase made =
        random_table_case(random, {.calls = 20 + seed % 61, .family = family_for(seed)});
    const auto model = bind_table(made.table, made.history);
    use_techniques(*model, plain);
    const Options judge{.budget = 20000};
    Watch watch(judge);
    const Decision expected = decide(*model, made.entries, judge, watch);
    if (expected.limit == Limit::budget) continue;
    ++judged;
    require_agreement(*model, made, {.head_start = 1U << (seed % 12)}, expected.verdict);
  }
  CHECK(judged > scaled(1500) / 2);
}

TEST_CASE("abstraction refinement alone agrees with brute force, wherever it is aimed") {
  for (unsigned seed = 0; seed < scaled(20000); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed + 1000000007ULL);
    TableCase made = seed % 4 == 3 ? tight_register_run(random) : case_for(seed, random);
    Techniques techniques = random_techniques(random);
    if (seed % 2 == 1) hide_overwrites(made, techniques);
    const auto model = bind_table(made.table, made.history);
    use_techniques(*model, techniques);
    Watch watch(Options{});
    const auto problem = std::make_shared<Problem>(*model, watch);
    problem->load(made.entries);
    std::uint64_t steps = 0;
    problem->tabulate(steps, unlimited_steps);
    if (problem->timeline().size() == 0) continue;
    Subject subject{.entries = made.entries, .possible_steps = true};
    subject.reach.calls_passed = random() % problem->timeline().size();
    Refinement refinement(problem);
    const bool refuted = run_alone(refinement, subject) == Finding::refutation;
    REQUIRE(refuted == (brute_force(*model, made.entries) == Verdict::violation));
  }
}

TEST_CASE("forgetting at any moment changes no verdict") {
  for (unsigned seed = 0; seed < scaled(5000); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const TableCase made = case_for(seed, random);
    const auto model = bind_table(made.table, made.history);
    Watch watch(Options{});
    Problem problem(*model, watch);
    problem.load(made.entries);
    Plan plan = problem.plan();
    plan.possible_steps = true;
    Search search;
    search.start(plan);
    Search::Status status{};
    while ((status = search.run(search.steps() * 5 / 4 + 1, unlimited_steps)) ==
           Search::Status::paused) {
      search.forget();
    }
    REQUIRE((status == Search::Status::exhausted) ==
            (brute_force(*model, made.entries) == Verdict::violation));
  }
}

TEST_CASE("where a solver pauses changes nothing") {
  for (unsigned seed = 0; seed < scaled(1500); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    TableCase made =
        random_table_case(random, {.calls = 5 + seed % 31, .family = family_for(seed)});
    Techniques techniques{.head_start = 1U << (seed % 6)};
    if (seed % 5 == 0) hide_overwrites(made, techniques);
    const auto model = bind_table(made.table, made.history);
    use_techniques(*model, techniques);
    Options options;
    if (seed % 4 == 0) options.budget = random() % 300;
    Watch watch(options);
    const Decision whole = decide(*model, made.entries, options, watch);

    Solver solver(*model, options, watch);
    solver.begin(made.entries);
    const std::uint64_t budget = options.budget.value_or(unlimited_steps);
    std::uint64_t allowance = 0;
    do {
      allowance = std::min(budget, allowance + random() % (4 + allowance / 4));
      solver.advance(allowance);
    } while (!solver.finished() && allowance < budget);
    const Decision pieces = solver.decision();
    REQUIRE((pieces.verdict == whole.verdict));
    REQUIRE(pieces.steps == whole.steps);
    REQUIRE((pieces.order == whole.order));
  }
}

}  // namespace plumbline::testing
