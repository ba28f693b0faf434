// What the random scenes leave out, on a register whose state says whether its subject is shown.

#include <doctest/doctest.h>

#include "check/views/views.hpp"
#include "support/table_model.hpp"

namespace plumbline::ess {
namespace {

/// A register that starts hidden, with the views `Mine` and `Later`.
class Register {
 public:
  /// The row that writes the state with this sight.
  static unsigned write(Sight sight) { return swap(static_cast<Sight>(states), sight); }
  static unsigned swap(Sight from, Sight to) {
    return static_cast<unsigned>(from) * states + static_cast<unsigned>(to);
  }

  CallId command(const char* subject, unsigned row, Instant invoked, Instant returned,
                 Status status = Status::ok) {
    const CallId call = history_.add({0, "step", subject, row, row, invoked, returned, status});
    keys_.push_back(status == Status::failed ? left_out : history_.key[call]);
    return call;
  }
  /// It lies in the partition of `holder`, or in none.
  void lost_creation(unsigned row, Instant invoked, const char* holder = nullptr) {
    rules.lost_creations.push_back(command("", row, invoked, never, Status::unanswered));
    keys_.back() = holder != nullptr ? id(holder) : left_out;
  }
  void read(const char* view, Instant at, std::vector<Value> rows) {
    details_.push_back({.call = history_.add({0, view, "", 0, 0, at, at + 1}),
                        .rows = history_.values.intern(Value::array(std::move(rows)))});
    keys_.push_back(left_out);
  }
  ValueId id(const char* subject) { return history_.values.intern(Value(subject)); }
  void join_partitions() {
    for (ValueId& key : keys_) key = key == left_out ? key : keys_.front();
  }

  /// Takes the commands to have passed.
  Result judge(const Options& options = {}) {
    history_.ess = {.operation_ids = Column<Uuid>(history_.size(), Uuid{}), .details = details_};
    const testing::Table table = testing::register_table(states);
    const auto model = testing::bind_table(table, history_);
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

  ViewRules rules{.views = {{"Mine", true}, {"Later", false}},
                  .sight = [](Machine&, StateId state, std::size_t,
                              ValueId) { return static_cast<Sight>(state); },
                  .settle = 0};

 private:
  static constexpr StateId states = 4;

  History history_;
  std::vector<ValueId> keys_;
  std::vector<EssDetail> details_;
};

TEST_CASE("a command that failed does not keep a view from converging") {
  Register scene;
  scene.command("a", Register::write(Sight::shown), 0, 1);
  scene.command("a", Register::write(Sight::hidden), 2, 20, Status::failed);
  scene.read("Later", 10, {});
  CHECK(scene.outcome() == "not-converged");
}

TEST_CASE("a view that cannot be judged convicts no read") {
  Register scene;
  scene.rules.views[0].unjudgeable = "the view has parameters";
  scene.command("a", Register::write(Sight::shown), 0, 1);
  scene.read("Mine", 10, {});
  const Result result = scene.judge();
  CHECK(result);
  REQUIRE(result.not_judged.size() == 1);
  CHECK(result.not_judged[0].reason == "the view has parameters");
}

TEST_CASE("a read that begins as one own write returns is held to the write before") {
  Register scene;
  scene.command("a", Register::write(Sight::shown), 0, 1);
  scene.command("a", Register::write(Sight::unsure), 5, 10);
  scene.read("Mine", 10, {});
  CHECK(scene.outcome() == "Unknown");
}

TEST_CASE("only a pass confirms a row, and only one of which the model was unsure") {
  Verdict answer = Verdict::linearizable;
  Register scene;
  scene.rules.confirm = [&](auto&&...) { return Decision{.verdict = answer}; };
  scene.command("a", Register::write(Sight::unsure), 0, 1);
  scene.read("Mine", 10, {"a"});
  CHECK(scene.outcome() == "Linearizable");
  answer = Verdict::unknown;
  CHECK(scene.outcome() == "Unknown");

  answer = Verdict::linearizable;
  Register joint;
  joint.rules.confirm = scene.rules.confirm;
  joint.command("a", Register::write(Sight::shown), 0, 1);
  joint.command("b", Register::write(Sight::shown), 0, 1);
  joint.read("Mine", 10, {"a", "b"});
  joint.join_partitions();
  joint.rules.sight = [a = joint.id("a")](Machine&, StateId, std::size_t, ValueId subject) {
    return subject == a ? Sight::unsure : Sight::hidden;
  };
  CHECK(joint.outcome() == "future-read");
}

TEST_CASE("a lost creation that only may explain a row leaves the verdict open") {
  Register scene;
  scene.lost_creation(Register::write(Sight::unsure), 0);
  scene.read("Mine", 10, {"x"});
  CHECK(scene.outcome() == "Unknown");
}

TEST_CASE("a lost creation is tried although one with another input did not serve") {
  Register scene;
  scene.lost_creation(Register::write(Sight::hidden), 0);
  scene.lost_creation(Register::write(Sight::shown), 1);
  scene.read("Mine", 10, {"x"});
  CHECK(scene.outcome() == "Linearizable");
}

TEST_CASE("a subject that takes an earlier lost creation frees the one that it held") {
  Register scene;
  scene.lost_creation(Register::write(Sight::shown), 0);
  scene.lost_creation(Register::write(Sight::shown), 20, "a");
  scene.command("a", Register::swap(Sight::shown, Sight::shown), 30, 31);
  scene.read("Mine", 10, {"a"});
  scene.read("Mine", 40, {"a", "x"});
  CHECK(scene.outcome() == "Linearizable");
  scene.read("Mine", 50, {"a", "x", "y"});
  CHECK(scene.outcome() == "future-read");
}

}  // namespace
}  // namespace plumbline::ess
