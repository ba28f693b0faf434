#pragma once

// The part of oneTBB that Plumbline uses, on plain threads, for ThreadSanitizer.
//
// The installed libtbb is not instrumented, so the sanitizer cannot see how it hands a task from
// one thread to another, and reports every hand-over as a race. This stand-in orders only what TBB
// promises to order: a loop's start and end, and the turns of a serial filter. It runs four threads
// whatever the machine has. Add to it when the library starts to use more of TBB.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

namespace tbb {

inline thread_local int arena_slots = 4;

/// Runs `work` on several threads at once, and rethrows what one of them threw. Thread i of n is
/// given i and n and takes every n-th item, so that all take part however they are scheduled.
template <class Work>
void on_threads(std::size_t wanted, const Work& work) {
  std::vector<std::exception_ptr> errors(std::clamp<std::size_t>(wanted, 1, arena_slots));
  const auto attempt = [&, slots = arena_slots](std::exception_ptr* error) {
    arena_slots = slots;
    try {
      work(static_cast<std::size_t>(error - errors.data()), errors.size());
    } catch (...) {
      *error = std::current_exception();
    }
  };
  {
    std::list<std::jthread> others;
    for (std::size_t i = 1; i < errors.size(); ++i) others.emplace_back(attempt, &errors[i]);
    attempt(errors.data());
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

namespace info {
inline int default_concurrency() { return 7; }
}  // namespace info

namespace this_task_arena {
inline int max_concurrency() { return arena_slots; }
decltype(auto) isolate(const auto& work) { return work(); }
}  // namespace this_task_arena

struct task_arena {
  task_arena(int wanted) : slots(wanted) {}
  decltype(auto) execute(const auto& work) const {
    struct Restore {
      int slots;
      ~Restore() { arena_slots = slots; }
    } const restore{std::exchange(arena_slots, slots)};
    return work();
  }
  int slots;
};

struct global_control {
  enum parameter { max_allowed_parallelism };
  global_control(parameter /*which*/, std::size_t /*value*/) {}
  ~global_control() {}  // With a destructor, an unused one draws no warning.
  static std::size_t active_value(parameter /*which*/) { return 7; }
};

struct simple_partitioner {};
struct task_group_context {
  enum kind { isolated };
  task_group_context(kind /*relation*/) {}
};
struct task_group {
  task_group() = default;
  task_group(task_group_context& /*context*/) {}
  void run_and_wait(const auto& work) { work(); }
  void cancel() {}
};

template <class Index>
struct blocked_range {
  blocked_range(Index from, Index to, std::size_t size = 1) : first(from), last(to), grain(size) {}
  [[nodiscard]] Index begin() const { return first; }
  [[nodiscard]] Index end() const { return last; }
  [[nodiscard]] std::size_t size() const { return last - first; }
  [[nodiscard]] bool is_divisible() const { return size() > grain; }
  Index first;
  Index last;
  std::size_t grain;
};

template <class Index>
void parallel_for(const blocked_range<Index>& all, const auto& body, auto&&... /*hints*/) {
  on_threads((all.size() + all.grain - 1) / all.grain, [&](std::size_t thread,
                                                           std::size_t threads) {
    for (std::size_t at = thread * all.grain; at < all.size(); at += threads * all.grain) {
      body(blocked_range<Index>(all.first + at, all.first + std::min(at + all.grain, all.size())));
    }
  });
}
template <std::integral Index>
void parallel_for(Index first, Index last, Index step, const auto& body, auto&&... /*hints*/) {
  parallel_for(blocked_range<Index>(first, last, step),
               [&](const auto& one) { body(one.begin()); });
}
template <std::integral Index, class Body>
  requires(!std::integral<Body>)
void parallel_for(Index first, Index last, const Body& body, auto&&... /*hints*/) {
  parallel_for(first, last, Index{1}, body);
}
void parallel_invoke(const auto& first, const auto& second, auto&&... /*context*/) {
  parallel_for(0, 2, [&](int which) { which == 0 ? void(first()) : void(second()); });
}
void parallel_sort(auto& items, const auto& less) { std::sort(items.begin(), items.end(), less); }

template <class T>
class enumerable_thread_specific : public std::list<T> {
 public:
  T& local() {
    const std::lock_guard lock(mutex_);
    const std::size_t at = std::ranges::find(owners_, std::this_thread::get_id()) - owners_.begin();
    if (at < owners_.size()) return *std::next(this->begin(), at);
    owners_.push_back(std::this_thread::get_id());
    return this->emplace_back();
  }

 private:
  std::mutex mutex_;
  std::vector<std::thread::id> owners_;
};

/// One thread takes an item through all the filters of a pipeline. It throws Abandoned to drop an
/// item from the first that is unwanted on, which a filter's stop() or an exception settles.
struct flow_control {
  struct Abandoned {};
  void stop() const {
    std::size_t held = first_unwanted.load(std::memory_order_relaxed);
    while (item < held &&
           !first_unwanted.compare_exchange_weak(held, item, std::memory_order_relaxed)) {
    }
  }
  void require_wanted() const {
    if (item >= first_unwanted.load(std::memory_order_relaxed)) throw Abandoned();
  }
  std::size_t item;
  std::atomic<std::size_t>& first_unwanted;
};

enum class filter_mode { parallel, serial_in_order };
template <class T>
using Passed = std::conditional_t<std::is_void_v<T>, std::nullptr_t, T>;
template <class In, class Out>
struct filter {
  std::function<Passed<Out>(Passed<In>, flow_control&)> pass;
};

template <class In, class Out>
filter<In, Out> make_filter(filter_mode mode, const auto& body) {
  const auto turn = std::make_shared<std::atomic<std::size_t>>(0);
  return {[=](Passed<In> in, flow_control& flow) {
    const bool serial = mode == filter_mode::serial_in_order;
    for (; serial && *turn != flow.item; std::this_thread::yield()) flow.require_wanted();
    Passed<Out> out{};
    if constexpr (std::is_void_v<In>) {
      out = body(flow);
    } else if constexpr (std::is_void_v<Out>) {
      body(std::move(in));
    } else {
      out = body(std::move(in));
    }
    flow.require_wanted();
    if (serial) ++*turn;
    return out;
  }};
}

template <class In, class Between, class Out>
filter<In, Out> operator&(const filter<In, Between>& first, const filter<Between, Out>& second) {
  return {[=](Passed<In> in, flow_control& flow) {
    return second.pass(first.pass(std::move(in), flow), flow);
  }};
}

void parallel_pipeline(std::size_t tokens, const filter<void, void>& all, auto&&... /*context*/) {
  std::atomic<std::size_t> first_unwanted = ~std::size_t{0};
  on_threads(tokens, [&](std::size_t thread, std::size_t threads) {
    flow_control flow{thread, first_unwanted};
    try {
      for (;; flow.item += threads) all.pass(nullptr, flow);
    } catch (const flow_control::Abandoned&) {
    } catch (...) {
      flow.stop();
      throw;
    }
  });
}

}  // namespace tbb
