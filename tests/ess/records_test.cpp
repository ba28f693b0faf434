// Nothing that a history records of a call goes unchecked, and no work on it is unaccounted.

#include <doctest/doctest.h>

#include <plumbline/refusal.hpp>

#include "recording.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

const std::string small_uuid = "abcdef00-0000-4000-8000-000000000001";
const std::string capital_uuid = "ABCDEF00-0000-4000-8000-000000000001";

Verdict tally(const std::vector<Operation>& run, const ess::CheckOptions& own = {}) {
  const ess::Specification& counters = own_specification("counters");
  return checked(counters, recorded(counters, run), own).verdict;
}

Operation publishing(Operation operation, const std::string& event, std::vector<Member> payload) {
  operation.more.put(
      "events", Value::array({Value::object({{"event", "tally." + event},
                                             {"payload", Value::object(std::move(payload))}})}));
  return operation;
}

Operation make_counter(const std::string& id, int n, const std::string& team = "red") {
  return with_input({"Make", id, "made"}, {{"n", n}, {"team", team}});
}

Operation bump(const std::string& id, int was) {
  return publishing(with_input({"Bump", id, "bumped"}, {{"id", id}}), "Bumped",
                    {{"id", id}, {"was", was}});
}

TEST_CASE("a published stored value is the one that the row had") {
  CHECK(tally({make_counter("a", 3), bump("a", 3), bump("a", 4)}) == Verdict::linearizable);
  CHECK(tally({make_counter("a", 3), bump("a", 3), bump("a", 3)}) == Verdict::violation);
  CHECK(tally({make_counter("a", 3), bump("a", 2)}) == Verdict::violation);
  const Operation lost = with_input({"Bump", "a", ""}, {{"id", "a"}});
  CHECK(tally({make_counter("a", 3), lost, bump("a", 4)}) == Verdict::linearizable);
  CHECK(tally({bump("a", 8), bump("a", 9)}, {.open_start = true}) == Verdict::linearizable);
  CHECK(tally({bump("a", 8), bump("a", 8)}, {.open_start = true}) == Verdict::violation);
}

TEST_CASE("an event that lacks a stored value is a violation that names the field") {
  const ess::Specification& counters = own_specification("counters");
  const Operation bumped =
      publishing(with_input({"Bump", "a", "bumped"}, {{"id", "a"}}), "Bumped", {{"id", "a"}});
  const Result result = checked(counters, recorded(counters, {make_counter("a", 3), bumped}));
  CAPTURE(result);
  REQUIRE(result.verdict == Verdict::violation);
  CHECK(result.explanation->reason.find("`tally.Bumped` without its field `was`") !=
        std::string::npos);
}

TEST_CASE("a payload shows an input that was not recorded") {
  const Operation made = publishing({"Make", "a", "made"}, "Made", {{"id", "a"}, {"n", 5}});
  CHECK(tally({made, bump("a", 5)}) == Verdict::linearizable);
  CHECK(tally({made, bump("a", 6)}) == Verdict::violation);
}

TEST_CASE("a published identity is the subject") {
  const auto made = [](const std::string& subject, const std::string& id) {
    return publishing(make_counter(subject, 0), "Made", {{"id", id}, {"n", 0}});
  };
  CHECK(tally({made("a", "a")}) == Verdict::linearizable);
  CHECK(tally({made("a", "b")}) == Verdict::violation);
  CHECK(tally({made("", "a"), bump("a", 0)}) == Verdict::linearizable);
  CHECK(tally({made("", "a"), bump("b", 0)}) == Verdict::violation);
  CHECK(tally({made("a", "a"), publishing({"Bump", "a", "bumped"}, "Bumped",
                                          {{"id", "b"}, {"was", 0}})}) == Verdict::violation);
}

TEST_CASE("a published value of another row, or a count, is checked") {
  const auto peek = [](int n) {
    return publishing(with_input({"Peek", "", "seen"}, {{"other", "a"}}), "Copied", {{"n", n}});
  };
  CHECK(tally({make_counter("a", 3), peek(3)}) == Verdict::linearizable);
  CHECK(tally({make_counter("a", 3), peek(4)}) == Verdict::violation);
  // The exact search cannot replay a witness that needs a row which no call names.
  const auto stopping = [](int count, bool open_start) {
    const ess::Specification& counters = own_specification("counters");
    const History history = recorded(
        counters, {make_counter("a", 0), make_counter("b", 0), make_counter("c", 0, "blue"),
                   publishing(with_input({"StopTeam", "", "stopped"}, {{"team", "red"}}), "Stopped",
                              {{"counters", count}})});
    return checked(counters, history, {.open_start = open_start}, {.witness = !open_start}).verdict;
  };
  CHECK(stopping(2, false) == Verdict::linearizable);
  CHECK(stopping(3, false) == Verdict::violation);
  // A third red counter may be from before the log, but the two in it cannot be left out.
  CHECK(stopping(3, true) == Verdict::linearizable);
  CHECK(stopping(1, true) != Verdict::linearizable);
}

TEST_CASE("a UUID is one subject in either letter case") {
  CHECK(tally({make_counter(small_uuid, 0), make_counter(capital_uuid, 0)}) == Verdict::violation);
  CHECK(tally({make_counter(small_uuid, 0), bump(capital_uuid, 0), bump(small_uuid, 1)}) ==
        Verdict::linearizable);
  CHECK(tally({make_counter(capital_uuid, 0), bump(capital_uuid, 0)}) == Verdict::linearizable);
  const Operation peek = with_input({"Peek", "", "seen"}, {{"other", capital_uuid}});
  CHECK(tally({make_counter(capital_uuid, 0), peek}) == Verdict::linearizable);
  CHECK(tally({make_counter(small_uuid, 0), peek}) == Verdict::linearizable);
  // A text that is no UUID only stands for one.
  CHECK(tally({make_counter("a", 0), make_counter("A", 0)}) == Verdict::linearizable);
}

TEST_CASE("an invariant that cannot be evaluated is no pass") {
  for (const auto& [invariant, call] :
       {std::pair<std::string, Operation>{"renewals <= 2", {"Lend", "l", "lent"}},
        {"amount >= 0", {"Lend", "", "too-dear"}}}) {
    std::string ir = to_json(own_specification("library").ir());
    const ess::Specification broken =
        ess::Specification::parse(ir.replace(ir.find(invariant), invariant.size(), "abs(x) <= 1"));
    const auto verdict = [&](const std::vector<Operation>& run) {
      return checked(broken, recorded(broken, run)).verdict;
    };
    const Operation joined{"Join", "m", "joined"};
    CHECK(verdict({joined}) == Verdict::linearizable);
    CHECK(verdict({joined, call, joined}) == Verdict::violation);
    CHECK_THROWS_WITH_AS(verdict({joined, call}),
                         doctest::Contains("evaluated: it has the predicate `abs(x)"), Refusal);
  }
}

TEST_CASE("a part of a record that nothing would check is refused") {
  const ess::Specification& library = own_specification("library");
  for (const auto& [call, more] :
       {std::pair<Operation, std::string>{{"Join", "m", "joined"}, R"({"rows":["m"]})"},
        {{"Out", "", "read"}, R"({"events":[{"event":"lib.Changed","payload":{}}]})"},
        {{"HandIn", "l", "not-out"}, R"({"arranged":["soaked"]})"}}) {
    CAPTURE(more);
    const History history =
        recorded(library, {{call.command, call.subject, call.outcome, parse_json(more)}});
    CHECK_THROWS_AS(checked(library, history), Refusal);
  }
}

/// Rows whose identities are unknown must all differ, which the constraint solver keeps track of.
std::vector<Operation> many_unnamed_rows() {
  std::vector<Operation> run(300, {"Cut", "", "cut"});
  run.insert(run.end(), 301, {"Lose", "", "lost"});
  // The witness search does not apply where a binding fires.
  run.insert(run.end(), {{"Rent", "a", "rented"}, {"Lock", "a", "locked"}});
  return run;
}

TEST_CASE("the constraint solver is held to the budget, the clock and the memory limit") {
  const ess::Specification& lockers = own_specification("lockers");
  const History history = recorded(lockers, many_unnamed_rows());
  CHECK(checked(lockers, history, {}, {.budget = 5000}).limit == Limit::budget);
  CHECK(checked(lockers, history, {}, {.budget = unlimited_steps / 2, .timeout = 0.1}).limit ==
        Limit::timeout);
  CHECK(checked(lockers, history, {}, {.budget = unlimited_steps / 2, .memory_limit = 300'000})
            .limit == Limit::memory);
}

TEST_CASE("an unanswered creation does not make a short history endless") {
  const ess::Specification& library = own_specification("library");
  const auto lend = [](const std::string& loan, const std::string& outcome) {
    return with_input(
        {"Lend", loan, outcome},
        {{"member_id", "m"}, {"fee", parse_json(R"({"amount":1,"currency":"EUR"})")}});
  };
  const History history = recorded(library, {{"Join", "m", "joined"},
                                             lend("", ""),
                                             lend("k", "lent"),
                                             lend("l", "lent"),
                                             lend("", "no-member")});
  CHECK(checked(library, history).verdict == Verdict::violation);
}

}  // namespace
}  // namespace plumbline::testing
