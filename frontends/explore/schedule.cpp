// Draws what the clients of one history do, and interleaves them.

#include <algorithm>
#include <deque>
#include <future>
#include <tuple>

#include <plumbline/refusal.hpp>

#include "clients.hpp"
#include "compare.hpp"

namespace plumbline::exploring {
namespace {

using Workload = std::vector<std::vector<Task>>;  ///< by client
/// Whether more calls may begin. See Plan::is_outdated().
using InTime = std::function<bool()>;

constexpr int prefix_calls = 2;
constexpr int tries_a_call = 20;
/// More colliding calls than this find no more races, and can make a history too hard to check.
constexpr std::size_t widest_round = 8;
constexpr std::uint64_t fault_stream = 0x1F83D9ABFB41BD6B;

/// Interleaves invocations and completions on one thread, as ESS's concurrent explorer does.
class SeededSchedule {
 public:
  SeededSchedule(const Plan& plan, bool inject, std::uint64_t seed, Clients& clients,
                 Injected& injected)
      : plan_(plan),
        inject_(inject),
        clients_(clients),
        injected_(injected),
        turns_(seed),
        faults_(seed ^ fault_stream) {}

  /// Completes a call, and queues the events that may be delivered again.
  std::optional<Answer> complete(CallInFlight flight) {
    std::optional<Answer> answer = clients_.complete(std::move(flight));
    if (!answer || !inject_) return answer;
    for (const Event& event : answer->events) {
      if (is_redeliverable(event.name)) redeliveries_.push_back(event.name);
    }
    return answer;
  }

  /// With `in_step`, the clients go in rounds: all invoke a call before any of those completes.
  void run(const Workload& workload, bool in_step, const InTime& in_time) {
    std::vector<Lane> lanes(workload.size());
    for (std::vector<std::size_t> ready, retrying;; ready.clear(), retrying.clear()) {
      const bool may_invoke = in_time();
      for (std::size_t client = 0; client < lanes.size(); ++client) {
        const Lane& lane = lanes[client];
        if (lane.call || (may_invoke && !lane.retried && lane.next < workload[client].size())) {
          ready.push_back(client);
        }
        if (lane.retried) retrying.push_back(client);
      }
      const auto phase = [&](std::size_t client) {
        const bool in_flight = lanes[client].call.has_value();
        return std::tuple(lanes[client].next - (in_flight ? 1 : 0), client / widest_round,
                          in_flight);
      };
      if (in_step && !ready.empty()) {
        const auto last = phase(*std::ranges::min_element(ready, {}, phase));
        std::erase_if(ready, [&](std::size_t client) { return phase(client) != last; });
      }
      const std::size_t of_clients = ready.size() + retrying.size();
      if (of_clients + redeliveries_.size() == 0) return;
      const std::size_t turn = turns_.below(of_clients + redeliveries_.size());
      if (turn < ready.size()) {
        advance(ready[turn], lanes[ready[turn]], workload[ready[turn]]);
      } else if (turn < of_clients) {
        advance_retry(retrying[turn - ready.size()], lanes[retrying[turn - ready.size()]]);
      } else {
        clients_.redeliver(redeliveries_[turn - of_clients]);
        redeliveries_.erase(redeliveries_.begin() + (turn - of_clients));
      }
    }
  }

 private:
  struct Lane {
    std::size_t next = 0;
    std::optional<CallInFlight> call;
    std::optional<Attempt> retried;
    std::optional<CallInFlight> retry;
  };

  void advance(std::size_t client, Lane& lane, const std::vector<Task>& tasks) {
    if (lane.call) {
      complete(*std::exchange(lane.call, std::nullopt));
      return;
    }
    const Task& task = tasks[lane.next++];
    CallInFlight& flight = lane.call.emplace(clients_.invoke(client, task));
    if (!inject_ || task.view != nullptr) return;
    const CommandPlan& planned = plan_.commands[task.move.command];
    if (planned.replays) lane.retried = {&task, flight.correlation, flight.pending.invoked()};
    const std::vector<ess::Outcome>& outcomes = planned.command->outcomes;
    if (std::any_of(outcomes.begin(), outcomes.end(), [](const ess::Outcome& outcome) {
          return outcome.condition.kind == ess::Condition::Kind::external &&
                 outcome.replays == none;
        })) {
      flight.delivery = static_cast<Delivery>(faults_.below(3));
    }
    if (flight.delivery == Delivery::delayed) ++injected_.delayed[planned.command->name];
    if (flight.delivery == Delivery::unanswered) ++injected_.unanswered[planned.command->name];
  }

  void advance_retry(std::size_t client, Lane& lane) {
    if (lane.retry) {
      complete(*std::exchange(lane.retry, std::nullopt));
      lane.retried.reset();
      return;
    }
    const Task& task = *lane.retried->task;
    lane.retry.emplace(clients_.invoke(client, task, &*lane.retried));
    ++injected_.retries[plan_.commands[task.move.command].command->name];
  }

  [[nodiscard]] bool is_redeliverable(const std::string& event) const {
    bool bound = false;
    for (const ess::Binding& binding : plan_.system.bindings) {
      if (binding.event == none || plan_.system.events[binding.event].name != event) continue;
      if (binding.delivery != "at_least_once") return false;
      bound = true;
    }
    return bound;
  }

  const Plan& plan_;
  bool inject_;
  Clients& clients_;
  Injected& injected_;
  SplitMix64 turns_;
  SplitMix64 faults_;
  std::deque<std::string> redeliveries_;
};

void run_on_threads(Clients& clients, const Workload& workload, const InTime& in_time) {
  std::vector<std::future<void>> threads;
  // Destroyed before the threads are joined, so that none waits for ever if another cannot start.
  std::promise<void> starter;
  const std::shared_future<void> start = starter.get_future().share();
  threads.reserve(workload.size());
  for (std::size_t client = 0; client < workload.size(); ++client) {
    threads.push_back(std::async(std::launch::async, [&, start, client] {
      start.get();
      for (const Task& task : workload[client]) {
        if (in_time()) clients.complete(clients.invoke(client, task));
      }
    }));
  }
  starter.set_value();
  for (std::future<void>& thread : threads) thread.get();
}

/// Draws tasks over the rows that the prefix created.
class TaskSource {
 public:
  TaskSource(const Plan& plan, Population& population, Mulberry32& random,
             std::set<std::string>& exhausted)
      : plan_(plan), random_(random), exhausted_(exhausted), population_(population) {}

  void run_prefix(Clients& clients, SeededSchedule& schedule) {
    std::vector<Index> creating;
    for (const Index command : plan_.included) {
      const std::vector<ess::Outcome>& outcomes = plan_.commands[command].command->outcomes;
      if (std::any_of(outcomes.begin(), outcomes.end(), [](const ess::Outcome& outcome) {
            return outcome.subject.effect == ess::Effect::creates;
          })) {
        creating.push_back(command);
      }
    }
    for (int i = 0; i < prefix_calls && !creating.empty(); ++i) {
      const std::optional<Task> task = command_task(random_.pick(creating));
      if (!task) continue;
      const std::optional<Answer> answer = schedule.complete(clients.invoke(0, *task));
      const ess::Command& command = *plan_.commands[task->move.command].command;
      const ess::Outcome* creation = answer ? creation_in(command, *answer) : nullptr;
      if (creation == nullptr) continue;
      const Value identity = published_identity(plan_.system, *creation, *answer);
      if (identity.is_null()) continue;
      const Index entity = creation->subject.entity;
      const ess::Step step =
          perform(plan_.system, population_.store, request_of(plan_, population_, task->move),
                  creation - command.outcomes.data());
      ess::Row row(plan_.system.entities[entity].fields.size(), ess::undetermined());
      if (step.status == ess::Step::Status::done && !step.changes.empty())
        row = step.changes[0].after;
      row[ess::identity_field] = identity;
      population_.store.add(entity, std::move(row));
      claimed_.emplace(entity, to_json(identity));
    }
  }

  /// Adds a call that is drawn as ESS's explorers draw it.
  void add_any(std::vector<Task>& tasks) {
    const std::size_t commands = plan_.included.size();
    for (int i = 0; i < tries_a_call; ++i) {
      const std::size_t choice = random_.below(commands + plan_.views.size());
      const std::optional<Task> task = choice < commands
                                           ? command_task(plan_.included[choice])
                                           : Task{.view = &plan_.views[choice - commands]};
      if (task) return tasks.push_back(*task);
    }
    exhausted_.insert("a client made fewer calls, as 20 draws gave none that could be sent");
  }

  /// Adds a call for each client, such that they collide. The first is one that changes a row,
  /// according to the model. The second and half of the rest repeat it or change that row in
  /// another way. The model then goes on as if the first had won, so rounds walk a row's lifecycle.
  void add_colliding(Workload& workload) {
    std::vector<ess::Change> won;
    const std::optional<Task> first = changing_task(won);
    for (std::size_t client = 0; client < workload.size(); ++client) {
      std::optional<Task> task;
      if (client == 0) {
        task = first;
      } else if (first && (client == 1 || random_.chance(0.5))) {
        std::vector<ess::Change> lost;
        task =
            random_.chance(0.6) && claims_its_identity(first->move) ? first : changing_task(lost);
      }
      task ? workload[client].push_back(*task) : add_any(workload[client]);
    }
    // Later calls name only rows that are known to have existed.
    std::erase_if(won, [](const ess::Change& change) { return change.row == none; });
    population_.store.commit(std::move(won));
  }

 private:
  /// Draws until a call changes the contested row, or creates one. Halfway through its tries it
  /// takes any row, which is then the contested one.
  std::optional<Task> changing_task(std::vector<ess::Change>& changes) {
    for (int i = 0; i < 4 * tries_a_call; ++i) {
      std::optional<Task> task = command_task(random_.pick(plan_.included));
      if (!task) continue;
      std::vector<ess::Step> steps =
          execute(plan_.system, population_.store, request_of(plan_, population_, task->move));
      if (steps.empty() || steps.back().changes.empty()) continue;
      const std::pair row(steps.back().changes[0].entity, steps.back().changes[0].row);
      // Nearly every creation succeeds, so most are passed over to leave room for the other calls.
      const bool wanted =
          row.second == none ? random_.chance(0.05) : contested_.value_or(row) == row;
      if (!wanted && i < 2 * tries_a_call) continue;
      if (row.second != none) contested_ = row;
      changes = std::move(steps.back().changes);
      return task;
    }
    return std::nullopt;
  }

  std::optional<Task> command_task(Index command) {
    std::optional<Move> move = draw_move(plan_, command, population_, random_, exhausted_);
    if (!move || (!plan_.options.ess_subset && !claims_its_identity(*move))) return std::nullopt;
    return Task{std::move(*move)};
  }

  /// A command that declares no answer for an identity that is taken must never be sent one.
  bool claims_its_identity(const Move& move) {
    const ess::Command& command = *plan_.commands[move.command].command;
    if (!command.creation || command.existing_instance != none || command.subject ||
        move.input_absent) {
      return true;
    }
    const Value* identity = &move.input[command.creation.input.field];
    for (const std::string& name : command.creation.input.members) identity = &(*identity)[name];
    return identity->is_null() ||
           claimed_.emplace(command.creation.entity, to_json(*identity)).second;
  }

  const Plan& plan_;
  Mulberry32& random_;
  std::set<std::string>& exhausted_;
  Population& population_;
  std::set<std::pair<Index, std::string>> claimed_;
  std::optional<std::pair<Index, Index>> contested_;  ///< an entity, and a position among its rows
};

}  // namespace

History record_history(const Plan& plan, const Concurrency& concurrency,
                       const MakeTarget& make_target, std::uint64_t seed,
                       ConcurrentExploration& result, std::set<std::string>& exhausted) {
  const Scenario scenario = plan.scenario("explore/concurrent/seed-" + std::to_string(seed));
  const std::unique_ptr<Target> target = begin_scenario(make_target, scenario);
  Mulberry32 random(seed);
  Population population(plan.system, plan.read_clock());
  const InTime in_time = [&] { return !plan.is_outdated(population.began); };
  Clients clients(plan, *target,
                  concurrency.clients > 0 ? concurrency.clients : random.between(2, 4),
                  population.now, result);
  try {
    SeededSchedule schedule(plan, concurrency.inject, seed, clients, result.injected);
    TaskSource source(plan, population, random, exhausted);
    source.run_prefix(clients, schedule);
    // Odd seeds keep to ESS's draws, whose looser overlaps show stale reads better.
    const bool colliding = !plan.options.ess_subset && seed % 2 == 0;
    Workload workload(clients.size());
    for (std::size_t i = 0; i < concurrency.calls * (colliding ? 1 : workload.size()); ++i) {
      colliding ? source.add_colliding(workload) : source.add_any(workload[i / concurrency.calls]);
    }
    concurrency.real_threads ? run_on_threads(clients, workload, in_time)
                             : schedule.run(workload, colliding, in_time);
    if (!in_time()) exhausted.insert(outdated_note);
    end_scenario(*target, scenario);
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.code(), refusal.what() + (" (" + scenario.name + ")"));
  }
  return clients.history(seed);
}

}  // namespace plumbline::exploring
