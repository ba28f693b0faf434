#include <algorithm>
#include <map>
#include <random>
#include <sstream>

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <plumbline/refusal.hpp>

#include "recording.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

using Run = std::vector<Operation>;
constexpr Verdict pass = Verdict::linearizable;
constexpr Verdict violation = Verdict::violation;

Result result_of(const std::string& name, const Run& run, const ess::CheckOptions& own = {}) {
  return checked(own_specification(name), recorded(own_specification(name), run), own);
}

Verdict gym(const Run& run) { return result_of("lockers", run).verdict; }
Verdict library(const Run& run) { return result_of("library", run).verdict; }

std::string mistakes(const Result& result) {
  std::string all;
  for (const std::string& mistake : result.explanation.value().mistakes) all += mistake;
  return all;
}

std::string refusal(const ess::Specification& specification, const Run& run) {
  try {
    checked(specification, recorded(specification, run));
  } catch (const Refusal& refused) {
    return refused.code() + ": " + refused.what();
  }
  return "";
}

Value keys(const std::string& members) { return parse_json("{" + members + "}"); }

Operation rent(const std::string& name, int deposit) {
  return {"Rent", name, "rented",
          keys(R"("input":{"name":")" + name + R"(","deposit":)" + std::to_string(deposit) +
               R"(,"until":"2030-01-01T01:00:00+01:00"})")};
}

/// lockers.yaml with some text replaced.
ess::Specification lockers_with(const std::string& old, const std::string& replacement) {
  std::string text = file_text(source_path("tests/ess/specs/lockers.yaml"));
  return ess::Specification::parse(text.replace(text.find(old), old.size(), replacement));
}

Verdict verdict_of(const ess::Specification& specification, const Run& run) {
  return checked(specification, recorded(specification, run)).verdict;
}

Operation listing(const std::string& view, const std::string& rows) {
  return {view, "", "read", keys(R"("rows":[)" + rows + "]")};
}

const Operation rented_a{"Rent", "a", "rented"};
const Operation lost_rent{"Rent", "", ""};

TEST_CASE("a stored input may be any value, but only one") {
  CHECK(gym({rented_a, {"Grade", "a", "large"}, {"Grade", "a", "large"}}) == pass);
  CHECK(gym({rented_a, {"Grade", "a", "small"}}) == pass);
  CHECK(gym({rented_a, {"Grade", "a", "large"}, {"Grade", "a", "small"}}) == violation);
}

TEST_CASE("an identity that the caller chose is the subject") {
  CHECK(gym({rented_a, {"Vacate", "a", "vacated"}, rented_a}) == pass);
  CHECK(gym({rented_a, rented_a}) == violation);
  CHECK(gym({rented_a, {"Rent", "a", "taken"}}) == pass);
  CHECK(gym({rented_a, {"Rent", "b", "taken"}}) == violation);
  CHECK(gym({{"Rent", "", "rented"}, {"Vacate", "", "vacated"}}) == pass);
}

TEST_CASE("a refused creation without a subject may have met any row") {
  const Operation taken{"Rent", "", "taken"};
  CHECK(gym({rented_a, taken}) == pass);
  CHECK(gym({lost_rent, taken}) == pass);
  CHECK(gym({taken, rented_a}) == violation);
  CHECK(gym({rented_a, taken, {"Vacate", "a", "vacated"}}) == pass);
  CHECK(gym({rented_a, {"Vacate", "a", "vacated"}, taken}) == violation);
}

TEST_CASE("a view may list the row whose identity is empty") {
  const Operation read{"Lockers", "", "read", keys(R"("rows":["","a"])")};
  CHECK(gym({{"Rent", "", "rented"}, lost_rent, {"Grade", "a", "small"}, read}) == pass);
  CHECK(gym({lost_rent, {"Grade", "a", "small"}, read}) == violation);
}

TEST_CASE("the empty identity is a subject like any other") {
  std::mt19937 random(1);
  std::map<Verdict, int> seen;
  for (unsigned round = 0; round < scaled(500); ++round) {
    std::vector<unsigned> draws(2 + random() % 5);
    std::generate(draws.begin(), draws.end(), [&] { return random() % 11; });
    const auto named = [&](const std::string& name) {
      const std::string row = '"' + name + '"';
      const Run menu = {lost_rent,
                        lost_rent,
                        lost_rent,
                        {"Rent", name, "rented"},
                        {"Grade", name, "small"},
                        {"Vacate", name, "vacated"},
                        {"Grade", "x", "small"},
                        listing("Lockers", ""),
                        listing("Lockers", row),
                        listing("Lockers", R"("x")"),
                        listing("Lockers", row + R"(,"x")")};
      Run run;
      for (const unsigned draw : draws) run.push_back(menu[draw]);
      return gym(run);
    };
    CAPTURE(fmt::format("{}", fmt::join(draws, " ")));
    const Verdict verdict = named("a");
    REQUIRE(named("") == verdict);
    ++seen[verdict];
  }
  CHECK(seen[pass] > 0);
  CHECK(seen[violation] > 0);
}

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
  const Result undecided = result_of("dials", run);
  CHECK(undecided.limit == Limit::model);
  CHECK(undecided.notes.at(0).find("more cases than are followed") != std::string::npos);
  run.push_back({"Hold", "7", "held"});
  const Result result = result_of("dials", run);
  CHECK(result.subject == "7");
  CHECK(result.explanation.value().failing.call == run.size() - 1);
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

TEST_CASE("answers that only a broken invariant explains are refused") {
  const ess::Specification capped =
      lockers_with("    lifecycle:", "    invariants: [deposit <= 500]\n    lifecycle:");
  CHECK(verdict_of(capped, {rent("a", 500)}) == pass);
  CHECK(verdict_of(capped, {rented_a, {"Grade", "a", "small"}}) == pass);
  for (const Run& run : {Run{rent("a", 501)}, Run{rented_a, {"Grade", "a", "large"}}}) {
    const std::string refused = refusal(capped, run);
    CHECK(refused.starts_with("check.model-undetermined"));
    CHECK(refused.find("breaks an invariant") != std::string::npos);
  }
  CHECK(verdict_of(capped, {rent("a", 501), rent("a", 1)}) == violation);
}

TEST_CASE("a subject must be a value of its identity's type") {
  const ess::Specification prefixed = lockers_with("of: String}", "of: String, prefix: a}");
  CHECK(verdict_of(prefixed, {rented_a}) == pass);
  CHECK(verdict_of(prefixed, {{"Rent", "b", ""}}) == pass);
  CHECK(verdict_of(prefixed, {{"Rent", "b", "rented"}}) == violation);
  CHECK(mistakes(result_of("lockers", {{"Cut", "seven", "cut"}}))
            .find("subject_key that is no valid") != std::string::npos);
}

TEST_CASE("a printed read violation names the client") {
  std::ostringstream printed;
  printed << result_of("lockers", {rented_a, listing("Lockers", "")});
  CHECK(printed.str().find("read violation: client 0,") != std::string::npos);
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

TEST_CASE("a replay needs its request's original answer") {
  const Value retry = keys(R"("retry_of":0)");
  CHECK(gym({{"Cut", "1", "cut"}, {"Cut", "", "again", retry}}) == pass);
  CHECK(gym({{"Cut", "", ""}, {"Cut", "", "again", retry}, {"Lose", "7", "lost"}}) == pass);
  CHECK(gym({{"Cut", "", "again"}, {"Cut", "1", "cut", retry}}) == violation);
  CHECK(gym({{"Cut", "", "again", keys(""), 1, 9}, {"Cut", "1", "cut", retry, 2, 8}}) == pass);
  CHECK(gym({{"Cut", "1", "cut"}, {"Cut", "2", "cut", retry}}) == violation);
  CHECK(gym({{"Cut", "", "again"}}) == violation);

  const Result unlinked = result_of("lockers", {{"Cut", "1", "cut"}, {"Cut", "1", "again"}});
  CHECK(unlinked.limit == Limit::model);
  CHECK(unlinked.notes.at(0).find("retry_of") != std::string::npos);
}

TEST_CASE("an undeclared answer is a violation with a hint") {
  for (const std::string answer : {"gym.Rent.rented", "Rented"}) {
    CHECK(mistakes(result_of("lockers", {{"Rent", "a", answer}})).find("as declared: `rented`") !=
          std::string::npos);
  }
  CHECK(
      mistakes(result_of("lockers", {{"Rent", "a", "ok"}})).find("`negative`, `taken`, `rented`") !=
      std::string::npos);
}

TEST_CASE("identities of any type") {
  const Operation lost_by_input{"Lose", "", "lost", keys(R"("input":{"number":7})")};
  CHECK(gym({{"Cut", "7", "cut"}, {"Lose", "7", "lost"}, {"Lose", "7", "not-out"}}) == pass);
  CHECK(gym({{"Cut", "7", "cut"}, lost_by_input}) == pass);
  CHECK(gym({{"Cut", "8", "cut"}, lost_by_input}) == violation);
  CHECK(gym({{"Cut", "", "cut"}, lost_by_input}) == pass);
  CHECK(gym({{"Cut", "", "cut"}, {"Lose", "", "lost"}}) == pass);
  CHECK(gym({{"Cut", "", "cut"}, {"Lose", "", "lost"}, {"Lose", "", "lost"}}) == violation);
}

TEST_CASE("a recorded input is the only one tried") {
  CHECK(gym({rent("a", 778), {"Grade", "a", "large"}}) == pass);
  CHECK(gym({rent("a", 777), {"Grade", "a", "large"}}) == violation);
  CHECK(gym({rent("a", -1)}) == violation);
  Operation other = rent("b", 1);
  other.subject = "a";
  CHECK(mistakes(result_of("lockers", {other})).find("which is not its subject") !=
        std::string::npos);
  const Operation ill_typed{"Vacate", "a", "no-locker", keys(R"("input":{"name":1})")};
  CHECK(mistakes(result_of("lockers", {ill_typed})).find("no valid gym.Name") != std::string::npos);
}

TEST_CASE("recorded events must be the outcome's") {
  const auto emitting = [](const std::string& events) {
    Operation operation = rent("a", 5);
    operation.more.put("events", parse_json(events));
    return gym({operation});
  };
  CHECK(emitting(R"([{"event":"gym.Rented","payload":{"name":"a","deposit":5}}])") == pass);
  CHECK(emitting(R"([{"event":"gym.Rented","payload":{"name":"a","deposit":6}}])") == violation);
  CHECK(emitting(R"([{"event":"gym.Changed","payload":{}}])") == violation);
  CHECK(emitting("[]") == violation);
}

TEST_CASE("an external branch is open once it is arranged") {
  const Operation arranges{"HandIn", "k", "not-out", keys(R"("arranged":["damaged"])")};
  const Operation damaged{"HandIn", "l", "damaged", keys(R"("arranged":[])")};
  CHECK(library({{"HandIn", "l", "damaged"}}) == pass);
  CHECK(library({arranges, damaged}) == pass);
  CHECK(library({damaged, arranges}) == violation);
}

TEST_CASE("now is the decision time") {
  const auto visit = [](const std::string& outcome, const std::string& time) {
    return Operation{"Visit", "a", outcome, keys(R"("decision_time":"2030-01-01T)" + time + "Z\"")};
  };
  CHECK(gym({rent("a", 1), visit("admitted", "00:05:00"), visit("expired", "00:05:00.001")}) ==
        pass);
  CHECK(gym({rent("a", 1), visit("expired", "00:05:00")}) == violation);
  CHECK(gym({rented_a, visit("admitted", "07:00:00"), visit("expired", "08:00:00")}) == pass);
  CHECK(gym({rented_a, visit("expired", "07:00:00"), visit("admitted", "08:00:00")}) == violation);
  const std::string refused =
      refusal(own_specification("lockers"), {rented_a, {"Visit", "a", "expired"}});
  CHECK(refused.starts_with("check.model-undetermined"));
  CHECK(refused.find("decision_time") != std::string::npos);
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

TEST_CASE("a later construct is refused only when a history needs it") {
  std::string ir = to_json(own_specification("lockers").ir());
  const std::string known = R"({"kind":"unknown_instance"})";
  const ess::Specification later =
      ess::Specification::parse(ir.replace(ir.find(known), known.size(), R"({"kind":"by_lot"})"));
  CHECK(refusal(later, {rented_a}) == "");
  const std::string refused = refusal(later, {rented_a, {"Vacate", "a", "vacated"}});
  CHECK(refused.starts_with(
      "check.model-undetermined: operation 00000000-0000-4000-8000-000000000002"));
  CHECK(refused.find("`by_lot`, from a format after ess/23") != std::string::npos);
  CHECK(refusal(later, {{"Swim", "a", "wet"}}).starts_with("check.unknown-operation"));
}

TEST_CASE("an unknown key of an ir.json is refused by what depends on it") {
  const auto with_key_before = [](const std::string& place) {
    std::string ir = to_json(own_specification("lockers").ir());
    return ess::Specification::parse(ir.insert(ir.find(place), R"("quota":1,)"));
  };
  const Operation lost_key{"Lose", "1", "not-out"};
  for (const std::string place :
       {R"("name":"gym.Locker",)", R"("of":)", R"("name":"deposit")", R"("name":"gym.Rented",)",
        R"("name":"lock",)", R"("kind":"primitive")"}) {
    CAPTURE(place);
    const ess::Specification later = with_key_before(place);
    CHECK(refusal(later, {rented_a}).find("`quota`, from a format after") != std::string::npos);
    CHECK(refusal(later, {lost_key}) == "");
  }
  CHECK(refusal(with_key_before(R"("domains":)"), {lost_key}).find("`quota`") != std::string::npos);
}

TEST_CASE("a conflict names the lifecycle states") {
  const Result result =
      result_of("lockers", {{"Cut", "1", "cut"}, {"Lose", "1", "lost"}, {"Lose", "1", "lost"}});
  const Conflict& conflict = result.explanation.value().conflict.value();
  CHECK(conflict.failing_required == std::vector<std::string>{"Out"});
  CHECK(conflict.failing_supplied == std::vector<std::string>{"Lost"});
  CHECK(result.explanation->reason.find("needs the state Out") != std::string::npos);
}

}  // namespace
}  // namespace plumbline::testing
