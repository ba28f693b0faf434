// The general search on the shapes that strain it, and what each technique is worth there.

#include <string>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>

#include <plumbline/builtin.hpp>

#include "support/check_with.hpp"
#include "support/random_history.hpp"

namespace plumbline {
namespace {

void search_shape(benchmark::State& state, const testing::Recipe& recipe, bool Techniques::* off) {
  const History history = testing::random_history(recipe).history;
  const Options options{.timeout = 2, .witness = false, .shrink = false};
  Techniques techniques{.monitors = false};
  if (off != nullptr) techniques.*off = false;
  for (auto _ : state) {
    const Result result =
        testing::check_with(techniques, bind_builtin(recipe.model, history), options);
    state.SetIterationTime(result.search_seconds);
    state.SetLabel(std::string(to_string(result.verdict)));
    state.counters["steps"] = static_cast<double>(result.steps);
  }
}

[[maybe_unused]] const bool search_shapes_registered = [] {
  const std::pair<std::string, testing::Recipe> shapes[] = {
      {"long", {.calls = 100'000, .clients = 5, .values = 5}},
      {"many_keys", {.calls = 1'000'000, .clients = 50, .keys = 1000, .values = 5}},
      {"wide", {.calls = 5000, .clients = 60, .values = 12}},
      {"unique", {.calls = 20'000, .clients = 30, .values = 0, .unanswered = 0.02}},
      {"crashy", {.calls = 20'000, .clients = 15, .values = 40, .unanswered = 0.1}},
      {"spoiled",
       {.calls = 50'000, .clients = 12, .values = 40, .unanswered = 0.005, .corruptions = 3}},
      {"refuted",
       {.calls = 20'000, .clients = 30, .values = 0, .unanswered = 0.02, .corruptions = 1}},
      {"appends", {.model = "kv", .calls = 5000, .clients = 20, .values = 0, .unanswered = 0.02}},
      {"transactions",
       {.model = "multi-register", .calls = 3000, .clients = 6, .unanswered = 0.05}},
      {"counter", {.model = "counter", .calls = 2000, .clients = 10, .unanswered = 0.02}},
  };
  std::vector<std::pair<std::string, bool Techniques::*>> variants = {{"all", nullptr}};
  for (const Switch each : switches)
    variants.emplace_back(std::string("without_") + each.name, each.on);
  for (const auto& [shape, recipe] : shapes) {
    for (const auto& [variant, off] : variants) {
      std::string name = "search/" + shape;
      benchmark::RegisterBenchmark(name.append("/").append(variant).c_str(), search_shape, recipe,
                                   off)
          ->UseManualTime()
          ->Iterations(1)
          ->Unit(benchmark::kMillisecond);
    }
  }
  return true;
}();

}  // namespace
}  // namespace plumbline
