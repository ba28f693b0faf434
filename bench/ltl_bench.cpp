// States a second through a monitor, in memory and from a JSON Lines file. The argument is the
// longest that a request waits for its reply.

#include <random>

#include <benchmark/benchmark.h>

#include <plumbline/ltl.hpp>

#include "support/paths.hpp"

namespace plumbline {
namespace {

struct Tick {
  bool ok = true;
  bool request = false;
  bool reply = false;
  std::uint32_t id = 0;
};
using TickFormula = ltl::Formula<Tick>;

constexpr std::uint32_t tick_count = 1'000'000;

std::vector<Tick> ticks(std::uint32_t longest_wait) {
  std::mt19937 random(1);
  std::vector<Tick> trace(tick_count);
  for (Tick& tick : trace) tick.request = random() % 10 < 3;
  for (std::size_t at = 0; at < trace.size(); at += 1 + random() % longest_wait) {
    trace[at].reply = true;
  }
  return trace;
}

/// Requests and replies alternate, and about half of `wait` requests are open at a time.
std::vector<Tick> keyed_ticks(std::uint32_t wait) {
  std::vector<Tick> trace;
  for (std::uint32_t id = 0; trace.size() < tick_count; ++id) {
    trace.push_back({.request = true, .id = id});
    trace.push_back({.reply = true, .id = id - wait / 2});
  }
  return trace;
}

void monitor_all(benchmark::State& state, const TickFormula& formula,
                 const std::vector<Tick>& trace) {
  for ([[maybe_unused]] auto round : state) {
    if (ltl::evaluate(formula, trace).states != trace.size()) state.SkipWithError("stopped early");
  }
  state.SetItemsProcessed(state.iterations() * trace.size());
}

void ltl_invariant(benchmark::State& state) {
  monitor_all(state, ltl::always(&Tick::ok), ticks(10));
}

void ltl_response(benchmark::State& state) {
  monitor_all(state, ltl::leads_to(&Tick::request, &Tick::reply), ticks(state.range(0)));
}

void ltl_deadline(benchmark::State& state) {
  const auto answered = ltl::within(&Tick::reply, state.range(0));
  monitor_all(state, ltl::always(ltl::implies(&Tick::request, answered)), ticks(state.range(0)));
}

void ltl_keyed_response(benchmark::State& state) {
  const auto answered = ltl::bind(&Tick::id, [&](const auto& id) {
    return ltl::within(ltl::all(&Tick::reply, id.equals(&Tick::id)), 2 * state.range(0));
  });
  monitor_all(state, ltl::always(ltl::implies(&Tick::request, answered)),
              keyed_ticks(state.range(0)));
}

/// The second argument adds a deadline on a bound time: 1 as a further test, 2 as an `until`.
void ltl_bound_time(benchmark::State& state) {
  constexpr const char* bodies[] = {"F (reply & id == v)", "F (reply & id == v & time <= t + 9000)",
                                    "time <= t + 9000 U (reply & id == v)"};
  const auto formula = ltl::parse_formula(std::string("G (!reply -> bind v = id, t = time in ") +
                                          bodies[state.range(1)] + ")");
  std::vector<Value> trace;
  for (const Tick& tick : keyed_ticks(state.range(0))) {
    if (trace.size() == tick_count / 5) break;
    trace.push_back(
        Value::object({{"reply", tick.reply}, {"id", tick.id}, {"time", trace.size()}}));
  }
  for ([[maybe_unused]] auto round : state) {
    if (ltl::evaluate(formula, trace).states != trace.size()) state.SkipWithError("stopped early");
  }
  state.SetItemsProcessed(state.iterations() * trace.size());
}

void ltl_file(benchmark::State& state) {
  std::string text;
  for (const Tick& tick : ticks(state.range(0))) {
    append_json(text,
                Value::object({{"ok", tick.ok}, {"request", tick.request}, {"reply", tick.reply}}));
    text += '\n';
  }
  testing::ScratchDirectory directory;
  const std::string path = directory.write("trace.jsonl", text);
  for ([[maybe_unused]] auto round : state) {
    benchmark::DoNotOptimize(ltl::check_trace("G (request -> F reply)", path));
  }
  state.SetItemsProcessed(state.iterations() * tick_count);
}

BENCHMARK(ltl_invariant)->Unit(benchmark::kMillisecond);
BENCHMARK(ltl_response)->Arg(10)->Arg(1000)->Unit(benchmark::kMillisecond);
BENCHMARK(ltl_deadline)->Arg(10)->Arg(1000)->Arg(100'000)->Unit(benchmark::kMillisecond);
BENCHMARK(ltl_keyed_response)->Arg(10)->Arg(1000)->Arg(100'000)->Unit(benchmark::kMillisecond);
BENCHMARK(ltl_bound_time)->ArgsProduct({{1000}, {0, 1, 2}})->Unit(benchmark::kMillisecond);
BENCHMARK(ltl_file)->Arg(1000)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace plumbline
