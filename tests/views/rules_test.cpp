// What the random scenes leave out, on a register whose state says whether its subject is shown.

#include <deque>

#include <doctest/doctest.h>

#include "support/table_model.hpp"
#include "views/table_rules.hpp"

namespace plumbline::ess {
namespace {

/// A register that starts hidden, with the views `Mine` and `Later`.
class Register {
 public:
  /// The row that writes the state with this visibility.
  static unsigned write(Visibility visibility) {
    return swap(static_cast<Visibility>(states), visibility);
  }
  static unsigned swap(Visibility from, Visibility to) {
    return static_cast<unsigned>(from) * states + static_cast<unsigned>(to);
  }

  CallId command(const char* subject, unsigned row, Instant invoked, Instant returned,
                 Status status = Status::ok) {
    const CallId call = history_.add({0, "step", subject, row, row, invoked, returned, status});
    keys_.push_back(status == Status::failed ? left_out : history_.key[call]);
    return call;
  }
  /// It lies in the partition of `holder`, or in none.
  void unanswered_creation(unsigned row, Instant invoked, const char* holder = nullptr) {
    rules.unanswered_creations.push_back(command("", row, invoked, never, Status::unanswered));
    keys_.back() = holder != nullptr ? id(holder) : left_out;
  }
  void read(const char* view, Instant at, const std::vector<const char*>& rows) {
    std::vector<ValueId>& ids = rows_.emplace_back();
    for (const char* row : rows) ids.push_back(id(row));
    rules.reads.push_back({history_.add({0, view, "", 0, 0, at, at + 1}),
                           view == rules.queries[0].view ? 0U : 1U, ids});
    keys_.push_back(left_out);
  }
  ValueId id(const char* subject) { return history_.values.intern(Value(subject)); }
  void join_partitions() {
    for (ValueId& key : keys_) key = key == left_out ? key : keys_.front();
  }

  /// Takes the commands to have passed.
  Result judge(const Options& options = {}) {
    const testing::Table table = testing::register_table(states);
    const auto model = testing::bind_table(table, history_);
    rules.settle = 0;
    Watch watch(options);
    Result result;
    result.verdict = Verdict::linearizable;
    judge_reads(*model, partition_by(history_, keys_), rules, options, watch, result);
    return result;
  }
  std::string outcome(const Options& options = {}) {
    const Result result = judge(options);
    return result.read ? result.read->anomaly : std::string(to_string(result.verdict));
  }

 private:
  static constexpr StateId states = 5;

  History history_;
  std::vector<ValueId> keys_;
  std::deque<std::vector<ValueId>> rows_;

 public:
  ViewRules rules = table_rules(
      history_, [](StateId state, QueryId, ValueId) { return static_cast<Visibility>(state); },
      Bearing::unrelated);
};

TEST_CASE("a command that failed does not keep a view from converging") {
  Register scene;
  scene.command("a", Register::write(Visibility::shown), 0, 1);
  scene.command("a", Register::write(Visibility::hidden), 2, 20, Status::failed);
  scene.read("Later", 10, {});
  CHECK(scene.outcome() == "not-converged");
}

TEST_CASE("judging reads stops at the budget, the timeout and the memory limit") {
  Register scene;
  for (Instant at = 0; at < 8000; at += 4) {
    scene.command("a", Register::write(Visibility::shown), at, at + 1);
    scene.read("Mine", at + 2, {"a"});
  }
  CHECK(scene.judge());
  const Result hurried = scene.judge({.budget = 500});
  CHECK(hurried.limit == Limit::budget);
  CHECK(hurried.steps <= 500);
  CHECK(scene.judge({.timeout = 1e-9}).limit == Limit::timeout);
  CHECK(scene.judge({.memory_limit = 20'000}).limit == Limit::memory);
}

TEST_CASE("a view that cannot be judged convicts no read") {
  Register scene;
  scene.rules.queries[0].shortfall = "the view is an aggregate";
  scene.rules.queries[0].lists_rows = false;
  scene.command("a", Register::write(Visibility::shown), 0, 1);
  scene.read("Mine", 10, {});
  const Result result = scene.judge();
  CHECK(result);
  REQUIRE(result.not_judged.size() == 1);
  CHECK(result.not_judged[0].reason == "the view is an aggregate");
}

TEST_CASE("a read that begins as one own write returns is held to the write before") {
  Register scene;
  scene.command("a", Register::write(Visibility::shown), 0, 1);
  scene.command("a", Register::write(Visibility::unsure), 5, 10);
  scene.read("Mine", 10, {});
  CHECK(scene.outcome() == "Unknown");
}

TEST_CASE("only a certain order clears a row, and only one of which the model was unsure") {
  bool certain = true;
  Register scene;
  scene.rules.observe = [&](Machine&, StateId state, auto, Successors& out) {
    out.push_back({state, certain});
  };
  scene.command("a", Register::write(Visibility::unsure), 0, 1);
  scene.read("Mine", 10, {"a"});
  CHECK(scene.outcome() == "Linearizable");
  certain = false;
  CHECK(scene.outcome() == "Unknown");

  certain = true;
  Register joint;
  joint.rules.observe = scene.rules.observe;
  joint.command("a", Register::write(Visibility::shown), 0, 1);
  joint.command("b", Register::write(Visibility::shown), 0, 1);
  joint.read("Mine", 10, {"a", "b"});
  joint.join_partitions();
  joint.rules.visibility = [a = joint.id("a")](Machine&, StateId, QueryId, ValueId subject) {
    return subject == a ? Visibility::unsure : Visibility::hidden;
  };
  CHECK(joint.outcome() == "future-read");
}

TEST_CASE("an unanswered creation that only may explain a row leaves the verdict open") {
  Register scene;
  scene.unanswered_creation(Register::write(Visibility::unsure), 0);
  scene.read("Mine", 10, {"x"});
  CHECK(scene.outcome() == "Unknown");
}

TEST_CASE("an unanswered creation is tried although one with another input did not serve") {
  Register scene;
  scene.unanswered_creation(Register::write(Visibility::hidden), 0);
  scene.unanswered_creation(Register::write(Visibility::shown), 1);
  scene.read("Mine", 10, {"x"});
  CHECK(scene.outcome() == "Linearizable");
}

TEST_CASE("a subject that takes an earlier unanswered creation frees the one that it held") {
  Register scene;
  scene.unanswered_creation(Register::write(Visibility::shown), 0);
  scene.unanswered_creation(Register::write(Visibility::shown), 20, "a");
  scene.command("a", Register::swap(Visibility::shown, Visibility::shown), 30, 31);
  scene.read("Mine", 10, {"a"});
  scene.read("Mine", 40, {"a", "x"});
  CHECK(scene.outcome() == "Linearizable");
  scene.read("Mine", 50, {"a", "x", "y"});
  CHECK(scene.outcome() == "future-read");
}

}  // namespace
}  // namespace plumbline::ess
