#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include <plumbline/ess.hpp>

#include "interpret/interpreter.hpp"

namespace plumbline {
namespace {

const ess::Specification& doors() {
  static const ess::Specification specification = ess::Specification::parse(R"(
format: ess/16
system: b
version: v1
domain: b
entities:
  - name: b.Door
    identity: {name: id, type: Uuid}
    fields: [{name: width, type: Integer}]
    lifecycle:
      initial: Shut
      states: [Shut, Ajar]
      transitions: [{name: push, from: [Shut], to: Ajar}, {name: pull, from: [Ajar], to: Shut}]
errors: [{name: b.Refused, fields: []}]
events: [{name: b.Hung, fields: [{name: id, type: Uuid}]}, {name: b.Moved, fields: []}]
commands:
  - name: b.Hang
    input: [{name: width, type: Integer}]
    outcomes:
      - {name: narrow, when: width < 1, error: b.Refused}
      - name: done
        creates: b.Door
        instance: id
        sets: {width: input.width}
        emits: [b.Hung]
        payload: {b.Hung: {id: {generated: true}}}
  - name: b.Push
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: done, moves: b.Door.push, instance: id, emits: [b.Moved]}
      - {name: stuck, wrong_state: true, error: b.Refused}
  - name: b.Pull
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: done, moves: b.Door.pull, instance: id, emits: [b.Moved]}
      - {name: stuck, wrong_state: true, error: b.Refused}
  - name: b.Carry
    input: [{name: id, type: Uuid}, {name: width, type: Integer}]
    outcomes:
      - {name: stuck, when_subject: {predicate: width < input.width}, error: b.Refused}
      - {name: done, preserves: b.Door, instance: id}
)");
  return specification;
}

struct DoorLoad {
  std::int64_t calls;
  std::int64_t subjects;
  bool inputs = false;
  double lost_creations = 0;
};

/// Call i takes effect at the instant 8 i, and about eight calls overlap.
History door_history(const DoorLoad& load) {
  std::mt19937 random(1);
  History history;
  std::vector<std::pair<int, bool>> widths_and_ajar;
  for (std::int64_t i = 0; i < load.calls; ++i) {
    Call call{.client = i % 64, .invoked = 8 * i + 64 - static_cast<Instant>(random() % 64)};
    call.returned = 8 * i + 64 + static_cast<Instant>(random() % 64);
    const int width = 1 + static_cast<int>(random() % 200);
    const auto made = std::ssize(widths_and_ajar);
    const bool hangs = made * load.calls <= i * load.subjects;
    const std::int64_t door =
        hangs ? made
              : made - 1 - static_cast<std::int64_t>(random() % std::min<std::int64_t>(made, 8));
    call.key = std::to_string(door);
    if (hangs) widths_and_ajar.emplace_back(width, false);
    auto& [own_width, ajar] = widths_and_ajar[static_cast<std::size_t>(door)];
    const std::size_t command = hangs ? 0 : 1 + random() % 3;
    call.operation = std::array{"b.Hang", "b.Push", "b.Pull", "b.Carry"}[command];
    const bool done = std::array{true, !ajar, ajar, own_width >= width}[command];
    if (done && (command == 1 || command == 2)) ajar = !ajar;
    call.output = done ? "done" : "stuck";
    if (load.inputs) {
      call.input = Value::object();
      if (!hangs) call.input.put("id", *call.key);
      if (command % 3 == 0) call.input.put("width", width);
    }
    if (hangs && std::bernoulli_distribution(load.lost_creations)(random)) {
      call.key = "";
      call.status = Status::unanswered;
    }
    history.add(call);
  }
  return history;
}

void ess_check(benchmark::State& state, DoorLoad load) {
  const History history = door_history(load);
  const auto checker = ess::make_checker(doors());
  for ([[maybe_unused]] auto iteration : state) {
    if (!check(*checker, history, {.witness = false})) state.SkipWithError("not linearizable");
  }
  state.SetItemsProcessed(state.iterations() * load.calls);
}

BENCHMARK_CAPTURE(ess_check, many_subjects, DoorLoad{1'000'000, 100'000})
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();
BENCHMARK_CAPTURE(ess_check, one_subject, DoorLoad{100'000, 1})
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();
BENCHMARK_CAPTURE(ess_check, recorded_inputs, DoorLoad{100'000, 10'000, true})
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();
BENCHMARK_CAPTURE(ess_check, lost_creations, DoorLoad{100'000, 10'000, false, 0.05})
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();

/// One command decided, performed and committed, in a store of 32 rows.
void ess_interpret(benchmark::State& state) {
  const ess::System& system = doors().system();
  ess::Store store(system);
  for (int door = 0; door < 32; ++door) store.add(0, {std::to_string(door), "Shut", 80});
  const std::array commands = {ess::index_of(system.commands, "b.Push"),
                               ess::index_of(system.commands, "b.Pull")};
  std::size_t turn = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const Value door = store.rows(0)[turn / 2 % 32][ess::identity_field];
    const ess::Request request{.command = &system.commands[commands[turn++ % 2]],
                               .input = {&door, 1}};
    const ess::Index outcome = ess::decide(system, store, request).possible.back().outcome;
    store.commit(ess::perform(system, store, request, outcome).changes);
  }
}

BENCHMARK(ess_interpret);

}  // namespace
}  // namespace plumbline
