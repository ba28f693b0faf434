// LiveCheck, as a harness uses it.

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <doctest/doctest.h>

#include <plumbline/live.hpp>
#include <plumbline/plumbline.hpp>

#include "api/refusal_code.hpp"
#include "live/replay.hpp"
#include "support/paths.hpp"
#include "support/random_history.hpp"

namespace plumbline::testing {
namespace {

/// Counters with names. Each call answers the total that it leaves.
struct Tallies {
  using State = long;
  struct Input {
    std::string name;
    long added;
  };
  struct Output {
    long total;
    std::shared_ptr<int> token{};  ///< lets a test count the copies that are alive
    bool operator==(const Output& other) const { return total == other.total; }
    [[nodiscard]] std::size_t hash() const { return static_cast<std::size_t>(total); }
  };

  [[nodiscard]] State initial() const { return 0; }
  [[nodiscard]] std::string key(const Input& call) const { return call.name; }
  Next<State> step(State total, const Input& call, const Output* seen) const {
    if (call.added < 0) throw std::domain_error("negative");
    return legal_if(seen == nullptr || seen->total == total + call.added, total + call.added);
  }
};

struct TalliesWithFacts : Tallies {
  std::optional<State> needs(const Input& call, const Output* seen) const {
    return seen != nullptr ? std::optional(seen->total - call.added) : std::nullopt;
  }
};

/// It declares no facts.
struct PlainRegister {
  using State = int;
  using Input = std::optional<int>;
  using Output = int;

  [[nodiscard]] State initial() const { return -1; }
  Next<State> step(State held, Input write, const Output* seen) const {
    return write ? Next<State>(*write) : legal_if(seen == nullptr || *seen == held, held);
  }

  [[nodiscard]] std::optional<Input> parse_input(const Call& call) const {
    return call.operation == "write" ? Input(static_cast<int>(call.input.integer())) : Input();
  }
  [[nodiscard]] std::optional<Output> parse_output(const Call& call) const {
    return call.output.is_null() ? -1 : static_cast<int>(call.output.integer());
  }
};

/// Texts under names, on cells. Neither keys nor values are numbers, and a count lists the keys.
struct Notes {
  struct Input {
    char verb;  ///< write, read, count or journal
    std::string name{};
    std::string text{};
  };
  using Output = std::string;

  Table<std::string, std::string> texts{"text"};
  List<std::string> journal{"journal"};

  Legal step(Cells& cells, const Input& call, const Output* seen) const {
    if (call.verb == 'w') {
      cells.set(texts(call.name), call.text);
      cells.append(journal, call.text);
    }
    if (seen == nullptr || call.verb == 'w') return true;
    if (call.verb == 'r') cells.expect(texts(call.name), *seen);
    if (call.verb == 'j') cells.expect_from(journal, std::stol(call.name), std::vector{*seen});
    if (call.verb != 'c') return true;
    int count = 0;
    for (const std::string& name : cells.keys(texts, "a", "z")) {
      count += cells.get(texts(name)) == std::string() ? 0 : 1;
    }
    return std::to_string(count) == *seen;
  }
};

void write_and_read(Recorder::Client& client, int calls, const std::optional<Value>& key = {}) {
  for (int value = 0; value < calls / 2; ++value) {
    client.invoke("write", value, key).ok();
    client.invoke("read", {}, key).ok(value);
  }
}

}  // namespace

TEST_CASE("threads on a real register pass, and all their calls are counted") {
  Recorder recorder;
  LiveCheck live(recorder, "register", {.window = 2048});
  std::mutex mutex;
  Value held;
  {
    std::vector<std::jthread> threads(3);
    for (int first = 0; std::jthread & thread : threads) {
      thread = std::jthread([&, own = first += 100'000] {
        auto client = recorder.client();
        for (int i = 0; i < 3000; ++i) {
          auto call = i % 2 == 0 ? client.invoke("write", own + i) : client.invoke("read");
          const std::lock_guard lock(mutex);
          if (i % 2 == 0) held = own + i;
          call.ok(held);
        }
      });
    }
  }
  INFO(live.finish());
  CHECK(live.finish());
  CHECK(live.finish().counts.ok == 9000);
  CHECK(live.model()->history().size() < 9000);
  CHECK(refusal_code([&] { static_cast<void>(recorder.history()); }) == "history.live");
  CHECK(refusal_code([&] { LiveCheck(recorder, "register"); }) == "history.live");
}

TEST_CASE("a violation is found unasked while a call is in flight, and has a page") {
  Recorder recorder;
  std::atomic<int> announced = 0;
  LiveCheck live(recorder, "register",
                 {.limits = {.on_violation = [&] { ++announced; }}, .window = 64});
  auto client = recorder.client();
  write_and_read(client, 1000);
  const auto hanging = client.invoke("write", -1);
  live.catch_up();
  CHECK(live.verdict() == Verdict::linearizable);
  client.invoke("read").ok(498);
  while (!live.violated()) std::this_thread::yield();

  const Result& result = live.finish();
  CHECK(announced == 1);
  CHECK(result.explanation->failing.description == "read -> 498");
  CHECK(result.explanation->certainty == Certainty::first);
  CHECK(lanes_page(*live.model(), result).find("498") != std::string::npos);
}

TEST_CASE("the last calls of a key that has long been at rest still prove a stale read") {
  Recorder recorder;
  LiveCheck live(recorder, "register", {.window = 128});
  auto client = recorder.client();
  write_and_read(client, 100, "cold");
  write_and_read(client, 3000, "hot");
  client.invoke("read", {}, "cold").ok(48);
  CHECK(live.finish().verdict == Verdict::violation);
}

TEST_CASE("a key that has been forgotten is not taken for a new one") {
  for (const Value& seen : {Value(), Value(1)}) {
    Recorder recorder;
    std::string reason;
    LiveCheck live(recorder, "register",
                   {.window = 16, .on_unknown = [&](const std::string& why) { reason = why; }});
    auto client = recorder.client();
    for (int key = 0; key < 500; ++key) write_and_read(client, 4, "key-" + std::to_string(key));
    live.catch_up();
    CHECK(live.verdict() == Verdict::linearizable);
    client.invoke("read", {}, "key-0").ok(seen);
    CHECK(live.finish().limit == Limit::dropped);
    CHECK(reason.find("forgotten") != std::string::npos);
  }
}

TEST_CASE("after an Unknown the check goes on, and a later violation counts") {
  Recorder recorder;
  LiveCheck live(recorder, "list-append", {.window = 16});
  auto client = recorder.client();
  const auto txn = [&](const char* verb, int key, const Value& value) {
    const Value steps = Value::array({Value::array({verb, key, value})});
    client.invoke("txn", steps).ok(steps);
  };
  for (int key = 0; key < 300; ++key) txn("append", key, 1);
  txn("r", 0, Value::array());
  live.catch_up();
  CHECK(live.verdict() == Verdict::unknown);
  for (int key = 300; key < 400; ++key) txn("append", key, 1);
  txn("r", 399, Value::array());
  CHECK(live.finish().verdict == Verdict::violation);
}

TEST_CASE("an unanswered call may take effect long after, but only once") {
  for (const int times : {1, 2}) {
    Recorder recorder;
    LiveCheck live(recorder, "register", {.window = 32});
    auto client = recorder.client();
    client.invoke("write", -1).indeterminate();
    for (int time = 0; time < times; ++time) {
      write_and_read(client, 500);
      client.invoke("read").ok(-1);
    }
    CHECK(live.finish().verdict == (times == 1 ? Verdict::linearizable : Verdict::unknown));
  }
}

TEST_CASE("an unanswered write of nil is one, unless the harness gives arguments late") {
  for (const bool late : {false, true}) {
    Recorder whole;
    Recorder followed;
    LiveCheck live(followed, "register");
    for (Recorder* recorder : {&whole, &followed}) {
      auto client = recorder->client();
      client.invoke("write", late ? Value() : Value(1)).ok(1);
      client.invoke("write").indeterminate();
      client.invoke("read").ok(999);
    }
    const Verdict right = late ? Verdict::linearizable : Verdict::violation;
    CHECK(check("register", whole.history()).verdict == right);
    CHECK(live.finish().verdict == right);
  }
}

TEST_CASE("a call that hangs keeps only so much, and its late answer is not taken on trust") {
  for (const bool fails : {false, true}) {
    Recorder recorder;
    LiveCheck live(recorder, "register", {.window = 32});
    auto client = recorder.client();
    auto hanging = client.invoke("write", -1);
    client.invoke("read").ok(-1);
    write_and_read(client, 2000);
    live.catch_up();
    fails ? hanging.failed() : hanging.indeterminate();
    CHECK(live.finish().verdict == (fails ? Verdict::unknown : Verdict::linearizable));
    CHECK(live.model()->history().size() < 200);
  }
}

TEST_CASE_TEMPLATE("a user's states are carried over, and facts prove a violation", M, Tallies,
                   TalliesWithFacts) {
  const auto token = std::make_shared<int>();
  RecorderOf<M> recorder;
  LiveCheck live(recorder, M{}, {.window = 64});
  auto client = recorder.client();
  std::map<std::string, long> totals;
  for (long i = 0; i < 5000; ++i) {
    const std::string name(1, static_cast<char>('a' + i % 3));
    client.invoke({name, i}).ok({totals[name] += i, token});
  }
  live.catch_up();
  live.catch_up();
  CHECK(live.verdict() == Verdict::linearizable);
  CHECK(token.use_count() < 1000);

  // Without facts, an unanswered addition leaves too many states possible.
  client.invoke({"b", 7}).indeterminate();
  for (long i = 0; i < 500; ++i) client.invoke({"b", 1}).ok({++totals["b"]});
  client.invoke({"b", 1}).ok({totals["b"]});
  constexpr bool provable = std::same_as<M, TalliesWithFacts>;
  CHECK(live.finish().verdict == (provable ? Verdict::violation : Verdict::unknown));
  if (provable) CHECK(live.finish().subject == "b");
}

TEST_CASE("a user's register with no facts agrees with the built-in one, and is mostly decided") {
  const auto checker = model_checker(PlainRegister{}, true);
  unsigned violations = 0;
  unsigned proven = 0;
  for (unsigned seed = 1; seed <= std::max(scaled(200), 40U); ++seed) {
    const History history = random_history({.model = "register",
                                            .seed = seed,
                                            .calls = 120,
                                            .clients = 1 + seed % 4,
                                            .keys = 1 + seed % 5 / 4,
                                            .values = seed % 3 == 0 ? 4U : 0U,
                                            .unanswered = seed % 7 < 2 ? 0.05 : 0,
                                            .corruptions = seed % 3})
                                .history;
    const Verdict whole = check("register", history).verdict;
    const Followed live = follow(*checker, history, 4 + seed % 40, seed);
    INFO("seed ", seed, "\n", live.result);
    REQUIRE((live.result.verdict == whole || live.result.verdict == Verdict::unknown));
    if (whole != Verdict::violation || live.dropped == 0) continue;
    ++violations;
    proven += live.result.verdict == whole ? 1 : 0;
  }
  CHECK(proven > violations * 3 / 4);
}

TEST_CASE("a user's cells are carried over, whatever their types") {
  const auto verdict_after = [](const Notes::Input& last, const std::string& seen) {
    RecorderOf<Notes> recorder;
    LiveCheck live(recorder, Notes{}, {.window = 128});
    auto client = recorder.client();
    client.invoke({'w', "old", "first"}).ok("");
    for (int i = 1; i <= 400; ++i) {
      const std::string name = i % 2 == 0 ? "even" : "odd";
      client.invoke({'w', name, "text " + std::to_string(i)}).ok("");
      client.invoke({'r', name}).ok("text " + std::to_string(i));
    }
    client.invoke(last).ok(seen);
    return live.finish().verdict;
  };
  CHECK(verdict_after({'r', "old"}, "first") == Verdict::linearizable);
  CHECK(verdict_after({'c'}, "3") == Verdict::linearizable);
  CHECK(verdict_after({'j', "7"}, "text 7") == Verdict::linearizable);
  CHECK(verdict_after({'r', "even"}, "text 398") == Verdict::violation);
  CHECK(verdict_after({'r', "new"}, "first") == Verdict::violation);
  CHECK(verdict_after({'r', "old"}, "") == Verdict::unknown);
  CHECK(verdict_after({'c'}, "2") == Verdict::unknown);
  CHECK(verdict_after({'j', "7"}, "text 8") == Verdict::unknown);
}

TEST_CASE("a key that only a dropped call named is listed in a window of many calls") {
  RecorderOf<Notes> recorder;
  LiveCheck live(recorder, Notes{}, {.window = 8192});
  auto client = recorder.client();
  client.invoke({'w', "old", "first"}).ok("");
  for (int i = 0; i < 17'000; ++i) client.invoke({'c'}).ok("1");
  CHECK(live.finish());
}

TEST_CASE("a bank's read is held to accounts that only dropped calls named") {
  Recorder recorder;
  LiveCheck live(recorder, "bank", {.window = 16});
  auto client = recorder.client();
  client.invoke("read").ok(Value::array({5, 5, 5}));
  for (int i = 0; i < 200; ++i) {
    client.invoke("transfer", Value::object({{"from", i % 2}, {"to", 1 - i % 2}, {"amount", 1}}))
        .ok();
  }
  client.invoke("read").ok(Value::array({5, 5}));
  CHECK_FALSE(live.finish());
}

TEST_CASE("a model's exception, a refusal and a cancellation each end the check") {
  RecorderOf<Tallies> typed;
  LiveCheck throwing(typed, Tallies{});
  typed.client().invoke({"a", -1}).ok({0});
  CHECK_THROWS_AS(throwing.catch_up(), std::domain_error);
  CHECK_THROWS_AS(static_cast<void>(throwing.violated()), std::domain_error);

  Recorder recorder;
  LiveCheck refusing(recorder, "register");
  recorder.client().invoke("enqueue", 1).ok();
  CHECK(refusal_code([&] { refusing.finish(); }) == "model.operation");

  Recorder other;
  const std::atomic<bool> cancel = true;
  LiveCheck cancelled(other, "register", {.limits = {.cancel = &cancel}});
  CHECK(cancelled.finish().limit == Limit::cancelled);
}

}  // namespace plumbline::testing
