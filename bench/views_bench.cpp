// Checking a history in which every eleventh call reads a view, against only reading its text.

#include <random>
#include <set>
#include <string>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <plumbline/ess.hpp>
#include <plumbline/formats.hpp>

#include "support/paths.hpp"

namespace plumbline {
namespace {

/// Eight clients take 32 copies at a time through the same five commands.
std::string library_with_reads(std::int64_t commands) {
  constexpr std::array<std::pair<const char*, const char*>, 5> life = {{{"AddCopy", "added"},
                                                                        {"Borrow", "lent"},
                                                                        {"Borrow", "unavailable"},
                                                                        {"Return", "returned"},
                                                                        {"Withdraw", "withdrawn"}}};
  std::mt19937 random(1);
  std::string text =
      R"({"format":"ess-history/1","history_id":"00000000-0000-4000-8000-000000000001",)"
      R"("spec_digest":"0123456789abcdef","seed":1,"clients":8,"operations":[)";
  std::int64_t call = 0;
  const auto add = [&](const char* name, const std::string& subject, const char* outcome,
                       const std::string& rows) {
    const std::int64_t point = 100 + 10 * ++call;
    text += fmt::format(
        R"({{"operation_id":"00000001-0000-4000-8000-{:012x}","client":{},"command":"library.lending.{}",)"
        R"("subject_key":"{}","invoked_at":{},"returned_at":{},"completion":"Returned","outcome":"{}"{}}},)",
        call, call % 8, name, subject, point - random() % 39, point + random() % 39, outcome, rows);
  };
  std::array<std::pair<std::string, std::size_t>, 32> copies;
  std::set<std::string> lent;
  for (std::int64_t command = 0; command < commands; ++command) {
    auto& [barcode, stage] = copies[random() % copies.size()];
    if (stage == 0) barcode = fmt::format("00000002-0000-4000-8000-{:012x}", command);
    add(life[stage].first, barcode, life[stage].second, "");
    if (stage == 1) lent.insert(barcode);
    if (stage == 3) lent.erase(barcode);
    stage = (stage + 1) % life.size();
    if (command % 10 != 0) continue;
    add("OnLoan", "", "read", ",\"rows\":" + to_json(Value::array({lent.begin(), lent.end()})));
  }
  text.back() = ']';
  return text + "}";
}

void view_reads(benchmark::State& state, bool check_too) {
  const std::string text = library_with_reads(state.range(0));
  const auto checker =
      ess::make_checker(ess::Specification::load(testing::source_path("corpus/library")));
  for ([[maybe_unused]] auto _ : state) {
    const History history = parse_history(text);
    if (check_too && !check(*checker, history, {.witness = false})) state.SkipWithError("no pass");
  }
}

void view_sizes(benchmark::internal::Benchmark* suite) {
  suite->Arg(100'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond)->UseRealTime();
}
BENCHMARK_CAPTURE(view_reads, read_only, false)->Apply(view_sizes);
BENCHMARK_CAPTURE(view_reads, read_and_check, true)->Apply(view_sizes);

}  // namespace
}  // namespace plumbline
