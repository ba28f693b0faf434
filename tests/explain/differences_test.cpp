// Long states and labels are shown by what differs in them.

#include "explain/differences.hpp"

#include <doctest/doctest.h>

#include "explain/words.hpp"

namespace plumbline::testing {
namespace {

std::string differing(std::string_view expected, std::string_view seen) {
  std::string all;
  for (const auto& [part, one, other] : explaining::differences_between(expected, seen)) {
    all += "<" + part + "|" + one + "|" + other + ">";
  }
  return all;
}

TEST_CASE("states differ by key, element, field or position") {
  CHECK(differing("3", "4") == "<|3|4>");
  CHECK(differing("{1 [10 11], 2 [20 21], 3 [30]}", "{1 [10 11], 2 [20], 4 [40]}") ==
        "<key 2|[20 21]|[20]><key 3|[30]|absent><key 4|absent|[40]>");
  CHECK(differing("#{100 200 300 400 500 600 700}", "#{100 200 300 500 600 700}") ==
        "<element 400|present|absent>");
  CHECK(differing("[10 10 10 10 10 7 13 10 10 10]", "[10 10 10 10 10 10 10 10 10 10]") ==
        "<item 5|7|10><item 6|13|10>");
  CHECK(differing("[100 200 300 400 500 600 700]", "[100 200 500 600 700]") ==
        "<item 2 on|300 400|nothing>");
  CHECK(differing(R"(Lent {"title":"a, b","count":2,"shelf":7})",
                  R"(Lent {"title":"a, b","count":3,"shelf":7})") == R"(<key "count"|2|3>)");
  CHECK(differing(R"("o-1": Paid {"customer":"c-1450","total":5})",
                  R"("o-1": Placed {"customer":"c-1450","total":5})") == R"(<"o-1"|Paid|Placed>)");
  CHECK(differing("log[7]: at least 1405 elements", "log[7]: 1404 elements") ==
        "<log[7]|at least 1405 elements|1404 elements>");
  CHECK(differing("revision=17 first=5@3 second=6@4", "revision=18 first=5@3 second=9@18") ==
        "<revision|17|18><second|6@4|9@18>");
}

TEST_CASE("any two texts can be compared, however their brackets and quotes lie") {
  const std::string pieces[] = {"",   "[", "]", "{", "#{", "}",     "\"",
                                "\\", " ", ",", "=", ":",  "key 1 "};
  for (const std::string& a : pieces) {
    for (const std::string& b : pieces) {
      const std::string text = a + b + "some words, and some more words" + b + a;
      CHECK(differing(text, text) == "");
      CHECK(differing(text, a + b + "some words, and other words too" + b + a) != "");
      CHECK_FALSE(explaining::parts_named_in(text, "some").empty());
    }
  }
}

TEST_CASE("of the keys that differ, those that a call names are kept") {
  const std::vector<Difference> all{
      {"item 0", "1", "2"}, {"item 1, key 7", "3", "4"}, {"item 1, key \"b\"", "5", "6"}};
  CHECK(explaining::named_in(all, "get b") == std::vector{all[2], all[0]});
  CHECK(explaining::named_in(all, "get 77") == all);
}

TEST_CASE("a state is cut down to the keys that a call names") {
  CHECK(explaining::parts_named_in("[17 {1 [10 11], 12 [20 21], 2 [30]}]", "get 2 -> 5") ==
        "[17 {2 [30], ...}]");
}

TEST_CASE("a label never loses the part that differs") {
  const std::string padding(100, 'x');
  const std::vector<std::string> labels{padding + "one" + padding, padding + "two" + padding};
  CHECK(explaining::abridged_among(labels[1], labels, {}, 40).c_str() ==
        doctest::Contains("xtwox"));
  const std::vector<Difference> differences{{"key 7", "[1 2]", "[1]"}};
  CHECK(explaining::abridged_among(padding + " 7 [1] " + padding, {}, differences, 40).c_str() ==
        doctest::Contains(" 7 [1] "));
}

}  // namespace
}  // namespace plumbline::testing
