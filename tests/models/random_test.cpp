// Every model against its plain definition, and every shortcut against brute force.

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include <doctest/doctest.h>

#include <plumbline/builtin.hpp>

#include "plain_models.hpp"
#include "search/decide.hpp"
#include "search/tuning.hpp"
#include "support/brute_force.hpp"
#include "support/paths.hpp"
#include "support/plain_stores.hpp"
#include "support/random_history.hpp"

using namespace plumbline;
using namespace plumbline::testing;

namespace {

/// A random history with the entries of each partition, some made open or optional.
struct Sample {
  explicit Sample(const Recipe& recipe)
      : made(random_history(recipe)),
        model(bind_builtin(recipe.model, made.history, made.initial)) {
    std::mt19937_64 dice(recipe.seed);
    const bool weakens = dice() % 3 == 0;
    const Partitions partitions = model->partitions();
    for (std::size_t p = 0; p < partitions.size(); ++p) {
      auto& entries = parts.emplace_back(entries_of(made.history, partitions[p]));
      for (Entry& entry : entries) {
        if (!weakens || entry.role != Role::mandatory || dice() % 4 != 0) continue;
        entry.role = dice() % 2 == 0 ? Role::open : Role::optional;
      }
      all.insert(all.end(), entries.begin(), entries.end());
    }
  }

  RandomHistory made;
  std::unique_ptr<BoundModel> model;
  std::vector<std::vector<Entry>> parts;
  std::vector<Entry> all;
};

Recipe varied_recipe(std::string_view model, std::uint64_t seed, std::size_t calls) {
  Recipe recipe = small_recipe(std::string(model), seed, calls);
  if (seed % 7 == 0) recipe.keys = 2;
  if (seed % 4 == 0 && model.ends_with("queue")) recipe.whole_reads = true;
  return recipe;
}

std::string listing(const Sample& sample) {
  std::string text = "initial " + sample.model->initial();
  for (const auto [call, role] : sample.all) {
    text += "\n" + std::to_string(call) + ": " + sample.model->describe(call, true) + " [" +
            std::to_string(sample.made.history.invoked[call]) + ", " +
            std::to_string(sample.made.history.returned[call]) + "] role " +
            std::to_string(static_cast<int>(role));
  }
  return text;
}

/// Brute force is unsure only about a drain that races, which a monitor may still refute.
void require_same(Verdict found, Verdict expected) {
  if (expected == Verdict::unknown && found == Verdict::violation) return;
  REQUIRE(to_string(found) == to_string(expected));
}

void require_search_agrees(BoundModel& model, std::span<const Entry> entries, Verdict expected) {
  for (int switches = 0; switches < 3; ++switches) {
    CAPTURE(switches);
    use_techniques(model, {.merging = switches > 0, .monitors = switches > 1});
    const Options options;
    Watch watch(options);
    const Decision decision = decide(model, entries, options, watch);
    require_same(decision.verdict, expected);
    if (expected == Verdict::linearizable)
      REQUIRE(fault_in_order(model, entries, decision.order) == "");
  }
}

/// Walks the states that the machine can reach, and holds every kind to its facts.
void require_true_facts(Machine& machine) {
  Successors states;
  machine.start(states);
  std::set<StateId> seen;
  for (std::size_t next = 0; next < states.size() && seen.size() < 30; ++next) {
    const StateId state = states[next].state;
    if (!seen.insert(state).second) continue;
    for (KindId kind = 0; kind < machine.kinds().size(); ++kind) {
      const Kind facts = machine.kinds()[kind];
      Successors out;
      machine.step(state, kind, out);
      if (facts.always_legal) REQUIRE((!out.empty() && out[0].certain));
      if (facts.selective && !out.empty()) REQUIRE(machine.may_explain(state, kind));
      for (const Successor after : out) {
        if (facts.read_only) REQUIRE(after.state == state);
        for (KindId later = 0; later < machine.kinds().size() && !facts.overwrites; ++later) {
          if (!machine.kinds()[later].selective || machine.may_explain(state, later)) continue;
          REQUIRE_FALSE(machine.may_explain(after.state, later));
        }
        states.push_back(after);
      }
    }
  }
}

}  // namespace

TEST_CASE("every model agrees with its plain definition, and the search with both") {
  for (const std::string_view name : builtin_names()) {
    std::map<Verdict, unsigned> verdicts;
    const unsigned cases = scaled(1500);
    for (std::uint64_t seed = 0; seed < cases; ++seed) {
      const Recipe recipe = varied_recipe(name, seed, 9);
      const Sample sample(recipe);
      INFO(recipe.model, ", seed ", seed, ", ", listing(sample));
      bool passes = true;
      for (const auto& entries : sample.parts) {
        const Verdict expected = brute_force(*sample.model, entries);
        require_search_agrees(*sample.model, entries, expected);
        passes &= expected == Verdict::linearizable;
      }
      // The plain models take a drain as one step, so they miss passes in which drains overlap.
      const bool plain =
          plainly_linearizable(recipe.model, sample.made.history, sample.made.initial, sample.all);
      REQUIRE((passes == plain || (passes && recipe.whole_reads && name.ends_with("queue"))));
      if (recipe.corruptions == 0) REQUIRE(passes);
      ++verdicts[passes ? Verdict::linearizable : Verdict::violation];
    }
    CAPTURE(name);
    CHECK(verdicts[Verdict::violation] > cases / 20);
  }
}

TEST_CASE("every monitor agrees with brute force, and its witnesses replay") {
  const std::pair<std::string_view, std::string_view> monitors[] = {
      {"register", "register monitor"},  {"kv", "register monitor"},
      {"mutex", "membership monitor"},   {"set", "membership monitor"},
      {"set", "growing-set monitor"},    {"fifo-queue", "queue monitor"},
      {"fifo-queue", "queue alignment"}, {"unordered-queue", "unordered-queue monitor"},
      {"stack", "stack monitor"},        {"priority-queue", "priority-queue monitor"},
  };
  for (const auto& monitor : monitors) {
    const std::string_view name = monitor.first;
    std::map<bool, unsigned> decided;
    const unsigned cases = scaled(4000);
    for (std::uint64_t seed = 0; seed < cases; ++seed) {
      Recipe recipe = varied_recipe(name, seed, name == "kv" ? 4 : 14);
      if (monitor.second != "membership monitor") recipe.values = 0;
      if (monitor.second == "queue alignment") recipe.values = 1 + seed % 3;
      if (name == "set") recipe.whole_reads = recipe.values == 0;
      recipe.unanswered *= 0.6;
      const Sample sample(recipe);
      INFO(recipe.model, ", seed ", seed, ", ", listing(sample));
      Watch watch({});
      for (const auto& entries : sample.parts) {
        const auto verdict = sample.model->monitor(entries, true, watch);
        if (!verdict) continue;
        decided[verdict->linearizable] += verdict->monitor == monitor.second ? 1 : 0;
        REQUIRE(sample.model->monitor(entries, false, watch)->linearizable ==
                verdict->linearizable);
        if (verdict->linearizable) {
          REQUIRE(fault_in_order(*sample.model, entries, verdict->witness) == "");
        } else {
          require_same(Verdict::violation, brute_force(*sample.model, entries));
          REQUIRE_FALSE(verdict->suspects.empty());
        }
      }
    }
    INFO(name, ": ", monitor.second);
    CHECK(decided[true] > cases / 50);
    CHECK(decided[false] > cases / (name == "kv" ? 2000 : 50));
  }
}

TEST_CASE("monitors and the search agree on histories too long for brute force") {
  for (const char* name :
       {"register", "mutex", "set", "fifo-queue", "unordered-queue", "stack", "priority-queue"}) {
    for (std::uint64_t seed = 0; seed < scaled(100); ++seed) {
      Recipe recipe = small_recipe(name, seed);
      recipe.calls = seed % 10 == 0 ? 700 : 50;
      if (seed % 3 != 0) recipe.values = 0;
      recipe.unanswered /= 10;
      recipe.corruptions %= 2;
      const RandomHistory made = random_history(recipe);
      const auto model = bind_builtin(name, made.history, made.initial);
      INFO(recipe.model, ", seed ", seed);
      Options options{.budget = 30000};
      Watch watch(options);
      const Result fast = decide_all(*model, model->partitions(), options, watch);
      use_techniques(*model, {.monitors = false});
      const Result slow = decide_all(*model, model->partitions(), options, watch);
      if (fast) REQUIRE(fault_in_witness(*model, fast.order) == "");
      if (recipe.corruptions == 0) REQUIRE(fast.verdict != Verdict::violation);
      if (slow.verdict != Verdict::unknown) REQUIRE(fast.verdict == slow.verdict);
    }
  }
}

TEST_CASE("long container histories with timed-out removals pass without the search") {
  const std::pair<const char*, unsigned> shapes[] = {{"fifo-queue", 0},
                                                     {"fifo-queue", 5},
                                                     {"unordered-queue", 0},
                                                     {"stack", 0},
                                                     {"priority-queue", 0}};
  for (const auto& shape : shapes) {
    INFO(std::string(shape.first), " with ", shape.second, " values");
    const RandomHistory made = random_history({.model = shape.first,
                                               .calls = 3000,
                                               .clients = 12,
                                               .values = shape.second,
                                               .unanswered = 0.05});
    const auto model = bind_builtin(shape.first, made.history);
    const std::vector<Entry> entries = entries_of(made.history, model->partitions()[0]);
    Watch watch({});
    const auto verdict = model->monitor(entries, true, watch);
    REQUIRE(verdict);
    CHECK(verdict->linearizable);
    if (shape.first != std::string_view("unordered-queue")) {
      CHECK(fault_in_order(*model, entries, verdict->witness) == "");
    }

    const std::atomic<bool> cancelled = true;
    Watch stopped({.cancel = &cancelled});
    CHECK_THROWS_AS((void)model->monitor(entries, true, stopped), Interrupted);
    Watch cramped({.memory_limit = 4096});
    CHECK_FALSE(model->monitor(entries, true, cramped));
  }
}

TEST_CASE("the facts about every kind are true") {
  for (const std::string_view name : builtin_names()) {
    for (std::uint64_t seed = 0; seed < scaled(150); ++seed) {
      const Sample sample(varied_recipe(name, seed, 8));
      INFO(name, ", seed ", seed, ", ", listing(sample));
      const auto machine = sample.model->machine();
      for (const auto& entries : sample.parts) {
        std::vector<KindId> kinds(entries.size());
        machine->load(entries, seed % 2 == 0 ? Fidelity::merged : Fidelity::exact, kinds);
        require_true_facts(*machine);
      }
    }
  }
}

TEST_CASE("a state, taken as the initial one, explains the rest of a witness") {
  for (const std::string_view name : builtin_names()) {
    if (is_store(name) && !name.starts_with("bank"))
      continue;  // --initial cannot give their states
    for (std::uint64_t seed = 0; seed < scaled(100); ++seed) {
      const Sample sample({.model = std::string(name),
                           .seed = seed,
                           .calls = 30,
                           .random_initial = seed % 2 == 0,
                           .whole_reads = name == "set"});
      INFO(name, ", seed ", seed);
      const std::vector<Entry> entries =
          entries_of(sample.made.history, sample.model->partitions()[0]);
      Watch watch({});
      const std::vector<CallId> order = decide(*sample.model, entries, {}, watch).order;
      const auto done = std::span(order).first(order.size() / 2);
      const auto rest = std::span(order).subspan(done.size());

      const auto machine = sample.model->machine();
      std::vector<KindId> kinds(done.size());
      machine->load(entries_of(sample.made.history, done), Fidelity::exact, kinds);
      Successors states;
      machine->start(states);
      for (const KindId kind : kinds) machine->step(states.back().state, kind, states);
      const auto later =
          sample.model->starting_from(machine->to_value(states.back().state).value());
      REQUIRE(fault_in_order(*later, entries_of(sample.made.history, rest), rest) == "");
    }
  }
}
