// Holds the whole ESS checker, and its shards, to the plain shop on random histories.

#include <algorithm>
#include <map>
#include <random>
#include <span>

#include <doctest/doctest.h>

#include "shard.hpp"
#include "shop_history.hpp"

namespace plumbline::testing {
namespace {

/// Leaves out the commands that took effect first.
ShopCalls without_prefix(ShopCalls calls, std::size_t count) {
  calls.erase(calls.begin(), calls.begin() + static_cast<std::ptrdiff_t>(count));
  return calls;
}

/// As a recorder writes a call that timed out, with no subject for a generated identity.
ShopCalls without_answer(ShopCalls calls, std::size_t position) {
  ShopCall& call = calls[position];
  call.outcome.clear();
  call.rows.clear();
  if (call.name == "Register" || call.name == "PlaceOrder") call.subject.clear();
  return calls;
}

TEST_CASE("small shop histories, and all that record less, have the verdict of a brute force") {
  const ess::Specification shop = shop_plus(more_views);
  std::map<Verdict, unsigned> seen;
  for (unsigned seed = 0; seed < scaled(150); ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    ShopCalls calls = random_shop_run(4 + static_cast<int>(seed % 4), seed % 3, random);
    if (random() % 3 != 0) spoil(calls, random);
    const auto passes = [&](const ShopCalls& some, bool open_start) {
      const Result result = check_shop(shop, some, {.settle = 0, .open_start = open_start});
      const bool explained = shop_explains(some, open_start);
      CAPTURE(shop_document(shop, some));
      CAPTURE(open_start);
      CAPTURE(result);
      CHECK(result.verdict != (explained ? Verdict::violation : Verdict::linearizable));
      ++seen[result.verdict];
      return explained;
    };
    const bool whole = passes(calls, false);
    const ShopCalls lost = without_answer(calls, random() % calls.size());
    const ShopCalls later = without_prefix(calls, 1 + random() % 2);
    CHECK(passes(without_inputs(calls), false) >= whole);
    CHECK(passes(lost, false) >= whole);
    passes(without_inputs(lost), false);
    passes(later, true);
    passes(without_inputs(later), true);
  }
  CHECK(seen[Verdict::violation] > 0);
  CHECK(seen[Verdict::unknown] * 50 < seen[Verdict::linearizable]);
}

/// Leaves out the first calls of a witness.
ShopCalls rotated(const ShopCalls& calls, std::span<const CallId> first) {
  ShopCalls rest;
  for (CallId call = 0; call < calls.size(); ++call) {
    if (std::ranges::count(first, call) == 0) rest.push_back(calls[call]);
  }
  return rest;
}

TEST_CASE("a longer shop history that passes is no violation once it records less") {
  const ess::Specification shop = shop_plus(more_views);
  unsigned passed = 0;
  for (unsigned seed = 0; seed < scaled(30); ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    ShopCalls calls = random_shop_run(40, 4, random);
    if (seed % 2 == 0) spoil(calls, random);
    const Result whole = check_shop(shop, calls);
    if (!whole) continue;
    ++passed;
    const auto verdict = [&](const ShopCalls& some, bool open_start) {
      return check(*ess::make_checker(shop, {.settle = 0, .open_start = open_start}),
                   parse_history(shop_document(shop, some)), {.budget = 5000, .shrink = false})
          .verdict;
    };
    CHECK(verdict(without_inputs(calls), false) != Verdict::violation);
    CHECK(verdict(without_answer(calls, random() % calls.size()), false) != Verdict::violation);
    CHECK(verdict(rotated(calls, std::span(whole.order).first(random() % whole.order.size())),
                  true) != Verdict::violation);
  }
  CHECK(passed > 0);
}

/// The reports of three shards, and last what they merge into.
std::vector<Value> sharded(const ess::Specification& shop, const ShopCalls& calls,
                           const ess::CheckOptions& options) {
  ScratchDirectory scratch;
  const std::string path = scratch.write("history", shop_document(shop, calls));
  const FileCheck how{.checker = ess::make_checker(shop, options),
                      .specification = shop,
                      .options = {.shrink = false}};
  std::vector<Value> reports;
  std::vector<std::string> paths;
  for (const std::uint32_t index : {1, 2, 3}) {
    const Shard shard{.index = index, .count = 3, .open_start = options.open_start};
    reports.push_back(check_share(path, how, shard, {}).report);
    paths.push_back(scratch.write(std::to_string(index), to_json(reports.back()) + "\n"));
  }
  reports.push_back(merge_shards(paths).reports.at(0));
  return reports;
}

TEST_CASE("the shards of a shop history merge into the report of the whole") {
  const ess::Specification shop = shop_plus(more_views);
  std::map<Verdict, unsigned> seen;
  unsigned spread = 0;
  for (unsigned seed = 0; seed < scaled(60); ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const ess::CheckOptions options{.settle = 0, .open_start = seed % 5 == 4};
    ShopCalls calls = random_shop_run(seed % 5 < 3 ? 24 : 9, 6, random);
    if (seed % 2 == 0) spoil(calls, random);
    if (options.open_start) calls = without_prefix(calls, 2);
    if (seed % 5 == 3) calls = without_inputs(calls);
    const Result whole = check_shop(shop, calls, options);
    if (whole.verdict == Verdict::unknown) continue;
    const std::vector<Value> reports = sharded(shop, calls, options);
    const Value& merged = reports.back();
    CAPTURE(shop_document(shop, calls));
    CAPTURE(to_json(merged));
    CHECK(merged["verdict"].text() == to_string(whole.verdict));
    CHECK(merged["operations"].integer() == std::ssize(calls));
    if (whole) {
      CHECK(merged["reads_judged"].integer() == whole.reads_judged);
      CHECK(merged["not_judged"].items().size() == whole.not_judged.size());
    }
    ++seen[whole.verdict];
    spread += reports[2]["operations"].integer() > 0 ? 1 : 0;
  }
  CHECK((seen.size() == 2 || scaled_down()));
  CHECK(spread >= seen[Verdict::linearizable] / 2);
}

TEST_CASE("no shard holds a view to converge before the last unanswered call was invoked") {
  ShopCalls calls;
  for (const char* sku : {"p0", "p1", "p2", "p3", "p4", "p5"})
    calls.push_back({0, "AddProduct", sku, "added"});
  calls.insert(calls.begin() + 1, {1, "Restock", "p0"});
  calls.push_back({2, "Catalogue", "", "read"});
  calls.push_back({0, "Restock", "p1"});
  CHECK(sharded(shop_plus(), calls, {.settle = 0}).back()["verdict"].text() == "Linearizable");
}

}  // namespace
}  // namespace plumbline::testing
