// Checking histories with many view reads, against only reading their text.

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

/// Writes an ess-history document of eight clients, whose calls overlap a few at a time.
class Document {
 public:
  /// `more` is empty, or members that each follow a comma.
  void add(const std::string& name, const std::string& subject, const char* outcome,
           const std::string& more) {
    const std::int64_t point = 100 + 10 * ++call_;
    text_ += fmt::format(
        R"({{"operation_id":"00000001-0000-4000-8000-{:012x}","client":{},"command":"{}",)"
        R"("subject_key":"{}","invoked_at":{},"returned_at":{},"completion":"Returned","outcome":"{}"{}}},)",
        call_, call_ % 8, name, subject, point - random_() % 39, point + random_() % 39, outcome,
        more);
  }
  std::string finish() {
    text_.back() = ']';
    return text_ + "}";
  }

 private:
  std::mt19937 random_;
  std::int64_t call_ = 0;
  std::string text_ =
      R"({"format":"ess-history/3","history_id":"00000000-0000-4000-8000-000000000001",)"
      R"("spec_digest":"0123456789abcdef","seed":1,"clients":8,"operations":[)";
};

std::string rows_member(const std::set<std::string>& rows) {
  return ",\"rows\":" + to_json(Value::array({rows.begin(), rows.end()}));
}

/// Takes 32 copies at a time through the same five commands. Every eleventh call is a read.
std::string library_with_reads(std::int64_t commands) {
  constexpr std::array<std::pair<const char*, const char*>, 5> life = {{{"AddCopy", "added"},
                                                                        {"Borrow", "lent"},
                                                                        {"Borrow", "unavailable"},
                                                                        {"Return", "returned"},
                                                                        {"Withdraw", "withdrawn"}}};
  std::mt19937 random(1);
  Document document;
  const std::string domain = "library.lending.";
  std::array<std::pair<std::string, std::size_t>, 32> copies;
  std::set<std::string> lent;
  for (std::int64_t command = 0; command < commands; ++command) {
    auto& [barcode, stage] = copies[random() % copies.size()];
    if (stage == 0) barcode = fmt::format("00000002-0000-4000-8000-{:012x}", command);
    document.add(domain + life[stage].first, barcode, life[stage].second, "");
    if (stage == 1) lent.insert(barcode);
    if (stage == 3) lent.erase(barcode);
    stage = (stage + 1) % life.size();
    if (command % 10 != 0) continue;
    document.add(domain + "OnLoan", "", "read", rows_member(lent));
  }
  return document.finish();
}

ess::Specification library() {
  return ess::Specification::load(testing::source_path("corpus/library"));
}

/// Each customer places four orders, which stay open. Two reads list them, and no two reads have
/// the same parameters.
std::string shop_with_lookups(std::int64_t calls) {
  Document document;
  for (std::int64_t number = 0; number < calls / 7; ++number) {
    const std::string who = fmt::format("c{}", number);
    document.add("shop.stock.Register", who, "registered", R"(,"input":{})");
    std::set<std::string> orders;
    while (orders.size() < 4) {
      document.add("shop.stock.PlaceOrder",
                   *orders.insert(fmt::format("o{}-{}", number, orders.size())).first, "placed",
                   fmt::format(R"(,"input":{{"customer_id":"{}","total":5}})", who));
    }
    for (const std::int64_t least : {-number, -number - 1}) {
      document.add(
          "shop.stock.OrdersOf", "", "read",
          fmt::format(R"(,"input":{{"who":"{}","least":{}}})", who, least) + rows_member(orders));
    }
  }
  return document.finish();
}

ess::Specification shop() {
  const auto text = [](const std::string& file) {
    return testing::file_text(testing::source_path("bench/workloads/shop/" + file));
  };
  return ess::Specification::parse(text("system.yaml") + text("stock.yaml") + R"(
  - name: shop.stock.OrdersOf
    source: shop.stock.Order
    consistency: read_your_writes
    params: [{name: who, type: shop.stock.CustomerId}, {name: least, type: Integer}]
    filter: [state == Placed, customer_id == param.who, total >= param.least]
    fields: [{name: order_id, type: shop.stock.OrderId}]
)");
}

void view_reads(benchmark::State& state, ess::Specification (*specification)(),
                std::string (*history_of)(std::int64_t), bool check_too) {
  const std::string text = history_of(state.range(0));
  const auto checker = ess::make_checker(specification());
  for ([[maybe_unused]] auto _ : state) {
    const History history = parse_history(text);
    if (check_too && !check(*checker, history, {.witness = false})) state.SkipWithError("no pass");
  }
}

void view_sizes(benchmark::internal::Benchmark* suite) {
  suite->Arg(100'000)->Arg(1'000'000)->Unit(benchmark::kMillisecond)->UseRealTime();
}
BENCHMARK_CAPTURE(view_reads, read_only, library, library_with_reads, false)->Apply(view_sizes);
BENCHMARK_CAPTURE(view_reads, read_and_check, library, library_with_reads, true)->Apply(view_sizes);
BENCHMARK_CAPTURE(view_reads, lookups_read_only, shop, shop_with_lookups, false)->Apply(view_sizes);
BENCHMARK_CAPTURE(view_reads, lookups_read_and_check, shop, shop_with_lookups, true)
    ->Apply(view_sizes);

}  // namespace
}  // namespace plumbline
