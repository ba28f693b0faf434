// How users spell each model's calls, and what they are told when they get it wrong.

#include <sstream>

#include <doctest/doctest.h>

#include <plumbline/builtin.hpp>
#include <plumbline/formats.hpp>
#include <plumbline/refusal.hpp>

#include "support/brute_force.hpp"
#include "support/paths.hpp"

using namespace plumbline;
using namespace plumbline::testing;

namespace {

/// One call after another, from `:f input | output; ...`. An output of `?` is a timeout.
History in_turn(const std::string& script) {
  std::istringstream calls(script);
  std::string text;
  int process = 0;
  for (std::string call; std::getline(calls, call, ';'); ++process) {
    const std::size_t start = call.find(':');
    const std::size_t space = call.find(' ', start);
    const std::size_t bar = std::min(call.find('|'), call.size());
    const std::string input = call.substr(space, bar - space);
    const std::string output = bar == call.size() ? input : call.substr(bar + 1);
    const std::string head =
        "{:process " + std::to_string(process) + " :f " + call.substr(start, space - start);
    text += head + " :type :invoke :value " + input + "}\n";
    text +=
        head + (output == " ?" ? " :type :info :value nil" : " :type :ok :value " + output) + "}\n";
  }
  return parse_history(text, {.independent = false});
}

std::optional<Value> state(const char* json) {
  return json == nullptr ? std::nullopt : std::optional(parse_json(json));
}

struct Example {
  const char* model;
  const char* script;
  Verdict verdict;
  const char* initial = nullptr;
};

constexpr Verdict good = Verdict::linearizable;
constexpr Verdict bad = Verdict::violation;

const Example examples[] = {
    {"register", ":write 1; :read nil | nil", bad},
    {"register", ":write 1 | nil; :read :junk | 1", good},
    {"register", ":write :a; :read nil | \"a\"", bad},
    {"register", ":read nil | :a", good, "\"a\""},
    {"register", ":read nil | :a; :write \"a\"", bad, "\"a\""},
    {"register", ":read nil | {:a [:b 1]}", good, R"({"a": ["b", 1]})"},
    {"register", ":read nil | nil", bad, "\"unheard of\""},
    {"register", ":write 9007199254740993; :read nil | 9007199254740992", bad},
    {"cas-register", ":cas [nil 1]; :cas [1 2] | ?; :read nil | 1; :read nil | 2", good},
    {"cas-register", ":cas [0 1] | ?; :read nil | 1", bad},
    {"kv", ":get nil | nil; :get nil | \"\"; :append \"a\"; :delete nil; :get nil | nil", good},
    {"kv", ":put \"a\"; :get nil | nil", bad},
    {"kv", ":put \"\"; :get nil | \"\"; :put 1; :cas [1 \"a\"]; :append \"b\"; :get nil | \"ab\"",
     good},
    {"kv", ":put \"\"; :get nil | nil", bad},
    {"kv", ":write 1 | :ok; :put 2 | \"OK\"; :put 3 | true; :read nil | 3", good},
    {"cas-register", ":write 1; :cas [5 6] | false; :read nil | 1", good},
    {"cas-register", ":write 5; :cas [5 6] | false", bad},
    {"register", ":write nil | 4; :write nil | ?; :read nil | 5", good},
    {"register", ":write nil | 4; :write nil | ?; :read nil | nil", bad},
    {"register", ":write 4; :write nil | ?; :read nil | nil", good},
    {"log", ":append nil | 0; :read 0 | {:records [nil] :length 1}", good},
    {"kv", ":put 1; :append \"b\"", bad},
    {"kv", ":append \"b\"; :get nil | \"ab\"", good, "\"a\""},
    {"multi-register",
     ":txn [[:r :x nil] [:w \"x\" 1] [:r :x nil]] | [[:r :x 0] [:w \"x\" 1] [:r :x 1]]", good,
     R"({"x": 0})"},
    {"multi-register", ":txn [[:r 7 nil]] | [[:r 7 0]]", good, R"({"7": 0})"},
    {"multi-register", ":txn [[:r 1.50 nil]] | [[:r 1.5 0]]", good, R"({"1.50": 0})"},
    {"multi-register",
     ":txn [[:w :x 1] [:w :y 1]] | ?; :txn [[:r :x nil]] | [[:r :x 1]]; :txn [[:r :y nil]]", bad},
    {"multi-register", ":txn [[:w :x 1]] | nil; :txn []; :txn [[:r :x nil]] | [[:r :x 1]]", good},
    {"mutex", ":release nil; :acquire nil", good, "true"},
    {"mutex", ":acquire nil; :release nil | ?; :acquire nil; :acquire nil", bad},
    {"counter", ":add 9223372036854775807; :add 2; :add -3; :read nil | 9223372036854775806", good},
    {"counter", ":add 9223372036854775807; :add 1; :read nil | -9223372036854775808", bad},
    {"counter", ":read nil | nil; :read nil | 0; :read nil | nil", good},
    {"counter", ":add 1; :add -1; :read nil | nil", bad},
    {"counter", ":read nil | nil", bad, "5"},
    {"set", ":add 1; :add 1 | false; :contains 1 | [1 true]; :remove 1 | true; :remove 1", good},
    {"set", ":add 1; :add 1 | true", bad},
    {"set", ":add true; :add true; :contains true | true; :contains false | false", good},
    {"set", ":read nil | nil; :add 1; :add :b; :read nil | [:b 1 1]; :read nil | #{1 :b}", good},
    {"set", ":remove :a | true; :read nil | []", bad, R"(["a", "never seen"])"},
    {"fifo-queue", ":dequeue nil; :enqueue 1; :enqueue 2; :dequeue nil | ?; :dequeue nil | 2",
     good},
    {"fifo-queue", ":enqueue 1; :dequeue nil | nil", bad},
    {"fifo-queue", ":enqueue 3; :drain nil | [1 2 3]", good, "[1, 2]"},
    {"fifo-queue", ":enqueue 1; :enqueue 2; :drain nil | [2 1]", bad},
    {"fifo-queue", ":enqueue 1; :enqueue 2; :drain nil | [1]", bad},
    {"fifo-queue", ":enqueue 1; :enqueue 2; :drain nil | ?; :drain nil | [2]", Verdict::unknown},
    {"unordered-queue", ":enqueue 1; :enqueue 2; :dequeue nil | ?; :drain nil | [1]", good},
    {"unordered-queue", ":enqueue 1; :enqueue 1; :enqueue 2; :drain nil | [2 1]", bad},
    {"unordered-queue", ":enqueue 2; :enqueue 1; :drain nil | #{2 1}", good},
    {"stack", ":push false | false; :pop nil | false", good},
    {"stack", ":pop nil | 2; :pop nil | 1; :pop nil", good, "[1, 2]"},
    {"priority-queue", ":enqueue 4294967296; :enqueue -5; :dequeue nil | -7; :dequeue nil | -5",
     good, "[3, -7]"},
    {"priority-queue", ":enqueue -1; :enqueue -5; :dequeue nil | -1", bad},
};

struct Mistake {
  const char* model;
  const char* script;
  const char* code;
  const char* says;
  const char* initial = nullptr;
};

const Mistake mistakes[] = {
    {"heap", ":read nil", "model.unknown", "priority-queue"},
    {"register", ":read nil; :cas [1 2]", "model.operation",
     "line 3: the model register has no operation \"cas\"; it has read, write"},
    {"cas-register", ":cas [1 2]; :cas [1 2 3]", "model.value",
     "line 3: cas in the model cas-register needs a pair"},
    {"cas-register", ":cas 1 | ?", "model.value", "line 1"},
    {"register", ":write 1; :write 2 | 1", "model.answer", "line 3: write 2 is answered with `1`"},
    {"cas-register", ":cas [nil 6] | 6", "model.answer", "--answers ignore"},
    {"kv", ":delete nil | false", "model.answer", "--answers previous"},
    {"kv", ":append \"b\" | \"a\"", "model.answer", "--answers append=previous"},
    {"counter", ":add 1 | 2", "model.answer", "--answers total"},
    {"mutex", ":acquire nil | 7", "model.answer", "--model lock"},
    {"fifo-queue", ":enqueue 5 | 1", "model.answer", "--answers ignore"},
    {"stack", ":push 5 | 1", "model.answer", "--answers ignore"},
    {"priority-queue", ":enqueue 5 | 1", "model.answer", "--answers ignore"},
    {"mutex", ":acquire nil | true; :acquire nil | false", "model.value", "line 3: acquire is ok"},
    {"fifo-queue", ":enqueue 2; :enqueue 1; :drain nil | #{2 1}", "model.value", "in the order"},
    {"stack", ":push 1 | false", "model.value", "as failed"},
    {"kv", ":append 1", "model.value", "a string"},
    {"counter", ":add 1; :add 1.5", "model.value", "line 3"},
    {"counter", ":read nil | \"1\"", "model.value", "integer"},
    {"counter", ":add 1", "model.initial", "integer", "\"0\""},
    {"mutex", ":acquire nil", "model.initial", "true for held", "1"},
    {"set", ":contains 1 | 1", "model.value", "true or false"},
    {"set", ":add 1 | 2", "model.value", "true or false"},
    {"set", ":read nil | 1", "model.value", "a list"},
    {"multi-register", ":txn [[:append :x 1]]", "model.value", "[write key value]"},
    {"multi-register", ":txn [[:r :x nil]] | nil", "model.value", "with what it read"},
    {"multi-register", ":txn [[:w :x 1]] | [[:w :x 2]]", "model.value", "repeats its steps"},
    {"multi-register", ":txn []", "model.initial", "an object", "[]"},
    {"fifo-queue", ":enqueue nil", "model.value", "other than nil"},
    {"stack", ":push 1", "model.initial", "bottom first", "[null]"},
    {"priority-queue", ":enqueue :a", "model.value", "integer"},
};

std::vector<std::string> subjects_of(const BoundModel& model) {
  std::vector<std::string> subjects;
  for (const ValueId key : model.partitions().keys) subjects.push_back(model.subject(key));
  return subjects;
}

}  // namespace

TEST_CASE("each model reads its calls as documented") {
  for (const Example& example : examples) {
    INFO(std::string(example.model), " ", std::string(example.script));
    const History history = in_turn(example.script);
    const auto checker = builtin_checker(example.model, state(example.initial));
    CHECK(to_string(check(*checker, history).verdict) == to_string(example.verdict));
    CHECK(brute_force(*bind_builtin(example.model, history, state(example.initial))) ==
          example.verdict);
  }
}

TEST_CASE("a call or a state that the model does not know is refused") {
  for (const Mistake& mistake : mistakes) {
    INFO(std::string(mistake.model), " ", std::string(mistake.script));
    const History history = in_turn(mistake.script);
    try {
      check(*builtin_checker(mistake.model, state(mistake.initial)), history);
      FAIL_CHECK("it was accepted");
    } catch (const Refusal& refusal) {
      const std::string message = refusal.what();
      CHECK(refusal.code() == mistake.code);
      CHECK_MESSAGE(message.find(mistake.says) != std::string::npos, message);
    }
  }
}

TEST_CASE("the user says what updates answer") {
  const auto verdict = [](const char* model, const char* answers, const char* script) {
    BuiltinOptions options;
    options.set_answers(answers);
    return check(*builtin_checker(model, {}, options), in_turn(script)).verdict;
  };
  CHECK(verdict("register", "previous", ":write 1 | nil; :write nil | 1; :read nil | nil") == good);
  CHECK(verdict("register", "previous", ":write 1 | nil; :write 2 | nil") == bad);
  CHECK(verdict("register", "argument", ":write 1 | 2; :read nil | 2") == good);
  CHECK(verdict("counter", "argument", ":add nil | 2; :read nil | 2") == good);
  CHECK(verdict("set", "argument", ":add nil | 2; :read nil | [2]") == good);
  CHECK(verdict("set", "ignore", ":add 1 | 7; :add 2 | false; :contains 2 | true") == good);
  CHECK(verdict("fifo-queue", "ignore", ":enqueue 1 | 7; :dequeue nil | 7") == bad);
  CHECK(verdict("kv", "ignore,delete=previous", ":put 1 | 9; :delete nil | 2") == bad);
  for (const char* answers : {"", "old", "previous,", "total", "read=ignore", "put=previous"}) {
    CHECK_THROWS_AS(verdict("register", answers, ":write 1"), Refusal);
  }
  CHECK_THROWS_AS(verdict("set", "argument", ":add nil | ?; :read nil | [2]"), Refusal);
  CHECK_THROWS_AS(verdict("counter", "total", ":add 1 | nil"), Refusal);
}

TEST_CASE("a history in which no call succeeded is no pass, whatever the model") {
  const History nothing = parse_history("[:nemesis :info :start nil]");
  for (const std::string_view model : builtin_names()) {
    CAPTURE(model);
    CHECK(check(*builtin_checker(model), nothing).limit == Limit::evidence);
    CHECK(check(*builtin_checker(model, {}, {.allow_vacuous = true}), nothing));
  }
  CHECK(check(*builtin_checker("register"), in_turn(":write 1 | ?")).limit == Limit::evidence);
}

TEST_CASE("the values of a failed call are not held to a shape") {
  History history;
  history.add({.operation = "cas", .input = "junk", .returned = 1, .status = Status::failed});
  history.add({.operation = "read", .output = 1, .invoked = 2, .returned = 3});
  CHECK(check(*builtin_checker("cas-register"), history).verdict == bad);
}

TEST_CASE("an empty result may need the dequeue that returns later to go first") {
  History history;
  const auto add = [&](const char* operation, const Value& value, Instant from, Instant to) {
    history.add({0, operation, std::nullopt, value, value, from, to});
  };
  add("enqueue", 1, 0, 1);
  add("dequeue", 1, 2, 11);
  add("dequeue", nullptr, 2, 10);
  add("enqueue", 1, 3, 4);
  add("enqueue", 2, 5, 6);
  add("dequeue", 1, 8, 8);
  CHECK(check(*builtin_checker("fifo-queue"), history).verdict == good);
}

TEST_CASE("sets and transactions split as far as their calls allow") {
  using Subjects = std::vector<std::string>;
  CHECK(subjects_of(*bind_builtin("set", in_turn(":add 1; :add 2; :read nil | ?"))) ==
        Subjects{"1", "2"});
  CHECK(subjects_of(*bind_builtin("set", in_turn(":add 1; :add 2; :read nil | []"))) ==
        Subjects{""});
  const History joined =
      in_turn(":txn [[:w :x 1]]; :txn [[:w :y 1] [:w :z 1]]; :txn [[:w :w 1] [:r :z nil]]");
  CHECK(subjects_of(*bind_builtin("multi-register", joined)) == Subjects{"x", "y,z,w"});
  History keyed;
  for (const char* key : {"a", "b"})
    keyed.add({.operation = "add", .key = key, .input = 1, .returned = 1});
  CHECK(subjects_of(*bind_builtin("set", keyed)) == Subjects{"a/1", "b/1"});
}

TEST_CASE("models put calls and objections into words") {
  struct Words {
    const char* model;
    const char* script;
    const char* call;
    const char* state;
    const char* objection;
    const char* initial = nullptr;
  };
  const Words table[] = {
      {"register", ":read 5 | 3", "read -> 3", "nil", "needs the value 3"},
      {"cas-register", ":cas [1 2]", "cas [1 2]", "nil", "needs the value 1"},
      {"kv", ":get nil | \"ab\"", "get -> \"ab\"", "\"c\"", "needs the value \"ab\"", "\"c\""},
      {"mutex", ":release nil", "release", "free", "needs the lock held"},
      {"counter", ":read nil | 2", "read -> 2", "0", "needs the total 2"},
      {"set", ":read nil | [1]", "read -> [1]", "#{1 5}", "needs 5 to be absent", "[5, 1]"},
      {"set", ":contains 1 | true", "contains 1 -> true", "#{}", "needs 1 to be present"},
      {"multi-register", ":txn [[:r :x nil]] | [[:r :x 1]]", "txn [[:r :x 1]]", "as at the start",
       "needs key[:x] to be 1"},
      {"fifo-queue", ":dequeue nil | 2", "dequeue -> 2", "[1 2]", "needs 2 at the front", "[1, 2]"},
      {"stack", ":pop nil", "pop -> nil", "[1]", "needs it to be empty", "[1]"},
  };
  for (const Words& words : table) {
    const History history = in_turn(words.script);
    const auto model = bind_builtin(words.model, history, state(words.initial));
    const auto machine = model->machine();
    const Entry entry{0, Role::mandatory};
    KindId kind = 0;
    machine->load({&entry, 1}, Fidelity::exact, {&kind, 1});
    Successors first;
    machine->start(first);
    CHECK(model->describe(0, true) == words.call);
    CHECK(machine->describe(first[0].state) == words.state);
    CHECK(machine->objection(first[0].state, kind) == words.objection);
  }
}

TEST_CASE("every published Jepsen history gets its verdict" * doctest::skip(no_published_files())) {
  std::istringstream rows(file_text(published_path("jepsen/expected.tsv")));
  std::string row;
  std::getline(rows, row);
  int checked = 0;
  for (; std::getline(rows, row); ++checked) {
    CAPTURE(row);
    std::erase(row, '\'');
    std::istringstream fields(row);
    std::string file, model, word, json;
    ReadOptions reading;
    fields >> file;
    while (fields >> word) {
      if (word == "--model") fields >> model;
      if (word == "--initial") fields >> json;
      if (word == "--independent") reading.independent = true;
    }
    const History history = read_history(published_path("jepsen/" + file), reading);
    const Options options{.timeout = 60, .shrink = false};
    Watch watch(options);
    const Checked done = builtin_checker(model, state(json.empty() ? nullptr : json.c_str()),
                                         {.allow_vacuous = true})
                             ->run(history, options, watch);
    CHECK(to_string(done.result.verdict) == word);
    if (done.result) CHECK(fault_in_witness(*done.model, done.result.order) == "");
  }
  CHECK(checked == 157);
}
