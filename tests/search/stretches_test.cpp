// Stretches of a few calls are held to brute force, and longer ones to the search without them.

#include "search/stretches.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <sstream>
#include <stdexcept>

#include <doctest/doctest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <plumbline/builtin.hpp>
#include <plumbline/refusal.hpp>
#include <plumbline/report.hpp>

#include "cells/stretcher.hpp"
#include "run_alone.hpp"
#include "search/boundaries.hpp"
#include "search/in_parallel.hpp"
#include "search/solver.hpp"
#include "support/brute_force.hpp"
#include "support/check_with.hpp"
#include "support/paths.hpp"
#include "support/random_history.hpp"
#include "support/table_model.hpp"

namespace plumbline::testing {
namespace {

constexpr std::array stretched_models = {
    "register", "cas-register",  "kv",   "multi-register",     "list-append",
    "log",      "revisioned-kv", "bank", "versioned-register", "lock"};

std::string listing(const BoundModel& model, std::span<const Entry> entries) {
  std::ostringstream text;
  for (const auto [call, role] : entries) {
    text << "\n"
         << call << ", role " << static_cast<int>(role) << ", from "
         << model.history().invoked[call] << " to " << model.history().returned[call] << ": "
         << model.describe(call, true);
  }
  return text.str() + "\n";
}

/// Runs the first strategy of a schedule, which is the stretches, and checks all that it reports.
/// `expected` is unknown if nobody knows better.
Finding require_sound(const BoundModel& model, Strategies schedule, std::span<const Entry> entries,
                      Verdict expected) {
  Subject subject{.entries = entries, .wants_witness = true};
  const Finding finding = run_alone(*schedule.front(), subject);
  if (finding == Finding::given_up) return finding;
  const bool passed = finding == Finding::witness;
  Decision decision;
  schedule.front()->report(finding, decision);
  INFO(listing(model, entries), "window:", listing(model, decision.window.entries));
  REQUIRE(expected != (passed ? Verdict::violation : Verdict::linearizable));
  REQUIRE(fault_in_order(model, entries, decision.order, !passed) == std::string());
  if (passed) return finding;
  const History& history = model.history();
  for (const auto [call, role] : entries) {
    if (role != Role::mandatory) continue;
    if (history.returned[call] >= history.returned[decision.reach.deadline]) continue;
    REQUIRE(std::ranges::count(decision.order, call) == 1);
  }
  return finding;
}

/// The same calls in another order of rows, as a file that is not sorted by time has them.
History shuffled(const History& history, std::mt19937_64& random) {
  std::vector<CallId> rows(history.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::shuffle(rows, random);
  History copy;
  for (const CallId row : rows) copy.add(history.call(row));
  return copy;
}

Recipe long_recipe(const std::string& model, std::uint64_t seed, std::size_t calls) {
  std::mt19937_64 random(seed);
  return {.model = model,
          .seed = seed,
          .calls = calls,
          .clients = 2 + static_cast<unsigned>(random() % 4),
          .values = random() % 2 == 0 ? 3U : 0U,
          .unanswered = random() % 2 == 0 ? 0.03 : 0,
          .clock = random() % 3 == 0 ? 3U : 0U,
          .corruptions = static_cast<unsigned>(seed % 2),
          .random_initial = random() % 3 == 0};
}

std::vector<Entry> largest_subject(const BoundModel& model) {
  const Partitions partitions = model.partitions();
  std::span<const CallId> largest;
  for (std::size_t p = 0; p < partitions.size(); ++p) {
    if (partitions[p].size() > largest.size()) largest = partitions[p];
  }
  return entries_of(model.history(), largest);
}

/// Gives the work this many threads, even on a machine with fewer cores.
void on_threads(int threads, const std::function<void()>& work) {
  const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(work);
}

}  // namespace

TEST_CASE("tiny stretches of random tables agree with brute force") {
  std::map<Finding, unsigned> findings;
  for (unsigned seed = 0; seed < scaled(6000); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    TableCase made =
        random_table_case(random, {.calls = 6 + seed % 13, .family = family_for(seed)});
    for (Entry& entry : made.entries) {
      if (entry.role == Role::optional && seed % 16 != 0) entry.role = Role::mandatory;
    }
    const auto model = bind_table(made.table, made.history);
    Techniques techniques = random_techniques(random);
    techniques.stretches = true;
    techniques.fewest_stretches = 2;
    techniques.stretch_calls = 1 + random() % 6;
    use_techniques(*model, techniques);
    Watch watch({});
    Strategies schedule;
    add_strategies_with_stretches(*model, watch, schedule);
    const Verdict expected = brute_force(*model, made.entries);
    const Finding found = require_sound(*model, std::move(schedule), made.entries, expected);
    REQUIRE((expected != Verdict::unknown || found == Finding::given_up));
    ++findings[found];
  }
  CHECK(findings[Finding::witness] > scaled(6000) / 20);
  CHECK(findings[Finding::refutation] > scaled(6000) / 200);
}

TEST_CASE("tiny stretches of the built-in models agree with brute force") {
  for (const char* name : stretched_models) {
    std::map<Finding, unsigned> findings;
    for (unsigned seed = 0; seed < scaled(500); ++seed) {
      INFO(std::string(name), ", seed ", seed);
      const RandomHistory made = random_history(small_recipe(name, seed, 12));
      const auto model = bind_builtin(name, made.history, made.initial);
      use_techniques(*model, {.stretch_calls = 1 + seed % 4, .fewest_stretches = 2});
      const std::vector<Entry> entries = largest_subject(*model);
      Watch watch({});
      ++findings[require_sound(*model, schedule_for(*model, watch), entries,
                               brute_force(*model, entries))];
    }
    CHECK(findings[Finding::witness] > scaled(500) / 20);
  }
}

// The ordering seldom suspects innocent calls, so here the suspects are drawn at random.
TEST_CASE("no window of a valid history on cells is refuted, whatever is suspected") {
  for (const char* name : std::span(stretched_models).subspan(3)) {
    for (unsigned seed = 0; seed < scaled(300); ++seed) {
      INFO(std::string(name), ", seed ", seed);
      std::mt19937_64 random(seed);
      Recipe recipe = small_recipe(name, seed, 14);
      recipe.corruptions = 0;
      const RandomHistory made = random_history(recipe);
      const auto model = bind_builtin(name, made.history, made.initial);
      const cells::Store& store = dynamic_cast<const cells::Program&>(*model).store();
      const std::vector<Entry> entries = largest_subject(*model);
      if (entries.size() < 4) continue;
      const Boundaries boundaries(model->history(), entries, 1 + random() % 4, 0);
      const std::size_t first = random() % boundaries.stretches();
      const Excerpt window = boundaries.window_over(first, first + 1);
      Attempt failed{.conflicts = {{}, {}, {}}};
      for (Attempt::Suspects& suspects : failed.conflicts) {
        for (const Entry entry : window.entries) {
          if (random() % 2 == 0) continue;
          suspects.emplace_back(entry.call, cells::no_cell);
          for_each_cell(store.action(entry.call), [&](cells::CellId cell) {
            if (random() % 2 == 0) suspects.emplace_back(entry.call, cell);
          });
        }
      }
      Watch watch({});
      const Decision decision = make_stretcher(*model, store, watch)->refute(window, failed, 4096);
      INFO(listing(*model, entries), "window:", listing(*model, window.entries),
           "refuted:", listing(*model, decision.window.entries));
      REQUIRE(decision.verdict != Verdict::violation);
    }
  }
}

TEST_CASE("stretches of longer histories agree with the search without them") {
  for (const char* name : stretched_models) {
    std::map<Finding, unsigned> findings;
    for (unsigned seed = 0; seed < scaled(40); ++seed) {
      INFO(std::string(name), ", seed ", seed);
      std::mt19937_64 random(seed);
      RandomHistory made = random_history(long_recipe(name, seed, 400));
      if (seed % 5 == 0) made.history = shuffled(made.history, random);
      const auto model = bind_builtin(name, made.history, made.initial);
      std::vector<Entry> entries = largest_subject(*model);
      // An explanation makes some answered calls open.
      for (Entry& entry : entries) {
        if (seed % 3 == 0 && random() % 64 == 0) entry.role = Role::open;
      }
      Watch watch({});
      use_techniques(*model, {.stretches = false});
      const Verdict expected = seed % 2 == 0
                                   ? Verdict::linearizable
                                   : decide(*model, entries, {.budget = 20'000}, watch).verdict;
      use_techniques(*model, {.stretch_calls = 8U << (random() % 5), .fewest_stretches = 2});
      ++findings[require_sound(*model, schedule_for(*model, watch), entries, expected)];
    }
    CAPTURE(std::string(name));
    CHECK(findings[Finding::witness] >= scaled(40) / 5);
    CHECK(findings[Finding::refutation] >= scaled(40) / 20);
  }
}

TEST_CASE("a report of stretches is the same bytes on any number of threads") {
  for (const char* name : stretched_models) {
    for (unsigned seed = 0; seed < 1 + scaled(2); ++seed) {
      INFO(std::string(name), ", seed ", seed);
      // The first is long enough to be traced in parallel.
      const RandomHistory made = random_history(long_recipe(name, seed, seed == 0 ? 4200 : 300));
      const auto report_on = [&](int threads) {
        std::ostringstream text;
        on_threads(threads, [&] {
          const Result result = check_with({.stretch_calls = seed == 0 ? 512U : 32U},
                                           bind_builtin(name, made.history, made.initial),
                                           {.budget = seed == 2 ? 300 : 20'000});
          text << result << result.steps;
          for (const CallId call : result.order) text << ' ' << call;
        });
        return text.str();
      };
      const std::string alone = report_on(1);
      REQUIRE(report_on(2) == alone);
      REQUIRE(report_on(7) == alone);
    }
  }
}

TEST_CASE("where a solver pauses among stretches changes nothing") {
  for (const char* name : {"cas-register", "log"}) {
    for (unsigned seed = 0; seed < 2 + scaled(10); ++seed) {
      INFO(std::string(name), ", seed ", seed);
      const RandomHistory made = random_history(long_recipe(name, seed, 500));
      const auto model = bind_builtin(name, made.history, made.initial);
      use_techniques(*model, {.stretch_calls = 64});
      const std::vector<Entry> entries = largest_subject(*model);
      const std::uint64_t budget = seed % 3 == 0 ? 400 : 20'000;
      Watch watch({});
      const Decision whole = decide(*model, entries, {.budget = budget}, watch);
      Solver solver(*model, {}, watch);
      solver.begin(entries);
      for (std::uint64_t allowance = 100; !solver.finished() && allowance <= budget;
           allowance += 100) {
        solver.advance(allowance);
      }
      const Decision pieces = solver.decision();
      REQUIRE((pieces.verdict == whole.verdict));
      REQUIRE(pieces.steps == whole.steps);
      REQUIRE((pieces.order == whole.order));
      if (whole.verdict != Verdict::linearizable) continue;
      const Decision nearly = decide(*model, entries, {.budget = whole.steps - 1}, watch);
      REQUIRE((nearly.limit == Limit::budget));
      REQUIRE(nearly.reach.deadline != no_call);
    }
  }
}

TEST_CASE("stretches are lengthened where slow calls would make their windows long") {
  const auto stretches_with = [](Instant slow) {
    History history;
    std::vector<Entry> entries;
    for (Instant now = 0; now < 32'768; ++now) {
      const Instant returned = now + (now % 100 == 0 ? slow : 1);
      entries.push_back({history.add({0, "write", {}, 1, 1, now, returned}), Role::mandatory});
    }
    return Boundaries(history, entries, 2048, 16).stretches();
  };
  CHECK(stretches_with(100) == 16);
  CHECK(stretches_with(900) == 2);
}

TEST_CASE("an unanswered write serves one stretch, however late") {
  for (const int sightings : {1, 2}) {
    History history;
    history.add({.operation = "write", .input = 1000, .status = Status::unanswered});
    for (int value = 1; value < 200; ++value) {
      const auto add = [&](const char* operation, Value input, Value output) {
        const auto now = static_cast<Instant>(2 * history.size());
        history.add({1, operation, {}, std::move(input), std::move(output), now, now + 1});
      };
      add("write", value % 7, value % 7);
      if (value == 150 || (value == 20 && sightings == 2)) add("read", {}, 1000);
    }
    const Result result = check_with({.stretch_calls = 16}, bind_builtin("register", history));
    CHECK(result.verdict == (sightings == 1 ? Verdict::linearizable : Verdict::violation));
  }
}

TEST_CASE("the parallel loops throw what the plain loop would, and nothing from beyond its end") {
  on_threads(4, [] {
    const auto fail_late = [](std::size_t begin, std::size_t /*end*/) {
      if (begin >= 2 * calls_a_block)
        throw std::runtime_error(std::to_string(begin / calls_a_block));
    };
    CHECK_THROWS_WITH(for_each_block(9 * calls_a_block, fail_late), "2");

    const auto make = [](std::size_t number) {
      if (number > 20) throw std::runtime_error(std::to_string(number));
      return number;
    };
    std::vector<std::size_t> taken;
    const auto take_three = [&](std::size_t number) {
      taken.push_back(number);
      return taken.size() < 3;
    };
    make_ahead(18, 40, make, take_three, [](std::size_t) {});
    CHECK(taken == std::vector<std::size_t>{18, 19, 20});
    CHECK_THROWS_WITH(
        make_ahead(0, 40, make, [](std::size_t) { return true; }, [](std::size_t) {}), "21");
  });
}

TEST_CASE("the first ill-shaped call of a long history is the one refused") {
  History history;
  for (Instant now = 0; history.size() < 3 * calls_a_block; now += 2) {
    const bool spoiled = history.size() == 20'000 || history.size() == 40'000;
    const Value pair = spoiled ? Value(7) : Value::array({1, 1});
    history.add({0, "cas", {}, pair, pair, now, now + 1});
  }
  const std::string place = history.place(20'000) + ":";
  CHECK_THROWS_WITH_AS(bind_builtin("cas-register", history), doctest::Contains(place.c_str()),
                       Refusal);
}

}  // namespace plumbline::testing
