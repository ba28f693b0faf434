#include <sstream>

#include <doctest/doctest.h>

#include <plumbline/builtin.hpp>
#include <plumbline/ess.hpp>
#include <plumbline/formats.hpp>
#include <plumbline/report.hpp>

#include "properties.hpp"
#include "support/paths.hpp"
#include "support/random_history.hpp"

namespace plumbline::testing {
namespace {

/// The file of the shrunk history is a violation too.
void check_written(const std::string& name, const BoundModel& model, const Result& result,
                   const std::optional<Value>& initial) {
  const Shrunk& shrunk = *result.explanation->shrunk;
  const std::vector<Entry> calls = entries_of(shrunk);
  const History again = parse_history(history_text(model.history(), calls), {.independent = false});
  const auto bound = bind_builtin(name, again, shrunk.initial ? shrunk.initial : initial);
  CHECK(checked(*bound, {.shrink = false}).verdict == Verdict::violation);
}

void check_random(const Recipe& recipe, Sizes& sizes) {
  const RandomHistory random = random_history(recipe);
  const auto model = bind_builtin(recipe.model, random.history, random.initial);
  const Result result = checked(*model, {.budget = 2'000'000});
  if (result.verdict != Verdict::violation) return;
  INFO(recipe.model, ", seed ", recipe.seed, ", ", recipe.calls, " calls");
  CHECK(broken_promise(*model, result) == "");
  check_written(recipe.model, *model, result, random.initial);
  sizes.add(result);
}

TEST_CASE("small violations of every model shrink as promised") {
  for (const std::string_view name : builtin_names()) {
    Sizes sizes;
    for (unsigned seed = 1; seed <= scaled(400); ++seed) {
      check_random(small_recipe(std::string(name), seed, 10), sizes);
    }
    MESSAGE(name, ": ", sizes.summary());
    CHECK(sizes.count() > scaled(20));
    CHECK(sizes.median() <= 5);
  }
}

TEST_CASE("longer violations of every model shrink as promised") {
  for (const std::string_view name : builtin_names()) {
    Sizes sizes;
    for (unsigned seed = 1; seed <= scaled(30); ++seed) {
      const bool forgets = name.ends_with("register") || name == "kv" || name == "mutex";
      check_random({.model = std::string(name),
                    .seed = seed,
                    .calls = forgets ? 250U : 24U,
                    .clients = 2 + seed % 3,
                    .values = seed % 2 == 0 ? 0U : 4U,
                    .unanswered = seed % 5 < 2 ? 0.03 : 0,
                    .clock = seed % 4 == 0 ? 3U : 0U,
                    .corruptions = 2,
                    .whole_reads = name == "set" && seed % 3 == 0},
                   sizes);
    }
    MESSAGE(name, ": ", sizes.summary());
    CHECK(sizes.largest() <= 30);
  }
}

TEST_CASE("violations among thousands of calls shrink to a screenful") {
  for (const std::string_view name : builtin_names()) {
    Sizes sizes;
    for (unsigned seed = 1; seed <= scaled(4); ++seed) {
      check_random({.model = std::string(name),
                    .seed = seed,
                    .calls = 2000,
                    .clients = 2 + seed % 4,
                    .values = seed % 2 == 0 ? 0U : 6U,
                    .unanswered = seed % 3 == 0 ? 0.005 : 0,
                    .corruptions = 2},
                   sizes);
    }
    MESSAGE(name, ": ", sizes.summary());
    CHECK(sizes.largest() <= 30);
  }
}

TEST_CASE("a stated state shortens a violation that spends the budget of shrinking") {
  const RandomHistory random = random_history({.model = "priority-queue",
                                               .seed = 7,
                                               .calls = 2000,
                                               .clients = 4,
                                               .values = 6,
                                               .unanswered = 0.002,
                                               .corruptions = 1});
  const auto model = bind_builtin("priority-queue", random.history, random.initial);
  const Result result = checked(*model);
  CHECK(result.explanation.value().shrunk.value().calls.size() <= 12);
  check_written("priority-queue", *model, result, random.initial);
}

TEST_CASE("every published violation shrinks as promised" * doctest::skip(no_published_files())) {
  Sizes sizes;
  std::istringstream rows(file_text(published_path("jepsen/expected.tsv")));
  for (std::string row; std::getline(rows, row);) {
    if (!row.ends_with("Violation")) continue;
    INFO(row);
    std::istringstream words(row);
    std::string file;
    std::string name;
    std::optional<Value> initial;
    words >> file;
    for (std::string flag, value; words >> flag >> value;) {
      if (flag == "--model") name = value;
      if (flag == "--initial") initial = parse_json(value);
    }
    const History history = read_history(published_path("jepsen/" + file));
    const auto model = bind_builtin(name, history, initial);
    const Result result = checked(*model);
    CHECK(broken_promise(*model, result) == "");
    check_written(name, *model, result, initial);
    sizes.add(result);
  }

  const auto specification =
      ess::Specification::load(published_path("ess/histories/register/register.yaml"));
  const History history =
      read_history(published_path("ess/histories/register/not-linearizable.json"));
  Watch watch({});
  const Checked run = ess::make_checker(specification)->run(history, {}, watch);
  CHECK(broken_promise(*run.model, run.result) == "");
  CHECK(entries_of(*run.result.explanation->shrunk) ==
        entries_of(history, run.result.subject_calls));
  sizes.add(run.result);

  MESSAGE("published: ", sizes.summary());
  CHECK(sizes.median() <= 5);
}

}  // namespace
}  // namespace plumbline::testing
