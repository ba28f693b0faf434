#include <random>

#include <doctest/doctest.h>

#include <plumbline/history.hpp>
#include <plumbline/refusal.hpp>

#include "reading.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

std::string json_outcome(const std::string& text) {
  try {
    return to_json(parse_json(text));
  } catch (const Refusal& refusal) {
    return refusal.code() + ": " + refusal.what();
  }
}

/// From so few parts that equal values, spelled in different orders, are common.
Value random_value(std::mt19937& random, int depth) {
  const Value scalars[] = {nullptr, true, 1, -1, "1", Value::keyword("1"), Value::number("1.0")};
  if (depth == 0 || random() % 3 == 0) return scalars[random() % std::size(scalars)];
  const Value a = random_value(random, depth - 1);
  const Value b = random_value(random, depth - 1);
  switch (random() % 6) {
    case 0:
      return Value::array({a, b});
    case 1:
      return Value::set({a, b});
    case 2:
      return Value::map({"x", a, "y", b});
    case 3:
      return Value::map({"y", a, "x", b});
    case 4:
      return Value::object({{"x", a}, {"y", b}});
    default:
      return Value::object({{"y", a}, {"x", b}});
  }
}

TEST_CASE("JSON keeps its numbers' spellings and its members' order") {
  for (const std::string& text : std::vector<std::string>{
           "null", "-0", "1.50", "1E+400", "9223372036854775807", "-9223372036854775808",
           "18446744073709551616", R"({"b":[true,false,{}],"a":"é\"\\\n\u0001"})", "[]",
           std::string(128, '[') + std::string(128, ']')}) {
    CHECK(json_outcome(text) == text);
  }
  CHECK(parse_json("9007199254740993").integer() == 9007199254740993);
  CHECK(json_outcome("\xef\xbb\xbf [ 1 ,\r\n\"\\ud83d\\ude00\\/\" ] \n") == "[1,\"😀/\"]");
  CHECK(to_json(parse_json(R"({"a":[1,[]],"b":{}})"), 2) ==
        "{\n  \"a\": [\n    1,\n    []\n  ],\n  \"b\": {}\n}");
}

TEST_CASE("integers of every length are read exactly") {
  const std::string digits = "9081726354918273645";
  for (std::size_t length = 1; length <= digits.size(); ++length) {
    const std::string number = digits.substr(0, length);
    CHECK(parse_json("[" + number + "]").items()[0].integer() == std::stoll(number));
  }
}

TEST_CASE("bad JSON is refused at its place") {
  const std::pair<std::string, const char*> cases[] = {
      {"", "no JSON value"},
      {"[1,\n 2 3]", "line 2, column 4|comma"},
      {"[1,]", "column 4|a value is missing"},
      {"{\"a\":1,}", "a key"},
      {"{\"a\" 1}", "colon"},
      {"[01]", "`01`"},
      {"[1.]", "`1.`"},
      {"[1x]", "`1x`"},
      {"[nulll]", "`nulll`"},
      {"[1}", "column 3"},
      {"1 2", "text follows"},
      {"[[1]", "ends before"},
      {"[\"a", "ends before"},
      {"[\"a\nb\"]", "line 1|not closed"},
      {"[\n\"\xe9\"]", "line 2|UTF-8"},
      {R"(["\q"])", "escape"},
      {R"({"a":1,"\u0061":2})", "`a` is repeated"},
      {std::string(129, '[') + std::string(129, ']'), "128 deep"}};
  for (const auto& [text, wanted] : cases) {
    const std::string got = json_outcome(text);
    CHECK_MESSAGE(mentions(got, std::string("json.malformed|") + wanted), got);
  }
}

TEST_CASE("values print as EDN, as JSON and for a terminal") {
  const Value value = Value::map({Value::keyword("a"), Value::set({1, 2, 1}), Value::keyword("b"),
                                  Value::array({nullptr, "x\n", Value::symbol("1/3")})});
  CHECK(to_edn(value) == R"({:a #{1 2}, :b [nil "x\n" 1/3]})");
  CHECK(to_json(value) == R"({"a":[1,2],"b":[null,"x\n","1/3"]})");
  CHECK(to_json(Value::map({1, true, "1", false})) == R"([[1,true],["1",false]])");
  CHECK(to_json("\xff") == "\"\xef\xbf\xbd\"");
  CHECK(to_json(UINT64_MAX) == "18446744073709551615");
  CHECK(printable("é\x1b[2J\xc2\x9b\xff\x7f\n") == R"(é\u001b[2J\u009b\xff\u007f\n)");
}

TEST_CASE("a copy of a value is independent") {
  Value first = parse_json(R"({"a":1,"b":2})");
  Value second = first;
  second.put("a", 3);
  second.erase("b");
  first.put("c", first);
  CHECK(to_json(first) == R"({"a":1,"b":2,"c":{"a":1,"b":2}})");
  CHECK(to_json(second) == R"({"a":3})");
}

TEST_CASE("ids are equal exactly when values are, also after absorbing") {
  std::mt19937 random(1);
  ValuePool pool;
  ValuePool other;
  std::vector<Value> values;
  values.reserve(scaled(400));
  for (unsigned i = 0; i < scaled(400); ++i) values.push_back(random_value(random, 2));
  CHECK_FALSE(pool.find(Value::array({"unseen"})));
  for (auto value = values.rbegin(); value != values.rend(); ++value) other.intern(*value);
  std::vector<ValueId> ids;
  ids.reserve(values.size());
  for (const Value& value : values) ids.push_back(pool.intern(value));
  const std::size_t size = pool.size();
  const std::vector<ValueId> absorbed = pool.absorb(other);
  CHECK(pool.size() == size);

  for (std::size_t i = 0; i < values.size(); ++i) {
    const ValueId theirs = other.find(values[i]).value();
    CHECK((theirs < small_integers ? absorbed[theirs] : theirs) == ids[i]);
    CHECK((pool.value(ids[i]) == values[i]));
    for (std::size_t j = 0; j < i; ++j) {
      const bool equal = values[i] == values[j];
      REQUIRE(equal == (ids[i] == ids[j]));
      if (equal) REQUIRE(values[i].hash() == values[j].hash());
    }
  }
}

TEST_CASE("a large pool absorbs values that it partly holds") {
  const auto numbered = [](int n) {
    return Value::array({std::to_string(n), Value::set({-n, "x"})});
  };
  ValuePool pool;
  ValuePool other;
  for (int n = 1; n < 6000; ++n) pool.intern(numbered(n));
  for (int n = 7000; n > 5000; --n) other.intern(numbered(n));
  const std::vector<ValueId> absorbed = pool.absorb(other);
  for (int n = 7000; n > 5000; --n)
    REQUIRE(absorbed[*other.find(numbered(n))] == pool.find(numbered(n)));
}

TEST_CASE("a pool interns text that it already holds under another type") {
  ValuePool pool;
  for (std::size_t length = 1; length < 3000; length += 97) {
    const ValueId keyword = pool.intern(Value::keyword(std::string(length, 'k')));
    const ValueId string = pool.intern_string(pool.text(keyword));
    CHECK(string != keyword);
    CHECK(pool.text(string) == std::string(length, 'k'));
  }
}

TEST_CASE("a history takes calls and gives them back") {
  History history;
  history.add({.operation = "put",
               .key = Value::keyword("k"),
               .input = -5,
               .output = "v",
               .invoked = 1,
               .returned = 1});
  history.add(
      {.client = 1, .operation = "get", .output = 3, .invoked = 2, .status = Status::unanswered});
  CHECK_THROWS_AS(history.add({.operation = "get", .invoked = 2, .returned = 1}), Refusal);
  CHECK_THROWS_AS(history.add({.operation = "get", .invoked = 2}), Refusal);
  CHECK(listing(history) == "0 put[\"k\"] -5 -> \"v\" 1..1\n1 get nil -> ? 2..\n");
  CHECK(history.output[1] == absent);
  CHECK(history.place(1) == "call 1");
  CHECK(history.counts().unanswered == 1);
}

}  // namespace
}  // namespace plumbline::testing
