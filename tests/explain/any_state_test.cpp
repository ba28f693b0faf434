// What fails from any state must fail from every state, and a model's own window starts the
// shrinker.

#include "explain/any_state.hpp"

#include <doctest/doctest.h>

#include <plumbline/builtin.hpp>

#include "explain/explain.hpp"
#include "explain/weakening.hpp"
#include "properties.hpp"
#include "scene.hpp"
#include "search/decide.hpp"
#include "support/brute_force.hpp"
#include "support/paths.hpp"
#include "support/random_history.hpp"
#include "support/table_model.hpp"

namespace plumbline::testing {
namespace {

TEST_CASE("calls that fail from any state fail from each state of a random table") {
  std::size_t refuted = 0;
  for (unsigned seed = 1; seed <= scaled(3000); ++seed) {
    std::mt19937_64 random(seed);
    TableCase one = random_table_case(random, {.calls = 7, .family = family_for(seed)});
    const auto model = bind_table(one.table, one.history);
    Watch watch({});
    const auto any_state = explaining::from_any_state(*model);
    const bool fails = decide(*any_state, one.entries, {}, watch).verdict == Verdict::violation;
    INFO("seed ", seed);
    CHECK(fails == (brute_force(*any_state, one.entries) == Verdict::violation));
    if (!fails) continue;
    ++refuted;
    for (StateId state = 0; state < one.table.rows[0].size(); ++state) {
      one.table.starts = {{state}};
      CHECK(brute_force(*bind_table(one.table, one.history), one.entries) == Verdict::violation);
    }
  }
  CHECK(refuted > scaled(30));
}

TEST_CASE("every window of a valid history passes from any state") {
  for (const std::string name : {"cas-register", "kv", "mutex", "counter", "fifo-queue"}) {
    for (unsigned seed = 1; seed <= scaled(40); ++seed) {
      const History history =
          random_history({.model = name, .seed = seed, .calls = 60, .unanswered = 0.05}).history;
      const auto model = bind_builtin(name, history);
      const auto window =
          explaining::window_between(history, entries_of(history, model->partitions()[0]),
                                     history.invoked[20 + seed % 20], history.invoked[50]);
      Watch watch({});
      INFO(name, ", seed ", seed);
      CHECK(
          decide(*explaining::from_any_state(*model), window, {.budget = 100'000}, watch).verdict !=
          Verdict::violation);
    }
  }
}

/// A counter that gives its own reason, and is never to be replayed from its start.
class WindowedCounter final : public BoundModel {
 public:
  explicit WindowedCounter(const BoundModel& counter)
      : BoundModel(counter.history()), any_state_(explaining::from_any_state(counter)) {}
  [[nodiscard]] std::string name() const override { return "counter"; }
  [[nodiscard]] std::string initial() const override { return "any state"; }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override { return any_state_->machine(); }
  [[nodiscard]] std::optional<Reason> reason_for(std::span<const Entry> entries, CallId /*failing*/,
                                                 std::span<const CallId> order) const override {
    return Reason{std::to_string(entries.size()) + " calls lose an update.", order.back()};
  }

 private:
  std::shared_ptr<const BoundModel> any_state_;
};

TEST_CASE("a refuted window is shrunk under its own model, which words the reason") {
  History history;
  for (int total = 1; total <= 300; ++total) {
    append_call(history, "add", 1, 1);
    append_call(history, "read", nullptr, std::min(total, 299));
  }
  const auto model = bind_builtin("counter", history);
  Watch watch({});
  Result result = decide_all(*model, model->partitions(), {}, watch);
  result.window = {entries_of(history, std::span(result.subject_calls).last(9)),
                   std::make_shared<WindowedCounter>(*model)};
  explain(*model, {}, watch, result);
  CHECK(shrunk_words(result) == "read -> 299; add 1; read -> 299");
  CHECK(result.explanation->shrunk->from_any_state);
  CHECK(result.explanation->reason == "3 calls lose an update.");
  CHECK(result.explanation->conflict.value().other.call == 598);
  CHECK(result.window.entries.empty());
}

}  // namespace
}  // namespace plumbline::testing
