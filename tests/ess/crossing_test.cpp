// Small histories in which something other than its own calls bears on a row: references, lost
// creations, bindings, preconditions and an open start.

#include <doctest/doctest.h>

#include "examples.hpp"

namespace plumbline::testing {
namespace {

TEST_CASE("a reference may name any row") {
  const Operation joined{"Join", "m", "joined"};
  const Operation lent{"Lend", "l", "lent"};
  CHECK(library({joined, lent}) == pass);
  CHECK(library({lent, joined}) == violation);
  CHECK(library({joined, {"Lend", "", "barred"}}) == violation);
  CHECK(library({joined, {"Bar", "m", "barred"}, {"Lend", "", "barred"}}) == pass);
  CHECK(library({joined, {"Bar", "m", "barred"}, lent}) == violation);
}

TEST_CASE("a stored reference names one row, whichever it is") {
  const ess::Specification& tasks = own_specification("chores");
  const auto verdict = [&](const Run& run) { return checked(tasks, recorded(tasks, run)).verdict; };
  Run run;
  for (int i = 0; i < 40; ++i) run.push_back({"Add", std::to_string(i), "added"});
  for (int i = 0; i < 39; ++i) run.push_back({"Finish", std::to_string(i), "waiting"});
  run.push_back({"Finish", "39", "finished"});
  for (int i = 0; i < 38; ++i) run.push_back({"Finish", std::to_string(i), "finished"});
  CHECK(verdict(run) == pass);

  const Run three = {{"Add", "a", "added"},
                     {"Add", "b", "added"},
                     {"Add", "c", "added"},
                     {"Finish", "a", "waiting"}};
  const auto then = [&](const Run& more) {
    run = three;
    run.insert(run.end(), more.begin(), more.end());
    return verdict(run);
  };
  CHECK(then({{"Finish", "a", "finished"}}) == violation);
  CHECK(then({{"Finish", "a", "dangling"}}) == violation);
  CHECK(then({{"Finish", "b", "finished"},
              {"Finish", "a", "waiting"},
              {"Finish", "c", "finished"},
              {"Finish", "a", "finished"}}) == pass);
  CHECK(then({{"Finish", "b", "finished"},
              {"Finish", "a", "waiting"},
              {"Finish", "a", "finished"}}) == violation);
  CHECK(then({{"Add", "d", "added"}, {"Finish", "d", "finished"}, {"Finish", "a", "finished"}}) ==
        violation);
}

TEST_CASE("recorded references join only the subjects that they name") {
  const auto lend = [](const std::string& loan, const std::string& member,
                       const std::string& outcome) {
    return Operation{
        "Lend", loan, outcome,
        keys(R"("input":{"member_id":")" + member + R"(","fee":{"amount":1.5,"currency":"EUR"}})")};
  };
  const Value gold = keys(R"("input":{"tier":"Gold"})");
  Run run = {
      {"Join", "m", "joined", gold}, {"Join", "n", "joined", gold},
      {"Join", "o", "joined", gold}, lend("k", "m", "lent"),
      lend("l", "n", "lent"),        {"Bar", "m", "barred", keys(R"("input":{"member_id":"m"})")}};
  const Result result = result_of("library", run);
  CHECK(result.verdict == pass);
  CHECK(result.partitions == 3);
  run.push_back(lend("", "m", "barred"));
  CHECK(library(run) == pass);
  run.push_back(lend("", "n", "barred"));
  CHECK(library(run) == violation);
}

TEST_CASE("rows that are too many to follow do not hide a plain violation") {
  Run run;
  for (int i = 0; i < 40; ++i) run.push_back({"Make", std::to_string(i), "made"});
  run.push_back({"HoldAll", "", "held"});
  run.push_back({"Hold", "7", "not-free"});
  run.push_back({"Hold", "8", "not-free"});
  // It holds at most one row, or else it is `crowded`.
  CHECK(result_of("dials", run).verdict == violation);
  run.pop_back();
  run.push_back({"Hold", "7", "held"});
  const Result result = result_of("dials", run);
  CHECK(result.subject == "7");
  CHECK(result.explanation.value().failing.call == run.size() - 1);
}

TEST_CASE("more cases than are followed give an Unknown that says so") {
  const std::string site = R"({"number":1,"town":"Ely"})";
  Run run = {{"Open", site, "opened"}, {"Stock", site, "stocked"}};
  for (const char* sku : {"a", "b", "c", "d", "e"})
    run.push_back(with_input({"Trace", "", "traced"}, {{"sku", sku}}));
  const Result undecided = result_of("depot", run);
  CAPTURE(undecided);
  CHECK(undecided.limit == Limit::model);
  CHECK(undecided.notes.at(0).find("more cases than are followed") != std::string::npos);
}

TEST_CASE("one lost creation explains one later subject") {
  const Operation use_a{"Grade", "a", "small"};
  const Operation use_b{"Grade", "b", "small"};
  const Operation vacated{"Vacate", "a", "vacated"};
  CHECK(gym({lost_rent, use_a}) == pass);
  CHECK(gym({use_a, lost_rent}) == violation);
  CHECK(gym({lost_rent, use_a, use_b}) == violation);
  CHECK(gym({lost_rent, use_a, lost_rent, use_b}) == pass);
  CHECK(gym({lost_rent, use_a, use_b, lost_rent}) == violation);
  CHECK(gym({lost_rent, lost_rent, vacated, vacated}) == pass);
  CHECK(gym({lost_rent, lost_rent, vacated, vacated, use_b}) == violation);
  CHECK(gym({{"Cut", "", ""}, use_a}) == violation);

  const Result real_fault = result_of("lockers", {lost_rent, use_a, {"Grade", "a", "large"}});
  CHECK(real_fault.explanation.value().failing.call == 2);
}

TEST_CASE("many lost creations leave their subjects apart") {
  Run run;
  for (int i = 0; i < 200; ++i) {
    run.push_back(lost_rent);
    run.push_back({"Grade", std::to_string(i), "small"});
  }
  const Result result = result_of("lockers", run);
  CHECK(result.verdict == pass);
  CHECK(result.partitions == 200);
  run.push_back({"Grade", "one too many", "small"});
  CHECK(gym(run) == violation);
}

TEST_CASE("a log may begin in mid-life") {
  const Run run = {{"Release", "a", "released"}, {"Grade", "a", "large"}};
  CHECK(mistakes(result_of("lockers", run)).find("--open-start") != std::string::npos);
  CHECK(result_of("lockers", run, {.open_start = true}).verdict == pass);
  CHECK(result_of("lockers", {run[0], run[0]}, {.open_start = true}).verdict == violation);
  CHECK(result_of("lockers", {run[1], {"Grade", "a", "small"}}, {.open_start = true}).verdict ==
        violation);
  CHECK(result_of("lockers", {{"Vacate", "a", "vacated"}, run[1]}, {.open_start = true}).verdict ==
        violation);
  CHECK(result_of("library", {{"Lend", "l", "lent"}}, {.open_start = true}).verdict == pass);
  CHECK(result_of("library", {{"Purge", "", "in-use"}}, {.open_start = true}).limit ==
        Limit::model);
}

TEST_CASE("a binding may have fired") {
  const Operation locked{"Lock", "a", "locked"};
  const Operation released{"Release", "a", "released"};
  CHECK(gym({rented_a, locked, released}) == pass);
  CHECK(gym({rented_a, locked, {"Release", "a", "not-checked"}, released, locked, released}) ==
        pass);
  CHECK(gym({rented_a, released}) == violation);
  CHECK(gym({rented_a, {"Rent", "b", "rented"}, locked, {"Release", "b", "released"}}) ==
        violation);
  CHECK(gym({rented_a, locked, released, released}) == violation);
}

TEST_CASE("a binding that is delivered at least once may fire again") {
  const Operation released{"Release", "a", "released"};
  const Run twice = {rented_a, {"Lock", "a", "locked"}, released, released};
  const std::string from_locked = "{name: inspect, from: [Locked]";
  std::string text = file_text(source_path("tests/ess/specs/lockers.yaml"));
  text.replace(text.find(from_locked), from_locked.size(), "{name: inspect, from: [Open, Locked]");
  const ess::Specification repeating = ess::Specification::parse(text);
  CHECK(verdict_of(repeating, twice) == pass);
  CHECK(verdict_of(repeating, {rented_a, released}) == violation);
  text.replace(text.find("at_least_once"), 8, "at_most");
  CHECK(verdict_of(ess::Specification::parse(text), twice) == violation);
}

TEST_CASE("a listed row that no call names needs something that made it") {
  const Operation renamed{"Rename", "a", "renamed"};
  const Operation to_b{"Rename", "a", "renamed", keys(R"("input":{"name":"a","to":"b"})")};
  CHECK(gym({rented_a, to_b, listing("Lockers", R"("b")")}) == pass);
  CHECK(gym({rented_a, to_b, listing("Lockers", R"("b","ghost")")}) == violation);
  CHECK(gym({rented_a, listing("Lockers", R"("a","b")"), to_b}) == violation);
  CHECK(gym({rented_a, renamed, listing("Lockers", R"("b")")}) == pass);
  CHECK(gym({rented_a, listing("Lockers", R"("a","b")"), renamed}) == violation);
  CHECK(gym({rented_a, renamed, listing("Lockers", R"("b","c")")}) != pass);
  CHECK(gym({rented_a, renamed, listing("Lockers", R"("b")"), {"Grade", "c", "small"}}) != pass);
  CHECK(gym({rented_a, renamed, listing("Lockers", ""), {"Grade", "c", "small"}}) != pass);

  const ess::Specification prepared = lockers_with("bindings:", R"(preconditions:
  - {command: gym.Rent, input: {name: staff, deposit: 1000, until: "2030-01-01T00:00:00Z"}}
bindings:)");
  CHECK(verdict_of(prepared, {rented_a, listing("Lockers", R"("a","staff")")}) == pass);
  CHECK(verdict_of(prepared, {rented_a, listing("Lockers", R"("a","ghost")")}) == violation);
  CHECK(verdict_of(prepared, {listing("Lockers", R"("ghost")")}) == Verdict::unknown);
}

TEST_CASE("one lost creation explains one row of a joint search") {
  const Operation joined{"Join", "m", "joined"};
  const Operation lost{"Lend", "", ""};
  const Operation both = listing("Out", R"("k","l")");
  CHECK(library({joined, lost, listing("Out", R"("k")")}) == pass);
  CHECK(library({joined, lost, lost, both}) == pass);
  CHECK(library({joined, lost, both}) == violation);
  CHECK(library({joined, lost, {"Renew", "k", "renewed"}, both}) != pass);
  CHECK(library({joined, lost, {"HandIn", "k", "damaged"}, {"HandIn", "l", "damaged"}, both}) !=
        pass);
  CHECK(library({joined, lost, {"Renew", "k", ""}, {"Renew", "l", ""}, both}) != pass);
  CHECK(library({lost, listing("Out", R"("k")"), joined}) == violation);
}

TEST_CASE("a new key joins the old subject to the new") {
  const Operation renamed{"Rename", "a", "renamed"};
  const Operation to_b{"Rename", "a", "renamed", keys(R"("input":{"name":"a","to":"b"})")};
  CHECK(gym({rented_a, renamed, {"Vacate", "b", "vacated"}}) == pass);
  CHECK(gym({rented_a, renamed, {"Vacate", "b", "vacated"}, {"Vacate", "a", "vacated"}}) ==
        violation);
  CHECK(gym({rented_a, to_b, {"Vacate", "b", "vacated"}}) == pass);
  CHECK(gym({rented_a, to_b, {"Vacate", "c", "vacated"}}) == violation);
}

TEST_CASE("a history may begin before or after the preconditions") {
  const ess::Specification prepared = lockers_with("bindings:", R"(preconditions:
  - {command: gym.Rent, input: {name: staff, deposit: 1000, until: "2030-01-01T00:00:00Z"}}
bindings:)");
  const auto verdict = [&](const Run& run) {
    return checked(prepared, recorded(prepared, run)).verdict;
  };
  CHECK(verdict({{"Grade", "staff", "large"}}) == pass);
  CHECK(verdict({{"Rent", "staff", "rented"}}) == pass);
  CHECK(verdict({{"Grade", "staff", "small"}}) == violation);
  CHECK(verdict({{"Grade", "a", "large"}}) == violation);
}

}  // namespace
}  // namespace plumbline::testing
