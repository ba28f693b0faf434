#include <doctest/doctest.h>

#include <plumbline/refusal.hpp>

#include "ir/predicate.hpp"
#include "value/yaml.hpp"

namespace plumbline::ess {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

Value yaml(const std::string& text) { return parse_yaml(text, {"file", "bad"}).value; }

template <class Work>
std::string refusal_of(const Work& work) {
  try {
    work();
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return "accepted";
}

std::string repeated(const std::string& text, int times) {
  return times == 0 ? "" : text + repeated(text, times - 1);
}

TEST_CASE("YAML scalars follow the core schema") {
  CHECK(to_json(
            yaml("[yes, No, ~, null, True, '1', 007, +5, -0x1F, 0o17, .5, 5., 1e3, 1.2.3, -, "
                 "9223372036854775807, 18446744073709551615, !!str 4, &a é, *a, {<<: 1, 2: }]")) ==
        R"(["yes","No",null,null,true,"1","007",5,-31,15,0.5,5.0,1e3,"1.2.3","-",)"
        R"(9223372036854775807,18446744073709551615,"4","é","é",{"<<":1,"2":null}])");
  CHECK(yaml("\xef\xbb\xbf"
             "a: >-\r\n  b\r\n  c\r\n") == yaml("a: b c"));
  CHECK(yaml("# nothing").is_null());
}

TEST_CASE("bad or hostile YAML is refused with its line") {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 12; ++level) {
    const std::string name = "a" + std::to_string(level);
    bomb +=
        name + ": &" + name + " [" + repeated("*a" + std::to_string(level - 1) + ", ", 9) + "]\n";
  }
  const std::string deep = repeated("[", 100) + "*a" + repeated("]", 100);
  for (const auto& each : Pairs{
           {"a: 1\nb: 2\na: 3", "file, line 3: the key `a` is repeated"},
           {"a:\n\t- b", "file, line 2: not YAML"},
           {"a: 1\nb: \xff", "file, line 2: not YAML"},
           {"a: 1\n---\nb: 2", "file, line 2: a second document"},
           {"a: &a [*a]", "no anchor `a`"},
           {"? [a]\n: b", "a key must be text"},
           {"a: !!int b", "the tag"},
           {std::string(100'000, '['), "nested deeper than 128"},
           {"- &a " + repeated("[", 100) + repeated("]", 100) + "\n- " + deep,
            "nested deeper than 128"},
           {bomb, "aliases repeat more than"},
       }) {
    const std::string refusal = refusal_of([&] { yaml(each.first); });
    CHECK_MESSAGE(refusal.find(each.second) != std::string::npos, refusal);
  }
}

TEST_CASE("a predicate is written as the IR has it, and reads back the same") {
  for (
      const auto& each : Pairs{
          {"a>=1.50", R"("a >= 1.5")"},
          {"never", "false"},
          {"not not a.0.b", R"("a.0.b")"},
          {"missing(a)", R"j({"not":"defined(a)"})j"},
          {"a == 'x.y'", R"("a == \"x.y\"")"},
          {"a != \"<=\"", R"("a != <=")"},
          {"a == '5'", R"("a == \"5\"")"},
          {"a == read-only", R"("a == read-only")"},
          {"{b: x.y, a: [1, B]}", R"({"all":[{"a":{"any_of":[1,"B"]}},"b == \"x.y\""]})"},
          {"{a: {le: b.c, '>': 1}}", R"({"all":["a > 1","a <= b.c"]})"},
          {"{none: [a, {or: [b]}]}", R"({"not":{"any":["a","b"]}})"},
          {"{a: {exists: false, not_in: x}}",
           R"j({"all":[{"not":"defined(a)"},{"a":{"none_of":["x"]}}]})j"},
          {"{forall: {in: xs, as: x, that: [a == x, a == 'x']}}",
           R"({"forall":{"as":"x","in":"xs","that":{"all":["a == x","a == \"x\""]}}})"},
          {"{distinct: {in: xs, as: x, by: x.id}}",
           R"({"distinct":{"as":"x","by":"x.id","in":"xs"}})"},
          {"{exists: [1]}", R"({"exists":{"any_of":[1]}})"},
          {"at < now-90m", R"("at < now - 90m")"},
          {"{a: {lt: {offset: {fact: b, subtract: 2h}}}}",
           R"({"a":{"lt":{"offset":{"fact":"b","subtract":"2h"}}}})"},
          {"{compare: {left: {utf8_bytes: a}, op: le, right: 9}}",
           R"({"compare":{"left":{"utf8_bytes":"a"},"op":"lte","right":9}})"},
          {"a != base64url(sha256(b))", R"j({"a":{"ne":{"expr":"base64url(sha256(b))"}}})j"},
          {"coalesce(a, 0) < 3",
           R"j({"compare":{"left":{"expr":"coalesce(a, 0)"},"op":"lt","right":3}})j"},
          {"{a: {trimmed: {equals: x}}}", R"({"a":{"trimmed":{"any_of":["x"]}}})"},
          {"{a: {contains: {param: q}}}", R"({"a":{"contains":{"fact":"param.q"}}})"},
          {"{window: {at: now, days: [fri, mon], from: '22:00', to: '02:00', offset: '-05:30'}}",
           R"({"window":{"at":"now","days":["mon","fri"],"from":"22:00","offset":"-05:30","to":"02:00"}})"},
      }) {
    const Value written = to_ir(parse_predicate(yaml(each.first)));
    CHECK(to_json(written) == each.second);
    CHECK(to_ir(parse_predicate(written)) == written);
  }
}

TEST_CASE("`or` and `and` are never read as part of a text") {
  for (const auto& each : Pairs{
           {R"(a == "" or a == "x")", R"(`{any: ["a == \"\"","a == \"x\""]}`)"},
           {"a == 'x' || a == 'y'", R"(`{any: ["a == 'x'","a == 'y'"]}`)"},
           {"a == 'x'or a == 'y'", R"(`{any: ["a == 'x'","a == 'y'"]}`)"},
           {"a == x AND b != y", R"(`{all: ["a == x","b != y"]}`)"},
           {"a == O'Neil or a == O'Hara", R"(`{any: ["a == O'Neil","a == O'Hara"]}`)"},
           {"a == OR or a == WA", R"(`{any: ["a == OR","a == WA"]}`)"},
           {"a == x or y", R"(`{any: ["a == x","a == y"]}`, or put one text in quotes)"},
           {"not a == x and defined(b)", R"j(`{all: ["not a == x","defined(b)"]}`)j"},
           {"defined(a) or defined(b)", R"j(`{any: ["defined(a)","defined(b)"]})j"},
           {"a == coalesce(b, 0) or coalesce(c, 0) > 1", "`{any: "},
           {"a == x and (b == y or c == z)", "lists under `any` and `all`"},
           {"{a: {ne: x and y}}", R"(`{all: ["a != x","a != y"]}`)"},
           {"{compare: {left: a, op: eq, right: x or y}}", "`{any: "},
           {"{forall: {in: as, as: a, that: {not: a == x or a == y}}}", "`{any: "},
       }) {
    for (const Dialect dialect : {Dialect::source, Dialect::source_with_fields}) {
      const std::string refusal = refusal_of([&] { parse_predicate(yaml(each.first), dialect); });
      CHECK_MESSAGE(refusal.find(each.second) != std::string::npos, refusal);
    }
  }
  // ESS compiles the first two mistakes above to these.
  for (const char* compiled : {R"(a == " or a == "x)", "a == x or a == y"}) {
    CHECK(refusal_of([&] { parse_predicate(compiled); }).find("joins tests") != std::string::npos);
  }
}

TEST_CASE("a text may hold `or` and `and`, and keeps them through the IR") {
  for (const auto& each : Pairs{{"a == 'rock and roll'", "rock and roll"},
                                {"{a: this or that}", "this or that"},
                                {"a == 'x or a == y'", "x or a == y"},
                                {R"(a == 'x" or a == "y')", R"(x" or a == "y)"},
                                {"a == OR", "OR"},
                                {"a == either-or", "either-or"},
                                {"a == order form", "order form"}}) {
    const Predicate read = parse_predicate(yaml(each.first), Dialect::source);
    CHECK(read.right.literal == each.second);
    CHECK(parse_predicate(to_ir(read)).right.literal == each.second);
  }
  CHECK(to_ir(parse_predicate("a == 'rock and roll'")) == "a == rock and roll");
}

TEST_CASE("a bad predicate is refused with the mend") {
  for (const auto& each : Pairs{
           {"a == null", "defined(path)"},
           {"a == 1 && b > 2", R"(`{all: ["a == 1","b > 2"]}`)"},
           {"a in [1]", "is not a comparison"},
           {"a = 1", "compare with"},
           {"{a: {matches: x}}", "`matches` is no operator"},
           {"{a: {starts_with: 4}}", "takes one text"},
           {"{exists: {in: a, as: x, where: b}}", "has no key `where`"},
           {"{window: {at: now, days: [mon], from: '08:00', to: '09:00', offset: UTC}}",
            "named zone"},
           {repeated("not ", 40) + "a", "deeper than 32"},
           {"a == " + repeated("ascii(", 40) + "b" + repeated(")", 40), "deeper than 32"},
       }) {
    const std::string refusal = refusal_of([&] { parse_predicate(yaml(each.first)); });
    CHECK_MESSAGE(refusal.find(each.second) != std::string::npos, refusal);
  }
}

}  // namespace
}  // namespace plumbline::ess
