#include <algorithm>
#include <array>
#include <filesystem>

#include <doctest/doctest.h>

#include <plumbline/refusal.hpp>

#include "support/model_target.hpp"
#include "support/paths.hpp"
#include "targets.hpp"

namespace plumbline::testing {
namespace {

using exploring::Exploration;

ess::Specification edited(const std::string& file, const std::string& from = "",
                          const std::string& to = "") {
  std::string text = file_text(source_path("tests/" + file));
  REQUIRE(mentions(text, from));
  return ess::Specification::parse(text.replace(text.find(from), from.size(), to));
}

ess::Specification workshop(const std::string& from = "", const std::string& to = "") {
  return edited("explore/workshop.yaml", from, to);
}

Exploration against_itself(const ess::Specification& specification,
                           exploring::Options options = {.seeds = 30}) {
  options.specification = specification;
  return explore(model_targets(specification), options);
}

std::string refusal_of(const std::function<void()>& run) {
  try {
    run();
  } catch (const Refusal& refusal) {
    return refusal.code();
  }
  return "none";
}

/// The workshop, with a fault that no specification can spell.
class WaywardWorkshop : public ModelTarget {
 public:
  WaywardWorkshop(const ess::Specification& specification, std::string fault)
      : ModelTarget(specification), fault_(std::move(fault)) {}

  void arrange(const std::string& command, const std::string& outcome) override {
    if (fault_ == "cannot-arrange") throw exploring::Unsupported("no carrier to ask");
    if (fault_ != "ignores-arrangement") ModelTarget::arrange(command, outcome);
  }

  exploring::Answer execute(const exploring::Request& given) override {
    exploring::Request request = given;
    const std::int64_t level = request.input["level"].integer();
    if (fault_ == "dial-adds-one" && level > 0) request.input.put("level", level + 1);
    if (fault_ == "throws" && level > 0) throw std::logic_error("out of order");
    exploring::Answer answer = ModelTarget::execute(request);
    if (fault_ == "anonymous" && answer.outcome == "added") answer.events[0].payload.erase("id");
    return answer;
  }

  std::vector<Value> query(const exploring::Query& query) override {
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): the default answer is what is tested.
    if (fault_ == "no-views") return Target::query(query);
    std::vector<Value> rows = ModelTarget::query(query);
    if (fault_ == "repeats-a-row" && rows.size() > 1) rows[0] = rows[1];
    const auto shut = std::find_if(rows.begin(), rows.end(),
                                   [](const Value& row) { return row["label"] == "shut"; });
    if (fault_ == "close-skips-one" && shut != rows.end()) shut->put("label", "new");
    return rows;
  }

 private:
  std::string fault_;
};

Exploration against_wayward(const std::string& fault, bool allow_excluded = false) {
  return explore(targets_of<WaywardWorkshop>(workshop(), fault),
                 {.specification = workshop(), .seeds = 30, .allow_excluded = allow_excluded});
}

TEST_CASE("a correct target passes, with every outcome reached") {
  for (const char* file :
       {"explore/workshop.yaml", "explore/forms.yaml", "ess/specs/chores.yaml"}) {
    const Exploration result = against_itself(edited(file), {.seeds = 30, .restart_every = 7});
    CHECK_MESSAGE(result, to_text(result));
    CHECK(result.excluded.empty());
  }
}

TEST_CASE("whatever the interpreter executes agrees with the explorer") {
  std::vector<std::filesystem::path> paths;
  for (const std::string& root : {source_path("tests/ess/specs"), published_path("ess/specs")}) {
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(root, absent)) {
      const bool compiled = std::filesystem::exists(entry.path() / "ir.json", absent);
      if (compiled) paths.push_back(entry.path() / "ir.json");
      if (entry.path().extension() == ".yaml") paths.push_back(entry.path());
    }
  }
  for (const std::filesystem::path& path : paths) {
    const ess::Specification specification = ess::Specification::load(path);
    const Exploration result = against_itself(specification, {.seeds = scaled(20)});
    INFO(path.string(), "\n", to_text(result));
    CHECK((!result.failure || result.failure->kind == "specification"));
    CHECK(result.executed > 0);
    if (!specification.system().preconditions.empty()) continue;
    const auto interleaved = explore_concurrently(
        model_targets(specification), {.specification = specification, .seeds = scaled(20)},
        {.inject = true, .out = ""});
    CHECK_MESSAGE(std::count(interleaved.verdicts.begin(), interleaved.verdicts.end(),
                             Verdict::violation) == 0,
                  to_text(interleaved));
  }
}

TEST_CASE("a target that follows other rules is caught") {
  struct Fault {
    const char* name;
    const char* from;
    const char* to;
    const char* kind;
    std::size_t shrunk_steps;
  };
  const Fault faults[] = {
      {"state-first", R"(when: label == "")",
       R"(when_subject: {predicate: {all: [state != Closed, input.label == ""]}})", "outcome", 0},
      {"last-refusal", "{name: negative, when: score < 0", "{name: negative, when: score < -99",
       "outcome", 1},
      {"accept-first", "when: score < 2", "when: {all: [score < 2, score > 100]}", "outcome", 1},
      {"again-resumes", "preserves: shop.Job", "moves: shop.Job.resume", "view-field", 0},
      {"paused-relabels", "preserves: shop.Job", "updates: shop.Job, sets: {label: input.label}",
       "view-field", 0},
      {"close-every-team", "team == input.team", "level >= 0", "view-field", 2},
      {"another error", "{name: huge, error: shop.Refused", "{name: huge, error: shop.Lost",
       "error", 1},
      {"no event", "score <= 100, emits: [shop.Changed]", "score <= 100", "events", 1},
      {"another payload", "true}, team: input.team", "true}, team: other", "payload", 1},
  };
  for (const Fault& fault : faults) {
    const Exploration result =
        explore(model_targets(workshop(fault.from, fault.to)), {.specification = workshop()});
    INFO(std::string(fault.name), "\n", to_text(result));
    REQUIRE(result.failure);
    CHECK(result.failure->kind == fault.kind);
    CHECK(result.failure->shrink_complete);
    if (fault.shrunk_steps > 0) CHECK(result.failure->trace.size() == fault.shrunk_steps);
  }
}

TEST_CASE("a wayward target is caught") {
  const std::pair<std::string, std::string> faults[] = {
      {"ignores-arrangement", "outcome"}, {"close-skips-one", "view-field"},
      {"dial-adds-one", "view-field"},    {"throws", "target"},
      {"anonymous", "identity"},          {"repeats-a-row", "view-rows"}};
  for (const auto& fault : faults) {
    const Exploration result = against_wayward(fault.first);
    INFO(fault.first, "\n", to_text(result));
    REQUIRE(result.failure);
    CHECK(result.failure->kind == fault.second);
  }
  CHECK(
      against_wayward("ignores-arrangement").failure->trace.back().ends_with(" [external: lost]"));
}

TEST_CASE("views without identities, and aggregates, are compared by content") {
  const std::array<const char*, 3> faults[] = {
      {"explore/forms.yaml", "code: input.code", "code: XXX"},
      {"ess/specs/library.yaml", "aggregate: {sum: renewals}", "aggregate: {count: {}}"}};
  for (const auto& [file, from, to] : faults) {
    const auto result = explore(model_targets(edited(file, from, to)),
                                {.specification = edited(file), .view_timeout = 0.01});
    REQUIRE(result.failure);
    CHECK(result.failure->kind == "view-field");
  }
}

TEST_CASE("nothing is left out silently") {
  const Exploration unarranged = against_wayward("cannot-arrange");
  CHECK_FALSE(unarranged);
  CHECK(unarranged.external.at(0).reach == "unarrangeable");
  CHECK(against_wayward("cannot-arrange", true));

  const Exploration viewless = against_wayward("no-views");
  CHECK(viewless);
  CHECK(viewless.excluded.at(0).subject == "shop.Jobs");

  const Exploration subset =
      against_itself(workshop(), {.allow_excluded = true, .ess_subset = true});
  CHECK(subset.excluded.at(0).reason == "no actor may send it");
  CHECK(subset.problems == std::vector<std::string>{"no command was sent"});

  const Exploration starved =
      against_itself(edited("explore/forms.yaml", "value.count >= 3", "value.count < 0"));
  CHECK_FALSE(starved);
  REQUIRE(starved.exhausted.size() == 2);
  CHECK(mentions(starved.exhausted[1], "`code`"));
}

TEST_CASE("an invariant that cannot be evaluated is no pass") {
  const ess::Specification vague = workshop("level: 0}", "level: {generated: true}}");
  const Exploration result = against_itself(vague);
  CHECK(mentions(result.undetermined.at(0), "level >= 0"));
  CHECK(result.problems == std::vector<std::string>{"1 invariant(s) could not be evaluated"});
  CHECK(against_itself(vague, {.seeds = 30, .allow_excluded = true}));
}

TEST_CASE("an early failure does not also complain of the outcomes that it kept from the run") {
  const Exploration result = against_wayward("anonymous");
  CHECK_FALSE(result.unreached.empty());
  REQUIRE(result.problems.size() == 1);
  CHECK(result.problems[0].starts_with("seed 1: identity"));
}

TEST_CASE("a broken invariant is a defect of the specification") {
  const Exploration result = against_itself(workshop("when: level < 0", "when: level < -5"));
  REQUIRE(result.failure);
  CHECK(result.failure->kind == "specification");
  CHECK(result.failure->trace.size() == 2);
}

TEST_CASE("shrinking stops after 1,000 replays") {
  struct Tiring : ModelTarget {
    using ModelTarget::ModelTarget;
    exploring::Answer execute(const exploring::Request& request) override {
      return ++calls < 1002 ? ModelTarget::execute(request) : exploring::Answer{};
    }
    int calls = 0;
  };
  const auto ping = ess::Specification::parse(
      "{format: ess/23, system: p, version: v1, domain: p, commands: [{name: p.Ping, input: [], "
      "outcomes: [{name: pong}]}]}");
  int targets = 0;
  const auto make = [&] { return ++targets, std::make_unique<Tiring>(ping); };
  const Exploration result = exploring::explore(make, {.specification = ping, .steps = 2000});
  REQUIRE(result.failure);
  CHECK_FALSE(result.failure->shrink_complete);
  CHECK(targets == 1001);
}

TEST_CASE("a formula is held to the states of each row") {
  const auto keeping = [](const char* formula) {
    return against_itself(workshop(), {.seeds = 30, .ltl = formula});
  };
  CHECK(keeping(R"(G (state == "Closed" -> G (state == "Closed")))"));
  const Exploration broken = keeping(R"(G (state == "Paused" -> next.state != "Closed"))");
  REQUIRE(broken.failure);
  CHECK(broken.failure->kind == "formula");
  CHECK(broken.failure->formula["previous"]["state"] == "Paused");
  CHECK(refusal_of([&] { keeping(R"(F (state == "Closed"))"); }) == "ltl.never-false");
  CHECK(refusal_of([&] { keeping("G (colour == 1)"); }) == "ltl.state");
}

TEST_CASE("preconditions run first, outside the trace and the counts") {
  const auto prepared = [](const std::string& input) {
    return workshop("types:", "preconditions: [{command: shop.Add, input: " + input + "}]\ntypes:");
  };
  const Exploration result =
      explore(targets_of<WaywardWorkshop>(workshop(), std::string("dial-adds-one")),
              {.specification = prepared("{team: a}")});
  REQUIRE(result.failure);
  CHECK(result.failure->trace.size() == 1);
  CHECK(refusal_of([&] {
          explore(targets_of<WaywardWorkshop>(workshop(), std::string("anonymous")),
                  {.specification = prepared("{team: a}")});
        }) == "explore.precondition");
}

TEST_CASE("an ir.json must match the suite beside it") {
  ScratchDirectory directory;
  const ess::Specification specification = workshop();
  const std::string path = directory.write("ir.json", to_json(specification.ir()) + "\n");
  const auto with_suite = [&](const std::string& text) {
    directory.write("suite.json", text);
    return refusal_of([&] { explore(model_targets(specification), {.path = path, .seeds = 1}); });
  };
  CHECK(with_suite(R"({"provenance": {"spec_digest": ")" + specification.digest() + "\"}}") ==
        "none");
  CHECK(with_suite(R"({"provenance": {"spec_digest": "00"}})") == "explore.digest-mismatch");
  CHECK(with_suite("{") == "explore.suite-unreadable");
}

}  // namespace
}  // namespace plumbline::testing
