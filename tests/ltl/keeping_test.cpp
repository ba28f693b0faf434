#include <algorithm>

#include <doctest/doctest.h>

#include <plumbline/builtin.hpp>

#include "model/executor.hpp"
#include "notation.hpp"
#include "support/brute_force.hpp"
#include "support/paths.hpp"
#include "support/random_history.hpp"

namespace plumbline::testing {
namespace {

/// Tries every order of one subject on the plain model, and judges each trace by the definition.
/// The number that stands for a state is its value, or the number of its items.
class EveryOrder {
 public:
  EveryOrder(const BoundModel& model, std::span<const CallId> calls, const Prefix& formula)
      : history_(model.history()),
        entries_(entries_of(history_, calls)),
        executor_(model.machine()),
        formula_(formula) {
    const auto kinds = executor_.load(entries_, Fidelity::exact);
    kinds_.assign(kinds.begin(), kinds.end());
  }

  bool any_keeps_formula() {
    Successors starts;
    executor_.machine().start(starts);
    return extend(starts.front().state, 0, {number_of(starts.front().state)});
  }

 private:
  std::int64_t number_of(StateId state) {
    const Value value = *executor_.machine().to_value(state);
    return value.integer() + std::ssize(value.items());
  }

  bool extend(StateId state, unsigned done, const std::vector<std::int64_t>& trace) {
    Instant deadline = never;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if ((done >> i & 1) != 0 || entries_[i].role == Role::open) continue;
      deadline = std::min(deadline, history_.returned[entries_[i].call]);
    }
    if (deadline == never) {
      return meaning(formula_, trace).validity != ltl::Validity::definitely_false;
    }
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if ((done >> i & 1) != 0 || history_.invoked[entries_[i].call] > deadline) continue;
      const auto next = executor_.step(state, kinds_[i]);
      for (const Successor one : Successors(next.begin(), next.end())) {
        std::vector<std::int64_t> longer = trace;
        if (one.state != state) longer.push_back(number_of(one.state));
        if (extend(one.state, done | 1U << i, longer)) return true;
      }
    }
    return false;
  }

  const History& history_;
  std::vector<Entry> entries_;
  Executor executor_;
  std::vector<KindId> kinds_;
  const Prefix& formula_;
};

std::string over_lengths(std::string text) {
  for (const auto& [from, to] : {std::pair("unchanged(this)", "len(NEXT) == len(NOW)"),
                                 {"next.this", "len(NEXT)"},
                                 {"this", "len(NOW)"},
                                 {"NEXT", "next.this"},
                                 {"NOW", "this"}}) {
    for (std::size_t at; (at = text.find(from)) != std::string::npos;) {
      text.replace(at, std::string_view(from).size(), to);
    }
  }
  return text;
}

TEST_CASE("check with a formula agrees with trying every order") {
  std::size_t kept = 0;
  std::size_t broken = 0;
  for (unsigned seed = 0; seed < scaled(2000); ++seed) {
    const std::string name = std::array{"register", "cas-register", "fifo-queue", "set"}[seed % 4];
    const bool holds_number = seed % 4 < 2;
    Recipe recipe = small_recipe(name, seed, 7);
    recipe.random_initial = false;
    const History history = random_history(recipe).history;
    const std::optional<Value> initial = holds_number ? std::optional<Value>(0) : std::nullopt;
    std::mt19937_64 random(seed);
    const Prefix formula{"always", {random_prefix(random, 2 + seed / 4 % 2, true)}};
    const std::string text = holds_number ? infix(formula) : over_lengths(infix(formula));
    INFO(seed, " ", name, " ", text);

    const auto model = bind_builtin(name, history, initial);
    const bool linearizable = brute_force(*model) == Verdict::linearizable;
    const Partitions subjects = partition_by(history, history.key);
    bool keeps = linearizable;
    for (std::size_t i = 0; i < subjects.size() && keeps; ++i) {
      keeps = EveryOrder(*model, subjects[i], formula).any_keeps_formula();
    }
    std::unique_ptr<Checker> checker;
    try {
      checker = ltl::keeping(builtin_checker(name, initial, {.allow_vacuous = true}), text);
    } catch (const Refusal& refusal) {
      REQUIRE(refusal.code() == "ltl.never-false");
      REQUIRE(keeps == linearizable);
      continue;
    }
    const Result result = check(*checker, history);
    REQUIRE(result.verdict == (keeps ? Verdict::linearizable : Verdict::violation));
    REQUIRE(result.formula->broken == (linearizable && !keeps));
    if (keeps) REQUIRE(fault_in_witness(*model, result.order) == "");
    kept += keeps ? 1 : 0;
    broken += result.formula->broken ? 1 : 0;
  }
  CHECK(kept > scaled(100));
  CHECK(broken > scaled(100));
}

TEST_CASE("a formula ties together registers that no transaction connects") {
  History history;
  int now = 0;
  for (const char* steps : {R"([["w","x",1]])", R"([["w","y",1]])"}) {
    history.add(
        {.operation = "txn", .input = parse_json(steps), .invoked = now, .returned = now + 1});
    now += 2;
  }
  const auto checker = ltl::keeping(
      builtin_checker("multi-register", parse_json(R"({"x":0,"y":0})")), "G x + y < 2");
  CHECK(check(*checker, history).formula->broken);
}

TEST_CASE("a formula that nothing refutes is refused, and an unknown stays one") {
  for (const char* formula : {"F this == 1", "G (this == 1 -> F this == 2)", "true"}) {
    CHECK_THROWS_AS(ltl::keeping(builtin_checker("register"), formula), Refusal);
  }
  History history;
  for (int i = 1; i <= 50; ++i) {
    history.add({.operation = "write", .input = i % 7, .invoked = 2 * i, .returned = 2 * i + 1});
  }
  const auto checker = ltl::keeping(builtin_checker("register", 0), "G this < 7");
  const Result whole = check(*checker, history);
  CHECK(whole.verdict == Verdict::linearizable);
  const Result at_start = check(*ltl::keeping(builtin_checker("register", 0), "this > 0"), history);
  CHECK(at_start.explanation->reason.starts_with("The initial state"));
  for (const std::uint64_t budget : {std::uint64_t{1}, whole.steps - 10}) {
    const Result cut = check(*checker, history, {.budget = budget});
    CHECK(cut.verdict == Verdict::unknown);
    CHECK_FALSE(cut.formula->broken);
  }
}

TEST_CASE(
    "obligations that pile up in the states of a search count against the budget and the memory "
    "limit") {
  History history;
  for (int i = 1; i <= 3000; ++i) {
    history.add({.operation = "write", .input = i, .invoked = 2 * i, .returned = 2 * i + 1});
  }
  // Every value so far is an open obligation, so all the states together take 500 MB.
  const auto checker =
      ltl::keeping(builtin_checker("register", 0), "G bind v = this in X G this != v");
  const std::uint64_t plain = check(*builtin_checker("register", 0), history).steps;
  const Options options{.budget = plain + 10'000, .memory_limit = 8 << 20};
  Watch watch(options);
  const Checked checked = checker->run(history, options, watch);
  CHECK(checked.result.limit == Limit::budget);

  Executor executor(checked.model->machine(), watch);
  const auto step_all = [&] {
    const std::span<const KindId> kinds =
        executor.load(entries_of(history, checked.model->partitions()[0]), Fidelity::exact);
    Successors starts;
    executor.machine().start(starts);
    StateId state = starts.front().state;
    for (const KindId kind : kinds) state = executor.next(state, kind);
  };
  CHECK_THROWS_AS(step_all(), Interrupted);
  CHECK(executor.bytes() < 9 << 20);
}

}  // namespace
}  // namespace plumbline::testing
