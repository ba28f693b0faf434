// No choice of true facts changes a verdict.

#include <random>

#include <doctest/doctest.h>

#include "../../bench/user_register.hpp"
#include "support/brute_force.hpp"
#include "support/check_with.hpp"
#include "support/paths.hpp"
#include "support/random_history.hpp"

namespace plumbline::testing {
namespace {

/// A text that is put, appended to, read, and replaced if it matches. A sloppy append may add its
/// letter twice.
struct Log {
  using State = std::string;
  enum Operation { get, put, append, sloppy_append, replace };
  struct Input {
    Operation operation;
    std::string text;
  };
  using Output = std::string;

  static Next<State> initial() { return one_of<State>({"", "a"}); }
  static Next<State> step(const State& log, const Input& input, const Output* seen) {
    switch (input.operation) {
      case get:
        return legal_if(seen == nullptr || *seen == log, log);
      case put:
        return input.text;
      case append:
        return log + input.text;
      case sloppy_append:
        return one_of({log + input.text, log + input.text + input.text});
      default:
        return legal_if(log == input.text, log + "!");
    }
  }
};

struct LookaheadLog : Log {
  static bool read_only(const Input& input) { return input.operation == get; }
  static bool overwrites(const Input& input) { return input.operation == put; }
  static bool may_explain(const State& log, const Input& input, const Output& seen) {
    if (input.operation == get) return seen.starts_with(log);
    return input.operation != replace || input.text.starts_with(log);
  }
};

struct MergingLog : LookaheadLog {
  static bool always_legal(const Input& input) {
    return input.operation == append || input.operation == sloppy_append;
  }
};

struct FullLog : MergingLog {
  static std::optional<State> needs(const Input& input, const Output* seen) {
    if (input.operation == replace) return input.text;
    if (input.operation == get && seen != nullptr) return *seen;
    return std::nullopt;
  }
};

/// Calls take effect in order, within intervals that overlap; some reads see an older text.
HistoryOf<Log> random_log(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](std::size_t bound) { return static_cast<int>(random() % bound); };
  HistoryOf<Log> history;
  std::vector<std::string> texts{below(2) == 0 ? "" : "a"};
  const int operations = 2 + below(4);
  for (Instant at = 0, calls = 3 + below(6); at < calls; ++at) {
    const std::string seen = below(3) == 0 ? texts[below(texts.size())] : texts.back();
    Log::Input input{below(4) == 0 ? Log::get : Log::Operation(below(operations)),
                     std::string(1, static_cast<char>('a' + below(3)))};
    if (input.operation == Log::replace) input.text = seen;
    const bool answers = below(5) != 0;
    if (answers || below(2) == 0) {
      Log::step(texts.back(), input, nullptr).take_each([&](std::string&& next) {
        texts.push_back(next);
      });
    }
    if (answers) {
      history.add(at, input, seen, {at - below(2), at + below(3)});
    } else {
      history.add_indeterminate(at, input, at - below(3));
    }
  }
  return history;
}

template <class M>
void require_verdict(const HistoryOf<M>& history, Verdict expected, const BoundModel& judge) {
  for (const std::uint32_t head_start : {0U, 64U}) {
    CAPTURE(head_start);
    CAPTURE(doctest::toString<M>());
    const Result result = check_with({.head_start = head_start}, bind_model(M{}, history));
    CAPTURE(text_report(result, nullptr));
    REQUIRE(result.verdict == expected);
    if (result) {
      REQUIRE(fault_in_witness(judge, result.order) == "");
    } else {
      REQUIRE(result.explanation);
    }
  }
}

TEST_CASE("a user's register agrees with brute force on the built-in one") {
  unsigned violations = 0;
  const unsigned cases = scaled(1500);
  for (unsigned seed = 0; seed < cases; ++seed) {
    CAPTURE(seed);
    Recipe recipe = small_recipe("cas-register", seed, 10);
    recipe.random_initial = false;
    const History history = random_history(recipe).history;
    const auto judge = bind_builtin("cas-register", history);
    const Verdict expected = brute_force(*judge);
    const auto calls = bench::register_calls(history);
    require_verdict<bench::PlainRegister>(calls, expected, *judge);
    require_verdict<bench::ReadOnlyRegister>(calls, expected, *judge);
    require_verdict<bench::OverwritingRegister>(calls, expected, *judge);
    require_verdict<bench::FullRegister>(calls, expected, *judge);
    violations += expected == Verdict::violation ? 1 : 0;
  }
  CHECK(violations > cases / 20);
}

TEST_CASE("a late stale read costs few steps, though the model declares no fact") {
  constexpr std::size_t calls = 6000;
  History history = random_history({.calls = calls, .clients = 14, .values = 0}).history;
  const Options options{.budget = 100 * calls, .shrink = false};
  CHECK(check(bench::PlainRegister{}, bench::register_calls(history), options));
  Instant now = never / 2;
  for (const auto& [operation, value] : {std::pair{"write", -1}, {"write", -2}, {"read", -1}}) {
    now += 2;
    history.add({0, operation, std::nullopt, value, value, now, now + 1});
  }
  CHECK(check(bench::PlainRegister{}, bench::register_calls(history), options).verdict ==
        Verdict::violation);
}

TEST_CASE("a read of a value that nobody wrote is refuted, though the model declares no fact") {
  constexpr std::size_t calls = 6000;
  History history = random_history({.calls = calls, .clients = 24, .values = 0}).history;
  history.add({0, "read", std::nullopt, nullptr, -1, never / 2, never / 2});
  history.add({0, "write", std::nullopt, -2, -2, never / 2 + 1, never / 2 + 1});
  const Options options{.budget = 400 * calls, .shrink = false};
  CHECK(check(bench::PlainRegister{}, bench::register_calls(history), options).verdict ==
        Verdict::violation);
}

TEST_CASE("lookahead and merging agree with brute force on a nondeterministic log") {
  unsigned violations = 0;
  const unsigned cases = scaled(1500);
  const Log plain;
  for (unsigned seed = 0; seed < cases; ++seed) {
    CAPTURE(seed);
    const auto history = random_log(seed);
    const auto judge = bind_model(plain, history);
    const Verdict expected = brute_force(*judge);
    require_verdict<Log>(history, expected, *judge);
    require_verdict<LookaheadLog>(history, expected, *judge);
    require_verdict<MergingLog>(history, expected, *judge);
    require_verdict<FullLog>(history, expected, *judge);
    violations += expected == Verdict::violation ? 1 : 0;
  }
  CHECK(violations > cases / 20);
  CHECK(violations < cases / 2);
}

TEST_CASE("merging spares the orders of appends that nobody saw") {
  HistoryOf<Log> history;
  for (char letter = 'b'; letter < 'n'; ++letter) {
    history.add(letter, {Log::append, {letter}}, "", {0, 1});
  }
  history.add(0, {Log::put, "x"}, "", {2, 3});
  history.add(0, {Log::get, ""}, "y", {4, 5});
  const Options options{.budget = 1'000'000, .shrink = false};
  CHECK(check_with({.windows = false}, bind_model(MergingLog{}, history), options).verdict ==
        Verdict::violation);
  CHECK(check_with({.windows = false}, bind_model(Log{}, history), options).limit == Limit::budget);
}

}  // namespace
}  // namespace plumbline::testing
