// Explaining a violation counts against the budget, the clock and the memory limit, and none of
// them costs the verdict.

#include <atomic>

#include <doctest/doctest.h>

#include <plumbline/plumbline.hpp>

#include "explain/explain.hpp"
#include "search/decide.hpp"

namespace plumbline::testing {
namespace {

/// A log whose every state is a copy of all its records. It counts its steps.
struct CountingLog {
  using State = std::vector<int>;
  using Input = int;
  using Output = std::size_t;  ///< the offset of the record

  static State initial() { return {}; }
  [[nodiscard]] Next<State> step(State records, int record, const std::size_t* offset) const {
    if (++steps == cancel_at) cancel = true;
    if (offset != nullptr && *offset != records.size()) return illegal();
    records.push_back(record);
    return records;
  }

  mutable std::atomic<std::size_t> steps = 0;
  mutable std::atomic<bool> cancel = false;
  std::size_t cancel_at = 0;
};

/// A log of 1,500 records, the last at an offset that is taken, which has been refuted.
struct RepeatedOffset {
  RepeatedOffset() {
    for (int i = 0; i < 1500; ++i) history.ok(history.invoke(0, i), std::min(i, 1498));
    model = bind_model(log, history);
    Watch watch({});
    result = decide_all(*model, model->partitions(), {}, watch);
    REQUIRE(result.verdict == Verdict::violation);
    log.steps = 0;
  }
  void explain_within(const Options& options) {
    Watch watch(options);
    explain(*model, options, watch, result);
    CHECK(result.verdict == Verdict::violation);
    CHECK(watch.memory().used() == 0);
  }

  CountingLog log;
  HistoryOf<CountingLog> history;
  std::unique_ptr<BoundModel> model;
  Result result;
};

TEST_CASE_FIXTURE(RepeatedOffset, "with no limit, a repeated offset shrinks to its two appends") {
  explain_within({});
  CHECK(result.explanation.value().shrunk.value().calls.size() == 2);
  CHECK(log.steps > 1500);
}

TEST_CASE_FIXTURE(RepeatedOffset, "explaining spends only what the check left of the budget") {
  explain_within({.budget = result.steps + 1000});
  CHECK(log.steps <= 1000);
  CHECK(result.explanation.value().failing.call == 1499);
}

TEST_CASE_FIXTURE(RepeatedOffset, "explaining stops soon after it is cancelled") {
  for (const std::size_t step : {1, 700, 1600, 3000}) {
    log.steps = 0;
    log.cancel = false;
    log.cancel_at = step;
    explain_within({.cancel = &log.cancel});
    CHECK(log.steps <= step + 1000);
  }
}

TEST_CASE_FIXTURE(RepeatedOffset, "explaining stops where its lists would pass the memory limit") {
  explain_within({.memory_limit = 10'000});
  CHECK(log.steps == 0);
  CHECK(result.notes.back().c_str() == doctest::Contains("before the violation could be shrunk"));
}

}  // namespace
}  // namespace plumbline::testing
