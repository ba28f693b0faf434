// Histories from clients whose clocks differ: against a definition that knows each client's order,
// and at the size of a real run.

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/builtin.hpp>
#include <plumbline/formats.hpp>
#include <plumbline/report.hpp>

#include "support/brute_force.hpp"
#include "support/paths.hpp"
#include "support/random_history.hpp"

namespace plumbline::testing {
namespace {

bool precedes(const History& history, CallId a, CallId b) {
  if (a == b || history.status[a] != Status::ok) return false;
  const bool own = history.client[a] == history.client[b] &&
                   std::pair(history.invoked[a], a) < std::pair(history.invoked[b], b);
  return history.returned[a] < history.invoked[b] ||
         (own && history.returned[a] - history.clock->skew <= history.invoked[b]);
}

/// Tries every order of one partition that keeps to precedes(), on the model's exact machine.
bool passes_by_definition(const BoundModel& model, std::span<const CallId> calls) {
  const History& history = model.history();
  const auto machine = model.machine();
  std::vector<KindId> kinds(calls.size());
  machine->load(entries_of(history, calls), Fidelity::exact, kinds);
  Successors next;
  machine->start(next);
  std::vector<std::pair<unsigned, StateId>> pending{{0, next[0].state}};
  std::set<std::pair<unsigned, StateId>> seen;
  while (!pending.empty()) {
    const auto [placed, state] = pending.back();
    pending.pop_back();
    if (!seen.emplace(placed, state).second) continue;
    bool complete = true;
    for (unsigned i = 0; i < calls.size(); ++i) {
      if ((placed >> i & 1) != 0) continue;
      complete = complete && history.status[calls[i]] != Status::ok;
      bool free = true;
      for (unsigned j = 0; j < calls.size(); ++j) {
        free = free && ((placed >> j & 1) != 0 || !precedes(history, calls[j], calls[i]));
      }
      next.clear();
      if (free) machine->step(state, kinds[i], next);
      for (const Successor after : next) pending.emplace_back(placed | 1U << i, after.state);
    }
    if (complete) return true;
  }
  return false;
}

enum class Planted : std::uint8_t { nothing, stale_read, own_write_missed };

/// Six processes use one correct register, and each records its calls by its own clock in its own
/// file. A call takes about 100 ticks, and two clocks differ by at most `skew`.
std::vector<std::string> record_six(ScratchDirectory& directory, int calls, int values, int skew,
                                    Planted fault) {
  std::mt19937 random(7);
  struct Process {
    int effect = 0;  ///< when its next call takes effect
    int invoked = 0;
    int last_read = 0;
    int wrote_after = -1;  ///< what it had just read when it last wrote, if that was its last call
    std::string text;
  };
  std::array<Process, 6> processes;
  std::vector<int> held{0};
  for (int call = 1; call <= calls; ++call) {
    Process& process = *std::ranges::min_element(processes, {}, &Process::effect);
    const auto offset = (&process - processes.data()) * skew / 5;
    const bool writes = random() % 2 == 0;
    int value =
        writes ? (values == 0 ? call : 1 + static_cast<int>(random() % values)) : held.back();
    if (writes) held.push_back(value);
    if (!writes && call > calls * 9 / 10 &&
        (fault == Planted::stale_read ||
         (fault == Planted::own_write_missed && process.wrote_after > 0))) {
      value = fault == Planted::stale_read ? held[held.size() - 100] : process.wrote_after;
      fault = Planted::nothing;
    }
    process.wrote_after = writes ? process.last_read : -1;
    process.last_read = writes ? -1 : value;
    const int returned = process.effect + 1 + static_cast<int>(random() % 100);
    for (const bool invocation : {true, false}) {
      process.text += fmt::format(R"({{"process":0,"type":"{}","f":"{}","value":{},"time":{}}})"
                                  "\n",
                                  invocation ? "invoke" : "ok", writes ? "write" : "read",
                                  invocation && !writes ? "null" : std::to_string(value),
                                  offset + (invocation ? process.invoked : returned));
    }
    process.invoked = returned + static_cast<int>(random() % 3);
    process.effect = process.invoked + 1 + static_cast<int>(random() % 100);
  }
  std::vector<std::string> paths;
  paths.reserve(processes.size());
  for (const Process& process : processes) {
    paths.push_back(directory.write(fmt::format("{}.jsonl", paths.size()), process.text));
  }
  return paths;
}

}  // namespace

TEST_CASE("a clock skew widens the calls and keeps each client's own order") {
  for (const std::string name : {"register", "cas-register", "fifo-queue", "counter", "set"}) {
    unsigned decided_by_the_order = 0;
    for (std::uint64_t seed = 0; seed < scaled(1000); ++seed) {
      Recipe recipe = small_recipe(name, seed, 8);
      recipe.corruptions += 1;
      RandomHistory made = random_history(recipe);
      History& history = made.history;
      const auto skew = static_cast<Instant>(seed % 4 * (recipe.clock > 10 ? recipe.clock : 3));
      history.allow_clock_skew(skew);
      INFO(name, ", seed ", seed, ", skew ", skew, "\n", history_text(history));
      const auto model = bind_builtin(name, history, made.initial);
      const Partitions partitions = model->partitions();
      bool passes = true;
      for (std::size_t p = 0; p < partitions.size(); ++p)
        passes = passes && passes_by_definition(*model, partitions[p]);
      decided_by_the_order += !passes && brute_force(*model) == Verdict::linearizable ? 1 : 0;

      const Result result =
          check(*builtin_checker(name, made.initial, {.allow_vacuous = true}), history);
      REQUIRE(result.verdict == (passes ? Verdict::linearizable : Verdict::violation));
      if (passes) {
        REQUIRE(fault_in_witness(*model, result.order) == "");
      } else if (const auto& shrunk = result.explanation->shrunk) {
        const std::vector<Entry> entries = entries_of(*shrunk);
        const History again = parse_history(history_text(history, entries), {.clock_skew = skew});
        REQUIRE(
            check(*builtin_checker(name, shrunk->initial ? shrunk->initial : made.initial), again)
                .verdict == Verdict::violation);
      }
    }
    CAPTURE(name);
    CHECK(decided_by_the_order > scaled(1000) / 200);
  }
}

TEST_CASE("six processes with skewed clocks record one register in separate files") {
  ScratchDirectory directory;
  const auto checked = [&](int values, int skew, double declared, Planted fault) {
    const History history =
        read_joined(record_six(directory, 1500, values, skew, fault), {.clock_skew = declared});
    return check(*builtin_checker("register", 0), history, {.budget = 20'000'000});
  };
  CHECK(checked(0, 1000, 0, Planted::nothing).verdict == Verdict::violation);
  CHECK(checked(0, 1000, 1000, Planted::nothing));
  CHECK(checked(5, 300, 300, Planted::nothing));
  CHECK(checked(0, 1000, 1000, Planted::stale_read).verdict == Verdict::violation);
  const Result missed = checked(0, 1000, 1000, Planted::own_write_missed);
  REQUIRE(missed.verdict == Verdict::violation);
  CHECK(missed.explanation->failing.place.find(".jsonl") != std::string::npos);
  CHECK(missed.explanation->shrunk->calls.size() <= 6);
}

}  // namespace plumbline::testing
