// The runs that ESS's own tests pin, and what lies just past them on the same specifications.

#include <algorithm>

#include <doctest/doctest.h>

#include "../../frontends/explore/generators.hpp"
#include "support/paths.hpp"
#include "targets.hpp"

namespace plumbline::testing {
namespace {

Value pinned_runs() { return parse_json(file_text(published_path("ess/explore/pins.json"))); }

exploring::Exploration run_planted(const std::string& file, const std::string& fault,
                                   exploring::Options options = {}) {
  options.path = published_path("ess/explore/" + file);
  options.view_timeout = 0.01;
  return explore(planted_targets(file, fault), options);
}

void check_pinned_failure(const Value& pinned, const exploring::Exploration& result) {
  REQUIRE(result.failure);
  const std::vector<std::string>& trace = result.failure->trace;
  const std::string& last = trace.back();
  for (const Member& pin : pinned.members()) {
    INFO(pin.name);
    const std::string& text = pin.value.text();
    if (pin.name == "messagePrefix") {
      CHECK(result.failure->message.starts_with(text));
    } else if (pin.name == "messageContains") {
      CHECK(mentions(result.failure->message, text));
    } else if (pin.name == "lastCommand") {
      CHECK(last.starts_with(text + " "));
    } else if (pin.name == "lastInputHas") {
      const Value input = parse_json(last.substr(last.find(' ')));
      for (const Member& field : pin.value.members()) CHECK(input[field.name] == field.value);
    } else if (pin.name == "tracePrefixes") {
      REQUIRE(trace.size() == pin.value.items().size());
      for (std::size_t i = 0; i < trace.size(); ++i) {
        CHECK(trace[i].starts_with(pin.value.items()[i].text()));
      }
    } else {
      CHECK(to_value(result)["failure"][pin.name] == pin.value);
    }
  }
}

TEST_CASE("the generators give ESS's outputs") {
  exploring::Mulberry32 draws(1);
  for (const std::uint32_t output :
       {2693262067U, 11749833U, 2265367787U, 4213581821U, 4159151403U}) {
    CHECK(draws.next() == output);
  }
  exploring::SplitMix64 turns(1);
  CHECK(turns.next() == 10451216379200822465U);
  CHECK(turns.next() == 13757245211066428519U);
}

TEST_CASE("every pinned run" * doctest::skip(no_published_files())) {
  const Value pins = pinned_runs();
  int runs = 0;
  for (const Member& file : pins.members()) {
    for (const Value& run : file.value.items()) {
      const Value& given = run["options"];
      exploring::Options options{.allow_excluded = run["allowExcluded"].boolean(),
                                 .ess_subset = true};
      if (given.find("seeds") != nullptr) options.seeds = given["seeds"].integer();
      if (given.find("steps") != nullptr) options.steps = given["steps"].integer();
      options.restart_every = given["restartEvery"].integer();
      const exploring::Exploration result = run_planted(file.name, run["target"].text(), options);
      const Value report = to_value(result);
      INFO(file.name, " ", run["target"].text(), "\n", to_text(result));
      for (const Member& pin : run["expect"].members()) {
        INFO(pin.name);
        if (pin.name == "failure") {
          check_pinned_failure(pin.value, result);
        } else if (pin.name == "absent") {
          for (const Value& key : pin.value.items()) CHECK(report.find(key.text()) == nullptr);
        } else if (pin.name != "assertion") {
          CHECK(report[pin.name] == pin.value);
        } else if (pin.value == "passes") {
          CHECK_NOTHROW(assert_explored(result));
        } else {
          CHECK_THROWS_AS(assert_explored(result), exploring::ExplorationFailed);
        }
      }
      ++runs;
    }
  }
  CHECK(runs == 28);
}

TEST_CASE("a failure is the same past the subset, alone and on threads" *
          doctest::skip(no_published_files())) {
  const std::pair<const char*, std::uint64_t> faults[] = {{"view-cap-5", 43},
                                                          {"wrong-state-applies-sets", 21},
                                                          {"fourth-create-reuses-first", 27},
                                                          {"third-return-refused", 8}};
  for (const auto& [fault, length] : faults) {
    const auto subset = run_planted("explore.yaml", fault, {.ess_subset = true});
    REQUIRE(subset.failure);
    CHECK(subset.failure->original_length == length);
    CHECK(to_text(run_planted("explore.yaml", fault)) == to_text(subset));
    CHECK(to_text(run_planted("explore.yaml", fault, {.independent_targets = true})) ==
          to_text(subset));
    CHECK(to_value(run_planted("explore.yaml", fault, {.seed = subset.failure->seed}))["failure"] ==
          to_value(subset)["failure"]);
  }
}

TEST_CASE("a command refused in one state is reported with it" *
          doctest::skip(no_published_files())) {
  exploring::Options options{.seeds = 30};
  const auto result = run_planted("explore.yaml", "held-close-unsupported", options);
  CHECK_FALSE(result);
  REQUIRE(result.refused.size() == 1);
  CHECK(result.refused[0].state == "Held");
  CHECK(result.refused[0].count > 1);
  options.independent_targets = true;
  CHECK(to_value(run_planted("explore.yaml", "held-close-unsupported", options)) ==
        to_value(result));
  options.allow_excluded = true;
  CHECK(run_planted("explore.yaml", "held-close-unsupported", options));
}

TEST_CASE("rows out of order are caught" * doctest::skip(no_published_files())) {
  const auto result = run_planted("explore.yaml", "unsorted");
  REQUIRE(result.failure);
  CHECK(result.failure->kind == "view-order");
  CHECK(result.failure->trace.size() == 2);
}

TEST_CASE("past the subset, when_related is explored" * doctest::skip(no_published_files())) {
  const auto correct = run_planted("explore-stored-rows.yaml", "correct", {.seeds = 50});
  CHECK_MESSAGE(correct, to_text(correct));
  CHECK(correct.reached.size() == 20);
  const auto faulty = run_planted("explore-stored-rows.yaml", "owner-ignored");
  REQUIRE(faulty.failure);
  CHECK(mentions(faulty.failure->message, "the specification says `no-owner`"));
}

}  // namespace
}  // namespace plumbline::testing
