#include <algorithm>
#include <random>
#include <set>
#include <sstream>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/checker.hpp>
#include <plumbline/refusal.hpp>

#include "history/late_arguments.hpp"
#include "history/marks.hpp"
#include "readers.hpp"
#include "reading.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

const std::string as_edn =
    "{:process 0, :type :invoke, :f :cas, :value [1 2], :time 5}\n"
    "{:type :invoke :process 1 :f :read}\n"
    "{:process :nemesis, :type :info, :f :start, :value \"é}\n{:process \\\"\"}\n"
    "{:process 1, :type :ok, :f :read, :value 9007199254740993, :x [{:a 1}\n{:process 2}]}\n"
    "{:process 0, :type :fail, :f :cas, :value :timed-out}\n"
    "{:process 1, :type :invoke, :f :write, :value \"a b\"}\n"
    "{:process 1, :type :info, :f :write, :error [:no \"]\"]}\n";
const std::string as_json_lines =
    R"({"process":0,"type":"invoke","f":"cas","value":[1,2],"time":5})"
    "\n"
    R"({"type":"invoke","process":1,"f":"read"})"
    "\n"
    R"({"process":"nemesis","type":"info","f":"start","value":"é},{\"process\""})"
    "\n"
    R"({"process":1,"type":"ok","f":"read","value":9007199254740993,"x":[{},{"process":2.5}]})"
    "\n"
    R"({"process":0,"type":"fail","f":"cas","value":"timed-out"})"
    "\n"
    R"({"process":1,"type":"invoke","f":"write","value":"a b","history_id":1})"
    "\n"
    R"({"process":1,"type":"info","f":"write","error":["no","]"]})"
    "\n";
const std::string as_columns =
    "0\t:invoke\t:cas\t[1 2]\n"
    "1\t:invoke\t:read\tnil\n"
    ":nemesis\t:info\t:start\tcut \"off\n"
    "1\t:ok\t:read\t9007199254740993\n"
    "0\t:fail\t:cas\t:timed-out\tan error (that\n"
    "1\t:invoke\t:write\t\"a b\"\n"
    "1\t:info\t:write\t\"a b\"\tno ]\n";
const std::string sample_calls =
    "0 cas [1 2] -> fail 0..4\n1 read nil -> 9007199254740993 1..3\n1 write \"a b\" -> ? 5..6\n";

std::string each_line_between(const std::string& before, const std::string& text,
                              const std::string& after) {
  return before + replaced(text.substr(0, text.size() - 1), "\n", after + before) + after;
}

std::string as_json_array() {
  return "[" + replaced(as_json_lines.substr(0, as_json_lines.size() - 1), "\n", ",") + "]";
}

/// The value that one invocation is read with, as EDN, or its refusal.
std::string edn_value(const std::string& form) {
  const std::string got =
      outcome("{:process 0 :type :invoke :f :w :value " + form + "}", {.independent = false});
  return got.starts_with("0 w ") ? got.substr(4, got.rfind(" -> ") - 4) : got;
}

TEST_CASE("every spelling of a Jepsen history gives the same calls") {
  const std::string positional =
      "[0 :invoke :cas [1 2]]\n[1 :invoke :read nil]\n[:nemesis :info :start nil]\n"
      "[1 :ok :read 9007199254740993]\n[0 :fail :cas :x :why]\n[1 :invoke :write \"a b\"]\n[1 "
      ":info :write]\n";
  const std::string spellings[] = {
      as_edn,
      "; a comment {:process\n[" + as_edn + "] ; the end\n",
      "(" + replaced(as_edn, ", :type", "; {:process 3} {\n #_ #_ :type :ok :type") + ")\n",
      replaced(as_edn, "{:process 1", "#jepsen.history.Op{:process 1"),
      positional,
      "[" + positional + "]\n",
      as_json_lines,
      replaced(as_json_lines, ",\"type\":", " ,\n  \"typ\\u0065\" : "),
      as_json_array() + "\n",
      to_json(parse_json(as_json_array()), 2) + "\n",
      as_columns,
      replaced(as_columns, "\t", "   "),
      replaced(as_columns, "(that\n", "(that\n  runs on)\n"),
      "[main] setting up\n" +
          each_line_between("INFO  jepsen.util - ", as_columns,
                            "\nINFO  jepsen.util - 5 retries\n") +
          as_columns,
      each_line_between("INFO [2020-01-01 10:00:00,000] jepsen worker 1 - jepsen.util ", as_columns,
                        "\n"),
      each_line_between(
          "2020-01-01 10:00:00,000{GMT}\tINFO\t[jepsen worker 1] jepsen.util: ", as_columns, "\n")};
  for (const std::string& text : spellings) {
    CAPTURE(text);
    CHECK(outcome(text) == sample_calls);
    CHECK(outcome("\xef\xbb\xbf\r\n" + replaced(text, "\n", "\r\n\r\n")) == sample_calls);
    CHECK(outcome(replaced(text, "\n", "\r")) == sample_calls);
    CHECK(outcome(text.substr(0, text.size() - 1)) == sample_calls);
    const History history = parse_history(text);
    REQUIRE(history.nemesis.size() == 1);
    CHECK(history.nemesis[0].at == 2);
    CHECK(history.values.text(history.nemesis[0].operation) == "start");
  }
}

TEST_CASE("calls know their lines") {
  for (const std::size_t bytes : {1, 50, 1000}) {
    const History history = read_in_pieces("\n; comment\n" + as_edn, {}, bytes);
    CHECK(history.place(2) == "line 10");
    CHECK(history.returned_line[1] == 7);
    CHECK(read_in_pieces("\n" + as_json_lines, {}, bytes).place(2) == "line 7");
  }
  CHECK(parse_history(as_json_array()).place(2) == "line 1, event 6");
}

TEST_CASE("EDN values are Clojure's") {
  const std::pair<std::string, std::string> forms[] = {
      {"(1,2 ,3)", "[1 2 3]"},
      {"[+5 12N -7 1.50 1e3 99999999999999999999N]", "[5 12 -7 1.5 1000.0 99999999999999999999]"},
      {"[-0 -0.0 0e9 15E-1 -00.1 -0.0120 1.0E21 12e20 0.00000012 1.50M 2M 1e9999999999]",
       "[0 0.0 0.0 1.5 -00.1 -0.012 1e+21 1.2e+21 1.2e-7 1.5M 2.0M 1e9999999999]"},
      {"[9007199254740993.0 0.10000000000000000001]",
       "[9007199254740993.0 0.10000000000000000001]"},
      {"#{3 1 2}", "#{1 2 3}"},
      {"[^{:a 1} [1] ^:b #^c (2) #:n{:a 1 :_/b 2 :m/c 3 4 5}]",
       "[[1] [2] {4 5, :b 2, :m/c 3, :n/a 1}]"},
      {R"([#inst "2026-03-01T01:30:00.500+01:00" #inst "2026-03" #inst "x" #uuid "aB"])",
       R"([#inst "2026-03-01T00:30:00.5Z" #inst "2026-03-01T00:00:00Z" #inst "x" #uuid "ab"])"},
      {"{2 :a/b?, 1 true}", "{1 true, 2 :a/b?}"},
      {R"("\u00e9\ud83d\ude00\t\\")", R"("é😀\t\\")"},
      {R"([1/3 1.5M 0x1f 007 ##Inf a.B$c \] \newline #"\d\""])",
       R"([1/3 1.5M 0x1f 007 ##Inf a.B$c \] \newline #"\d\""])"},
      {R"([#uuid "u" #object[a 0x1] #:ns{:a 1}])", R"([#uuid "u" #object [a 0x1] {:ns/a 1}])"},
      {"[:b #r{:a 1 :b #{:b :a -1}}]", "[:b #r {:a 1, :b #{-1 :a :b}}]"},
      {"[1 #_ 2]", "[1]"}};
  for (const auto& [form, read] : forms) CHECK(edn_value(form) == read);
  CHECK(mentions(edn_value("{:a 1 :a 2}"), "repeated"));
  CHECK(mentions(edn_value("{:a}"), "no value"));
  CHECK(mentions(edn_value("[1)"), "`)`"));
  CHECK(mentions(edn_value(R"("\q")"), "escape"));
  for (const char* opener : {"[", "#{", "#_", "#a "}) {
    std::string deep;
    for (int i = 0; i < 1000; ++i) deep += opener;
    CHECK(mentions(edn_value(deep), "128 deep"));
  }
}

TEST_CASE("a decimal is one value however it is spelled") {
  const History history =
      parse_history(R"({"process":0,"type":"invoke","f":"write","value":{"a":[1.50]}})"
                    R"({"process":0,"type":"ok","f":"write","value":{"a":[15e-1]}})");
  CHECK(history.input[0] == history.output[0]);
  CHECK(history.values.find(parse_json(R"({"a":[0.15E+1]})")) == history.input[0]);
  CHECK(!history.values.find(parse_json(R"({"a":[1.5000000000000000001]})")));
}

TEST_CASE("strings of all lengths that differ in one byte stay different") {
  std::vector<std::string> names;
  std::string text;
  for (std::size_t length = 1; length < 60; ++length) {
    for (std::size_t at = 0; at <= length; ++at) {
      names.push_back(
          std::string(length, 'a').replace(at, 1, at % 2 == 0 ? "b" : std::string(1, '\0')));
      text += fmt::format("{{\"process\":{},\"type\":\"invoke\",\"value\":1,\"f\":{}}}\n",
                          names.size(), to_json(names.back()));
    }
  }
  const History history = read_in_pieces(text, {}, 20000);
  for (CallId call = 0; call < names.size(); ++call)
    REQUIRE(history.call(call).operation == names[call]);
}

TEST_CASE("keys come from a field or from pairs") {
  const std::string wrapped =
      "0 :invoke :write [:k 1]\n0 :ok :write [:k 1]\n1 :invoke :cas [2 [1 3]]\n1 :info :cas "
      ":junk\n";
  const std::string read = "2 :invoke :read [\"k\" nil]\n2 :ok :read [:k 1]\n";
  const std::string keyed = "0 write[\"k\"] 1 -> 1 0..1\n1 cas[2] [1 3] -> ? 2..3\n";
  CHECK(outcome(wrapped, {.independent = true}) == keyed);
  CHECK(outcome(wrapped + read) == keyed + "2 read[\"k\"] nil -> 1 4..5\n");
  CHECK(parse_history(wrapped + read).notes.size() == 1);
  CHECK(parse_history(wrapped + read, {.independent = true}).notes.empty());
  CHECK(mentions(outcome(wrapped + read, {.independent = false}), "0 write [:k 1] -> [:k 1]"));
  CHECK(mentions(outcome(wrapped + "2 :invoke :read nil"), "0 write [:k 1] -> [:k 1]"));
  CHECK(mentions(outcome(wrapped), "history.ambiguous-pairs|--independent|--no-independent"));
  CHECK(mentions(outcome("3 :invoke :write 1\n" + read), "ambiguous-pairs|line 2|line 1"));
  CHECK(mentions(outcome(read + "3 :invoke :write 1"), "not-a-pair|line 3"));
  CHECK(mentions(outcome(replaced(read, "[:k 1]", "1")), "not-a-pair|line 2"));
  CHECK(mentions(outcome(replaced(read, "[:k 1]", "[:j 1]")), "completion-mismatch|line 2"));
  CHECK(outcome("0 :invoke :read [nil nil]") == "0 read [nil nil] -> ? 0..\n");
  CHECK(outcome("0 :invoke :cas [1 2]") == "0 cas [1 2] -> ? 0..\n");
  CHECK(outcome("0 :invoke :txn [[:r :x nil] [:w :y 1]]") ==
        "0 txn [[:r :x nil] [:w :y 1]] -> ? 0..\n");
  CHECK(outcome("{:process 0 :type :invoke :f :put :key :k :value [1 2]}") ==
        "0 put[\"k\"] [1 2] -> ? 0..\n");

  const ReadOptions only_k{.keep = [](const CallOutline& call) { return call.key == "k"; }};
  CHECK(outcome(wrapped + read, only_k) ==
        "0 write[\"k\"] 1 -> 1 0..1\n2 read[\"k\"] nil -> 1 4..5\n");
  CHECK(mentions(outcome(wrapped + read + "1 :ok :cas [2 nil]", only_k), "without-invocation"));
}

TEST_CASE("a process need not be a small number, and only a nemesis is no client") {
  CHECK(
      outcome(":a :invoke :r nil\n-5 :invoke :r nil\n:b :info :note 1\n:a :ok :r 1\n-5 :ok :r 2") ==
      "\"a\" r nil -> 1 0..3\n-5 r nil -> 2 1..4\n");
  CHECK(outcome("[{:process :nemesis :type :invoke :f :kill}]").empty());
}

TEST_CASE("a Jepsen history that proves nothing is refused with its line") {
  const std::string invoke = "{:process 0 :type :invoke :f :read}\n";
  const std::string json = R"({"process":0,"type":"invoke","f":"read"})"
                           "\n";
  const std::pair<std::string, const char*> cases[] = {
      {"", "no-events"},
      {"; nothing\n[]", "no-events"},
      {"\n// saved today\n" + json, "no-events|line 2|`// saved today`"},
      {"\n0 :ok :read 1", "completion-without-invocation|line 2"},
      {invoke, "no-values|line 1"},
      {"{:process 0 :type :invoke :f :write :node 1 :val 1}", "no-values|line 1|`val`"},
      {"{:process 0 :type :invoke :f :read :value nil}\n{:process 0 :type :ok :f :read :result 1}",
       "no-values|line 2|ok completion|`result`"},
      {"[0 :invoke :read [1 nil]]\n[1 :invoke :read [:1 nil]]", "key-spelling|line 1|line 2"},
      {"{:process 0 :type :invoke :value 5}", "malformed|`f`"},
      {invoke + invoke, "busy-process|line 2|line 1"},
      {invoke + "{:process 1 :type :invoke :f :read :key 1}", "missing-key|line 2|line 1"},
      {"{:process 1 :type :invoke :f :read :key 1}\n" + invoke, "missing-key|line 2|line 1"},
      {invoke + "{:process 0 :type :ok :f :write}", "completion-mismatch|line 2"},
      {invoke + "{:process 0 :type :done :f :read}", "malformed|line 2|`:done`"},
      {invoke + "{:type :ok :f :read}", "malformed|line 2|`process`"},
      {invoke + "{:process 0 :type :ok :type :ok}", "malformed|line 2|repeated"},
      {invoke + "junk\n", "malformed|line 2|`junk`"},
      {"{:process 0 :type :invoke :f 5}", "malformed|`f`"},
      {"[" + invoke, "malformed|cut off"},
      {"[" + invoke + "]\n" + invoke, "malformed|line 3|text follows"},
      {json + "{\"process\":0,\"type\":ok,\"f\":\"read\"}\n", "malformed|line 2"},
      {json + "{\"process\":0,\"type\":\"o\n" + json, "malformed|line 2|not closed"},
      {json + "{\"process\":0,\"x\":[1 2]}\n", "malformed|line 2|comma"},
      {json + "{\"f\":\"\xe9\"}\n", "malformed|line 2|UTF-8"},
      {json + "5\n", "malformed|line 2|object"},
      {"[" + json + json + "]", "malformed|line 2|comma"},
      {"[" + json, "malformed|cut off"},
      {"0 :invoke :read nil\n0 :ok :read\n", "malformed|line 2|cut off"},
      {"0 :invoke :cas [1 2]\n0 :fail :cas [1", "malformed|line 2|cut off"},
      {"0 :invoke :read nil\nword\n", "malformed|line 2|not an event"},
      {"0\t:invoke\t:write\ttwo words\n", "malformed|`words`"},
      {"jepsen.util - 0 :invoke :read nil\njepsen.util - 0 :o", "malformed|line 2"}};
  for (const auto& [text, wanted] : cases) {
    const std::string got = outcome(text);
    CHECK_MESSAGE(mentions(got, std::string("history.") + wanted), text, " gave ", got);
  }
}

TEST_CASE("a file that is cut off inside its last event is refused") {
  for (const std::string& text : {as_edn, as_json_lines}) {
    const std::size_t last = text.rfind('\n', text.size() - 2) + 1;
    for (std::size_t size = last + 1; size < text.size() - 1; ++size) {
      const std::string got = outcome(text.substr(0, size));
      REQUIRE_MESSAGE(mentions(got, "history.malformed|cut off"), size, " ", got);
    }
  }
}

TEST_CASE("an update that is invoked with nil takes the value of its completion") {
  CHECK(
      outcome("[0 :invoke :write nil] [0 :ok :write 3] [0 :invoke :write 1] [0 :ok :write :done]"
              "[0 :invoke :write nil] [0 :ok :write nil] [0 :invoke :read nil] [0 :ok :read 3]") ==
      "0 write 3 -> 3 0..1\n0 write 1 -> :done 2..3\n0 write nil -> nil 4..5\n"
      "0 read nil -> 3 6..7\n");
}

TEST_CASE("a timed-out update that is invoked with nil takes the value of its info") {
  for (const char* text : {"[0 :invoke :write nil] [0 :info :write 5]",
                           "0\t:invoke\t:write\tnil\n0\t:info\t:write\t5\ttimed out\n"}) {
    CHECK(outcome(text) == "0 write 5 -> ? 0..1\n");
  }
  CHECK(outcome("[0 :invoke :write [7 nil]] [0 :info :write [7 5]]", {.independent = true}) ==
        "0 write[7] 5 -> ? 0..1\n");
  const History junk = parse_history("[0 :invoke :write nil] [0 :info :write :timed-out]");
  CHECK(Marks(junk.values).of(junk.output[0]) == Mark::unknown_or_nil);
}

TEST_CASE("a definite error is recognised in every spelling") {
  const auto marks = [](const std::string& edn, const std::string& json) {
    std::set<Mark> found;
    for (const std::string& text :
         {"[0 :invoke :cas [1 2]] [0 :fail :cas [1 2] " + edn + "]",
          "0\t:invoke\t:cas\t[1 2]\n0\t:fail\t:cas\t[1 2]\t" + edn + "\n",
          "[0 :invoke :cas [1 2]] {:error " + edn + " :process 0 :type :fail :f :cas}",
          R"({"process":0,"type":"invoke","f":"cas","value":[1,2]})"
          R"({"process":0,"type":"fail","f":"cas","error":)" +
              json + "}"}) {
      const History history = parse_history(text);
      found.insert(Marks(history.values).of(history.output[0]));
    }
    return found;
  };
  const std::set<Mark> missing{Mark::key_missing};
  const std::set<Mark> mismatch{Mark::mismatch};
  CHECK(marks(":key-does-not-exist", R"("KEY_DOES_NOT_EXIST")") == missing);
  CHECK(marks(R"([20 "gone"])", "20") == missing);
  CHECK(marks(R"([:precondition-failed "3"])", R"(["precondition-failed","\ud83d"])") == mismatch);
  CHECK(marks(R"({:type "error", :code 22})", R"({"text":"no","code":22})") == mismatch);
  CHECK(marks(R"([:timeout 20])", R"("20")") == std::set{Mark::none});
  CHECK(marks(R"({:retries 22})", R"(["not key-does-not-exist"])") == std::set{Mark::none});
}

TEST_CASE("what real runs hold beside their calls changes nothing") {
  const std::string calls = "0 write 1 -> 1 0..";
  const std::string invoke = "0\t:invoke\t:write\t1\n";
  const std::string texts[] = {
      invoke + "0\t:info\t:note\tnil\n7\t:info\t:write\t3\n0\t:ok\t:write\t1\n",
      invoke + "0\t:ok\t:write\t1\tretried\n502\n3 :times\n",
      each_line_between("INFO jepsen.util - ", invoke + "3\n5 :left\nResult :ok\n0 :ok :write 1\n",
                        "\n"),
      R"({"process":0,"type":"invoke","f":"write","value":1,"node":{"a":["\ud83d \q"]}})"
      R"({"process":"nemesis","type":"info","f":"cut","value":"\ud83d"})"
      R"({"process":0,"type":"ok","f":"write","value":1})"};
  for (const std::string& text : texts) CHECK_MESSAGE(outcome(text).starts_with(calls), text);
}

TEST_CASE("operations are renamed before their keys and arguments are found") {
  const ReadOptions renamed{.rename = {{"fetch", "read"}, {"store", "write"}}};
  CHECK(outcome("[0 :invoke :store [1 nil]] [0 :ok :store [1 2]] [0 :invoke :fetch [1 nil]]",
                renamed) == "0 write[1] 2 -> 2 0..1\n0 read[1] nil -> ? 2..\n");
  CHECK(mentions(outcome("[0 :invoke :a 1]", {.rename = {{"a", "b"}, {"b", "c"}}}),
                 "history.rename"));
  CHECK(
      outcome("{:process 0 :type :invoke :value [[:r 1 nil] [:w 2 3]]} {:process 0 :type :fail}") ==
      "0 txn [[:r 1 nil] [:w 2 3]] -> fail 0..1\n");
}

TEST_CASE("times that contradict the file are refused, unless the user chooses") {
  const auto with_times = [](const std::vector<std::string>& times) {
    std::string text;
    for (std::size_t i = 0; i < times.size(); ++i) {
      text += fmt::format(R"({{"process":{},"type":"{}","f":"read","value":null,"time":{}}})"
                          "\n",
                          i / 2, i % 2 == 0 ? "invoke" : "ok", times[i]);
    }
    return text;
  };
  const std::string in_file_order = "0 read nil -> nil 0..1\n1 read nil -> nil 2..3\n";
  CHECK(outcome(with_times({"3", "5", "1", "3"})) == in_file_order);
  const std::string date = "\"2026-03-01T09:30:0";
  for (const std::string& text :
       {with_times({"3", "4", "1", "2"}), with_times({"1.3", "14e-1", "1", "1.25"}),
        with_times({"1767225600000000003", "1767225600000000004", "1767225600000000001",
                    "1767225600000000002"}),
        with_times({date + "0.3Z\"", date + "1Z\"", date + "0.9+01:00\"", date + "0.2Z\""})}) {
    const std::string written = history_text(parse_history(text, {.order = Order::time}));
    CHECK(parse_history(written).client[0] == small_integers + 1);
    CHECK(mentions(outcome(text), "history.order|line 3|line 1|--order time"));
    CHECK(outcome(text, {.order = Order::file}) == in_file_order);
    CHECK(outcome(text, {.order = Order::time}).starts_with("1 read"));
  }
  CHECK(outcome(with_times({"1.3", "1.4", "1", "1.25"}), {.clock_skew = 0.3}) ==
        "1 read nil -> nil 100..155\n0 read nil -> nil 130..170\n");
  CHECK(mentions(outcome(with_times({"1", "null"}), {.order = Order::time}), "no-time|line 2"));
  CHECK(mentions(
      outcome("{:process 0 :type :invoke :f :r :value 1 :time #inst \"2026-03-01T00:00:09Z\"}"
              "{:process 0 :type :ok :f :r :time 1772323209.5}",
              {.order = Order::time}),
      "17723232090..17723232095"));
}

TEST_CASE("looking ahead counts against the memory limit") {
  const std::string text = std::string(8 << 20, ' ') + as_json_lines;
  CHECK(parse_history(text).size() == 3);
  Watch watch(Options{.memory_limit = 2 << 20});
  CHECK_THROWS_AS(parse_history(text, {}, watch), Interrupted);
  CHECK(watch.memory().used() == 0);
}

TEST_CASE("reading keeps to its limits") {
  const std::string start = R"({"process":0,"type":"invoke","f":"write","value":")";
  CHECK(parse_history(as_json_lines + start + std::string(5 << 20, 'x') + "\"}").size() == 4);
  CHECK_THROWS_WITH(
      parse_history(as_edn + "{:a \"" + std::string(max_element_bytes + (8 << 20), 'x')),
      doctest::Contains("line 10: an event, operation or line is longer"));

  std::string text;
  for (int i = 0; i < 50000; ++i) text += "0 :invoke :write 1\n0 :ok :write 1\n";
  const std::atomic<bool> cancelled = true;
  for (const Options& options : {Options{.memory_limit = 1 << 20}, Options{.cancel = &cancelled}}) {
    Watch watch(options);
    CHECK_THROWS_AS(parse_history(text, {}, watch), Interrupted);
    CHECK(watch.memory().used() == 0);
  }
}

TEST_CASE("a large Jepsen history gives the same ids on any threads") {
  std::string text;
  for (int i = 0; i < 20000; ++i) {
    text +=
        fmt::format("[{0} :invoke :cas [\"{1}\" :k{2}]]\n[{0} :ok :cas nil]\n", i % 9, i % 777, i);
  }
  std::optional<History> first;
  for (const unsigned threads : {1, 2, 7}) {
    with_threads(threads, [&] {
      const History history = read_in_pieces(text, {}, 2000);
      if (!first) first = history;
      CHECK((history.input == first->input));
      CHECK(history.place(19999) == "line 39999");
    });
  }
}

History random_calls(std::mt19937& random) {
  const Value values[] = {nullptr,
                          1,
                          "\xff",
                          Value::keyword("k"),
                          Value::array({1, 2}),
                          Value::set({1}),
                          Value::number("1.0"),
                          "k"};
  const Value clients[] = {0, 1, "named"};
  const char* operations[] = {"write", "cas", "two words"};
  History history;
  for (unsigned calls = 1 + random() % 6; calls > 0; --calls) {
    Call call{.client = clients[random() % 3],
              .operation = operations[random() % 3],
              .input = values[random() % std::size(values)],
              .output = values[random() % std::size(values)],
              .invoked = static_cast<Instant>(random() % 6),
              .status = static_cast<Status>(random() % 3)};
    if (call.status == Status::ok || random() % 2 == 0) call.returned = call.invoked + random() % 3;
    if (random() % 2 == 0) call.key = values[1 + random() % 4];
    history.add(call);
  }
  take_late_arguments(history);
  return history;
}

TEST_CASE("written calls read back with the same keys, values and precedence") {
  std::mt19937 random(2);
  for (unsigned round = 0; round < scaled(1000); ++round) {
    const History history = random_calls(random);
    std::vector<Entry> entries;
    for (CallId call = 0; call < history.size(); ++call) {
      const bool failed = history.status[call] == Status::failed;
      if (call > 0 && random() % 4 == 0) continue;
      entries.push_back({call, !failed && random() % 4 == 0 ? Role::open : Role::mandatory});
    }
    const std::string text = history_text(history, entries);
    CAPTURE(text);
    const History read = parse_history(text);
    REQUIRE(read.size() == entries.size());
    std::stable_sort(entries.begin(), entries.end(), [&](const Entry& a, const Entry& b) {
      return history.invoked[a.call] < history.invoked[b.call];
    });
    for (CallId i = 0; i < read.size(); ++i) {
      const Call was = history.call(entries[i].call);
      const Call is = read.call(i);
      REQUIRE(is.status == (entries[i].role == Role::open ? Status::unanswered : was.status));
      REQUIRE((is.operation == was.operation && is.key == was.key && is.input == was.input));
      if (is.status != Status::ok) continue;
      REQUIRE((is.output == was.output));
      for (CallId j = 0; j < read.size(); ++j) {
        REQUIRE((is.returned < read.invoked[j]) ==
                (was.returned < history.invoked[entries[j].call]));
      }
    }
  }
}

TEST_CASE("a part of an independent history reads back with the same flags") {
  const std::string text =
      "0 :invoke :write [7 [1 2]]\n0 :ok :write [7 [1 2]]\n1 :invoke :read [7 nil]\n";
  const Entry write[] = {{0, Role::mandatory}};
  for (const ReadOptions& options : {ReadOptions{}, ReadOptions{.independent = true}}) {
    const History history = parse_history(text, options);
    CHECK(outcome(history_text(history), options) == listing(history));
    CHECK(outcome(history_text(history, write), options) == "0 write[7] [1 2] -> [1 2] 0..1\n");
  }
  CHECK(to_json(history_value(parse_history(text, {.independent = true}), write)) ==
        R"([{"process":0,"type":"invoke","f":"write","value":[7,[1,2]]},)"
        R"({"process":0,"type":"ok","f":"write","value":[7,[1,2]]}])");
}

TEST_CASE("published Jepsen files are read and written" * doctest::skip(no_published_files())) {
  std::istringstream rows(file_text(published_path("jepsen/expected.tsv")));
  std::string row;
  std::getline(rows, row);
  int files = 0;
  for (; std::getline(rows, row); ++files) {
    CAPTURE(row);
    const std::string path = published_path("jepsen/" + row.substr(0, row.find('\t')));
    const History history = read_history(path);
    CHECK(history.notes.size() == (mentions(row, "--independent") ? 1 : 0));
    CHECK((listing(read_in_pieces(file_text(path), {}, 997)) == listing(history)));
    const History again = parse_history(history_text(history));
    CHECK((again.invoked == history.invoked && again.returned == history.returned &&
           again.status == history.status));
  }
  CHECK(files == 157);
}

}  // namespace
}  // namespace plumbline::testing
