// A user's register against the built-in one's general search, and the cost of recording a call.

#include <memory>

#include <benchmark/benchmark.h>

#include "support/check_with.hpp"
#include "support/random_history.hpp"
#include "user_register.hpp"

namespace plumbline::bench {
namespace {

const Options general_search{.witness = false};

/// The argument is the number of distinct values, or 0 if none is written twice.
History register_history(const benchmark::State& state) {
  const auto values = static_cast<unsigned>(state.range(0));
  return testing::random_history({.calls = 100'000, .clients = 5, .values = values}).history;
}

template <class Check>
void time_checks(benchmark::State& state, std::size_t calls, Check passes) {
  for ([[maybe_unused]] auto _ : state) {
    if (!passes()) state.SkipWithError("the history is linearizable");
  }
  state.SetItemsProcessed(static_cast<std::int64_t>(state.iterations() * calls));
}

void api_builtin_register(benchmark::State& state) {
  const History history = register_history(state);
  time_checks(state, history.size(), [&] {
    return testing::check_with({.monitors = false}, bind_builtin("cas-register", history),
                               general_search);
  });
}
BENCHMARK(api_builtin_register)->Arg(5)->Arg(0)->Unit(benchmark::kMillisecond);

template <class M>
void api_user_register(benchmark::State& state) {
  const auto calls = register_calls(register_history(state));
  time_checks(state, calls.size(), [&] { return check(M{}, calls, general_search); });
}
BENCHMARK(api_user_register<PlainRegister>)->Arg(5)->Arg(0)->Unit(benchmark::kMillisecond);
BENCHMARK(api_user_register<ReadOnlyRegister>)->Arg(5)->Arg(0)->Unit(benchmark::kMillisecond);
BENCHMARK(api_user_register<FullRegister>)->Arg(5)->Arg(0)->Unit(benchmark::kMillisecond);

/// Threads share one recorder and do nothing but record, which is the worst case for its counter.
/// The CPU time is that of one call.
template <class AnyRecorder, class Record>
void time_recording(benchmark::State& state, Record record) {
  static std::unique_ptr<AnyRecorder> recorder;
  if (state.thread_index() == 0) recorder = std::make_unique<AnyRecorder>();
  std::optional<typename AnyRecorder::Client> client;
  std::int64_t value = 0;
  for ([[maybe_unused]] auto _ : state) {
    if (!client) client = recorder->client();
    record(*client, ++value);
  }
  if (state.thread_index() == 0) recorder.reset();
}

void api_record(benchmark::State& state) {
  time_recording<Recorder>(
      state, [](auto& client, std::int64_t value) { client.invoke("write", value, 1).ok(value); });
}
BENCHMARK(api_record)->Iterations(1'000'000)->ThreadRange(1, 2);

void api_record_typed(benchmark::State& state) {
  time_recording<RecorderOf<PlainRegister>>(state, [](auto& client, std::int64_t value) {
    client.invoke({PlainRegister::write, value}).ok(value);
  });
}
BENCHMARK(api_record_typed)->Iterations(1'000'000)->ThreadRange(1, 2);

}  // namespace
}  // namespace plumbline::bench
