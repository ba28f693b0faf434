#include <atomic>
#include <set>

#include <doctest/doctest.h>
#include <tbb/global_control.h>
#include <tbb/task_group.h>

#include <plumbline/checker.hpp>

#include "search/decide.hpp"
#include "support/brute_force.hpp"
#include "support/paths.hpp"
#include "support/table_model.hpp"

namespace plumbline::testing {
namespace {

Result decide_on(const BoundModel& model, const Options& options) {
  Watch watch(options);
  Result result;
  with_threads(options.threads,
               [&] { result = decide_all(model, model.partitions(), options, watch); });
  return result;
}

std::string fingerprint(const Result& result) {
  std::string text = std::string(to_string(result.verdict)) + " " + std::to_string(result.steps) +
                     " " + result.subject.value_or("-") + " " +
                     std::to_string(result.reach.deadline) + ":";
  for (const CallId call : result.order) text += " " + std::to_string(call);
  return text;
}

/// Rows 0 and 1 are legal nowhere and everywhere. Each of the others moves between two states.
Table toggles(unsigned count) {
  Table table{.rows = {{{}, {}}, {{{0}}, {{1}}}}, .starts = {{0}}};
  table.rows.insert(table.rows.end(), count, {{{1}}, {{0}}});
  table.facts.resize(table.rows.size());
  return table;
}

/// Its violation takes every subset of `width` calls to prove.
void add_hard_subject(History& history, const Value& key, unsigned width) {
  for (unsigned i = 0; i < width; ++i) add_step(history, key, 2 + i, 0, 10 + i);
  add_step(history, key, 0, 0, 9);
}

}  // namespace

TEST_CASE("many subjects agree with brute force, and their witnesses join into one") {
  for (unsigned seed = 0; seed < scaled(1500); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const TableCase made = random_table_case(random, {.calls = 18, .subjects = 1 + seed % 4});
    const auto model = bind_table(made.table, made.history);
    const Result result = decide_on(*model, {});
    REQUIRE(to_string(result.verdict) == to_string(brute_force(*model)));
    if (result) REQUIRE(fault_in_witness(*model, result.order) == std::string());
  }
}

TEST_CASE("the result is the same on 1, 2 and 7 threads, also when the budget runs out") {
  const tbb::global_control seven(tbb::global_control::max_allowed_parallelism, 7);
  std::set<Verdict> verdicts;
  for (unsigned seed = 0; seed < scaled(60); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const bool single = seed % 3 == 0;
    const TableCase made = random_table_case(
        random,
        {.calls = single ? 60U : 9000U, .family = Family::cell, .subjects = single ? 1U : 600U});
    const auto model = bind_table(made.table, made.history);
    use_techniques(*model, {.head_start = 1U << (seed % 8)});
    Options options{.threads = 1};
    if (seed % 3 == 1) options.budget = random() % 30000;
    const Result alone = decide_on(*model, options);
    verdicts.insert(alone.verdict);
    CHECK(alone.steps <= options.budget.value_or(alone.steps));
    for (const unsigned threads : {2U, 7U}) {
      options.threads = threads;
      CHECK(fingerprint(decide_on(*model, options)) == fingerprint(alone));
    }
  }
  CHECK(verdicts.size() == 3);
}

TEST_CASE("a hard subject does not hide a plain violation in another") {
  const Table table = toggles(60);
  History history;
  add_hard_subject(history, "a", 60);
  add_step(history, "b", 1, 0, 1);
  add_step(history, "c", 0, 0, 1);
  add_hard_subject(history, "d", 60);
  const auto model = bind_table(table, history);
  for (const Options& options : {Options{}, Options{.budget = 40}, Options{.budget = 100000}}) {
    const Result result = decide_on(*model, options);
    CHECK(to_string(result.verdict) == "Violation");
    CHECK(result.subject.value_or("") == "c");
  }
}

TEST_CASE("each limit ends a hard search in Unknown and says how far it came") {
  const Table table = toggles(60);
  History history;
  add_step(history, "hard", 1, -2, -1);
  add_hard_subject(history, "hard", 60);
  add_step(history, "easy", 1, 0, 1);
  const auto model = bind_table(table, history);
  std::atomic<bool> cancel = false;
  Options options;
  Limit expected = Limit::budget;
  SUBCASE("budget") { options.budget = 50000; }
  SUBCASE("memory") {
    options.memory_limit = 1 << 20;
    expected = Limit::memory;
  }
  SUBCASE("timeout") {
    options.timeout = 0.5;
    expected = Limit::timeout;
  }
  SUBCASE("cancellation, from the progress callback") {
    options.cancel = &cancel;
    options.progress = [&](const Progress& progress) { cancel = progress.steps > 10000; };
    expected = Limit::cancelled;
  }
  const Result result = decide_on(*model, options);
  CHECK(to_string(result.verdict) == "Unknown");
  CHECK(to_string(result.limit.value()) == to_string(expected));
  CHECK(result.subject.value_or("") == "hard");
  CHECK(result.reach.calls_passed == 1);
  CHECK(result.reach.in_flight == 61);
  CHECK(result.steps <= options.budget.value_or(result.steps));
}

TEST_CASE("at the memory limit the search forgets and still decides") {
  const Table table = toggles(10);
  History history;
  for (Instant round = 0; round < 60; ++round) {
    for (unsigned i = 0; i < 10; ++i) add_step(history, 0, 2 + i, 100 * round, 100 * round + 50);
  }
  add_step(history, 0, 0, 9000, 9001);
  const auto model = bind_table(table, history);
  use_techniques(*model, {.windows = false});
  const Options options{.memory_limit = 3 << 20};
  const Result result = decide_on(*model, options);
  CHECK(to_string(result.verdict) == "Violation");
  CHECK(result.notes.size() == 1);
}

TEST_CASE("a history that does not fit the memory limit is Unknown") {
  const Table table = toggles(1);
  History history;
  for (Instant at = 0; at < 20000; ++at) add_step(history, 0, 1, at, at);
  const Result result = decide_on(*bind_table(table, history), {.memory_limit = 1 << 18});
  CHECK(to_string(result.verdict) == "Unknown");
  CHECK(to_string(result.limit.value()) == "memory");
}

TEST_CASE("a check finishes although the task group that called it is cancelled") {
  const Table table = toggles(1);
  History history;
  for (Instant at = 0; at < 20000; ++at) add_step(history, at % 100, 1, at, at);
  Result result;
  tbb::task_group group;
  group.run_and_wait([&] {
    group.cancel();
    result = decide_on(*bind_table(table, history), {});
  });
  CHECK(to_string(result.verdict) == "Linearizable");
}

TEST_CASE("a memo too large for one table still finds its entries") {
  const Table table = toggles(16);
  History history;
  add_hard_subject(history, 0, 16);
  const auto model = bind_table(table, history);
  use_techniques(*model, {.tabulation = false, .head_start = ~0U});
  const Result result = decide_on(*model, {});
  CHECK(to_string(result.verdict) == "Violation");
  CHECK(result.steps < 20 << 16);
}

TEST_CASE("any number of calls may be in flight") {
  const Table table = toggles(1);
  History history;
  for (Instant i = 0; i < 3000; ++i) add_step(history, 0, 1 + i % 2, i, 5000 + i);
  const auto model = bind_table(table, history);
  const Result result = decide_on(*model, {});
  CHECK(to_string(result.verdict) == "Linearizable");
  CHECK(fault_in_witness(*model, result.order) == std::string());
}

}  // namespace plumbline::testing
