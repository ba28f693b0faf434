// The built-in models: binding and loading, each monitor, and the search where no monitor applies.

#include <benchmark/benchmark.h>

#include <plumbline/builtin.hpp>

#include "support/random_history.hpp"

namespace plumbline {
namespace {

using testing::Recipe;

void count_calls(benchmark::State& state, const History& history) {
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(history.size()));
}

void bind_and_load(benchmark::State& state, const Recipe& recipe) {
  const History history = testing::random_history(recipe).history;
  const std::vector<Entry> entries =
      entries_of(history, bind_builtin(recipe.model, history)->partitions()[0]);
  std::vector<KindId> kinds(entries.size());
  for (auto _ : state) {
    bind_builtin(recipe.model, history)->machine()->load(entries, Fidelity::merged, kinds);
  }
  count_calls(state, history);
}

/// The argument says whether to build the witness.
void check_valid(benchmark::State& state, const Recipe& recipe) {
  const History history = testing::random_history(recipe).history;
  const auto checker = builtin_checker(recipe.model);
  for (auto _ : state) {
    const Result result = check(*checker, history, {.timeout = 10, .witness = state.range(0) != 0});
    if (!result) {
      state.SkipWithError("not shown to be linearizable");
      return;
    }
    state.SetLabel(result.decided_by.front());
  }
  count_calls(state, history);
}

Recipe distinct(const char* model, double unanswered = 0) {
  return {.model = model, .calls = 1'000'000, .clients = 32, .values = 0, .unanswered = unanswered};
}

Recipe repeating(const char* model) {
  return {.model = model, .calls = 5000, .clients = 6, .values = 5};
}

#define CHECK_VALID(name, ...) \
  BENCHMARK_CAPTURE(check_valid, name, __VA_ARGS__)->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond)

BENCHMARK_CAPTURE(bind_and_load, short_register, Recipe{.calls = 100, .values = 5});
BENCHMARK_CAPTURE(bind_and_load, long_register, Recipe{.calls = 100'000, .values = 5});

CHECK_VALID(register_monitor, distinct("register", 0.01));
CHECK_VALID(mutex_monitor, distinct("mutex", 0.01));
CHECK_VALID(queue_monitor, distinct("fifo-queue"));
CHECK_VALID(queue_monitor_with_timeouts, distinct("fifo-queue", 0.01));
CHECK_VALID(unordered_queue_monitor, distinct("unordered-queue", 0.01));
CHECK_VALID(stack_monitor, distinct("stack"));
CHECK_VALID(priority_queue_monitor, distinct("priority-queue"));
CHECK_VALID(set_by_element, distinct("set", 0.01));
CHECK_VALID(growing_set, Recipe{.model = "set",
                                .calls = 200'000,
                                .clients = 32,
                                .values = 0,
                                .unanswered = 0.05,
                                .whole_reads = true});

CHECK_VALID(queue_search, repeating("fifo-queue"));
CHECK_VALID(unordered_queue_search, repeating("unordered-queue"));
CHECK_VALID(stack_search, Recipe{.model = "stack", .calls = 200, .clients = 6, .values = 5});
CHECK_VALID(priority_queue_search, repeating("priority-queue"));
CHECK_VALID(kv_search, repeating("kv"));
CHECK_VALID(counter_search, repeating("counter"));
CHECK_VALID(multi_register_search, repeating("multi-register"));

}  // namespace
}  // namespace plumbline
