#include <algorithm>

#include <doctest/doctest.h>

#include <plumbline/plumbline.hpp>

#include "explain/explain.hpp"
#include "properties.hpp"
#include "scene.hpp"
#include "search/decide.hpp"
#include "search/tuning.hpp"
#include "support/paths.hpp"
#include "support/random_history.hpp"

namespace plumbline::testing {
namespace {

using doctest::Contains;
using Words = std::vector<std::string>;

/// A long valid register history, and then a read of a value that had been replaced.
History late_stale_read(const Recipe& recipe) {
  History history = random_history(recipe).history;
  append_call(history, "write", 1000, 1000);
  append_call(history, "write", 1001, 1001);
  append_call(history, "read", nullptr, 1000);
  return history;
}

TEST_CASE("a late stale read shrinks to the write it saw, the one that replaced it, and itself") {
  for (const double unanswered : {0.0, 0.02}) {
    const Scene scene = scene_of(
        "cas-register", late_stale_read({.calls = 20'000, .clients = 8, .unanswered = unanswered}));
    CHECK(shrunk_words(scene.result) == "write 1000; write 1001; read -> 1000");
    CHECK(scene.explanation().shrunk->minimal);
    CHECK(scene.explanation().shrunk->from_any_state);
    CHECK(scene.explanation().certainty == Certainty::first);
    CHECK(scene.explanation().failing.call == 20'002);
    CHECK(scene.explanation().conflict.value().other.call == 20'001);
    CHECK(scene.explanation().conflict->failing_required == Words{"1000"});
    CHECK(scene.explanation().conflict->failing_supplied == Words{"1001"});
    CHECK(scene.explanation().mistakes.empty());
    const std::string text = text_report(scene.result, scene.model.get());
    CHECK(std::count(text.begin(), text.end(), '\n') <= 24);
  }
}

TEST_CASE("the failing call is found without shrinking, and with any technique off") {
  const History history = late_stale_read({.calls = 2000});
  for (const bool techniques : {true, false}) {
    Scene scene{.model = bind_builtin("cas-register", history)};
    use_techniques(*scene.model, {.lookahead = techniques, .monitors = techniques});
    scene.result = checked(*scene.model, {.shrink = false});
    CHECK(scene.explanation().failing.call == 2002);
    CHECK(scene.explanation().states == Words{"1001"});
    CHECK(scene.result.order.size() == scene.result.counts.ok - 1);
    CHECK_FALSE(scene.explanation().shrunk);
  }
}

TEST_CASE("an unanswered write that is seen twice stays in the shrunk history") {
  History history = random_history({.calls = 5000, .clients = 6, .unanswered = 0.05}).history;
  append_call(history, "write", 1000, nullptr, Status::unanswered);
  append_call(history, "read", nullptr, 1000);
  append_call(history, "write", 1001, 1001);
  append_call(history, "read", nullptr, 1000);
  const Scene scene = scene_of("cas-register", std::move(history));
  CHECK(shrunk_words(scene.result) == "write 1000?; read -> 1000; write 1001; read -> 1000");
  CHECK(scene.explanation().shrunk->minimal);
}

TEST_CASE("a read from the future names the write that it saw, and keeps nothing so late") {
  const Scene scene = scene_of("register",
                               "0 :invoke :read nil\n0 :ok :read 7\n"
                               "1 :invoke :write 7\n1 :ok :write 7\n");
  CHECK(shrunk_words(scene.result) == "read -> 7");
  CHECK(scene.explanation().reason.c_str() ==
        Contains("`write 7` (line 3), which began only after it"));
}

TEST_CASE("a state stands for the prefix of a model that accumulates") {
  History history;
  for (int i = 0; i < 300; ++i) append_call(history, "add", 2, 2);
  append_call(history, "read", nullptr, 598);
  const Scene scene = scene_of("counter", std::move(history));
  CHECK(shrunk_words(scene.result) == "add 2; read -> 598");
  CHECK(scene.explanation().shrunk->initial == Value(598));
  CHECK(scene.explanation().shrunk->minimal);
}

TEST_CASE("an insertion is kept even if the initial state holds its value too") {
  const History history = parse_history(
      "0 :invoke :enqueue 3\n0 :ok :enqueue 3\n0 :invoke :enqueue 0\n0 :ok :enqueue 0\n"
      "0 :invoke :dequeue nil\n0 :ok :dequeue 1\n0 :invoke :dequeue nil\n0 :ok :dequeue 3\n"
      "0 :invoke :dequeue nil\n0 :ok :dequeue 3\n");
  const auto model = bind_builtin("fifo-queue", history, parse_json("[1, 3, 1]"));
  CHECK(broken_promise(*model, checked(*model)) == "");
}

TEST_CASE("the reason shows where two long values differ") {
  const std::string padding(200, 'x');
  History history;
  append_call(history, "put", padding + "kept" + padding, nullptr);
  append_call(history, "get", nullptr, padding + "lost" + padding);
  const Scene scene = scene_of("kv", std::move(history));
  CHECK(scene.explanation().reason.c_str() == Contains("xlostx"));
  CHECK(scene.explanation().reason.c_str() == Contains("xkeptx"));
}

TEST_CASE("a long queue shrinks to the elements that were taken out of turn") {
  History history =
      random_history({.model = "fifo-queue", .calls = 20'000, .clients = 16, .values = 0}).history;
  append_call(history, "enqueue", -1, -1);
  append_call(history, "enqueue", -2, -2);
  append_call(history, "dequeue", nullptr, -2);
  const Scene scene = scene_of("fifo-queue", std::move(history));
  CHECK(scene.explanation().failing.call == 20'002);
  CHECK(scene.explanation().shrunk->calls.size() == 3);
  CHECK(scene.explanation().shrunk->minimal);
}

struct FactlessRegister {
  using State = int;
  using Input = int;  ///< what to write, or 0 to read
  using Output = int;
  static int initial() { return 0; }
  static Next<int> step(int state, int input, const int* output) {
    return input != 0 ? Next<int>(input) : legal_if(output == nullptr || *output == state, state);
  }
};

TEST_CASE("a model that gives no facts shrinks as well") {
  for (const int values : {3, 1'000'000}) {
    HistoryOf<FactlessRegister> history;
    Instant now = 0;
    const auto call = [&](int input, int output) {
      now += 2;
      return history.add(now % 3, input, output, {now, now + 2});
    };
    for (int i = 0; i < 10'000; ++i) {
      call(1 + i % values, 0);
      call(0, 1 + i % values);
    }
    for (const int input : {-1, -2}) {
      now += 2;
      call(input, 0);
    }
    now += 2;
    const CallId stale = call(0, -1);
    const Result result = check(FactlessRegister{}, history);
    CHECK(result.explanation.value().failing.call == stale);
    CHECK(result.explanation->shrunk.value().calls.size() <= 3);
    CHECK(result.explanation->shrunk->minimal);
  }
}

TEST_CASE("a double payment shrinks to four calls" * doctest::skip(no_published_files())) {
  const Scene scene = double_payment();
  CHECK(broken_promise(*scene.model, scene.result) == "");
  const std::vector<Entry> calls = entries_of(scene.explanation().shrunk.value());
  CHECK(calls == entries_of(*scene.history, {{0, 3, 5, 6}}));
  CHECK(history_value(*scene.history, calls)["clients"].integer() <= 2);
  const Conflict& conflict = scene.explanation().conflict.value();
  CHECK(conflict.other.call == 5);
  CHECK(conflict.failing_required == Words{"Issued"});
  CHECK(conflict.other_required == Words{"Issued"});
  CHECK(conflict.failing_supplied == Words{"Paid"});
  CHECK(conflict.other_supplied == Words{"Paid"});
}

TEST_CASE("a mistake of the harness is named only when it alone explains the failure") {
  const std::string failed_write =
      "0 :invoke :write 1\n0 :ok :write 1\n0 :invoke :write 2\n"
      "0 :fail :write 2\n";
  const std::string read_2 = "1 :invoke :read nil\n1 :ok :read 2\n";
  const auto mistakes = [](const std::string& events) {
    std::string all;
    const Scene scene = scene_of("register", events);
    for (const std::string& mistake : scene.explanation().mistakes) all += mistake;
    return all;
  };
  CHECK(mistakes(failed_write + read_2).c_str() == Contains("recorded as failed"));
  CHECK(mistakes("1 :invoke :write 2\n1 :ok :write 2\n" + failed_write + read_2) == "");
  CHECK(mistakes(read_2).c_str() == Contains("initial value 2"));
  CHECK(mistakes(read_2 + "1 :invoke :read nil\n1 :ok :read 3\n") == "");
}

TEST_CASE("a failing call that a limit leaves unproven is marked as a guess") {
  History history = late_stale_read({.calls = 500});
  append_call(history, "write", 1, 1);
  const auto model = bind_builtin("cas-register", history);
  Watch watch({});
  Result result = decide_all(*model, model->partitions(), {}, watch);
  explain(*model, {.budget = result.steps}, watch, result);
  CHECK(result.verdict == Verdict::violation);
  CHECK(result.explanation.value().certainty == Certainty::guess);
  CHECK(text_report(result, model.get()).c_str() == Contains("failing call (only a guess): "));
  CHECK(lanes_page(*model, result).c_str() == Contains("(only a guess)"));
  CHECK_FALSE(result.explanation->shrunk.value().minimal);
  CHECK(decide(*model, entries_of(*result.explanation->shrunk), {}, watch).verdict ==
        Verdict::violation);
}

TEST_CASE("a lock that is taken twice long after its unanswered release was used shrinks too") {
  History history;
  append_call(history, "acquire", nullptr, nullptr);
  append_call(history, "release", nullptr, nullptr, Status::unanswered);
  for (int i = 0; i < 500; ++i) {
    append_call(history, "acquire", nullptr, nullptr);
    append_call(history, "release", nullptr, nullptr);
  }
  append_call(history, "acquire", nullptr, nullptr);
  append_call(history, "acquire", nullptr, nullptr);
  const Scene scene = scene_of("mutex", std::move(history));
  CHECK(shrunk_words(scene.result) == "acquire; acquire");
  CHECK(scene.explanation().shrunk->initial_words == "free");
  CHECK(broken_promise(*scene.model, scene.result) == "");
}

TEST_CASE("a repeated offset in a long log shrinks to its two appends, whatever came before") {
  History history;
  for (int i = 0; i < 3000; ++i) append_call(history, "append", i, std::min(i, 2998));
  const Scene scene = scene_of("log", std::move(history));
  CHECK(entries_of(scene.explanation().shrunk.value()) ==
        entries_of(*scene.history, {{2998, 2999}}));
  CHECK(scene.explanation().conflict.value().other.call == 2998);
  CHECK(scene.explanation().shrunk->from_any_state);
}

TEST_CASE("the verdict is announced once, before any of the explanation is worked out") {
  const History history = late_stale_read({.calls = 50});
  int announced = 0;
  const Options options{.on_violation = [&] { ++announced; }};
  CHECK(scene_of("cas-register", history, options).result.explanation);
  CHECK(scene_of("cas-register", random_history({}).history, options).result);
  CHECK(announced == 1);
}

TEST_CASE("an explanation does not depend on the number of threads") {
  const Recipe recipe{.calls = 6000, .clients = 8, .values = 12, .corruptions = 20};
  const auto report = [&](unsigned threads) {
    const Scene scene =
        scene_of("cas-register", random_history(recipe).history, {.threads = threads});
    REQUIRE(scene.result.verdict == Verdict::violation);
    return to_json(json_report(scene.result, scene.model.get()));
  };
  CHECK(report(1) == report(4));
}

}  // namespace
}  // namespace plumbline::testing
