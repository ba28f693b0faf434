#include <algorithm>
#include <latch>

#include <doctest/doctest.h>

#include <plumbline/formats.hpp>
#include <plumbline/page.hpp>
#include <plumbline/refusal.hpp>

#include "support/model_target.hpp"
#include "support/paths.hpp"
#include "targets.hpp"

namespace plumbline::testing {
namespace {

using exploring::Answer;
using exploring::ConcurrentExploration;
using exploring::Request;

ess::Specification published_specification(const std::string& name) {
  return ess::Specification::load(published_path("ess/specs/" + name + "/ir.json"));
}

/// A specification's target with a fault that shows only among several calls.
class RacyTarget : public ModelTarget {
 public:
  RacyTarget(const ess::Specification& specification, std::string fault)
      : ModelTarget(specification), fault_(std::move(fault)) {}

  std::function<Answer()> invoke(const Request& given) override {
    Request request = given;
    if (fault_ == "unretained" &&
        !std::count(answered_.begin(), answered_.end(), given.correlation)) {
      request.correlation += "/" + std::to_string(++unknown_requests_);
    }
    return [this, request, correlation = given.correlation] {
      if (fault_ == "unretained" && request.correlation == correlation) return Answer{"replayed"};
      Answer answer = execute(request);
      answered_.push_back(correlation);
      if (answer.outcome == "accepted") last_creation_ = request;
      if (!fault_.starts_with("box-lost") || !request.command.ends_with("OpenBox")) return answer;
      if (fault_ == "box-lost-phantom-crate") execute({"pair.core.OpenCrate", "", request.input});
      throw exploring::Indeterminate("the answer was lost");
    };
  }

  void redeliver(const std::string& /*event*/) override {
    if (fault_ == "double-apply") execute(last_creation_);
  }

 private:
  std::string fault_;
  std::vector<std::string> answered_;
  unsigned unknown_requests_ = 0;
  Request last_creation_;
};

ConcurrentExploration run_racy(const std::string& name, const std::string& fault, bool inject) {
  const ess::Specification specification = published_specification(name);
  return explore_concurrently(targets_of<RacyTarget>(specification, fault),
                              {.specification = specification, .seeds = 60},
                              {.inject = inject, .out = ""});
}

ConcurrentExploration run_desk(const std::string& fault, const std::string& out = "") {
  return explore_concurrently(planted_targets("explore.yaml", fault),
                              {.path = published_path("ess/explore/explore.yaml")}, {.out = out});
}

bool has_violation(const ConcurrentExploration& result, const std::string& anomaly = "") {
  return !result && result.failure && result.failure->verdict == Verdict::violation &&
         mentions(to_json(result.failure->report), anomaly);
}

TEST_CASE("faults of the desk under the seeded schedule" * doctest::skip(no_published_files())) {
  const ConcurrentExploration correct = run_desk("correct");
  CHECK_MESSAGE(correct, to_text(correct));
  CHECK(correct.verdicts.size() == 200);
  const ConcurrentExploration lossy = run_desk("answer-lost");
  CHECK_MESSAGE(lossy, to_text(lossy));
  CHECK(lossy.indeterminate > 200);
  CHECK(has_violation(run_desk("stale-read"), "read_your_writes"));

  const ConcurrentExploration partial = run_desk("close-unsupported");
  CHECK_THROWS_AS(assert_explored(partial), exploring::ExplorationFailed);
  CHECK_FALSE(partial.failure);
  CHECK(partial.excluded.at(0).subject == "explore.desk.CloseTicket");
}

TEST_CASE("a violation leaves its history, its shrunk history and its page" *
          doctest::skip(no_published_files())) {
  const ScratchDirectory directory;
  const ConcurrentExploration result = run_desk("lost-update", directory.path("a"));
  REQUIRE(has_violation(result));
  const auto specification = ess::Specification::load(published_path("ess/explore/explore.yaml"));
  for (const std::string& path : {result.failure->history, result.failure->shrunk}) {
    const History history = read_history(path, {specification.digest()});
    CHECK(check(*ess::make_checker(specification), history).verdict == Verdict::violation);
  }
  CHECK(is_lanes_page(file_text(result.failure->page)));
  CHECK(file_text(run_desk("lost-update", directory.path("b")).failure->history) ==
        file_text(result.failure->history));
}

TEST_CASE("faults that only injection shows" * doctest::skip(no_published_files())) {
  const std::pair<std::string, std::string> faults[] = {{"billing", "double-apply"},
                                                        {"retry", "unretained"}};
  for (const auto& [name, fault] : faults) {
    const ConcurrentExploration correct = run_racy(name, "", true);
    CHECK_MESSAGE(correct, to_text(correct));
    CHECK_FALSE(correct.injected.reached.empty());
    CHECK(run_racy(name, fault, false));
    CHECK(has_violation(run_racy(name, fault, true)));
  }
}

TEST_CASE("a lost creation explains a row of its own entity only" *
          doctest::skip(no_published_files())) {
  const ConcurrentExploration lost = run_racy("pair", "box-lost", false);
  CHECK_MESSAGE(lost, to_text(lost));
  CHECK(has_violation(run_racy("pair", "box-lost-phantom-crate", false), "future-read"));
}

TEST_CASE("correct targets pass on the schedule and on real threads") {
  for (const char* file :
       {"corpus/library", "tests/explore/workshop.yaml", "tests/explore/forms.yaml"}) {
    const auto specification = ess::Specification::load(source_path(file));
    for (const bool threads : {false, true}) {
      const auto result = explore_concurrently(
          model_targets(specification), {.specification = specification, .seeds = 40},
          {.clients = 3, .calls = 4, .inject = !threads, .real_threads = threads, .out = ""});
      CHECK_MESSAGE(result, to_text(result));
      CHECK(result.calls == 40 * 14);
    }
  }
}

TEST_CASE("the rounds of 64 colliding clients can still be checked") {
  const auto library = ess::Specification::load(source_path("corpus/library"));
  const auto result = explore_concurrently(
      model_targets(library), {.specification = library, .seed = 8}, {.clients = 64, .out = ""});
  CHECK_MESSAGE(result, to_text(result));
}

TEST_CASE("real threads find a race inside one call") {
  // After the prefix, two calls read the counter before either writes it.
  struct Racing : exploring::Target {
    Answer execute(const Request& /*request*/) override {
      const unsigned seen = counter;
      if (seen == 2) both_have_read.arrive_and_wait();
      counter = seen + 1;
      return {"made", "", {{"r.Made", Value::object({{"id", minted_identity(seen)}})}}};
    }
    std::atomic<unsigned> counter = 0;
    std::latch both_have_read{2};
  };
  const auto specification = ess::Specification::parse(R"(
format: ess/23
system: r
version: v1
domain: r
entities: [{name: r.Row, identity: {name: id, type: Uuid}, lifecycle: {initial: S, states: [S]}}]
events: [{name: r.Made, fields: [{name: id, type: Uuid}]}]
commands:
  - name: r.Make
    input: []
    outcomes: [{name: made, creates: r.Row, instance: id, emits: [r.Made]}]
)");
  CHECK(has_violation(
      explore_concurrently(targets_of<Racing>(), {.specification = specification, .seeds = 3},
                           {.clients = 2, .calls = 1, .real_threads = true, .out = ""})));
}

TEST_CASE("a concurrent run keeps a formula, and refuses restarts") {
  const auto library = ess::Specification::load(source_path("corpus/library"));
  const auto run = [&](exploring::Options options) {
    options.specification = library;
    return explore_concurrently(model_targets(library), options, {.out = ""});
  };
  CHECK(has_violation(run({.seeds = 30, .ltl = R"(G (state != "Withdrawn"))"}), "\"broken\":true"));
  CHECK_THROWS_AS(run({.restart_every = 2}), Refusal);
}

}  // namespace
}  // namespace plumbline::testing
