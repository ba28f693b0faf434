// Importing a call log from a file, with the document discarded, and reading call records for a
// model.

#include <random>
#include <string>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <plumbline/formats.hpp>
#include <plumbline/import.hpp>

#include "support/paths.hpp"

namespace plumbline {
namespace {

/// `modern` has correlation ids that are not UUIDs, and RFC 3339 instants.
std::string call_log(std::int64_t calls, bool modern) {
  std::mt19937 random(1);
  const auto instant = [&](std::int64_t micros) {
    if (!modern) return std::to_string(1'767'225'600'000'000 + micros);
    return fmt::format(R"("2026-01-01T00:{:02}:{:02}.{:06}Z")", micros / 60'000'000,
                       micros / 1'000'000 % 60, micros % 1'000'000);
  };
  std::string log;
  for (std::int64_t call = 0; call < calls; ++call) {
    log += fmt::format(
        R"({{"request_id":"{:08x}{}{:012x}","desk":"desk-{}","call":"library.lending.Borrow",)"
        R"("barcode":"00000002-0000-4000-8000-{:012x}","sent":{},"host":"web-{}","bytes":{},)"
        R"("reply":{{"status":"ok","at":{},"outcome":"lent"}}}})"
        "\n",
        random(), modern ? "/" : "-0000-4000-8000-", call, call % 32, call / 5 + random() % 50,
        instant(call * 100), call % 7, random() % 9999, instant(call * 100 + random() % 5000));
  }
  return log;
}

void import_log(benchmark::State& state, bool modern) {
  testing::ScratchDirectory directory;
  const std::string log = call_log(state.range(0), modern);
  const auto discard = [](std::string_view text) { benchmark::DoNotOptimize(text); };
  const ImportJob job{.log = directory.write("log.jsonl", log),
                      .adapter = testing::source_path("corpus/library-adapter.yaml"),
                      .spec_digest = std::string(64, 'a'),
                      .write = discard,
                      .report_gaps = discard};
  for ([[maybe_unused]] auto _ : state) import_history(job);
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(log.size()));
}

void read_call_records(benchmark::State& state) {
  std::string log;
  for (std::int64_t call = 0; call < state.range(0); ++call) {
    log += fmt::format(
        R"({{"id":"r{0}","client":"c{1}","op":"{2}","key":"k{3}","arg":{0},"result":{0},)"
        R"("start":{4},"end":{5},"status":200}})"
        "\n",
        call, call % 32, call % 3 == 0 ? "SET" : "GET", call % 1000,
        1'767'225'600'000'000 + call * 100, 1'767'225'600'000'070 + call * 100);
  }
  const ReadOptions options{.adapter = testing::source_path("corpus/kv-adapter.yaml")};
  for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(parse_history(log, options));
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(log.size()));
}

void import_sizes(benchmark::internal::Benchmark* suite) {
  suite->Arg(100'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond)->UseRealTime();
}
BENCHMARK(read_call_records)->Apply(import_sizes);
BENCHMARK_CAPTURE(import_log, uuids_and_integers, false)->Apply(import_sizes);
BENCHMARK_CAPTURE(import_log, names_and_dates, true)->Apply(import_sizes);

}  // namespace
}  // namespace plumbline
