// Jepsen events whose meaning depends on other events, which may have been dropped or be still to
// come.

#include <optional>
#include <string>

#include <doctest/doctest.h>

#include <plumbline/plumbline.hpp>

#include "api/refusal_code.hpp"
#include "jepsen_calls.hpp"
#include "live/follower.hpp"
#include "readers.hpp"

namespace plumbline::testing {
namespace {

struct Stream {
  const char* model;
  std::string text;
  std::optional<Value> initial{};
  BuiltinOptions choices{};

  [[nodiscard]] Verdict whole() const {
    return check(*builtin_checker(model, initial, choices), parse_history(text)).verdict;
  }

  /// It probes after every event. With `to_the_end` off, the input stays open.
  [[nodiscard]] Verdict live(std::size_t window = 4, bool to_the_end = true) const {
    const auto checker = builtin_checker(model, initial, choices);
    const ReadOptions reading;
    const LiveOptions options{.window = window};
    Watch watch(options.limits);
    JepsenCalls calls(reading, watch);
    live::Follower follower(calls, *checker, options, watch);
    Source source(text, watch, 16);
    read_events(source, {.commit = [&](const EventBatch& batch, const PieceStart& start) {
                  if (!follower.ended()) calls.add(batch, start);
                  if (!follower.ended()) follower.advance();
                  if (!follower.ended()) follower.probe();
                }});
    if (!follower.ended() && !to_the_end) return Verdict::linearizable;
    if (!follower.ended()) follower.finish();
    return follower.result().verdict;
  }
};

std::string event(int process, const std::string& type, const std::string& operation,
                  const std::string& value) {
  return "{:process " + std::to_string(process) + " :type :" + type + " :f :" + operation +
         " :value " + value + "}\n";
}

/// A whole call by process 0, some times over. Without an output, it repeats its input.
std::string calls(const std::string& operation, const std::string& input,
                  const std::string& output = "", int times = 1) {
  std::string text;
  for (int time = 0; time < times; ++time) {
    text += event(0, "invoke", operation, input) +
            event(0, "ok", operation, output.empty() ? input : output);
  }
  return text;
}

}  // namespace

TEST_CASE("a proof allows for an empty string that a dropped call stored") {
  const Stream stream{"kv",
                      event(1, "invoke", "put", "\"\"") + event(2, "invoke", "delete", "nil") +
                          event(1, "ok", "put", "\"\"") + event(2, "ok", "delete", "nil") +
                          calls("get", "nil", "\"\"", 20) + calls("cas", "[nil \"x\"]", "false")};
  CHECK(stream.whole() == Verdict::linearizable);
  CHECK(stream.live() != Verdict::violation);
}

TEST_CASE("an append to a key that comes back in another spelling is not lost") {
  std::string others;
  for (int key = 0; key < 100; ++key) {
    others += calls("txn", "[[:r \"" + std::string(200, 'f') + std::to_string(key) + "\" nil]]");
  }
  const Stream stream{"list-append", calls("txn", "[[:append :x 1]]") + others +
                                         calls("txn", "[[:append :x \"x\"]]") + others +
                                         calls("txn", "[[:r :x nil]]", "[[:r :x [1]]]")};
  CHECK(stream.whole() == Verdict::violation);
  CHECK(stream.live(16) != Verdict::linearizable);
}

TEST_CASE("an argument that comes after its call was taken on trust is no pass") {
  const Stream stream{"register", calls("write", "nil", "1") + event(9, "invoke", "write", "nil") +
                                      calls("read", "nil", "5", 40) +
                                      event(9, "info", "write", "7")};
  CHECK(stream.whole() == Verdict::violation);
  CHECK(stream.live() != Verdict::linearizable);
}

TEST_CASE("a dropped update that turns out not to have written nil is no pass") {
  const Stream stream{"register", calls("write", "1") + event(1, "invoke", "write", "nil") +
                                      event(1, "info", "write", "nil") +
                                      calls("read", "nil", "nil", 20) + calls("write", "nil", "2")};
  CHECK(stream.whole() == Verdict::violation);
  CHECK(stream.live() != Verdict::linearizable);
}

TEST_CASE("a violation is not reported while a later call may still show what nil means") {
  const Stream nil_is_written{"register", calls("write", "nil", "1") +
                                              event(1, "invoke", "write", "nil") +
                                              event(1, "info", "write", "nil") +
                                              calls("read", "nil") + calls("write", "nil")};
  const Stream acknowledged{
      "register", calls("write", "nil", ":ok") + calls("read", "nil") + calls("write", "1")};
  for (const Stream& stream : {nil_is_written, acknowledged}) {
    CHECK(stream.whole() == Verdict::linearizable);
    CHECK(stream.live(100) == Verdict::linearizable);
  }
}

TEST_CASE("a string of the initial state stands for a keyword that comes only later") {
  const std::string adds = calls("add", "1", "", 20);
  const Value initial = Value::array({"a"});
  CHECK(Stream{"set", adds + calls("contains", ":a", "true"), initial}.live() ==
        Verdict::linearizable);
  CHECK(Stream{"set", adds + calls("contains", ":a", "false"), initial}.live() !=
        Verdict::linearizable);
  const Stream both{"register", calls("read", "nil", "\"a\"", 20) + calls("read", "nil", ":a"),
                    "a"};
  CHECK(both.whole() == Verdict::violation);
  CHECK(both.live() != Verdict::linearizable);
}

TEST_CASE("a call in flight is not refused for a value that its completion mends") {
  CHECK(Stream{"register", event(9, "invoke", "write", "nil :nil-means :nil") +
                               calls("read", "nil", "5") + event(9, "ok", "write", "5")}
            .live(100) == Verdict::linearizable);
  CHECK(Stream{"bank", event(1, "invoke", "transfer", "{:from 0 :to 1 :amount -1}") +
                           event(1, "fail", "transfer", "nil") + calls("read", "nil", "[1 1]")}
            .live(100) == Verdict::linearizable);
  const Stream ill{"counter", event(9, "invoke", "read", "nil") + calls("add", "\"one\"")};
  CHECK(refusal_code([&] { static_cast<void>(ill.live(100, false)); }) == "model.value");
}

TEST_CASE("a call whose argument is still to come holds up only its own key, and not for ever") {
  const std::string hanging = event(9, "invoke", "write", "1 :key 1");
  const BuiltinOptions late{.answers = AnswerKind::argument};
  CHECK(Stream{"register", hanging + calls("read", "nil :key 2", "5 :key 2"), {}, late}.live(
            100, false) == Verdict::violation);
  CHECK(Stream{"register", hanging + calls("write", "2 :key 1", "", 100), {}, late}.live(
            4, false) == Verdict::unknown);
}

TEST_CASE("what the whole history is refused for, or is Unknown for, is no pass") {
  const Stream respelled{"register", calls("write", "1 :key 1") +
                                         calls("write", "1 :key 2", "", 20) +
                                         calls("read", "nil :key \"1\"")};
  CHECK(refusal_code([&] { static_cast<void>(respelled.live(8)); }) == "history.key-spelling");
  std::string misses;
  for (int time = 0; time < 20; ++time) {
    misses += event(0, "invoke", "read", "nil") +
              event(0, "fail", "read", "nil :error :key-does-not-exist");
  }
  CHECK(Stream{"register", misses}.live() == Verdict::unknown);
  CHECK(Stream{"register", misses, {}, {.allow_vacuous = true}}.live() == Verdict::linearizable);
}

TEST_CASE("a counter that nothing has added to stays nil") {
  const std::string nils = calls("read", "nil", "nil", 20);
  CHECK(Stream{"counter", nils}.live() == Verdict::linearizable);
  CHECK(Stream{"counter", calls("add", "0") + calls("read", "nil", "0", 20) + nils}.live() !=
        Verdict::linearizable);
}

}  // namespace plumbline::testing
