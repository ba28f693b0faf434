// What it costs to explain a violation, beside checking the same history without the fault.

#include <algorithm>
#include <array>

#include <benchmark/benchmark.h>

#include <plumbline/builtin.hpp>
#include <plumbline/page.hpp>

#include "explain/explain.hpp"
#include "search/decide.hpp"
#include "support/random_history.hpp"

namespace plumbline {
namespace {

using testing::Recipe;

enum class Work : std::uint8_t { valid, failing_call, shrink, page };

/// Ends the history with two insertions in turn, and a call that finds the wrong one.
void plant_late_fault(const Recipe& recipe, History& history) {
  const bool queue = recipe.model == "fifo-queue";
  Instant now = never / 2;
  const auto add = [&](const char* operation, const Value& input, const Value& output) {
    now += 2;
    history.add({0, operation, std::nullopt, input, output, now, now + 1});
  };
  add(queue ? "enqueue" : "write", -1, -1);
  add(queue ? "enqueue" : "write", -2, -2);
  add(queue ? "dequeue" : "read", nullptr, queue ? -2 : -1);
}

void explain_late_fault(benchmark::State& state, const Recipe& recipe) {
  const auto work = static_cast<Work>(state.range(0));
  state.SetLabel(std::array{"valid", "failing call", "shrink", "shrink and draw"}[state.range(0)]);
  History history = testing::random_history(recipe).history;
  if (work != Work::valid) plant_late_fault(recipe, history);
  const auto model = bind_builtin(recipe.model, history);
  const Options options{.witness = false, .shrink = work >= Work::shrink};
  for (auto _ : state) {
    Watch watch(options);
    const Result result = check(*model, options, watch);
    if (work == Work::page) state.counters["page_bytes"] = lanes_page(*model, result).size();
    if (options.shrink) state.counters["shrunk"] = result.explanation.value().shrunk->calls.size();
  }
}

/// Sizes and times over mutated histories of 20,000 to 50,000 calls. Those that the check itself
/// does not decide in 2 million steps are left out.
void explain_mutations(benchmark::State& state) {
  const std::string name(builtin_names()[state.range(0)]);
  state.SetLabel(name);
  std::vector<std::size_t> sizes;
  std::size_t unproven = 0;
  double slowest = 0;
  for (auto _ : state) {
    for (unsigned seed = 1; seed <= 48; ++seed) {
      const History history = testing::random_history({.model = name,
                                                       .seed = seed,
                                                       .calls = 20'000 + 5000 * (seed % 7),
                                                       .clients = 2 + seed % 9,
                                                       .values = seed % 2 == 0 ? 0 : 4 + seed,
                                                       .unanswered = seed % 3 == 0 ? 0.005 : 0,
                                                       .corruptions = 1 + seed % 4})
                                  .history;
      const auto model = bind_builtin(name, history);
      Watch watch({});
      Result result = decide_all(*model, model->partitions(), {.budget = 2'000'000}, watch);
      if (result.verdict != Verdict::violation) continue;
      const double checked = watch.elapsed_seconds();
      explain(*model, {}, watch, result);
      slowest = std::max(slowest, (watch.elapsed_seconds() - checked) / std::max(checked, 0.2));
      const Explanation& explanation = result.explanation.value();
      sizes.push_back(explanation.shrunk ? explanation.shrunk->calls.size() : history.size());
      unproven += explanation.certainty == Certainty::first ? 0 : 1;
    }
  }
  if (sizes.empty()) return;
  std::ranges::sort(sizes);
  state.counters = {{"violations", sizes.size()},
                    {"median", sizes[sizes.size() / 2]},
                    {"above_30", sizes.end() - std::ranges::upper_bound(sizes, 30)},
                    {"largest", sizes.back()},
                    {"unproven", unproven},
                    {"slowest_to_check_or_0.2s", slowest}};
}
BENCHMARK(explain_mutations)
    ->DenseRange(0, static_cast<int>(builtin_names().size()) - 1)
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

void every_stage(benchmark::internal::Benchmark* benchmark) {
  benchmark->DenseRange(0, 3)->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK_CAPTURE(explain_late_fault, long, Recipe{.calls = 1'000'000, .clients = 5, .values = 5})
    ->Apply(every_stage);
BENCHMARK_CAPTURE(explain_late_fault, wide, Recipe{.calls = 5000, .clients = 15, .values = 5})
    ->Apply(every_stage);
BENCHMARK_CAPTURE(explain_late_fault, crashy,
                  Recipe{.calls = 10'000, .clients = 10, .values = 5, .unanswered = 0.05})
    ->Apply(every_stage);
BENCHMARK_CAPTURE(explain_late_fault, queue,
                  Recipe{.model = "fifo-queue", .calls = 1'000'000, .clients = 32, .values = 0})
    ->Apply(every_stage);

}  // namespace
}  // namespace plumbline
