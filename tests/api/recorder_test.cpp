#include <atomic>
#include <sstream>
#include <thread>

#include <doctest/doctest.h>

#include <plumbline/ess.hpp>
#include <plumbline/plumbline.hpp>

#include "refusal_code.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

TEST_CASE("each way of ending a call is recorded, and survives a file") {
  Recorder recorder;
  auto client = recorder.client(7);
  client.invoke("write", 1, "x").ok();
  client.invoke("write", 2, "x").failed();
  client.invoke("write", 3, "x").indeterminate();
  {
    const auto dropped = client.invoke("write", 4, "x");
  }
  recorder.nemesis("pause", "n1");
  auto stuck = client.invoke("write", 5, "x");
  auto read = client.invoke("read", nullptr, "x");
  read.ok(5);
  CHECK(refusal_code([&] { read.failed(); }) == "history.completed-twice");

  const History recorded = recorder.history();
  CHECK(recorded.call(0).client == 7);
  const History saved = parse_history(history_text(recorded));
  for (const History* history : {&recorded, &saved}) {
    using enum Status;
    CHECK(std::vector(history->status.begin(), history->status.end()) ==
          std::vector{ok, failed, unanswered, unanswered, unanswered, ok});
    CHECK(history->call(0).output == 1);
    CHECK(history->call(5).key == Value("x"));
    CHECK(history->nemesis.size() == 1);
    CHECK(check("register", *history));
  }

  stuck.failed();
  CHECK(check("register", recorder.history()).verdict == Verdict::violation);
}

TEST_CASE("a write may tell its value only on completion") {
  Recorder recorder;
  auto client = recorder.client();
  client.invoke("write").ok(3);
  client.invoke("read").ok(3);
  CHECK(check("register", recorder.history()));
}

TEST_CASE("values come back as they were recorded") {
  constexpr std::int64_t half = INT64_MAX / 2;
  const std::vector<Value> values{
      nullptr, false,     0,         1,         -1,         half - 1, half,
      -half,   -half - 1, INT64_MIN, INT64_MAX, UINT64_MAX, "",       Value::array({1, nullptr})};
  Recorder recorder;
  auto client = recorder.client();
  for (const Value& value : values) client.invoke(to_edn(value), value, value).ok(value);
  client.invoke("keyless", 1).ok(nullptr);

  const History history = recorder.history();
  for (CallId id = 0; id < values.size(); ++id) {
    const Call call = history.call(id);
    CHECK(call.operation == to_edn(values[id]));
    CHECK((call.input == values[id] && call.key == values[id] && call.output == values[id]));
  }
  CHECK(!history.call(values.size()).key);
  CHECK(history.call(values.size()).output.is_null());
}

TEST_CASE("a history taken while threads run is linearizable") {
  std::atomic<long> cell = 0;
  std::atomic<int> running = 4;
  Recorder recorder;
  const auto checker = builtin_checker("register", 0);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int id = 0; id < 4; ++id) {
    threads.emplace_back([&, id] {
      auto client = recorder.client();
      for (long value = id + 1; value <= 20'000; value += 4) {
        auto write = client.invoke("write", value);
        cell.store(value, std::memory_order_relaxed);
        write.ok();
        auto read = client.invoke("read");
        read.ok(cell.load(std::memory_order_relaxed));
      }
      --running;
    });
  }
  while (running > 0) {
    const Result early = check(*checker, recorder.history());
    REQUIRE((early || early.counts.ok == 0));
  }
  const Result result = check(*checker, recorder.history());
  CHECK(result);
  CHECK(result.counts.ok == 40'000);
}

TEST_CASE("an ESS creation names its subject when it completes") {
  const auto lamp = ess::Specification::load(source_path("tests/api/programs/lamp.yaml"));
  const std::string id = "00000000-0000-4000-8000-000000000001";
  Recorder recorder;
  auto client = recorder.client();
  client.invoke("lamp.room.Buy").ok("bought", {.subject = id});
  client.invoke("lamp.room.Light", {}, id).failed();
  auto lost = client.invoke("lamp.room.Light", {}, id);
  lost.indeterminate();
  client.invoke("lamp.room.Light", {}, id, {.retry_of = lost.invoked()}).ok("already");

  const auto saved = [&] {
    return parse_history(history_text(recorder.ess_history(lamp.digest())),
                         {.spec_digest = lamp.digest()});
  };
  REQUIRE(saved().size() == 3);
  CHECK(saved().call(0).key == Value(id));
  CHECK(saved().ess->detail(2)->retry_of == 1);
  CHECK(check(*ess::make_checker(lamp), saved()));

  client.invoke("lamp.room.Light", Value::object({{"lamp_id", id}}), id).ok("lit");
  CHECK(saved().ess->format == 3);
  CHECK(check(*ess::make_checker(lamp), saved()).verdict == Verdict::violation);
}

TEST_CASE("a call that an ESS history cannot hold is refused") {
  using Client = Recorder::Client;
  const std::function<void(Client&)> mistakes[] = {
      [](Client& client) { client.invoke("a.B").ok(); },
      [](Client& client) { client.invoke("a.B", 1).ok("done"); },
      [](Client& client) { client.invoke("a.B", {}, 1).ok("done"); },
      [](Client& client) { client.invoke("a.B").ok("read", {.rows = "one"}); },
      [](Client& client) { client.invoke("a.B").ok("done", {.events = Value::array({1})}); },
      [](Client& client) {
        const auto other = client.invoke("a.C");
        client.invoke("a.B", {}, "", {.retry_of = other.invoked()}).ok("done");
      }};
  for (const auto& mistake : mistakes) {
    Recorder recorder;
    auto client = recorder.client();
    mistake(client);
    CHECK(refusal_code([&] { (void)recorder.ess_history("0123456789abcdef"); }) ==
          "history.malformed");
  }
}

TEST_CASE("runs recorded from RocksDB and etcd keep their verdicts") {
  std::istringstream rows(file_text(source_path("corpus/recorded/expected.tsv")));
  std::string file;
  std::string model;
  std::string verdict;
  std::string command;
  std::getline(rows, command);
  int checked = 0;
  for (; std::getline(rows >> file >> model >> verdict, command); ++checked) {
    CAPTURE(file);
    const History history = read_history(source_path("corpus/recorded/" + file));
    CHECK(std::string(to_string(check(model, history).verdict)) == verdict);
  }
  CHECK(checked == 4);
}

}  // namespace
}  // namespace plumbline::testing
