// Stores with unanswered calls, as a user writes them: bounded runs, distant lookahead and
// screening.

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include <doctest/doctest.h>

#include <plumbline/plumbline.hpp>

#include "run_alone.hpp"
#include "search/bounded_search.hpp"
#include "support/brute_force.hpp"
#include "support/check_with.hpp"
#include "support/paths.hpp"
#include "support/table_model.hpp"

namespace plumbline::testing {
namespace {

/// An append of a positive record answers nothing. With 0, a read answers the whole list.
struct Records {
  using State = std::vector<int>;
  using Input = int;
  using Output = std::vector<int>;

  static State initial() { return {}; }
  static Next<State> step(State list, Input record, const Output* seen) {
    if (record == 0) return legal_if(seen == nullptr || *seen == list, list);
    list.push_back(record);
    return list;
  }
  static bool read_only(Input record) { return record == 0; }
};

struct ForeseenRecords : Records {
  static bool may_explain(const State& list, Input record, const Output& seen) {
    return record != 0 ||
           (list.size() <= seen.size() && std::equal(list.begin(), list.end(), seen.begin()));
  }
};

/// No read shows anything but the first record of the list, which begins as [7].
struct FirstRecord : Records {
  static State initial() { return {7}; }
  static Next<State> step(State list, Input record, const Output* seen) {
    if (record == 0) return legal_if(seen == nullptr || seen->front() == list.front(), list);
    return Records::step(std::move(list), record, seen);
  }
  static bool may_explain(const State& list, Input record, const Output& seen) {
    return record != 0 || seen.front() == list.front();
  }
};

/// Twelve appends time out, `answered` more follow, and then a read shows the order of them all.
HistoryOf<Records> order_shown_late(int answered) {
  HistoryOf<Records> history;
  std::vector<int> list(12);
  std::iota(list.begin(), list.end(), 1);
  for (const int record : list) history.add_indeterminate(record, record, 0);
  list = {5, 12, 1, 9, 3, 7, 11, 2, 10, 4, 8, 6};
  for (Instant at = 1; at <= answered; ++at) {
    list.push_back(100 + static_cast<int>(at));
    history.add(0, list.back(), {}, {2 * at, 2 * at + 1});
  }
  history.add(0, 0, list, {2 * answered + 2, 2 * answered + 3});
  return history;
}

/// Every tenth call times out, and every other one of those takes effect. At call `burst`, three do
/// so at once.
HistoryOf<Records> run_with_timeouts(Instant calls, Instant burst) {
  HistoryOf<Records> history;
  std::vector<int> list;
  int record = 0;
  for (Instant at = 0; at < calls; ++at) {
    for (int lost = at == burst ? 3 : at % 10 == 0 ? 1 : 0; lost > 0; --lost) {
      ++record;
      history.add_indeterminate(record + 10, record, at);
      if (at == burst || at % 20 == 0) list.push_back(record);
    }
    if (at % 2 == 0) list.push_back(++record);
    history.add(at % 2, at % 2 == 0 ? record : 0, at % 2 == 0 ? std::vector<int>() : list,
                {at, at + 1});
  }
  return history;
}

}  // namespace

TEST_CASE("a bounded search finds only real witnesses, and nearly all of them") {
  unsigned searched = 0;
  unsigned found = 0;
  for (unsigned seed = 0; seed < scaled(10000); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const TableCase made =
        random_table_case(random, {.calls = 2 + seed % 17, .family = family_for(seed)});
    const auto model = bind_table(made.table, made.history);
    use_techniques(*model, random_techniques(random));
    Watch watch(Options{});
    const auto problem = std::make_shared<Problem>(*model, watch);
    problem->load(made.entries);
    Subject subject{.entries = made.entries, .wants_witness = true};
    BoundedSearch search(problem);
    search.begin(subject);
    if (!search.start_turn(unlimited_steps >> 8)) continue;
    searched += brute_force(*model, made.entries) == Verdict::linearizable ? 1 : 0;
    const Finding finding = run_alone(search, subject);
    if (finding == Finding::given_up) continue;
    REQUIRE((finding == Finding::witness));
    Decision decision;
    search.report(finding, decision);
    REQUIRE(fault_in_order(*model, made.entries, decision.order) == std::string());
    ++found;
  }
  CHECK(found > scaled(10000) / 20);
  CHECK(found >= searched - searched / 100);
}

TEST_CASE("timeouts cost few steps a call, also where a run must be longer") {
  const HistoryOf<Records> history = run_with_timeouts(600, 305);
  const Options options{.budget = 300'000};
  CHECK(check(Records{}, history, options).verdict == Verdict::linearizable);
  CHECK(check_with({.bounded_runs = false}, bind_model(Records{}, history), options).limit ==
        Limit::budget);
}

TEST_CASE("lookahead reaches the read that shows unanswered appends, however far away") {
  const Options options{.budget = 40'000};
  for (const int answered : {4, 300}) {
    CAPTURE(answered);
    const HistoryOf<Records> history = order_shown_late(answered);
    CHECK(check(ForeseenRecords{}, history, options).verdict == Verdict::linearizable);
  }
  const HistoryOf<Records> history = order_shown_late(4);
  CHECK(check_with({.distant_lookahead = false}, bind_model(ForeseenRecords{}, history), options)
            .limit == Limit::budget);
}

TEST_CASE("a call that lookahead rejects from the start is found at once") {
  HistoryOf<Records> history;
  for (int record = 1; record <= 12; ++record) history.add(record, record, {}, {0, 1});
  for (Instant at = 1; at < 100; ++at) history.add(0, 0, {7}, {2 * at, 2 * at + 1});
  const CallId wrong = history.add(0, 0, {8}, {500, 501});
  const Options options{.budget = 20'000, .shrink = false};
  const auto model = bind_model(FirstRecord{}, history);
  const Result result = check_with({.distant_lookahead = false}, model, options);
  CHECK(result.verdict == Verdict::violation);
  CHECK((result.suspects == std::vector{wrong}));
  CHECK(
      check_with({.distant_lookahead = false, .screening = false, .windows = false}, model, options)
          .limit == Limit::budget);
}

}  // namespace plumbline::testing
