#include <doctest/doctest.h>
#include <fmt/format.h>

#include "numbers/arithmetic.hpp"
#include "recording.hpp"

namespace plumbline::testing {
namespace {

using namespace ess;

/// A store, and the commands and views of a specification over it, in JSON.
class Desk {
 public:
  explicit Desk(Specification specification)
      : specification_(std::move(specification)),
        system_(specification_.system()),
        store_(system_) {}

  /// The possible outcomes. The last is taken, and creates `identity` if the choice is free.
  std::string run(const std::string& name, const std::string& input,
                  const Value& identity = "new") {
    const Command& command =
        system_.commands.at(index_of(system_.commands, system_.name + "." + name));
    REQUIRE(command.unsupported == "");
    const auto values = conform(system_, command.input, parse_json(input.empty() ? "{}" : input));
    if (!values && !input.empty()) return "ill-typed";
    const Value now = "2030-01-07T12:00:00Z";
    const std::vector<Value> caller(system_.caller.size(), "ann");
    Request request{.command = &command,
                    .input_absent = input.empty(),
                    .caller = caller,
                    .now = &now,
                    .identity = &identity};
    if (values) request.input = *values;
    const std::vector<Step> steps = execute(system_, store_, request);
    std::string names;
    for (const Step& step : steps) {
      names += names.empty() ? "" : " ";
      names += step.status == Step::Status::undecided ? "undecided"
               : step.outcome == none                 ? "undeclared"
                                                      : command.outcomes[step.outcome].name;
      last = step;
    }
    if (!steps.empty()) store_.commit(last.changes);
    return names;
  }

  [[nodiscard]] std::string row(const std::string& entity, const Value& identity) const {
    const Index of = index_of(system_.entities, system_.name + "." + entity);
    const Index position = store_.find(of, identity);
    return position == none ? "absent" : to_json(Value::array(store_.rows(of)[position]));
  }

  [[nodiscard]] std::string view(const std::string& name,
                                 const std::vector<Value>& params = {}) const {
    const ViewAnswer answer =
        query(system_, store_, system_.views.at(index_of(system_.views, system_.name + "." + name)),
              params);
    Value rows = Value::array();
    for (const std::vector<Value>& row : answer.rows) rows.push(Value::array(row));
    return fmt::format("{} of {}", to_json(rows), answer.total);
  }

  Step last;

 private:
  Specification specification_;
  const System& system_;
  Store store_;
};

std::string lend(Desk& desk, const std::string& loan, const std::string& member,
                 const std::string& amount = "1") {
  return desk.run(
      "Lend",
      fmt::format(R"({{"member_id":"{}","fee":{{"amount":{},"currency":"EUR"}}}})", member, amount),
      loan);
}

/// The truth of a predicate over an input with the fields `x` and `y`.
std::string truth(const std::string& type, const std::string& predicate, const std::string& input) {
  Desk desk(Specification::parse(fmt::format(R"(
format: ess/27
system: t
version: v1
domain: t
types:
  - {{name: t.Pair, kind: struct, fields: [{{name: a, type: Integer}}, {{name: b, type: Optional<String>}}], invariants: [a != 13]}}
  - {{name: t.Size, kind: enum, variants: [S, L]}}
  - {{name: t.Code, kind: newtype, of: String, alphabet: "abé-", prefix: "a-", invariants: [value.count <= 4]}}
  - {{name: t.Who, kind: union, tag: kind, variants: {{member: Integer, guest: String}}}}
errors: [{{name: t.No, fields: []}}]
commands:
  - name: t.Ask
    input: [{{name: x, type: "Optional<{0}>"}}, {{name: y, type: "Optional<{0}>"}}]
    outcomes:
      - name: "yes"
        when: {1}
        error: t.No
      - {{name: "no", error: t.No}}
)",
                                             type, predicate)));
  return desk.run("Ask", input);
}

TEST_CASE("predicates have three values over every type") {
  struct Case {
    const char* type;
    const char* predicate;
    const char* input;
    const char* expected;
  };
  const Case cases[] = {
      {"Integer", "x > 9007199254740992", R"({"x":9007199254740993})", "yes"},
      {"Integer", "x < y + 1", R"({"x":9223372036854775807,"y":9223372036854775807})", "yes"},
      {"Integer", "x >= 1.5", R"({"x":1})", "no"},
      {"Integer", "x > 0", R"({"x":1.5})", "ill-typed"},
      {"Integer", "x > 0", R"({"x":1,"z":1})", "ill-typed"},
      {"Integer", "x != 1", "{}", "undecided"},
      {"Integer", "{x: {none_of: [1]}}", R"({"x":null})", "undecided"},
      {"Integer", "not x == 1", "{}", "undecided"},
      {"Integer", "defined(x)", "{}", "no"},
      {"Integer", "[x == 1, y == 1]", R"({"y":2})", "no"},
      {"Integer", "[x == 1, y == 1]", R"({"y":1})", "undecided"},
      {"Integer", "{any: [x == 1, y == 1]}", R"({"y":1})", "yes"},
      {"Integer", "x", R"({"x":0})", "no"},
      {"Decimal", "x == 0.3", R"({"x":"0.300"})", "yes"},
      {"Decimal", "x > 0.3", R"({"x":0.30000000000000000000001})", "yes"},
      {"Decimal", "x == y", R"({"x":1e2,"y":100})", "yes"},
      {"Binary64", "x < -0.5", R"({"x":-5.1e-1})", "yes"},
      {"Boolean", "x", R"({"x":true})", "yes"},
      {"String", "x", R"({"x":"false"})", "no"},
      {"String", "x == '5'", R"({"x":"5"})", "yes"},
      {"String", "x < y", R"({"x":"Z","y":"a"})", "yes"},
      {"String", "[x.count == 2, x.utf8_bytes == 3]", R"({"x":"aé"})", "yes"},
      {"String", "{x: {starts_with: ab, ends_with: d, contains: bc}}", R"({"x":"abcd"})", "yes"},
      {"String", "{x: {equals_ignore_case: éA}}", R"({"x":"Éa"})", "no"},
      {"String", "{x: {in_ignore_case: [no, YES]}}", R"({"x":"Yes"})", "yes"},
      {"String", "{x: {trimmed: {starts_with: a}}}", R"({"x":" \ta"})", "yes"},
      {"String", "{x: {eq: {expr: base64url(sha256(y))}}}",
       R"({"x":"ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0","y":"abc"})", "yes"},
      {"Timestamp", "x < y", R"({"x":"2030-01-01T01:00:00+02:00","y":"2030-01-01T00:00:00Z"})",
       "yes"},
      {"Timestamp", "x > y - 2h", R"({"x":"1969-12-31T22:00:00.5Z","y":"1970-01-01T00:00:00Z"})",
       "yes"},
      {"Timestamp", "x < now - 5m", R"({"x":"2030-01-07T11:55:00Z"})", "no"},
      {"Timestamp", "defined(x)", R"({"x":"2030-02-30T00:00:00Z"})", "ill-typed"},
      {"Timestamp",
       R"({window: {at: x, days: [mon], from: "09:00", to: "17:00", offset: "+02:00"}})",
       R"({"x":"2030-01-07T07:00:00Z"})", "yes"},
      {"Timestamp",
       R"({window: {at: x, days: [mon], from: "09:00", to: "17:00", offset: "+02:00"}})",
       R"({"x":"2030-01-07T15:00:00Z"})", "no"},
      {"t.Size", "x == L", R"({"x":"L"})", "yes"},
      {"t.Size", "x == L", R"({"x":"XL"})", "ill-typed"},
      {"t.Code", "defined(x)", R"({"x":"a-éb"})", "yes"},
      {"t.Code", "defined(x)", R"({"x":"a-c"})", "ill-typed"},
      {"t.Code", "defined(x)", R"({"x":"b-a"})", "ill-typed"},
      {"t.Code", "defined(x)", R"({"x":"a-aaa"})", "ill-typed"},
      {"t.Pair", "[x.a == 1, missing(x.b), missing(y.b)]", R"({"x":{"a":1}})", "yes"},
      {"t.Pair", "defined(x)", R"({"x":{"a":13}})", "ill-typed"},
      {"t.Who", "defined(x)", R"({"x":{"kind":"guest","value":"Ann"}})", "yes"},
      {"t.Who", "defined(x)", R"({"x":{"kind":"member","value":"Ann"}})", "ill-typed"},
      {"List<Integer>", "[x.count == 2, x.1 == 5]", R"({"x":[4,5]})", "yes"},
      {"List<Integer>", "x.2 == 5", R"({"x":[4,5]})", "undecided"},
      {"List<Integer>", "{forall: {in: x, as: n, that: n > 9}}", R"({"x":[]})", "yes"},
      {"List<Integer>", "{exists: {in: x, as: n, that: n > 9}}", "{}", "undecided"},
      {"List<Integer>", "{forall: {in: x, as: n, that: {exists: {in: y, as: m, that: m > n}}}}",
       R"({"x":[1,3],"y":[2,3]})", "no"},
      {"List<t.Pair>", "{distinct: {in: x, as: p, by: p.a}}", R"({"x":[{"a":1},{"a":2},{"a":1}]})",
       "no"},
      {"Map<String, Integer>", "{exists: {in: x, as: n, that: n == 2}}", R"({"x":{"k":1,"l":2}})",
       "yes"},
  };
  for (const Case& one : cases) {
    CAPTURE(std::string(one.predicate));
    CAPTURE(std::string(one.input));
    CHECK(truth(one.type, one.predicate, one.input) == one.expected);
  }
}

TEST_CASE("numbers and instants have one spelling") {
  CHECK(to_json(parse_number("-0.0").value()) == "0");
  CHECK(to_json(parse_number("12.50e-3").value()) == "0.0125");
  CHECK(to_json(parse_number("1e+21").value()) == "1000000000000000000000");
  for (const char* text : {"", "-", "1.", ".5", "1e", "1e99999", "1.2.3", "0x1"})
    CHECK(!parse_number(text));
  CHECK(format_instant(parse_instant("1969-12-31T23:30:00.250-00:15").value()) ==
        "1969-12-31T23:45:00.25Z");
}

TEST_CASE("outcomes answer in their order of precedence") {
  Desk desk(own_specification("library"));
  CHECK(lend(desk, "l", "m", "9.6") == "no-member");
  CHECK(desk.run("Join", R"({"tier":"Gold"})", "m") == "joined");
  CHECK(desk.run("Join", R"({"tier":"Gold"})", "m") == "");
  CHECK(lend(desk, "l", "m", "9.6") == "too-dear");
  CHECK(desk.run("Renew", R"({"loan_id":"l"})") == "no-loan");
  CHECK(desk.run("HandIn", R"({"loan_id":"l"})") == "damaged not-out");
  CHECK(lend(desk, "l", "m") == "lent");
  CHECK(desk.run("HandIn", R"({"loan_id":"l"})") == "damaged back");
  CHECK(desk.run("HandIn", R"({"loan_id":"l"})") == "damaged not-out");
}

TEST_CASE("values are read from before the step") {
  Desk desk(own_specification("library"));
  desk.run("Join", R"({"tier":"Gold"})", "m");
  lend(desk, "l", "m", "2.50");
  CHECK(to_json(Value::array(desk.last.events.at(0).fields)) ==
        R"(["l",{"amount":2.5,"currency":"EUR"}])");
  CHECK(desk.row("Loan", "l") ==
        R"(["l","Out","m","Gold",0,{"amount":2.5,"currency":"EUR"},"none given"])");
  for (const int was : {0, 1}) {
    CHECK(desk.run("Renew", R"({"loan_id":"l"})") == "renewed");
    CHECK(desk.last.events.at(0).fields[0] == was);
  }
  CHECK(desk.row("Loan", "l") ==
        R"(["l","Out","m","Gold",2,{"amount":2.5,"currency":"EUR"},null])");
  CHECK(desk.run("Renew", R"({"loan_id":"l"})") == "used-up");
  CHECK(desk.last.error.fields.at(0) == 2);
}

TEST_CASE("set effects change the rows that they select, and views show them") {
  Desk desk(own_specification("library"));
  desk.run("Join", R"({"tier":"Gold"})", "m");
  desk.run("Join", R"({"tier":"Basic"})", "n");
  for (const auto* loan : {"c", "b", "a"}) lend(desk, loan, "m");
  lend(desk, "d", "n");
  for (const auto* input : {R"({"loan_id":"b"})", R"({"loan_id":"b"})", R"({"loan_id":"d"})"})
    desk.run("Renew", input);
  CHECK(desk.view("Busy", {0, nullptr, nullptr}) == R"([["b",2],["d",1],["a",0],["c",0]] of 4)");
  CHECK(desk.view("Busy", {0, 2, 3}) == R"([["c",0]] of 4)");
  CHECK(desk.view("Busy", {1, 9, 3}) == "[] of 2");
  CHECK(desk.view("ByTier") == R"([["Basic",1,1,1,1,1],["Gold",3,1,2,2,0.666667]] of 2)");
  CHECK(desk.view("Overall") == "[[0,null]] of 1");

  desk.run("HandIn", R"({"loan_id":"a"})");
  CHECK(desk.run("Bar", R"({"member_id":"m"})") == "barred");
  CHECK(desk.view("Out") == R"([["d"]] of 1)");
  CHECK(desk.view("Overall") == "[[2,0]] of 1");
  CHECK(desk.run("Purge", R"({"member_id":"m"})") == "in-use");
  desk.run("HandIn", R"({"loan_id":"b"})");
  desk.run("HandIn", R"({"loan_id":"c"})");
  CHECK(desk.run("Purge", R"({"member_id":"m"})") == "purged");
  CHECK(desk.last.events.at(0).fields[0] == 3);
  CHECK(desk.view("Busy", {0, nullptr, nullptr}) == R"([["d",1]] of 1)");
}

TEST_CASE("identities are chosen, changed and given up") {
  Desk desk(own_specification("lockers"));
  const auto rent = [&](const std::string& name) {
    return desk.run("Rent",
                    R"({"name":")" + name + R"(","deposit":1,"until":"2030-01-01T00:00:00Z"})");
  };
  CHECK(rent("a") == "rented");
  CHECK(rent("a") == "taken");
  CHECK(rent("b") == "rented");
  CHECK(desk.run("Rename", R"({"name":"a","to":"b"})") == "");
  CHECK(desk.run("Rename", R"({"name":"a","to":"c"})") == "renamed");
  CHECK(desk.run("Grade", R"({"name":"a"})") == "undeclared");
  CHECK(desk.run("Vacate", R"({"name":"b"})") == "vacated");
  CHECK(desk.view("Lockers") == R"([["c"]] of 1)");
  CHECK(desk.run("Cut", "{}", 7) == "again cut");
  CHECK(desk.row("Key", 7) == R"([7,"Out"])");
}

TEST_CASE("the rarer conditions and values") {
  Desk desk(own_specification("depot"));
  CHECK(desk.run("Open", "") == "no-input");
  CHECK(desk.run("Open", R"({"site":{"town":"Ayr","number":1}})") == "opened");
  const Value site = parse_json(R"({"town":"Ayr","number":1})");
  CHECK(desk.row("Depot", site) ==
        R"([{"town":"Ayr","number":1},"Open","ann",{"loads":0,"last":null}])");
  const std::string stock =
      R"({"site":{"number":1,"town":"Ayr"},"lines":[{"sku":"p","count":%},{"sku":"q","count":2}]})";
  for (const char* count : {"1", "5"}) {
    CHECK(desk.run("Stock", std::string(stock).replace(stock.find('%'), 1, count)) ==
          "not-found stocked");
  }
  CHECK(desk.row("Depot", site) ==
        R"([{"town":"Ayr","number":1},"Open","ann",{"loads":2,"last":"Open"}])");
  CHECK(desk.row("Bin", "p") == R"(["p","Full",5,{"town":"Ayr","number":1}])");
  CHECK(desk.run("Stock", R"({"site":{"town":"Ayr","number":2},"lines":[]})") ==
        "not-found not-found");

  CHECK(desk.run("Find", R"({"count":5})") == "found");
  CHECK(desk.last.events.at(0).fields[0] == "p");
  CHECK(desk.run("Find", R"({"count":3})") == "");
  CHECK(desk.run("Find", R"({"count":1})") == "all-larger");
  CHECK(desk.run("Trace", R"({"sku":"q"})") == "traced");
  CHECK(desk.last.events.at(0).fields[0] == "ann");
}

}  // namespace
}  // namespace plumbline::testing
