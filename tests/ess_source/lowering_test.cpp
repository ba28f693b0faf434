#include <algorithm>
#include <filesystem>

#include <doctest/doctest.h>

#include <plumbline/ess.hpp>
#include <plumbline/refusal.hpp>

#include "interpret/values.hpp"
#include "ir/system.hpp"
#include "support/paths.hpp"

namespace plumbline::ess {
namespace {

/// The outcome under test is on line 31, the last.
constexpr std::string_view shop = R"(system: shop
domain: s
types:
  - name: s.Tier
    kind: enum
    attributes: [{name: seats, type: Optional<Integer>}]
    variants: [{name: Small, attributes: {seats: 5}}, {name: Large, attributes: {seats: 50}}, Free]
  - {name: s.Line, kind: struct, fields: [{name: id, type: Uuid}, {name: count, type: Integer}]}
entities:
  - name: s.Buyer
    identity: {name: buyer_id, type: String}
    fields: [{name: tier, type: s.Tier}, {name: first, type: Optional<Uuid>}]
    lifecycle: {initial: Known, states: [Known]}
  - name: s.Order
    identity: {name: order_id, type: Uuid}
    fields: [{name: buyer, type: String}, {name: n, type: Integer}, {name: line, type: s.Line}]
    lifecycle: {initial: Open, states: [Open, Shut], transitions: [{name: shut, from: [Open], to: Shut}]}
errors: [{name: s.No, fields: [{name: was, type: s.Order.State}]}]
actors: [{name: s.Clerk, may: [s.Do], attributes: [{name: desk, type: String}]}]
outcome_groups: [{name: outage, actor: s.Clerk, outcomes: [{name: down, external: down, error: s.No}]}]
commands:
  - {name: s.Ping, outcomes: [{name: pong, accepts: nothing}]}
  - name: s.Do
    input: [{name: order_id, type: Uuid}, {name: a, type: Integer}, {name: b, type: Optional<Integer>},
            {name: tier, type: s.Tier}, {name: Small, type: s.Tier}, {name: note, type: String},
            {name: from, type: Timestamp}, {name: to, type: Timestamp},
            {name: lines, type: List<s.Line>}]
    outcomes:
      - {name: done, updates: s.Order, instance: order_id}
      - name: tested
)";

std::string shop_with(const std::string& members, int format) {
  std::string text(shop);
  text.replace(text.rfind("name: tested"), std::string::npos,
               "{name: tested,\n" + std::string(9, ' ') + members + "}\n");
  return text + "format: ess/" + std::to_string(format);
}

std::string refusal_of(const std::string& text) {
  try {
    Specification::parse(text, "shop.yaml");
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return "accepted";
}

std::string why_unsupported(const Specification& specification, std::string_view command) {
  const std::vector<Command>& commands = specification.system().commands;
  return commands[index_of(commands, command)].unsupported;
}

const std::string updating = "updates: s.Order, instance: order_id, ";

TEST_CASE("each construct is lowered to IR that can be executed") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"when: a < b", R"({"a":{"lt":{"fact":"b"}}})"},
      {"when: input.a <= b + 3", R"({"a":{"lte":{"offset":{"add":3,"fact":"b"}}}})"},
      {"when: [tier == Small, note == a-1, note < now, note == plain]",
       R"(["tier == Small","note == a-1","note < \"now\"","note == plain"])"},
      {"when: from < to",
       R"({"compare":{"as":"timestamp","left":"from","op":"lt","right":{"fact":"to"}}})"},
      {"when: note.utf8_bytes > 9", R"({"left":{"utf8_bytes":"note"},"op":"gt","right":9})"},
      {"when: tier.seats > 9", R"({"tier":{"any_of":["Large"]}})"},
      {"when: tier.seats < a", R"({"any":[{"all":[{"tier":{"any_of":["Small"]}},"a > 5"]},)"},
      {"when: {distinct: {in: lines, as: l, by: l.id}}", R"("in":"lines","kind":"uuid")"},
      {"when: caller.desk == note, error: s.No", R"("decided_by_caller":true)"},
      {"when_subject: {predicate: n > input.a}, error: s.No, payload: {s.No: {was: {subject: "
       "state}}}",
       R"("value":{"kind":"subject_state","type_ref":{"kind":"declared","name":"s.Order.State"}})"},
      {"when_related: {via: buyer, predicate: tier == Free}, error: s.No",
       R"("entity":"s.Buyer","test":{"holds")"},
      {"when_related: {entity: s.Order, where: buyer == subject.buyer, count: {ge: 2}}, error: "
       "s.No",
       R"("where":"buyer == subject.buyer"},"test":{"count":{"gte":2}})"},
      {"external: busy, before_row: true, error: s.No", R"("before_row":true)"},
      {"input_absent: true, error: s.No", R"({"kind":"input_absent"})"},
      {updating + "sets: {n: {increment: -1}}", R"({"kind":"increment","by":"-1"})"},
      {updating + "sets: {n: {input: b, else: 7}}", R"("otherwise":"7")"},
      {updating + "sets: {n: {input: b, else: input.a}}", R"("otherwise":{"input":{"field":"a",)"},
      {updating + "sets: {line: {count: input.a}}",
       R"({"kind":"struct","fields":[{"target":"count",)"},
      {updating + "sets: {buyer: {caller: desk}}", R"("attribute":"desk")"},
      {updating + "sets: {n: {related: {via: [buyer, first], field: n}}}",
       R"("through":[{"entity":"s.Buyer","field":"first",)"},
      {updating + "sets: {n: {related: {entity: s.Order, where: n > 1, field: n}}}",
       R"("related_selection")"},
      {updating + "affects: [{entity: s.Order, where: n == 0, moves: s.Order.shut}]",
       R"("moves":{"name":"shut",)"},
      {updating + "affects: [{entity: s.Order, where: n == 0, deletes: s.Order}]",
       R"("deletes":true)"},
      {updating + "affects: [{entity: s.Order, each: {in: input.lines, as: l}, instance: l.id, "
                  "sets: {n: l.count}}]",
       R"("each":{"in":"lines","as":"l","instance":"id"})"},
      {"deletes: s.Order, instances: {where: n > input.a}",
       R"("effect":"deletes","filter":"n > input.a")"},
  };
  for (const auto& each : cases) {
    CAPTURE(each.first);
    const Specification specification = Specification::parse(shop_with(each.first, 23));
    const std::span<const Value> outcomes =
        specification.ir()["commands"]["s.Do"]["outcomes"].items();
    CHECK_MESSAGE(to_json(outcomes[1]).find(each.second) != std::string::npos,
                  to_json(outcomes[1]));
    CHECK(outcomes[2]["name"] == "down");
    CHECK(why_unsupported(specification, "s.Do") == "");
    CHECK_FALSE(specification.digest_hint().empty());
  }
}

TEST_CASE("a typo is refused with its line and the nearest name") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"whne: a > 1", "`whne`: unknown key; did you mean `when`?"},
      {"when: noet == x", "did you mean `note`?"},
      {"when: tier == Larg", "did you mean `Large`?"},
      {"when: lines.0.idd == x", "did you mean `id`?"},
      {"when: a == many", "`a` is a number"},
      {"when: note == x or note == y", "write `{any: "},
      {"when_subject: {predicate: buyer == x and n > 1}, error: s.No", "write `{all: "},
      {"deletes: s.Order, instances: {where: buyer == x or n > 1}", "write `{any: "},
      {"when: a > 1, wrong_state: true", "cannot be combined"},
      {"when_subject_state: Opne", "did you mean `Open`?"},
      {"error: No", "did you mean `s.No`?"},
      {"emits: s.Sent", "expected a list"},
      {"updates: s.Ordr, instance: order_id", "did you mean `s.Order`?"},
      {"moves: s.Order.shtu, instance: order_id", "did you mean `shut`?"},
      {"updates: s.Order, instance: orderid", "did you mean `order_id`?"},
      {"sets: {n: 1}", "needs `creates`"},
      {updating + "sets: {buyr: x}", "did you mean `buyer`?"},
      {updating + "sets: {n: a}", "write `input.a`"},
      {updating + "sets: {n: {incremnt: 1}}", "did you mean `increment`?"},
      {updating + "sets: {n: null}", "{cleared: true}"},
      {updating + "error: s.No", "compensates"},
  };
  for (const auto& each : cases) {
    const std::string refusal = refusal_of(shop_with(each.first, 23));
    CHECK_MESSAGE(refusal.starts_with("shop.yaml, line 31"), refusal);
    CHECK_MESSAGE(refusal.find(each.second) != std::string::npos, refusal);
  }
  CHECK(refusal_of(shop_with("when: a < b", 21)).ends_with("names a field from `format: ess/22`"));
  CHECK(refusal_of("system: s\ntypes: [{name: T, kind: newtype, of: Strng}]")
            .ends_with("did you mean `String`?"));
  CHECK(
      refusal_of("system: s\ntypes: [{name: T, kind: newtype, of: T}]").ends_with("wraps itself"));
  CHECK(refusal_of("system: s\nentites: []").ends_with("did you mean `entities`?"));
  CHECK(refusal_of("system: s\ntypes: [{name: T, kind: newtype, of: Uuid, refs: [x]}]") ==
        "accepted");
  Value sorted = Specification::parse("system: s").ir();
  sorted.erase("system");
  sorted.put("system", "s");
  CHECK(refusal_of(to_json(sorted)).find("reordered") != std::string::npos);
  CHECK(refusal_of("").find("no file has the header") != std::string::npos);
}

TEST_CASE("what ESS accepts loads") {
  const auto digest = [](const std::string& text) { return Specification::parse(text).digest(); };
  CHECK(digest("system: s\nversion: 3") == digest("system: s\nversion: v3"));
  const std::string start =
      "system: s\ndomain: s.d\nevents: [{name: s.d.E}]\n"
      "commands: [{name: s.d.C, outcomes: [{name: done, emits: [s.d.E]}]}]\n";
  const std::string rest =
      ": b, when: {event: s.d.E}, invoke: {command: s.d.C}, delivery: at_most_once, on_failure: "
      "drop}]";
  CHECK(digest(start + "components: [{name: c}]\nbindings: [{name" + rest) ==
        digest(start + "components: [{component: c}]\nbindings: [{id" + rest));
  CHECK(refusal_of(start + "components: [{name: c, component: d}]").ends_with("write one of them"));

  const Specification loop = Specification::parse(
      "system: s\ntypes: [{name: A, kind: newtype, of: B}, {name: B, kind: newtype, of: "
      "Optional<C>}, {name: C, kind: newtype, of: B}]");
  for (const char* name : {"A", "B", "C"}) {
    CHECK(conform(loop.system(), index_of(loop.system().types, name), nullptr));
    CHECK_FALSE(conform(loop.system(), index_of(loop.system().types, name), 1));
  }
}

TEST_CASE("a binding's `where` is written with the paths that it reads and proves present") {
  const Specification specification = Specification::parse(R"(
format: ess/22
system: s
domain: s.d
types: [{name: s.d.O, kind: struct, fields: [{name: id, type: String}]}]
events: [{name: s.d.E, fields: [{name: o, type: Optional<s.d.O>}, {name: k, type: Optional<String>}]}]
commands: [{name: s.d.C, input: [{name: id, type: String}], outcomes: [{name: done, emits: [s.d.E]}]}]
bindings:
  - {id: b, when: {event: s.d.E, where: {any: [event.o.id == x, [defined(event.o), event.k != y]]}},
     invoke: {command: s.d.C}, mapping: {id: event.o.id}, delivery: at_most_once, on_failure: {retry: {attempts: 2}}}
)");
  const Value& where = specification.ir()["bindings"]["b"]["where"];
  CHECK(to_json(where["present"]) == R"(["event.o"])");
  CHECK(to_json(where["reads"]["event.o.id"]) ==
        R"({"members":["o","id"],"optional":[true,false],"leaf":{"kind":"string"}})");
  const Binding& binding = specification.system().bindings.at(0);
  CHECK(binding.unsupported == "");
  CHECK(binding.mapping.at(0).path.members == std::vector<std::string>{"id"});
}

TEST_CASE("a later construct stops only what uses it") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"when_related: {all: []}, error: s.No", "`all`"},
      {"external: x, when_subject: {predicate: n > 1}, error: s.No",
       "`external with when_subject`"},
      {"when: {a: {divides: 3}}", "divides"},
      {updating + "sets: {n: {expr: a * 2}}", "`expr`"},
  };
  for (const auto& each : cases) {
    const Specification specification = Specification::parse(shop_with(each.first, 29));
    const std::string why = why_unsupported(specification, "s.Do");
    CHECK_MESSAGE(why.find(each.second) != std::string::npos, why);
    CHECK(why.ends_with("ess/29"));
    CHECK(why_unsupported(specification, "s.Ping").empty());
  }
  CHECK(why_unsupported(Specification::parse(shop_with("when: note == x or y", 29)), "s.Do")
            .find("write `{any: ") != std::string::npos);
  std::string text = shop_with("error: s.No", 31);
  text.replace(text.find("kind: struct"), 0, "sealed: true, ");
  const Specification specification = Specification::parse(text);
  CHECK(why_unsupported(specification, "s.Do") ==
        "uses `sealed`, from a format after ess/23; the specification declares ess/31");
  CHECK(why_unsupported(specification, "s.Ping").empty());
}

TEST_CASE("a directory is read by its manifest, or else whole") {
  const Specification bundled = Specification::load(testing::source_path("corpus/library"));
  CHECK(bundled.digest_hint().empty());
  testing::ScratchDirectory directory;
  CHECK_THROWS_AS(Specification::load(directory.path()), Refusal);
  std::string saved = "\xef\xbb\xbf";
  for (const char c : testing::file_text(testing::source_path("corpus/library/lending.yaml")))
    saved += c == '\n' ? "\r\n" : std::string(1, c);
  directory.write("deep/er/lending.yml", saved);
  directory.write("system.yaml",
                  testing::file_text(testing::source_path("corpus/library/system.yaml")));
  directory.write("empty.yaml", "# to do");
  CHECK(Specification::load(directory.path()).digest() == bundled.digest());

  testing::ScratchDirectory linked;
  linked.write("system.yaml", testing::file_text(directory.path("system.yaml")));
  std::filesystem::create_directory_symlink(directory.path("deep"), linked.path("domains"));
  std::filesystem::create_directory_symlink(linked.path(), linked.path("itself"));
  CHECK(Specification::load(linked.path()).digest() == bundled.digest());

  directory.write("scenario.yaml", "given: nothing");
  CHECK_THROWS_AS(Specification::load(directory.path()), Refusal);
  const std::string manifest = "format: ess-inputs/1\nscenarios: []\nspecification: [system.yaml, ";
  directory.write("ess-inputs.yaml", manifest + "deep/er/lending.yml]");
  CHECK(Specification::load(directory.path()).digest() == bundled.digest());
  directory.write("ess-inputs.yaml", manifest + "../outside.yaml]");
  CHECK_THROWS_AS(Specification::load(directory.path()), Refusal);
}

TEST_CASE("the order of a manifest's list does not change the digest") {
  testing::ScratchDirectory directory;
  directory.write("a.yaml", "system: s\nconversions: [{from: String, to: Uuid, because: a}]");
  directory.write("b.yaml", "conversions: [{from: Uuid, to: String, because: b}]");
  const auto digest = [&](const std::string& list) {
    directory.write("ess-inputs.yaml",
                    "format: ess-inputs/1\nscenarios: []\nspecification: " + list);
    return Specification::load(directory.path()).digest();
  };
  CHECK(digest("[b.yaml, a.yaml]") == digest("[a.yaml, b.yaml]"));
}

}  // namespace
}  // namespace plumbline::ess
