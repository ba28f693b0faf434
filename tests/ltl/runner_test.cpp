#include <deque>
#include <future>

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <plumbline/ltl.hpp>

namespace plumbline::testing {
namespace {

/// With the fault, it loses its oldest item when a third arrives.
struct Queue {
  bool faulty = false;
  std::deque<int> items;

  void push(int item) {
    if (faulty && items.size() == 2) items.pop_front();
    items.push_back(item);
  }
};

struct QueueModel {
  int pushed = 0;
  int popped = 0;
  int size = 0;  ///< as the real queue tells it
};

Value to_value(const QueueModel& model) {
  return Value::object({{"pushed", model.pushed}, {"popped", model.popped}, {"size", model.size}});
}

struct QueueCommand {
  bool pushes = true;

  [[nodiscard]] std::string name() const { return pushes ? "push" : "pop"; }
  [[nodiscard]] bool check(const QueueModel& model) const { return pushes || model.size > 0; }
  void run(QueueModel& model, Queue& queue) const {
    if (pushes) {
      queue.push(model.pushed++);
    } else {
      queue.items.pop_front();
      ++model.popped;
    }
    model.size = static_cast<int>(queue.items.size());
  }
};
using QueueCommands = std::vector<QueueCommand>;

ltl::Formula<QueueModel> queue_rules() {
  using namespace ltl;
  const auto counts = [](const QueueModel& m) { return m.size == m.pushed - m.popped; };
  return tag("queue",
             always(all(tag("nothing lost", counts),
                        tag("progress", changed(&QueueModel::pushed, &QueueModel::popped)))));
}

auto setup_queue(bool faulty) {
  return [faulty] { return std::pair(QueueModel{}, Queue{faulty}); };
}

TEST_CASE("RapidCheck finds a faulty queue and shrinks the run") {
  for (const bool faulty : {false, true}) {
    QueueCommands shortest;
    std::string report;
    const auto property = [&] {
      const auto commands = *rc::gen::container<QueueCommands>(
          rc::gen::construct<QueueCommand>(rc::gen::arbitrary<bool>()));
      const auto result = ltl::run_model(setup_queue(faulty), commands, queue_rules());
      if (result) return;
      shortest = commands;
      report = result.text();
      RC_FAIL(report);
    };
    CHECK(rc::check(faulty ? "a faulty queue, meant to fail" : "a queue", property) != faulty);
    if (!faulty) continue;
    CHECK(shortest.size() == 3);
    CHECK(report == R"(definitely false at step 3
  tags      queue > nothing lost
  command   push
  previous  {"pushed":2,"popped":0,"size":2}
  state     {"pushed":3,"popped":0,"size":2}
  changed   pushed: 2 -> 3
)");
  }
}

TEST_CASE("closing commands drain the system before the end is judged") {
  const auto drains = ltl::leads_to([](const QueueModel& m) { return m.size > 0; },
                                    [](const auto& m) { return m.size == 0; });
  const QueueCommands pushes(2);
  const QueueCommands pops(5, {.pushes = false});
  const auto policy = ltl::OnProbablyFalse::at_end;
  CHECK(ltl::run_model(setup_queue(false), pushes, drains).report.failure->step == 1);
  const auto undrained = ltl::run_model(setup_queue(false), pushes, drains, policy);
  CHECK(undrained.report.evaluation.validity == ltl::Validity::probably_false);
  CHECK(undrained.before->size == 1);
  CHECK(undrained.after->size == 2);
  CHECK(ltl::run_model(setup_queue(false), pushes, drains, policy, pops));
}

TEST_CASE("a run that passes does not read as false") {
  const auto fills = ltl::eventually([](const QueueModel& m) { return m.size > 0; });
  const auto result = ltl::run_model(setup_queue(false), QueueCommands{{.pushes = false}}, fills);
  CHECK(result);
  CHECK(result.text() ==
        "not judged: no command ran, and the initial state leaves the formula open\n");
}

struct LateCommand : QueueCommand {
  std::shared_future<void> gate;

  std::future<void> run(QueueModel& model, Queue& queue) const {
    return std::async(std::launch::async, [&] {
      gate.wait();
      QueueCommand::run(model, queue);
    });
  }
};

TEST_CASE("an asynchronous run waits for each command's future") {
  std::promise<void> gate;
  const std::vector commands(4, std::make_shared<LateCommand>(LateCommand{{}, gate.get_future()}));
  auto running =
      ltl::run_model_async([] { return std::async(setup_queue(true)); }, commands, queue_rules());
  gate.set_value();
  const auto result = running.get();
  REQUIRE_FALSE(result);
  CHECK(result.report.failure->step == 3);
}

}  // namespace
}  // namespace plumbline::testing
