// What the explorer does about time: views that lag, and guards that read the clock.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>

#include <doctest/doctest.h>

#include "support/model_target.hpp"
#include "support/paths.hpp"
#include "targets.hpp"

namespace {
std::atomic<std::time_t> skipped_seconds = 0;
}

/// Replaces the C library's clock in this program, so that a test can let hours pass.
extern "C" std::time_t time(std::time_t* timer) noexcept {
  const std::time_t now =
      std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()) + skipped_seconds;
  if (timer != nullptr) *timer = now;
  return now;
}

namespace plumbline::testing {
namespace {

const ess::Specification& notes() {
  static const auto specification = ess::Specification::parse(R"(
format: ess/23
system: n
version: v1
domain: n
entities: [{name: n.Note, identity: {name: id, type: Uuid}, lifecycle: {initial: S, states: [S]}}]
events: [{name: n.Made, fields: [{name: id, type: Uuid}]}]
commands:
  - name: n.Make
    input: []
    outcomes: [{name: made, creates: n.Note, instance: id, emits: [n.Made]}]
views: [{name: n.Notes, source: n.Note, consistency: eventual, fields: [{name: id, type: Uuid}]}]
)");
  return specification;
}

/// Its view shows a row 20 ms late, and never more than `most_rows`. The row numbered `prompt` and
/// those after it are not late.
class LaggingNotes : public ModelTarget {
 public:
  LaggingNotes(std::size_t most_rows, std::size_t prompt)
      : ModelTarget(notes()), most_rows_(most_rows), prompt_(prompt) {}

  exploring::Answer execute(const exploring::Request& request) override {
    due_.push_back(Clock::now() + std::chrono::milliseconds(due_.size() < prompt_ ? 20 : 0));
    return ModelTarget::execute(request);
  }

  std::vector<Value> query(const exploring::Query& query) override {
    std::vector<Value> rows = ModelTarget::query(query);
    const auto late = std::find_if(due_.begin(), due_.end(),
                                   [](Clock::time_point due) { return due > Clock::now(); });
    rows.resize(std::min<std::size_t>(late - due_.begin(), most_rows_));
    return rows;
  }

 private:
  using Clock = std::chrono::steady_clock;
  std::size_t most_rows_;
  std::size_t prompt_;
  std::vector<Clock::time_point> due_;
};

exploring::MakeTarget lagging_notes(std::size_t most_rows) {
  return targets_of<LaggingNotes>(most_rows, std::size_t{1000});
}

TEST_CASE("an eventual view that is 20 ms behind passes") {
  const auto alone =
      explore(lagging_notes(1000), {.specification = notes(), .seeds = 2, .steps = 5});
  CHECK_MESSAGE(alone, to_text(alone));
  const auto together =
      explore_concurrently(lagging_notes(1000), {.specification = notes(), .seeds = 40},
                           {.clients = 2, .calls = 30, .out = ""});
  CHECK_MESSAGE(together, to_text(together));
}

TEST_CASE("an eventual view that never catches up fails, and the failure says how long it had") {
  const auto result = explore(lagging_notes(2), {.specification = notes(), .view_timeout = 0.25});
  REQUIRE(result.failure);
  CHECK(result.failure->message ==
        "view-rows: `n.Notes` holds 2 row(s), the specification says 3, still after 0.25 s of "
        "polling (step 3: n.Make {})");
}

TEST_CASE("shrinking does not mistake a view that is late for the fault") {
  // Only the replays lag, so the first sequence gives no warning of it.
  std::size_t made = 0;
  const auto make = [&] { return std::make_unique<LaggingNotes>(2, made++ == 0 ? 0 : 1000); };
  const auto result = exploring::explore(make, {.specification = notes(), .view_timeout = 0.25});
  REQUIRE(result.failure);
  CHECK(result.failure->trace.size() == 3);
}

/// Each of its commands takes ten minutes.
struct SlowTarget : ModelTarget {
  using ModelTarget::ModelTarget;
  exploring::Answer execute(const exploring::Request& request) override {
    skipped_seconds += 599;
    return ModelTarget::execute(request);
  }
};

TEST_CASE("guards on the clock hold through a run of days") {
  const auto deadlines = ess::Specification::parse(R"(
format: ess/23
system: d
version: v1
domain: d
errors: [{name: d.Refused, fields: []}]
commands:
  - name: d.Plan
    input: [{name: due, type: Timestamp}]
    outcomes:
      - {name: past, when: due < now, error: d.Refused}
      - {name: far, when: due > now + 6h, error: d.Refused}
      - {name: planned}
)");
  const auto alone = explore(targets_of<SlowTarget>(deadlines), {.specification = deadlines});
  CHECK_MESSAGE(alone, to_text(alone));
  CHECK(mentions(alone.exhausted.at(0), "50 minutes"));
  const auto together = explore_concurrently(targets_of<SlowTarget>(deadlines),
                                             {.specification = deadlines, .seeds = 50},
                                             {.clients = 2, .calls = 100, .out = ""});
  CHECK(mentions(together.exhausted.at(0), "50 minutes"));
  CHECK(together.calls <= 50 * 8);
  skipped_seconds = 0;
}

}  // namespace
}  // namespace plumbline::testing
