// A live check may be Unknown where the check of the whole history is not, and must otherwise
// agree.

#include <random>
#include <string>

#include <doctest/doctest.h>

#include <plumbline/plumbline.hpp>

#include "live/replay.hpp"
#include "support/paths.hpp"
#include "support/random_history.hpp"

namespace plumbline::testing {
namespace {

struct Agreement {
  unsigned passes = 0;
  unsigned unknown_passes = 0;
  unsigned violations = 0;
  unsigned unknown_violations = 0;

  /// Only histories of which calls were dropped are counted.
  void compare(const Recipe& recipe, std::size_t window) {
    const RandomHistory made = random_history(recipe);
    const auto checker = builtin_checker(recipe.model, made.initial, {.allow_vacuous = true});
    const Result whole = check(*checker, made.history, {.budget = 200'000, .shrink = false});
    if (whole.verdict == Verdict::unknown) return;
    const Followed live = follow(*checker, made.history, window, recipe.seed);
    INFO(recipe.model, " with seed ", recipe.seed, " and a window of ", window, "\n", live.result);
    const bool unknown = live.result.verdict == Verdict::unknown;
    if (!unknown) REQUIRE(live.result.verdict == whole.verdict);
    if (live.result) REQUIRE(live.result.counts.ok == whole.counts.ok);
    if (live.dropped == 0) return;
    ++(whole ? passes : violations);
    (whole ? unknown_passes : unknown_violations) += unknown ? 1 : 0;
  }

  void operator+=(const Agreement& other) {
    passes += other.passes;
    unknown_passes += other.unknown_passes;
    violations += other.violations;
    unknown_violations += other.unknown_violations;
  }
  [[nodiscard]] std::string words() const {
    return "Unknown for " + std::to_string(unknown_passes) + " of " + std::to_string(passes) +
           " passes, and " + std::to_string(unknown_violations) + " of " +
           std::to_string(violations) + " violations";
  }
};

}  // namespace

TEST_CASE("with a window of a few calls, no verdict differs from that of the whole history") {
  Agreement all;
  for (const std::string_view model : builtin_names()) {
    for (unsigned seed = 1; seed <= scaled(150); ++seed) {
      Recipe recipe = small_recipe(std::string(model), seed, 40);
      recipe.clients = std::min(recipe.clients, 4U);
      all.compare(recipe, 1 + seed % 12);
    }
  }
  MESSAGE(all.words());
  CHECK(all.unknown_passes < all.passes / 2);
  CHECK(all.unknown_violations < all.violations);
}

TEST_CASE("with a window of a few hundred calls, most verdicts are still reached") {
  Agreement all;
  for (const std::string_view model : builtin_names()) {
    Agreement own;
    for (unsigned seed = 1; seed <= std::max(scaled(8), 2U); ++seed) {
      std::mt19937_64 random(seed);
      own.compare({.model = std::string(model),
                   .seed = seed,
                   .calls = 1500,
                   .clients = 2 + static_cast<unsigned>(random() % 4),
                   .keys = random() % 3 == 0 ? 3U : 1U,
                   .values = random() % 3 == 0 ? 20U : 0U,
                   .unanswered = random() % 2 == 0 ? 0.01 : 0,
                   .corruptions = seed % 2},
                  300 + random() % 200);
    }
    MESSAGE(model, ": ", own.words());
    all += own;
  }
  MESSAGE(all.words());
  CHECK(all.unknown_passes <= all.passes / 4);
  CHECK(all.unknown_violations <= all.violations / 2);
}

}  // namespace plumbline::testing
