// Reading each spelling of a history from memory, on one thread and on all.

#include <random>
#include <string>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <plumbline/checker.hpp>
#include <plumbline/formats.hpp>

namespace plumbline {
namespace {

enum class Spelling : std::uint8_t { json_lines, edn, text, ess, indented_ess };

/// Ten clients, which all invoke and then all complete.
std::string jepsen_file(std::int64_t calls, Spelling spelling) {
  constexpr int clients = 10;
  const bool json = spelling == Spelling::json_lines;
  std::mt19937 random(1);
  std::string text;
  for (std::int64_t round = 0; round < calls / clients; ++round) {
    const std::uint32_t writers = random();
    const std::uint32_t keys = random();
    for (int event = 0; event < 2 * clients; ++event) {
      const int process = event % clients;
      const bool write = (writers >> process & 1) != 0;
      const char* type = event < clients ? "invoke" : "ok";
      const char* function = write ? "write" : "read";
      const std::string value = fmt::format("[{}{}{}]", (keys >> process) % 1000, json ? ',' : ' ',
                                            write || event >= clients ? std::to_string(keys % 5)
                                            : json                    ? "null"
                                                                      : "nil");
      const char* layout =
          json ? "{{\"process\":{},\"type\":\"{}\",\"f\":\"{}\",\"value\":{},\"time\":{}}}\n"
          : spelling == Spelling::edn ? "{{:process {}, :type :{}, :f :{}, :value {}, :time {}}}\n"
                                      : "{}\t:{}\t:{}\t{}\n";
      text +=
          fmt::format(fmt::runtime(layout), process, type, function, value, round * 99991 + event);
    }
  }
  return text;
}

/// Ids and subjects are in no order, which is the costly case for both.
std::string ess_file(std::int64_t calls, Spelling spelling) {
  std::mt19937 random(1);
  const char* gap = spelling == Spelling::ess ? "" : "\n      ";
  std::string text =
      R"({"format":"ess-history/1","history_id":"00000000-0000-4000-8000-000000000001",)"
      R"("spec_digest":"0123456789abcdef","seed":1,"clients":32,"operations":[)";
  for (std::int64_t call = 0; call < calls; ++call) {
    text += fmt::format(
        R"({0}{{{0}"operation_id":"{1:08x}-0000-4000-8000-{2:012x}",{0}"client":{3},)"
        R"({0}"command":"shop.order.Command{4}",{0}"subject_key":"00000002-0000-4000-8000-{5:012x}",)"
        R"({0}"invoked_at":{6},{0}"returned_at":{7},{0}"completion":"Returned",)"
        R"({0}"outcome":"accepted"}},)",
        gap, random(), call, call % 32, random() % 4, random() % (1 + calls / 10), call * 65537,
        call * 65537 + random() % 1000000);
  }
  text.back() = ']';
  return text + "}";
}

void read_spelling(benchmark::State& state, Spelling spelling) {
  const std::int64_t calls = state.range(0);
  const std::string text =
      spelling >= Spelling::ess ? ess_file(calls, spelling) : jepsen_file(calls, spelling);
  with_threads(static_cast<unsigned>(state.range(1)), [&] {
    for ([[maybe_unused]] auto _ : state) benchmark::DoNotOptimize(parse_history(text).size());
  });
  state.SetItemsProcessed(state.iterations() * calls);
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(text.size()));
}

void reading_sizes(benchmark::internal::Benchmark* bench) {
  bench->ArgNames({"calls", "threads"})->Args({100, 0})->Args({500000, 1})->Args({500000, 0});
  bench->UseRealTime()->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(read_spelling, json_lines, Spelling::json_lines)->Apply(reading_sizes);
BENCHMARK_CAPTURE(read_spelling, edn, Spelling::edn)->Apply(reading_sizes);
BENCHMARK_CAPTURE(read_spelling, text, Spelling::text)->Apply(reading_sizes);
BENCHMARK_CAPTURE(read_spelling, ess, Spelling::ess)->Apply(reading_sizes);
BENCHMARK_CAPTURE(read_spelling, indented_ess, Spelling::indented_ess)->Apply(reading_sizes);

}  // namespace
}  // namespace plumbline
