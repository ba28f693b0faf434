#include <array>
#include <future>

#include <doctest/doctest.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <plumbline/ltl/text.hpp>

#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

/// The report of a trace file, or its refusal.
std::string judged(const std::string& formula, const std::string& trace) {
  ScratchDirectory directory;
  try {
    return to_text(ltl::check_trace(formula, directory.write("trace", trace)));
  } catch (const Refusal& refusal) {
    return refusal.code() + ": " + refusal.what();
  }
}

void check_begins(const std::string& formula, const std::string& trace, const std::string& start) {
  INFO(formula.substr(0, 200), " on ", trace.substr(0, 200));
  CHECK(judged(formula, trace).substr(0, start.size()) == start);
}

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST_CASE("atoms mean the same over a file and over Values") {
  const std::string first = R"({"n":9007199254740993,"u":18446744073709551615,"x":0.5,"s":"é\"",
      "t":true,"f":false,"z":null,"a":[1,{"b":2}],"o":{"k":1,"j":2},"odd key":3,"G":4,"größe":5})";
  const std::string second = R"({"n":9007199254740994,"a":[1.0,{"b":2}],"o":{"j":2,"k":1},
      "s":"f","huge":100000000000000000000001})";
  const std::vector<Value> states{parse_json(first), parse_json(second)};
  for (const std::string formula : {
           "n != 9007199254740992 & n > 9007199254740992.0 & next.n == n + 1",
           "u - 1 == 18446744073709551614 & u + 1 > u & -u < 0",
           "X huge % 10 == 1",
           "0.1 < 0.10000000000000000001 & x == 0.50000000000000000000",
           "x != 0.50000000000000000001",
           "n == 9007199254740993.0 & next.huge > 1e23 & next.huge - 1 == 1e+23 & 5e-1 == x",
           "-9223372036854775809 + 1 == -9223372036854775808 & 0.1 * 1 == 0.10000000000000001",
           "x * 2 == 1 & 1 / 2 == x & 6 / 3 = 2 & 2 + 3 * 4 == 14",
           "(2 + 3) * 4 >= 20 & 7 - 2 - 1 == 4",
           R"(s == "é\"" and s == 'é"' && len(s) == 2 & s > "a" & s != 1 & changed(s, a))",
           "t & !f & not f & (f | t) & (f || t or f) & (f -> missing) & (t <-> !f) & z == null",
           "a[1].b == 2 & len(a) == 2 & len(o) == 2 & unchanged(a, o) & next.a == a",
           R"(this["odd key"] == 3 & this.G == 4 & größe == 5)",
           "exists(z) & !exists(a[2]) & !exists(n.m) & !(exists(q) & q > 1) & !exists(next.t)",
           "match a[0] { 1 => t, > 0 => !f, 2 => false, } & match exhaustive t { true => X true }",
           "bind p = o, q = a in X (o == p & a == q)",
           R"(1.0 in a & 2 not in a & s in ['x', "é\""] & !(x in []) & -x in [true, null, -0.5])",
           "any(i in a: i == 1) & !all(i in a: i == 1) & all(i in a: i == 1 | i.b == 2) & !any([])",
           "any(i in a: exists(i.b) & i.b == 2 & len(i) == 1) & all(i in []: false) & all([true])",
           "sum([1, 0.5]) == 1.5 & sum(i in [1, 2]: sum(j in [3, 4]: i * j)) == 21 & sum([]) == 0",
           "all(i in a: i in next.a & (t -> !f) & (t <-> any(j in next.a: j == i)))",
           "bind p = o, q = a in X (p.k == o.k & len(q) == 2 & q[1].b == 2 & all(i in q: i in a))",
           "f -> t -> f  # to the right\n",
           "F !exists(t) & !G exists(t) & (t U X true) & (t R t) & X[!] exists(huge) & !GX false",
       }) {
    INFO(formula);
    check_begins(formula, first + "\n" + second + "\n", "definitely true");
    CHECK(ltl::evaluate(ltl::parse_formula(formula), states).validity ==
          ltl::Validity::definitely_true);
  }
}

TEST_CASE("a conjunction reads every operand that no guard protects") {
  const std::string trace = R"({"t":true,"f":false})";
  for (const char* formula : {"f & typo", "f & tag(a, typo)", "exists(t) & f & typo"}) {
    INFO(formula);
    CHECK(judged(formula, trace).find("no field `typo`") != std::string::npos);
  }
  for (const char* formula :
       {"exists(q) & tag(a, q)", "t & exists(q) & t & q > 1", "!(f -> tag(a, typo))"}) {
    check_begins(formula, trace, "definitely false");
  }
}

TEST_CASE("a syntax error points at its column") {
  for (const auto& [formula, start] : std::vector<std::pair<std::string, std::string>>{
           {"", "column 1: expected a field"},
           {"G (a & )", "column 8: expected a field"},
           {"G (é -> b", "column 10: expected `)`, but the formula ends"},
           {"a &\r\n  b c", "line 2, column 5: expected an operator"},
           {"F[3] a", "column 3: expected `steps=N`"},
           {"a == “b”", "column 6: `“` has no meaning"},
           {"a == \"b", "column 6: this string is not closed"},
           {"G (n + 1)", "column 4: this is a value"},
           {"(a & b) > 1", "column 1: this is a formula"},
           {"all(i in a: F i)", "column 13: a test of items can have no temporal"},
           {"all(i in a, i)", "column 11: expected `:`"},
           {"G sum(a)", "column 3: this is a value"},
           {"until == 1", "column 1: `until` cannot stand here"},
           {"bind id = id in id == id", "column 6: this name would hide"},
           {"within[99999999999999999999] a", "column 8: expected a whole number"},
           {repeated("(", 100'000), "column 202: the formula is nested more than 200"},
       }) {
    check_begins(formula, "{}", "ltl.syntax: " + start);
  }
  check_begins(repeated("a <-> ", 100) + "a", "{}", "ltl.limit");
  check_begins(repeated("G", 5000) + " a", "{}", "ltl.limit");
  try {
    ltl::parse_formula("G (é\t& )");
    FAIL("it was accepted");
  } catch (const ltl::SyntaxError& error) {
    CHECK(error.picture() == "  G (é & )\n         ^");
  }
}

TEST_CASE("a trace gives the same result however it was saved") {
  const std::string formula = "G tag(grows, next.n >= n)";
  for (const auto& [trace, line] : std::vector<std::pair<std::string, int>>{
           {"{\"n\":1}\n{\"n\":3}\n{\"n\":2}\n", 3},
           {"\xEF\xBB\xBF{\"n\":1}\r\n\r\n{\"n\":3}\r\n  {\"n\":2}", 4},
           {R"([{"n":1},{"n":3},{"n":2}])", 1},
           {"\xEF\xBB\xBF\n[\n {\n \"n\": 1\n },\n {\"n\":3}\n ,{\"n\":2}\n]\n", 7},
           {"{\n  \"n\": 1\n}\n{\n  \"n\":\n 3\n}\n{\"n\":2}{\"n\":0}", 8},
           {"{\"n\":1}\n{\"n\":3}\n{\"n\":2}\n{\"n\": \"never read \xFF", 3},
       }) {
    CHECK(judged(formula, trace) ==
          "definitely false at step 2 (line " + std::to_string(line) + R"()
  tags      grows
  previous  {"n":3}
  state     {"n":2}
  changed   n: 3 -> 2
)");
  }
  check_begins("G this < 9", "1\n2\n3", "probably true after 3 states\n");
  check_begins("F len(this) == 2", "[[1],[1,2]]", "definitely true after 2");
  check_begins("within[3] this == 0", "[1, 2]", "probably true after 2 states, but too short");
  for (const char* empty : {"", " \n", "[ ]"}) {
    check_begins("true", empty, "definitely false: empty trace");
  }
}

TEST_CASE("what cannot be read or evaluated is refused with its line") {
  for (const auto& [formula, trace, start] : std::vector<std::array<std::string, 3>>{
           {"G n > 0", "{\"n\":1}\n\n{\"m\":1}",
            "ltl.state: line 3 (step 1): the state has no field `n`"},
           {"G next.n > m", "{\"n\":1}\n{\"n\":1,\"m\":0}",
            "ltl.state: line 1 (step 0): the state has no field `m`"},
           {"G next.n > m", "{\"m\":1}\n{\"m\":0}",
            "ltl.state: line 2 (step 1): the state has no field `n`"},
           {"n", R"({"n":1})", "ltl.state: line 1 (step 0): `n` is neither"},
           {"n < 1", R"({"n":"0"})", "ltl.state: line 1 (step 0): `n < 1` has no value"},
           {"1 in n", R"({"n":1})",
            "ltl.state: line 1 (step 0): `1 in n` has no value: it needs an array"},
           {"m in n", R"({"n":[]})", "ltl.state: line 1 (step 0): the state has no field `m`"},
           {"all(i in n: i.q > 0)", R"({"n":[{"q":1},{}]})",
            "ltl.state: line 1 (step 0): `all(i in n: i.q > 0)` has no value: there is no `i.q`"},
           {"any(n)", R"({"n":[1]})", "ltl.state: line 1 (step 0): `any(n)` has no value: a test"},
           {"sum(n) > 0", R"({"n":["1"]})", "ltl.state"},
           {"1 / n == 1", R"({"n":0})", "ltl.state"},
           {"n * 1.5 > 0", R"({"n":9007199254740993})", "ltl.state"},
           {"G n", "{\"n\":true}\n{\"n\":true", "ltl.trace: line 2"},
           {"G n", "{\"n\":true}\n{\"n\":true\n{\"n\":true}\n", "ltl.trace: line 2"},
           {"G n", "{\"n\":true}\n{\"n\":true,\"x\":tru}\n", "ltl.trace: line 2"},
           {"G n", "{\"n\":true},\n{\"n\":true}\n", "ltl.trace: line 1"},
           {"G n", "{\"n\":true}\n}", "ltl.trace: line 2"},
           {"G n", R"({"n":true,"n":false})", "ltl.trace: line 1 (step 0): the key"},
           {"G n", "[{\"n\":true},\n{\"n\":true}", "ltl.trace: line 2 (step 2): the array"},
           {"G n", "[{\"n\":true}\n{\"n\":true}]",
            "ltl.trace: line 2 (step 1): not JSON: a comma or `]` is missing"},
           {"G n", "[{\"n\":true},]", "ltl.trace: line 1 (step 1): not JSON: a value is missing"},
           {"G this > 0", "[]\n[2]\n", "ltl.trace: line 2 (step 0): text follows"},
           {"G this > 0", "[1]\n[2]\n", "ltl.trace: line 2 (step 1): text follows"},
           {"G true", "{\"n\":" + repeated("[", 200) + repeated("]", 200) + "}", "ltl.trace"},
           {"G true", std::string("\xFF\xFE{\0}\0", 6), "file.unreadable"},
           {"G true", "\x1F\x8B\x08", "file.unreadable"},
       }) {
    check_begins(formula, trace, start);
  }
}

TEST_CASE("states are compared and lines counted across the chunks of a large file") {
  for (const auto& [open, between, close] :
       std::vector<std::array<std::string, 3>>{{"", "\n", "\n"}, {"[", ",\r\n", "]"}}) {
    std::string trace = open;
    for (int i = 0; i < 60'000; ++i) {
      const std::string n = std::to_string(i);
      const std::string filler = i == 30'000 ? repeated("]}\\\\", 100'000) : "";
      trace += R"({"n":)" + n + R"(,"was":["s)" + std::to_string(i - 1) + R"("],"is":["s)" + n +
               R"("],"filler":")" + filler + "\"}" + (i < 59'999 ? between : close);
    }
    check_begins("G (next.n == n + 1 & next.was == is & next.was[0] == is[0])", trace,
                 "probably true after 60000 states");
    check_begins("G n < 54321", trace, "definitely false at step 54321 (line 54322)");
    check_begins("G (n == 45678 -> m)", trace, "ltl.state: line 45679 ");
    check_begins("F n < 0", trace, "probably false at step 59999 (line 60000)");
    check_begins("G true", trace.substr(0, trace.size() - 5), "ltl.trace: line 60000 ");
  }
}

TEST_CASE("a cart's rules are written as text, and sibling tags are not shown as nested") {
  const std::string rules = R"(tag(cart, G (
      tag(total, total == sum(line in items: line.price * line.count))
    & tag(counts, all(line in items: line.count > 0))
    & tag(status, status in ["open", "paid"])
    & tag(coupon, coupon -> any(line in items: line.price >= 10)))))";
  const std::string good = R"({"items":[],"total":0,"status":"open","coupon":false}
{"items":[{"price":2.5,"count":2},{"price":10,"count":1}],"total":15,"status":"paid","coupon":true}
)";
  check_begins(rules, good, "probably true after 2 states");
  check_begins(
      rules, good + R"({"items":[{"price":3,"count":2}],"total":3,"status":"paid","coupon":true})",
      "definitely false at step 2 (line 3)\n  tags      cart > total, cart > coupon\n");
  check_begins("tag(a, tag(x, n) & tag(b, tag(x, n))) & tag(x, n)", R"({"n":false})",
               "definitely false at step 0 (line 1)\n  tags      a > x, a > b > x, x\n");
}

TEST_CASE("a failed bind names its values and the line that bound them") {
  std::string trace = "\n";
  for (int i = 0; i < 20'000; ++i) {
    const std::string rest =
        R"(,"req":"r)" + std::to_string(i) + R"(","time":)" + std::to_string(i) + ".5}\n";
    trace += R"({"ask":true)" + rest + (i == 9000 ? "" : R"({"ask":false)" + rest);
  }
  const std::string start = "G (ask -> bind r = req, t = time in ";
  CHECK(judged(start + "F (!ask & req == r & time < t + 9))", trace) ==
        "probably false at step 39998 (line 40000)\n  bound     r = \"r9000\", t = 9000.5 at step "
        "18000 (line 18002)\n");
  check_begins(start + "within[4] (!ask & req == r))", trace,
               "definitely false at step 18004 (line 18006)\n  bound     r = \"r9000\" at step "
               "18000 (line 18002)\n  previous");
  CHECK(judged("G bind v = this in F this > v + 99", "[1,2,3,4,5,6,7,8,9,10,11,12]")
            .ends_with("  bound     v = 10 at step 9 (line 1)\n  bound     2 more\n"));
  ScratchDirectory directory;
  const ltl::Report report = ltl::check_trace("G bind v = this in X G this != v",
                                              directory.write("trace", "7\n8\n9\n8\n"));
  CHECK(to_value(report)["bindings"] == parse_json(R"([{"values":{"v":8},"step":1,"line":2}])"));
}

TEST_CASE("a pipe that stays open gets its verdict") {
  for (const std::string text : {"{\"n\":1}\n{\"n\":0}\n", "[{\"n\":1},{\"n\":0}"}) {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    REQUIRE(write(ends[1], text.data(), text.size()) == std::ssize(text));
    const ltl::Report report = ltl::check_trace("G n > 0", "/dev/fd/" + std::to_string(ends[0]));
    CHECK(to_value(report)["diff"] == parse_json(R"([{"path":"n","before":1,"after":0}])"));
    CHECK(to_value(report)["validity"] == parse_json(R"({"kind":"definitely","value":false})"));
    close(ends[0]);
    close(ends[1]);
  }
}

TEST_CASE("a pipe gives the same result wherever it pauses") {
  for (const std::string text :
       {"10\n200\n-1.5e1\n", "[10, 200\n,-1.5e1]", R"([{"n":"\u00e9"},{"n":"é"} , {"n":2}])",
        "\xEF\xBB\xBF {\"n\":true}\n{\"n\":true}{\"n\":\nfalse}"}) {
    const std::string formula = "G (len(this) > 0 -> unchanged(n))";
    const std::string used = text.find('n') == std::string::npos ? "G next.this > this" : formula;
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    auto report = std::async(std::launch::async, [&] {
      return to_text(ltl::check_trace(used, "/dev/fd/" + std::to_string(ends[0])));
    });
    for (const char byte : text) {
      REQUIRE(write(ends[1], &byte, 1) == 1);
      for (int unread = 1; unread > 0 && report.wait_for(std::chrono::milliseconds(1)) !=
                                             std::future_status::ready;) {
        ioctl(ends[0], FIONREAD, &unread);
      }
    }
    close(ends[1]);
    const std::string from_pipe = report.get();
    close(ends[0]);
    CHECK(from_pipe == judged(used, text));
    CHECK(from_pipe.starts_with("definitely false at step 2"));
  }
}

}  // namespace
}  // namespace plumbline::testing
