// Small histories of single subjects: their identities, inputs, answers and refusals.

#include <algorithm>
#include <map>
#include <random>
#include <sstream>

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "examples.hpp"

namespace plumbline::testing {
namespace {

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
