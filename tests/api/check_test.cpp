#include <atomic>
#include <deque>
#include <sstream>
#include <stdexcept>
#include <thread>

#include <doctest/doctest.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <plumbline/plumbline.hpp>

#include "refusal_code.hpp"

namespace plumbline::testing {
namespace {

struct Queue {
  static constexpr auto name = "queue";
  using State = std::deque<int>;
  using Input = std::optional<int>;   // push this, or pop
  using Output = std::optional<int>;  // what a pop gave

  State initial() const { return {}; }
  Next<State> step(State items, const Input& push, const Output* popped) const {
    if (push) {
      items.push_back(*push);
      return items;
    }
    if (items.empty()) return legal_if(!popped || !*popped, items, "finds the queue empty");
    if (popped && *popped != items.front()) return illegal("skips the front");
    items.pop_front();
    return items;
  }
};

struct Cells {
  using State = int;
  struct Input {
    std::string cell;
    std::optional<int> write;
  };
  using Output = int;

  State initial() const { return 0; }
  Next<State> step(State held, const Input& in, const Output* seen) const {
    if (on_step) on_step();
    if (in.write) return *in.write;
    return legal_if(!seen || *seen == held, held);
  }
  const std::string& key(const Input& in) const { return in.cell; }
  Spelling spell(const Input& in, const Output* seen) const {
    if (in.write) return {"write", *in.write};
    return {"read", seen ? Value(*seen) : Value()};
  }

  std::function<void()> on_step;
};

/// Each cell is written and read in turn; the last read of `stale` sees an older value.
HistoryOf<Cells> written_and_read(int cells, int rounds, const std::string& stale = "") {
  HistoryOf<Cells> history;
  for (int round = 1; round <= rounds; ++round) {
    for (int number = 0; number < cells; ++number) {
      const std::string cell = "cell " + std::to_string(number);
      history.ok(history.invoke(0, {cell, round}), 0);
      history.ok(history.invoke(1, {cell}), round == rounds && cell == stale ? round - 1 : round);
    }
  }
  return history;
}

TEST_CASE("events in order give a witness") {
  HistoryOf<Queue> history;
  const CallId first = history.invoke(0, 1);
  const CallId second = history.invoke(1, 2);
  history.ok(first, {});
  history.ok(second, {});
  const CallId lost = history.invoke(2, std::nullopt);
  history.indeterminate(lost);
  const CallId pop = history.invoke(0, std::nullopt);
  history.ok(pop, 1);
  const CallId empty = history.invoke(0, std::nullopt);
  history.ok(empty, std::nullopt);
  history.failed(history.invoke(1, 3));

  const Result result = check(Queue{}, history);
  REQUIRE(result);
  CHECK(result.order.size() == 5);
  CHECK(result.order.back() == empty);
  CHECK(result.model == "queue");
  CHECK(result.initial == "[]");
  CHECK(result.counts.failed == 1);
  CHECK(result.counts.unanswered == 1);
  CHECK(!result.budget);
  CHECK(history.input(second) == 2);
  CHECK(*history.output(pop) == 1);
  CHECK(history.output(lost) == nullptr);
}

TEST_CASE("intervals that touch are concurrent, and a violation quotes the model's reason") {
  const auto pushes = [](Instant second_begins) {
    HistoryOf<Queue> history;
    history.add(2, std::nullopt, 2, {30, 40});
    history.add(0, 1, {}, {0, 10});
    history.add(1, 2, {}, {second_begins, 20});
    return history;
  };
  CHECK(check(Queue{}, pushes(10)).order == std::vector<CallId>{2, 1, 0});

  const auto history = pushes(11);
  const Result result = check(Queue{}, history);
  REQUIRE(exit_status(result) == 1);
  CHECK(result.explanation->failing.call == 0);
  std::ostringstream text;
  text << result;
  CHECK(text.str().find("skips the front") != std::string::npos);
  const std::string page = lanes_page(Queue{}, history, result);
  CHECK(is_lanes_page(page));
  CHECK(page.find("skips the front") != std::string::npos);
}

TEST_CASE("an empty history passes") { CHECK(check(Cells{}, HistoryOf<Cells>{})); }

TEST_CASE("keys split a history, and a long one shrinks to a few calls") {
  const auto history = written_and_read(5, 200, "cell 3");
  const Result result = check(Cells{}, history);
  REQUIRE(result.verdict == Verdict::violation);
  CHECK(result.partitions == 5);
  CHECK(result.subject == "cell 3");
  CHECK(result.explanation->failing.description == "read -> 199");
  CHECK(result.explanation->shrunk->calls.size() <= 3);
  CHECK(lanes_page(Cells{}, history, result, {.subject = "cell 1"}).find("write 1") !=
        std::string::npos);

  const History saved = parse_history(history_text(to_history(Cells{}, history)));
  const Result again = check(*builtin_checker("register", 0), saved);
  CHECK(again.verdict == Verdict::violation);
  CHECK(again.explanation->failing.call == result.explanation->failing.call);
}

TEST_CASE("an exception from the model reaches the caller") {
  const Cells model{[] { throw std::domain_error("mine"); }};
  CHECK_THROWS_AS(check(model, written_and_read(300, 2)), std::domain_error);
}

TEST_CASE("limits end a check as unknown") {
  const auto history = written_and_read(1, 5000);
  const std::atomic<bool> cancel = true;
  CHECK(check(Cells{}, history, {.budget = 10}).limit == Limit::budget);
  const Result cancelled = check(Cells{}, history, {.cancel = &cancel});
  CHECK(cancelled.limit == Limit::cancelled);
  CHECK(exit_status(cancelled) == 3);
}

TEST_CASE("a fact that step() contradicts is refused") {
  struct WritesReadOnly : Cells {
    static bool read_only(const Input& /*in*/) { return true; }
  };
  struct ReadsOverwrite : Cells {
    static bool overwrites(const Input& /*in*/) { return true; }
  };
  struct WritesNeedFive : Cells {
    static std::optional<State> needs(const Input& /*in*/) { return 5; }
  };
  const auto history = written_and_read(1, 2);
  CHECK(refusal_code([&] { check(WritesReadOnly{}, history); }) == "model.fact");
  CHECK(refusal_code([&] { check(ReadsOverwrite{}, history); }) == "model.fact");
  CHECK(refusal_code([&] { check(WritesNeedFive{}, history); }) == "model.fact");
}

TEST_CASE("a fact that holds at the start but not after another call is refused") {
  struct Highest : Cells {
    static Next<State> step(State held, const Input& in, const Output* seen) {
      if (in.write) return std::max(held, *in.write);
      return legal_if(!seen || *seen == held, held);
    }
    static bool overwrites(const Input& in) { return in.write.has_value(); }
  };
  struct AtLeast : Cells {
    static Next<State> step(State held, const Input& in, const Output* seen) {
      if (in.write) return *in.write;
      return legal_if(!seen || *seen <= held, held);
    }
    static bool overwrites(const Input& in) { return in.write.has_value(); }
    static std::optional<State> needs(const Input& in, const Output* seen) {
      return in.write || !seen ? std::nullopt : std::optional(*seen);
    }
  };
  HistoryOf<Cells> history;
  history.add(0, {"x", 5}, 0, {0, 1});
  history.add(0, {"x", 3}, 0, {2, 3});
  history.add(0, {"x", std::nullopt}, 2, {4, 5});
  CHECK(refusal_code([&] { check(Highest{}, history); }) == "model.fact");
  CHECK(refusal_code([&] { check(AtLeast{}, history); }) == "model.fact");
}

TEST_CASE("mistakes in building a history are refused") {
  HistoryOf<Queue> history;
  const CallId call = history.invoke(0, 1);
  history.ok(call, {});
  CHECK(refusal_code([&] { history.failed(call); }) == "history.completed-twice");
  CHECK(refusal_code([&] { history.ok(9, {}); }) == "history.completion-without-invocation");
  CHECK(refusal_code([&] { history.add(0, 1, {}, {5, 4}); }) == "history.return-before-invoke");
  CHECK(history.size() == 1);
}

TEST_CASE("several checks run at once, from threads and from the host's own tasks") {
  const auto good = written_and_read(200, 5);
  const auto bad = written_and_read(200, 5, "cell 150");
  std::atomic<int> right = 0;
  const auto check_one = [&](int turn) {
    const Result result = check(Cells{}, turn % 2 == 0 ? good : bad);
    right += (turn % 2 == 0 ? bool(result) : result.subject == "cell 150") ? 1 : 0;
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int turn = 0; turn < 4; ++turn) threads.emplace_back(check_one, turn);
    tbb::parallel_for(0, 8, check_one);
  }
  CHECK(right == 12);
}

TEST_CASE("a check stays in the host's arena") {
  const auto history = written_and_read(2000, 2);
  const tbb::global_control workers(tbb::global_control::max_allowed_parallelism, 5);
  for (const int slots : {1, 5}) {
    std::atomic<int> inside = 0;
    std::atomic<int> outside = 0;
    const Cells model{
        [&] { ++(tbb::this_task_arena::max_concurrency() == slots ? inside : outside); }};
    tbb::task_arena(slots).execute([&] { CHECK(check(model, history)); });
    CHECK(inside > 0);
    CHECK(outside == 0);
  }
}

}  // namespace
}  // namespace plumbline::testing
