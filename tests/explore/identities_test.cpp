// Specifications whose callers choose the identities of rows.

#include <doctest/doctest.h>

#include <plumbline/refusal.hpp>

#include "support/model_target.hpp"
#include "targets.hpp"

namespace plumbline::testing {
namespace {

/// Names of the type `key`, which a caller registers, and an entity with other fields.
ess::Specification registry(const std::string& key, const std::string& first_outcomes) {
  return ess::Specification::parse(R"(
format: ess/23
system: r
version: v1
domain: r
types: [{name: r.Key, kind: newtype, )" +
                                   key + R"(}]
entities:
  - name: r.Name
    identity: {name: key, type: r.Key}
    fields: [{name: rank, type: Integer}]
    lifecycle: {initial: Held, states: [Held]}
  - {name: r.Log, identity: {name: id, type: Uuid}, lifecycle: {initial: Open, states: [Open]}}
errors: [{name: r.Refused, fields: []}]
events:
  - {name: r.Registered, fields: [{name: key, type: r.Key}]}
  - {name: r.Opened, fields: [{name: id, type: Uuid}]}
commands:
  - {name: r.Open, input: [], outcomes: [{name: opened, creates: r.Log, instance: id, emits: [r.Opened]}]}
  - name: r.Register
    input: [{name: key, type: r.Key}]
    outcomes:
)" + first_outcomes + R"(
      - name: registered
        creates: r.Name
        instance: key
        sets: {rank: 1}
        emits: [r.Registered]
        payload: {r.Registered: {key: input.key}}
views:
  - {name: r.Names, source: r.Name, consistency: read_your_writes, fields: [{name: key, type: r.Key}]}
)");
}

struct FiveRows : ModelTarget {
  using ModelTarget::ModelTarget;
  std::vector<Value> query(const exploring::Query& query) override {
    std::vector<Value> rows = ModelTarget::query(query);
    rows.resize(std::min<std::size_t>(rows.size(), 5));
    return rows;
  }
};

TEST_CASE("a view that drops rows after the fifth is caught when callers choose text identities") {
  const std::string taken = "      - {name: taken, existing_instance: true, error: r.Refused}\n";
  const std::string blank = "      - {name: blank, when: key == \"\", error: r.Refused}\n";
  for (const char* key :
       {"of: String", "of: String, alphabet: xyz, invariants: [value.count == 4]"}) {
    for (const std::string& outcomes : {std::string(), taken, blank + taken}) {
      const ess::Specification specification = registry(key, outcomes);
      const auto result =
          explore(targets_of<FiveRows>(specification), {.specification = specification});
      INFO(std::string(key), "\n", outcomes, to_text(result));
      REQUIRE(result.failure);
      CHECK(mentions(result.failure->message, "holds 5 row(s), the specification says 6"));
      CHECK_FALSE(
          explore(model_targets(specification), {.specification = specification, .seeds = 5})
              .failure);
      const auto together = explore_concurrently(
          model_targets(specification), {.specification = specification, .seeds = 20}, {.out = ""});
      CHECK_MESSAGE(together, to_text(together));
      CHECK(together.indeterminate == 0);
    }
  }
}

TEST_CASE("a formula can be about one entity") {
  const ess::Specification specification = registry("of: String", "");
  const auto options = [&](const char* entity, const std::string& rank) {
    return exploring::Options{.specification = specification,
                              .seeds = 10,
                              .ltl = "G (state == 'absent' | rank == " + rank + ")",
                              .ltl_entity = entity};
  };
  const exploring::MakeTarget targets = model_targets(specification);
  CHECK(explore(targets, options("r.Name", "1")));
  CHECK(explore(targets, options("r.Name", "2")).failure.value().kind == "formula");
  CHECK(explore_concurrently(targets, options("r.Name", "1"), {.out = ""}));
  CHECK(explore_concurrently(targets, options("r.Name", "2"), {.out = ""}).failure);
  CHECK_THROWS_AS(explore(targets, options("", "1")), Refusal);
  CHECK_THROWS_WITH(explore(targets, options("Name", "1")),
                    "no entity is named `Name`; the specification has `r.Log` `r.Name`");
}

TEST_CASE("a view may spell a Uuid in the other letter case") {
  struct Shouting : ModelTarget {
    using ModelTarget::ModelTarget;
    exploring::Answer execute(const exploring::Request& request) override {
      return {"made",
              "",
              {{"u.Made", Value::object({{"id", "abcdef" + minted_identity(++made).substr(6)}})}},
              request.correlation};
    }
    std::vector<Value> query(const exploring::Query& /*query*/) override {
      std::vector<Value> rows;
      for (unsigned i = made; i > 0; --i)
        rows.push_back(Value::object({{"id", "ABCDEF" + minted_identity(i).substr(6)}}));
      return rows;
    }
    unsigned made = 0;
  };
  const auto specification = ess::Specification::parse(R"(
format: ess/23
system: u
version: v1
domain: u
entities: [{name: u.Row, identity: {name: id, type: Uuid}, lifecycle: {initial: S, states: [S]}}]
events: [{name: u.Made, fields: [{name: id, type: Uuid}]}]
commands: [{name: u.Make, input: [], outcomes: [{name: made, creates: u.Row, instance: id, emits: [u.Made]}]}]
views: [{name: u.Rows, source: u.Row, consistency: read_your_writes, fields: [{name: id, type: Uuid}]}]
)");
  const auto result = explore(targets_of<Shouting>(specification),
                              {.specification = specification, .seeds = 1, .steps = 5});
  CHECK_MESSAGE(result, to_text(result));
}

}  // namespace
}  // namespace plumbline::testing
