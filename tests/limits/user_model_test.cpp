// A user's model whose steps are slow, or whose states are large.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <doctest/doctest.h>

#include <plumbline/plumbline.hpp>

namespace plumbline::testing {
namespace {

/// Its first thousands of steps take no time, and the rest 20 ms each.
struct SlowingCounter {
  using State = int;
  using Input = int;
  using Output = int;

  static State initial() { return 0; }
  Next<State> step(State count, Input added, const Output* /*seen*/) const {
    if (count >= 3000) {
      ++*slow_steps;
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return count + added;
  }

  int* slow_steps;
};

std::size_t live_bytes = 0;
std::size_t most_live_bytes = 0;

template <class T>
struct CountingAllocator : std::allocator<T> {
  template <class U>
  struct rebind {  // NOLINT(readability-identifier-naming): the standard's name
    using other = CountingAllocator<U>;
  };
  T* allocate(std::size_t count) {
    most_live_bytes = std::max(most_live_bytes, live_bytes += count * sizeof(T));
    return std::allocator<T>::allocate(count);
  }
  void deallocate(T* block, std::size_t count) {
    live_bytes -= count * sizeof(T);
    std::allocator<T>::deallocate(block, count);
  }
};

/// An append of a positive number, or with 0 a read of the first record.
struct GrowingLog {
  using State = std::basic_string<char, std::char_traits<char>, CountingAllocator<char>>;
  using Input = int;
  using Output = int;

  static State initial() { return {}; }
  static Next<State> step(const State& log, Input record, const Output* seen) {
    if (record == 0) return legal_if(seen == nullptr || log[0] == *seen, log);
    State longer(log.size() + 64, static_cast<char>(record));
    std::copy(log.begin(), log.end(), longer.begin());
    return longer;
  }
};

/// Two appends race, `appends` more follow, and a read then shows `first`.
HistoryOf<GrowingLog> long_log(Instant appends, int first) {
  HistoryOf<GrowingLog> history;
  history.add(0, 1, 0, {0, 1});
  history.add(1, 2, 0, {0, 2});
  for (Instant at = 3; at < 3 + appends; ++at) history.add(0, 3, 0, {2 * at, 2 * at + 1});
  history.add(0, 0, first, {2 * appends + 10, 2 * appends + 11});
  return history;
}

/// A text whose appends may stutter. Its states claim `weight` bytes each.
template <std::size_t weight>
struct Stutter {
  struct State {
    std::string text;
    [[nodiscard]] std::size_t heap_bytes() const { return weight; }
  };
  using Input = char;
  using Output = std::string;

  static State initial() { return {}; }
  static Next<State> step(const State& now, Input letter, const Output* seen) {
    if (letter == 0) return legal_if(seen == nullptr || *seen == now.text, now);
    return one_of<State>({{now.text + letter}, {now.text + letter + letter}});
  }
};

/// Picks one of many heavy states, which it lists in another order each time, and then reads it.
struct Lottery {
  struct State {
    std::string ticket;
    [[nodiscard]] static std::size_t heap_bytes() { return std::size_t{1} << 20; }
  };
  using Input = bool;
  using Output = std::string;

  static State initial() { return {}; }
  Next<State> step(const State& now, Input draws, const Output* seen) const {
    if (!draws) return legal_if(seen == nullptr || *seen == now.ticket, now);
    std::vector<State> tickets(50);
    for (std::size_t at = 0; at < tickets.size(); ++at) tickets[at] = {std::to_string(at)};
    std::ranges::shuffle(tickets, *random);
    return one_of(std::move(tickets));
  }

  std::mt19937* random;
};

}  // namespace

TEST_CASE("a step may list its successors in any order") {
  std::mt19937 random(1);
  for (int ticket = 0; ticket < 50; ++ticket) {
    HistoryOf<Lottery> history;
    history.add(0, true, "", {0, 1});
    history.add(0, false, std::to_string(ticket), {2, 3});
    CHECK(check(Lottery{&random}, history, {.threads = 1}));
  }
}

TEST_CASE("dropping states changes no step of a search") {
  for (unsigned seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    HistoryOf<Stutter<0>> history;
    std::string text;
    for (Instant at = 0; at < 30; ++at) {
      const char letter = at % 3 == 2 ? '\0' : "ab"[random() % 2];
      if (letter != 0) text.append(1 + random() % 2, letter);
      const std::string seen = letter != 0 ? "" : at == 29 && seed % 2 == 1 ? "c" : text;
      history.add(at, letter, seen, {at - static_cast<Instant>(random() % 3), at + 1});
    }
    const Options options{.memory_limit = std::size_t{1} << 30, .shrink = false};
    const Result kept = check(Stutter<0>{}, history, options);
    const Result dropped = check(Stutter<4 << 20>{}, history, options);
    CHECK(kept.verdict == (seed % 2 == 0 ? Verdict::linearizable : Verdict::violation));
    CHECK(dropped.verdict == kept.verdict);
    CHECK(dropped.steps == kept.steps);
    CHECK(dropped.order == kept.order);
  }
}

TEST_CASE("a timeout is noticed after any one slow step") {
  HistoryOf<SlowingCounter> history;
  for (Instant at = 0; at < 6000; ++at) history.add(0, 1, 0, {2 * at, 2 * at + 1});
  int slow_steps = 0;
  const Result result = check(SlowingCounter{&slow_steps}, history, {.timeout = 0.2, .threads = 1});
  CHECK(result.limit == Limit::timeout);
  CHECK(slow_steps <= 11);
}

TEST_CASE("large states are dropped to keep the memory limit, and made again to backtrack") {
  // Kept whole, these states would take 32 MB. The witness differs from the first order tried in
  // its very first call.
  constexpr std::size_t limit = 4 << 20;
  const Options options{.memory_limit = limit, .threads = 1, .shrink = false};
  most_live_bytes = 0;
  const Result passed = check(GrowingLog{}, long_log(1000, 2), options);
  REQUIRE(passed.verdict == Verdict::linearizable);
  CHECK(passed.order.front() == 1);
  CHECK(check(GrowingLog{}, long_log(1000, 3), options).verdict == Verdict::violation);
  CHECK(most_live_bytes <= limit);
  CHECK(live_bytes == 0);
}

TEST_CASE("states that are too large for the memory limit end the check") {
  constexpr std::size_t limit = 1 << 20;
  most_live_bytes = 0;
  const Result result =
      check(GrowingLog{}, long_log(4000, 1), {.memory_limit = limit, .threads = 1});
  CHECK(result.limit == Limit::memory);
  CHECK(most_live_bytes <= limit * 115 / 100);
}

}  // namespace plumbline::testing
