// Cells are held to plain models that do the same on whole states: to brute force on short
// histories, and to the general search on histories long enough for windows.

#include <atomic>
#include <map>
#include <random>

#include <doctest/doctest.h>

#include "cells/store.hpp"
#include "cells/tuning.hpp"
#include "programs.hpp"
#include "search/decide.hpp"
#include "support/brute_force.hpp"
#include "support/check_with.hpp"
#include "support/paths.hpp"
#include "support/plain_stores.hpp"
#include "support/random_history.hpp"

using namespace plumbline;
using namespace plumbline::testing;

namespace {

constexpr std::array cell_switches = {&Techniques::ordering, &Techniques::reads_from,
                                      &Techniques::awaited,  &Techniques::zones,
                                      &Techniques::slots,    &Techniques::projections};

/// All the rules, the ordering with one other rule, and a random mix, which is mostly in stretches.
std::vector<Techniques> settings_for(std::uint64_t seed, std::size_t calls) {
  std::mt19937_64 dice(seed);
  std::vector<Techniques> settings(3);
  const std::size_t alone = dice() % cell_switches.size();
  for (std::size_t i = 1; i < cell_switches.size(); ++i) settings[1].*cell_switches[i] = i == alone;
  for (const Switch& each : switches) settings[2].*each.on = dice() % 4 != 0;
  settings[2].head_start = 1 + dice() % 8;
  settings[2].stretch_calls = 1 + dice() % (calls / 2 + 1);
  settings[2].fewest_stretches = 2;
  return settings;
}

Result checked_with(const Techniques& techniques, const std::unique_ptr<BoundModel>& model,
                    std::uint64_t budget) {
  use_techniques(*model, techniques);
  Watch watch({});
  return decide_all(*model, model->partitions(), {.budget = budget}, watch);
}

/// A built-in store as a user would write it on one state.
struct WholeStore {
  using State = Value;
  struct Input {
    std::string operation;
    Value value;
  };
  using Output = Value;

  [[nodiscard]] State initial() const { return store.first_state(); }
  [[nodiscard]] Next<State> step(const State& state, const Input& input, const Output* seen) const {
    const Call call{
        .operation = input.operation, .input = input.value, .output = seen ? *seen : Value()};
    const std::optional<Value> next = store.step(state, call, seen != nullptr);
    return next ? Next<State>(*next) : Next<State>(illegal());
  }
  [[nodiscard]] bool read_only(const Input& input) const {
    return input.operation == "read" || input.operation == "get" || input.operation == "range";
  }

  PlainStore store;
};

HistoryOf<WholeStore> typed_copy(const History& history) {
  HistoryOf<WholeStore> copy;
  for (CallId id = 0; id < history.size(); ++id) {
    const Call call = history.call(id);
    const WholeStore::Input input{call.operation, call.input};
    if (call.status == Status::ok) copy.add(0, input, call.output, {call.invoked, call.returned});
    if (call.status == Status::failed) copy.add_failed(0, input, {call.invoked, call.returned});
    if (call.status == Status::unanswered) copy.add_indeterminate(0, input, call.invoked);
  }
  return copy;
}

/// Counts the verdicts that were compared, and how many violations a window proved.
struct Agreement {
  std::map<Verdict, unsigned> verdicts;
  unsigned windows = 0;

  /// A witness must replay on the plain model. With `exact` off, cells may be undecided.
  void compare(const Result& found, Verdict expected, const BoundModel& plain, bool exact) {
    if (found) REQUIRE(fault_in_witness(plain, found.order) == "");
    if (expected == Verdict::unknown || (!exact && found.verdict == Verdict::unknown)) return;
    REQUIRE(to_string(found.verdict) == to_string(expected));
    ++verdicts[expected];
    windows += found.window.entries.empty() ? 0 : 1;
  }
  void require_at_least(unsigned each) {
    CHECK(verdicts[Verdict::linearizable] >= each);
    CHECK(verdicts[Verdict::violation] >= each);
    CHECK(windows >= each / 4);
  }
};

}  // namespace

TEST_CASE("random programs on cells agree with brute force, under any mix of rules") {
  Agreement agreed;
  for (std::uint64_t seed = 0; seed < scaled(4000); ++seed) {
    const bool unknown_start = seed % 7 == 0;
    const auto history = random_programs({seed, 2 + seed % 9, unknown_start});
    INFO("seed ", seed, listing(history));
    const PlainProgram whole{unknown_start};
    const auto plain = bind_model(whole, history);
    const Verdict expected = brute_force(*plain);
    const CellProgram on_cells(unknown_start);
    for (const Techniques& techniques : settings_for(seed, history.size())) {
      const Result found = checked_with(techniques, bind_model(on_cells, history), 10'000'000);
      // Not all that is learned of an unknown cell can be kept.
      REQUIRE((found.verdict != Verdict::unknown || found.limit == Limit::model));
      agreed.compare(found, expected, *plain, !unknown_start);
    }
  }
  agreed.require_at_least(scaled(2000));
}

TEST_CASE("longer random programs on cells agree with the general search") {
  Agreement agreed;
  for (std::uint64_t seed = 0; seed < scaled(200); ++seed) {
    const auto history = random_programs({seed, 100 + 100 * (seed % 3)});
    CAPTURE(seed);
    const PlainProgram whole;
    const auto plain = bind_model(whole, history);
    const Verdict expected = checked_with({}, bind_model(whole, history), 20'000).verdict;
    const CellProgram on_cells(false);
    for (const Techniques& techniques : settings_for(seed, history.size())) {
      agreed.compare(checked_with(techniques, bind_model(on_cells, history), 40'000), expected,
                     *plain, false);
    }
  }
  agreed.require_at_least(scaled(80));
}

TEST_CASE("longer histories of each store agree with the general search") {
  for (const std::string_view name : builtin_names()) {
    if (!is_store(name)) continue;
    Agreement agreed;
    for (std::uint64_t seed = 0; seed < scaled(40); ++seed) {
      const RandomHistory made = random_history({.model = std::string(name),
                                                 .seed = seed,
                                                 .calls = seed % 8 == 7 ? 1000U : 200U,
                                                 .clients = 2 + static_cast<unsigned>(seed % 3),
                                                 .values = seed % 5 < 2 ? 3U : 0U,
                                                 .unanswered = seed % 4 < 2 ? 0.02 : 0,
                                                 .corruptions = static_cast<unsigned>(seed % 2)});
      INFO(name, ", seed ", seed);
      const WholeStore whole{PlainStore(std::string(name))};
      const auto history = typed_copy(made.history);
      const auto plain = bind_model(whole, history);
      const Verdict expected = seed % 2 == 0
                                   ? Verdict::linearizable
                                   : checked_with({}, bind_model(whole, history), 20'000).verdict;
      for (const Techniques& techniques : settings_for(seed, history.size())) {
        const auto model = bind_builtin(name, made.history, made.initial);
        agreed.compare(checked_with(techniques, model, 60'000), expected, *plain, false);
      }
    }
    CAPTURE(name);
    agreed.require_at_least(scaled_down() ? 0 : 6);
  }
}

TEST_CASE("a history that is traced in parallel numbers its cells as one tracer would") {
  for (const char* name : {"multi-register", "list-append", "bank"}) {
    CAPTURE(std::string(name));
    const RandomHistory made = random_history(
        {.model = name, .calls = 3 * cells::calls_a_batch, .values = 0, .unanswered = 0.02});
    const auto model = bind_builtin(name, made.history, made.initial);
    const auto& program = dynamic_cast<const cells::Program&>(*model);
    const auto cells_of = [](const cells::Action& action) {
      std::vector<cells::CellId> named;
      cells::for_each_cell(action, [&](cells::CellId cell) { named.push_back(cell); });
      return named;
    };
    cells::StepTracer tracer(program);
    cells::Arena arena;
    Meter meter;
    const Partitions subjects = program.subjects();
    for (const CallId call : subjects.calls) {
      const bool answered = model->history().status[call] == Status::ok;
      REQUIRE((cells_of(program.store().action(call)) ==
               cells_of(tracer.trace(call, answered, 0, nullptr, arena, meter))));
    }
  }
}

TEST_CASE("the steps of a user's model never run at once, however long its history") {
  struct Strings {
    struct Input {
      std::string key;
      std::string value;
    };
    using Output = std::string;
    Table<std::string, std::string> held{"held"};
    mutable std::atomic<int> running = 0;
    mutable std::atomic<bool> overlapped = false;

    Legal step(Cells& cells, const Input& swap, const Output* seen) const {
      if (++running > 1) overlapped = true;
      if (seen != nullptr) cells.expect(held(swap.key), *seen);
      cells.set(held(swap.key), swap.value);
      --running;
      return true;
    }
  };
  for (const bool spoiled : {false, true}) {
    HistoryOf<Strings> history;
    std::map<std::string, std::string> state;
    for (Instant now = 0; now < 5000; ++now) {
      const Strings::Input swap{std::to_string(now * now % 7), std::to_string(now % 1001)};
      std::string seen = std::exchange(state[swap.key], swap.value);
      if (spoiled && now == 4500) seen = "never written";
      history.add(0, swap, seen, {2 * now, 2 * now + 1});
    }
    const Strings model;
    CHECK(checked_with({.stretch_calls = 256}, bind_model(model, history), 100'000).verdict ==
          (spoiled ? Verdict::violation : Verdict::linearizable));
    CHECK_FALSE(model.overlapped);
  }
}
