// Holds the witness search and the refutation on a few rows to runs of the interpreter, on
// specifications whose commands reach other rows, and checks what is said when neither decides.

#include <algorithm>
#include <map>
#include <random>

#include <doctest/doctest.h>

#include "check/model.hpp"
#include "examples.hpp"
#include "search/decide.hpp"

namespace plumbline::testing {
namespace {

const ess::Specification& workload(const std::string& name) {
  static std::map<std::string, ess::Specification> loaded;
  if (!loaded.contains(name))
    loaded.emplace(name,
                   ess::Specification::load(source_path("bench/workloads/" + name + ".yaml")));
  return loaded.at(name);
}

std::string notes_of(const Result& result) {
  std::string all;
  for (const std::string& note : result.notes) all += note;
  return all;
}

Operation booking(const std::string& room, const std::string& made, const std::string& outcome) {
  return with_input({"Book", made, outcome}, {{"room", room}});
}

/// One room is built, and then booked and left many times over.
Run busy_hotel(int bookings) {
  Run run = {{"Build", "r", "built"}};
  for (int i = 0; i < bookings; ++i) {
    const std::string name = "b" + std::to_string(i);
    run.push_back(booking("r", name, "booked"));
    run.push_back(with_input({"Leave", name, "done"}, {{"booking", name}}));
  }
  return run;
}

TEST_CASE("long correct runs pass in a number of steps that follows their length") {
  constexpr int calls = 500;
  for (const std::string name : {"helpdesk", "hotel"}) {
    for (unsigned seed = 0; seed < scaled(8); ++seed) {
      Run run =
          random_run(workload(name),
                     {.calls = calls, .clients = 6, .lost = 0.03, .inputs = seed % 2 == 1}, seed);
      const bool rotated = seed % 4 >= 2;
      if (rotated) {
        // What is kept must come after all that is dropped, for there to be one state between.
        run = random_run(workload(name), {.calls = calls, .clients = 1, .inputs = seed % 2 == 1},
                         seed);
        run.erase(run.begin(), run.begin() + calls / 3);
      }
      const Result result =
          checked(workload(name), recorded(workload(name), run), {.open_start = rotated},
                  {.budget = 400 * calls, .witness = false});
      CAPTURE(name);
      CAPTURE(seed);
      CAPTURE(result);
      CHECK(result.verdict == pass);
    }
  }
}

TEST_CASE("a run with a changed answer has the verdict of the exact search") {
  std::mt19937 random(1);
  std::map<Verdict, int> seen;
  for (const ess::Specification* specification :
       {&workload("helpdesk"), &workload("hotel"), &own_specification("depot")}) {
    const ess::System& system = specification->system();
    for (unsigned seed = 0; seed < scaled(8); ++seed) {
      const bool inputs = seed % 4 != 3 || system.name == "depot";
      Run run = random_run(*specification,
                           {.calls = inputs ? 40 : 12, .lost = 0.05, .inputs = inputs}, seed);
      Operation& changed = run[random() % run.size()];
      const std::vector<ess::Outcome>& outcomes =
          system.commands[ess::index_of(system.commands, changed.command)].outcomes;
      if (!changed.outcome.empty()) changed.outcome = outcomes[random() % outcomes.size()].name;
      changed.more.erase("events");
      const History history = recorded(*specification, run);
      const auto analysis = std::make_shared<ess::Analysis>(*specification, history, false);
      ess::Grouping grouping = analysis->grouping;
      grouping.join_writers(grouping.candidates());
      const ess::Model model(analysis, ess::Approximation::exact, grouping);
      Watch watch({});
      const Verdict exact =
          decide_all(model, model.partitions(), {.budget = 20'000}, watch).verdict;
      if (exact == Verdict::unknown) continue;
      CAPTURE(history_text(history));
      CHECK(checked(*specification, history, {}, {.shrink = false}).verdict == exact);
      ++seen[exact];
    }
  }
  CHECK(seen[pass] > 0);
  if (!scaled_down()) CHECK(seen[violation] > 0);
}

TEST_CASE("the rows that a list names are found as the step needs them") {
  const ess::Specification& depot = own_specification("depot");
  const Run run = random_run(depot, {.calls = 200, .lost = 0.02, .inputs = true}, 1);
  const Result result = checked(depot, recorded(depot, run), {}, {.witness = false});
  CAPTURE(result);
  CHECK(result.verdict == pass);
}

TEST_CASE("a guard on a set of rows is refuted by the members that are known") {
  Run run = busy_hotel(300);
  run.push_back(booking("r", "first", "booked"));
  run.push_back(booking("r", "second", "booked"));
  const History history = recorded(workload("hotel"), run);
  const auto analysis = std::make_shared<ess::Analysis>(workload("hotel"), history, false);
  const ess::Index entity = ess::index_of(analysis->calls.system().entities, "hotel.Booking");
  const auto verdict_on = [&](const char* one, const char* other) {
    const ess::Model few(analysis, {{entity, one}, {entity, other}});
    Watch watch({});
    return decide_all(few, few.partitions(), {}, watch).verdict;
  };
  CHECK(verdict_on("first", "second") == violation);
  CHECK(verdict_on("b7", "second") != violation);
  const Result result = checked(workload("hotel"), history);
  REQUIRE(result.verdict == violation);
  CHECK(result.explanation->failing.call == run.size() - 1);
}

TEST_CASE("a few rows keep the later writers on which a slow guard over a set rests") {
  const ess::Specification specification = ess::Specification::parse(R"(
format: ess/22
system: d
version: v1
domain: d
types: [{name: d.Id, kind: newtype, of: String}]
entities:
  - name: d.Item
    identity: {name: id, type: d.Id}
    fields: [{name: k, type: String}]
    lifecycle: {initial: Open, states: [Open, Done], transitions: [{name: end, from: [Open], to: Done}]}
errors: [{name: d.No, fields: []}]
events: [{name: d.Made, fields: [{name: id, type: d.Id}]}]
commands:
  - name: d.Make
    input: [{name: k, type: String}]
    outcomes:
      - {name: ok, creates: d.Item, instance: id, sets: {k: input.k}, emits: [d.Made], payload: {d.Made: {id: {generated: true}}}}
  - name: d.EndAll
    input: [{name: k, type: String}]
    outcomes: [{name: ok, moves: d.Item.end, instances: {where: k == input.k}}]
  - name: d.Touch
    input: [{name: id, type: d.Id}]
    outcomes: [{name: ok, preserves: d.Item, instance: id}]
  - name: d.Purge
    input: [{name: k, type: String}]
    outcomes:
      - {name: busy, when_related: {entity: d.Item, where: [k == input.k, state == Open], exists: true}, error: d.No}
      - {name: ok, deletes: d.Item, instances: {where: k == input.k}}
)");
  const auto verdict_on_a = [&](const char* ended) {
    const auto at = [](Operation operation, const char* key, Instant invoked, Instant returned) {
      operation.client = static_cast<int>(invoked / 10);
      operation.invoked = invoked;
      operation.returned = returned;
      return key == nullptr ? operation : with_input(operation, {{"k", key}});
    };
    const History history = recorded(
        specification,
        {at({"Make", "a", "ok"}, "x", 10, 15), at({"Purge", "", "ok"}, "x", 20, 99),
         at({"Touch", "a", "ok"}, nullptr, 30, 35), at({"EndAll", "", "ok"}, ended, 50, 55)});
    const ess::Model few(std::make_shared<ess::Analysis>(specification, history, false),
                         {{0, "a"}});
    Watch watch({});
    return decide_all(few, few.partitions(), {}, watch).verdict;
  };
  CHECK(verdict_on_a("x") != violation);
  CHECK(verdict_on_a("y") == violation);
}

TEST_CASE("an Unknown names the hard call and its rows, and gives only advice that applies") {
  for (const bool inputs : {true, false}) {
    Run run = busy_hotel(300);
    run.push_back(booking("r", "", "taken"));
    if (!inputs) {
      for (Operation& operation : run) operation.more.erase("input");
    }
    // No few rows refute this, since any other booking might hold the room.
    const Result result =
        checked(workload("hotel"), recorded(workload("hotel"), run), {}, {.budget = 20'000});
    CAPTURE(result);
    REQUIRE(result.verdict == Verdict::unknown);
    const std::string notes = notes_of(result);
    CHECK(notes.find("-> taken") != std::string::npos);
    CHECK((notes.find("hotel.Room `r`") != std::string::npos) == inputs);
    CHECK((notes.find("Recording inputs") != std::string::npos) == !inputs);
    CHECK(notes.find("--open-start") == std::string::npos);
    CHECK(result.reach.calls_passed >= run.size() - 3);
  }
}

TEST_CASE("a rotated log suggests the open start, whichever call fails first") {
  const Run run = {booking("r", "b", "booked"),
                   with_input({"Close", "r", "done"}, {{"room", "r"}})};
  const Result result = checked(workload("hotel"), recorded(workload("hotel"), run));
  REQUIRE(result.verdict == violation);
  CHECK(result.explanation->failing.call == 0);
  CHECK(mistakes(result).find("--open-start") != std::string::npos);
  CHECK(checked(workload("hotel"), recorded(workload("hotel"), run), {.open_start = true}));
}

}  // namespace
}  // namespace plumbline::testing
