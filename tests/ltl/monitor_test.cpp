#include <array>

#include <doctest/doctest.h>

#include <plumbline/refusal.hpp>

#include "notation.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

using ltl::Validity;

void compare_with_definition(const Prefix& formula, std::mt19937_64& random, bool as_text) {
  ltl::Monitor<Value> monitor(as_text ? ltl::parse_formula(infix(formula)) : build(formula));
  for (int repeat = 0; repeat < 4; ++repeat) {
    monitor.reset();
    std::vector<std::int64_t> trace;
    const std::uint64_t values = 2 + random() % 3;
    std::optional<Validity> settled;
    for (int beyond = 0; trace.size() < 10 && beyond < 3; beyond += settled ? 1 : 0) {
      trace.push_back(random() % values);
      const Validity validity = monitor.step(trace.back());
      const Meaning expected = meaning(formula, trace);
      INFO(formula.text(), " on ", to_json(Value::array({trace.begin(), trace.end()})));
      REQUIRE(validity == expected.validity);
      REQUIRE(monitor.requires_next() == expected.demands);
      if (settled) REQUIRE(expected.validity == *settled);
      if (is_definite(validity)) settled = validity;
    }
  }
}

TEST_CASE("the monitor agrees with the definition, and a definite verdict is never overturned") {
  for (unsigned seed = 0; seed < scaled(2500); ++seed) {
    std::mt19937_64 random(seed);
    Prefix formula = random_prefix(random, 3, seed % 2 == 0);
    if (seed % 3 == 0) formula = {seed % 9 == 0 ? "eventually" : "always", {formula}};
    compare_with_definition(formula, random, seed % 5 == 0);
  }
}

TEST_CASE("simplifying a formula that repeats itself keeps its demands") {
  const std::array parts = {"(eventually =1)",
                            "(always (not =2))",
                            "(eventually =3 3)",
                            "(within =3 4)",
                            "(within =1 2)",
                            "(throughout >0 3)",
                            "(or (within =3 2) (always (not =2)))",
                            "(or (within =1 2) (or (within =3 5) (always true)))",
                            "(within (or (within =3 2) (always >0)) 3)",
                            "(tag t (and (eventually =1) (required-next (required-next >0))))"};
  std::mt19937_64 random(1);
  for (const char* op : {"until", "release"}) {
    for (const char* first : parts) {
      for (const char* second : parts) {
        const Prefix formula{op, {read_prefix(first), read_prefix(second)}};
        for (unsigned i = 0; i < scaled(2); ++i) compare_with_definition(formula, random, false);
      }
    }
  }
  ltl::Monitor<Value> monitor(ltl::parse_formula("G (this == 1 -> within[2] false | G true)"));
  for (const int state : {1, 1, 0}) monitor.step(state);
  CHECK(monitor.requires_next());
}

TEST_CASE("windows that pile up in an until are refused early") {
  ltl::Monitor<Value> monitor(
      ltl::parse_formula("throughout[100000] this == 0 U within[100000] this == 1"));
  const auto feed = [&] {
    for (int i = 0; i < 300; ++i) monitor.step(0);
  };
  CHECK_THROWS_AS(feed(), Refusal);
}

TEST_CASE("bindings that are found by key or by deadline agree with the definition") {
  for (const char* text : {
           "(always (implies %2 (bind v (next (eventually =v)))))",
           "(always (implies >2 (bind v (next (eventually (and >0 =v) 3)))))",
           "(always (implies =3 (bind v (next (within (or =0 =v) 5)))))",
           "(always (implies >1 (bind v (next (throughout (or (not =v) >2) 3)))))",
           "(always (bind v (next (bind w (eventually (and =v (next =w)))))))",
           "(always (bind v (always (implies =0 (eventually =v)))))",
           "(eventually (bind v (and (next =v) (next (next (always (not =v)))))))",
       }) {
    std::mt19937_64 random(1);
    for (unsigned i = 0; i < scaled(20); ++i) {
      compare_with_definition(read_prefix(text), random, i % 2 == 0);
    }
  }
}

struct Event {
  bool request = false;
  bool reply = false;
  std::int64_t id = 0;
};

TEST_CASE("memory does not grow with the trace or the deadline") {
  using namespace ltl;
  const auto request = predicate(&Event::request);
  const auto reply = predicate(&Event::reply);
  const auto never_both = !(request && reply);
  const std::uint64_t far = 1'000'000'000'000;
  for (const Formula<Event>& formula :
       {leads_to(request, reply), always(implies(request, within(reply, far))),
        always(implies(request, tag("t", eventually(reply, steps(far))))),
        always(implies(request, throughout(never_both, far))),
        always(implies(request, within(reply, far) || within(!never_both, 1000))),
        always(eventually(always(never_both))),
        until(hold(eventually(reply)), goal(eventually(!never_both))),
        until(hold(eventually(reply)), goal(within(!never_both, far))),
        until(hold(throughout(never_both, far)), goal(eventually(!never_both))),
        until(hold(eventually(reply, steps(far))), goal(eventually(!never_both))),
        always(implies(request, within(within(reply, far), far))),
        until(hold(within(reply, far)), goal(within(!never_both, far)))}) {
    Monitor<Event> monitor(formula);
    std::size_t settled = 0;
    for (int i = 1; i <= 100'000; ++i) {
      monitor.step({.request = i % 1000 % 3 == 1, .reply = i % 1000 == 0});
      if (i == 20'000) settled = monitor.bytes();
    }
    INFO(monitor.residual());
    CHECK(monitor.states() == 100'000);
    CHECK(monitor.bytes() == settled);
    CHECK(settled < 1'000'000);
  }
}

TEST_CASE("residuals that never repeat are let go, and a verdict survives that") {
  std::string text =
      "G (this == 9 -> bind v = this in within[150000] this == v + 1) & G (this == 1 -> " +
      std::string(40, 'X') + " this != 2)";
  ltl::Monitor<Value> monitor(ltl::parse_formula(text));
  std::mt19937_64 random(1);
  std::size_t most = 0;
  bool shrank = false;
  for (monitor.step(9); !is_definite(monitor.validity());) {
    monitor.step(random() % 2);
    shrank = shrank || monitor.bytes() < most;
    most = std::max(most, monitor.bytes());
  }
  CHECK(monitor.states() == 150'001);
  CHECK(shrank);
  CHECK(most < 20 << 20);
}

TEST_CASE("a keyed reply looks only at its own request") {
  using namespace ltl;
  std::size_t looks = 0;
  const auto id = [&](const Event& event) { return ++looks, event.id; };
  Monitor<Event> monitor(always(implies(&Event::request, ltl::bind(id, [&](const auto& sent) {
    return within(all(&Event::reply, sent.equals(id)), 1'000'000);
  }))));
  const std::int64_t requests = 5000;
  for (std::int64_t i = 0; i < requests; ++i) monitor.step({.request = true, .id = i});
  CHECK(monitor.open_bindings() == requests);
  for (std::int64_t i = 0; i < requests; ++i) monitor.step({.reply = true, .id = i * 7 % requests});
  CHECK(monitor.open_bindings() == 0);
  CHECK(monitor.validity() == Validity::probably_true);
  CHECK_FALSE(monitor.requires_next());
  CHECK(looks <= 5 * requests);
}

TEST_CASE("a deadline on a bound time agrees with one monitor for each obligation") {
  for (const std::string body :
       {"F (!ask & id == v & time <= t + 9)", "(time <= t + 25) U (!ask & id == v)",
        "F (id == v & !ask | time - t > 7)",
        "(t * -2 < 60 - 2 * time) U (id == v & time % 3 != t % 3)",
        "F (time >= t + 4 & time < t + 6 & !ask)", "X G (id == v & !ask -> time > t - 3)",
        "F (12 / (t + 0.5) < time - 20 | id == v & time > t + 15)"}) {
    const auto formula = ltl::parse_formula("ask -> bind v = id, t = time in " + body);
    for (unsigned seed = 0; seed < scaled(100); ++seed) {
      std::mt19937_64 random(seed);
      ltl::Monitor<Value> whole(ltl::always(formula));
      std::vector<ltl::Monitor<Value>> singles;
      for (int i = 0; i < 40 && (i == 0 || !is_definite(whole.validity())); ++i) {
        const Value state = Value::object(
            {{"ask", random() % 2 == 0}, {"id", random() % 6}, {"time", i + random() % 6}});
        singles.emplace_back(formula);
        Validity least = Validity::probably_true;
        for (auto& single : singles) least = least & single.step(state);
        INFO(body, " seed ", seed, " step ", i);
        REQUIRE(whole.step(state) == least);
        const auto open = std::count_if(singles.begin(), singles.end(), [](const auto& one) {
          return !is_definite(one.validity());
        });
        if (!is_definite(least)) REQUIRE(whole.open_bindings() <= static_cast<std::size_t>(open));
      }
    }
  }
}

TEST_CASE("a test without a key is not tried on every obligation, and a failure names its value") {
  using namespace ltl;
  std::size_t looks = 0;
  const auto in_time = [&](const Event& /*event*/, std::int64_t /*sent*/) { return ++looks > 0; };
  Monitor<Event> monitor(
      always(implies(&Event::request, ltl::bind(&Event::id, [&](const auto& sent) {
        return eventually(all(&Event::reply, sent.equals(&Event::id), sent.satisfies(in_time)));
      }))));
  const std::int64_t requests = 2000;
  for (std::int64_t i = 0; i < requests; ++i) monitor.step({.request = true, .id = 10 + i});
  for (std::int64_t i = 1; i < requests; ++i) monitor.step({.reply = true, .id = 10 + i});
  CHECK(looks <= 8 * requests);
  const std::vector<Binding> bindings = monitor.evaluation().bindings;
  REQUIRE(bindings.size() == 1);
  CHECK(bindings[0].values["value"] == 10);
  CHECK(bindings[0].step == 0);
}

TEST_CASE("a guard keeps its consequent from being evaluated, and an exception is no verdict") {
  const auto throwing = [](const Event&) -> bool { throw std::runtime_error("evaluated"); };
  ltl::Monitor<Event> monitor(ltl::always(ltl::implies(&Event::request, throwing)));
  for (int i = 0; i < 5; ++i) CHECK(monitor.step({}) == Validity::probably_true);
  CHECK_THROWS_WITH(monitor.step({.request = true}), "evaluated");
}

TEST_CASE("validities and introspection") {
  using namespace ltl;
  CHECK((Validity::probably_true & Validity::probably_false) == Validity::probably_false);
  CHECK((Validity::definitely_false | Validity::probably_false) == Validity::probably_false);
  CHECK((!Validity::definitely_true) == Validity::definitely_false);

  const auto moved = changed(&Event::id, &Event::reply);
  CHECK(moved.required_steps() == 2);
  CHECK(ltl::next(always(moved, steps(3))).required_steps() == 6);
  CHECK(always(moved).is_temporal());
  CHECK_FALSE(ltl::next(always(moved)).is_temporal());
  CHECK(ltl::next(always(moved)).contains_temporal());
  CHECK_FALSE(ltl::next(moved).contains_temporal());

  Monitor<Value> monitor(parse_formula("a -> X tag(late, b > 1)"));
  monitor.step(parse_json(R"({"a":true})"));
  CHECK(monitor.residual() == "X late: {b > 1}");
}

}  // namespace
}  // namespace plumbline::testing
