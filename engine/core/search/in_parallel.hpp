#pragma once

// Two parallel loops whose effect, errors included, is that of the plain loop. Both are isolated,
// so a waiting thread takes up no other work, and no caller's cancellation can cut them short.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

namespace plumbline {

/// A pass over this many calls takes long enough to be worth a task.
inline constexpr std::size_t calls_a_block = std::size_t{1} << 14;

constexpr std::size_t blocks_in(std::size_t size) {
  return (size + calls_a_block - 1) / calls_a_block;
}

/// Calls `body(begin, end)` for each block of the numbers below `size`. If some calls throw, it
/// throws what the first of them did.
template <class Body>
void for_each_block(std::size_t size, const Body& body) {
  if (size <= calls_a_block) return size > 0 ? body(std::size_t{0}, size) : void();
  std::vector<std::exception_ptr> errors(blocks_in(size));
  const auto run_block = [&](std::size_t block) {
    try {
      body(block * calls_a_block, std::min(size, (block + 1) * calls_a_block));
    } catch (...) {
      errors[block] = std::current_exception();
    }
  };
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(std::size_t{0}, errors.size(), run_block, context); });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

/// For each number from `first` up to `end`, passes what `make(number)` returns to `take`, and then
/// to `finish`. Only `take` runs in order and on one thread at a time. Once it returns false the
/// loop ends, and whatever was made or thrown ahead of that is dropped.
template <class Make, class Take, class Finish>
void make_ahead(std::size_t first, std::size_t end, const Make& make, const Take& take,
                const Finish& finish) {
  struct Item {
    std::size_t number;
    std::optional<std::invoke_result_t<Make, std::size_t>> made;
    std::exception_ptr error;
  };
  using Token = std::shared_ptr<Item>;
  std::atomic<bool> ended = false;
  std::exception_ptr error;
  const auto numbering = [&](tbb::flow_control& flow) {
    if (first >= end || ended) flow.stop();
    return std::make_shared<Item>(Item{first++, {}, {}});
  };
  const auto making = [&](Token item) {
    try {
      if (!ended) tbb::this_task_arena::isolate([&] { item->made.emplace(make(item->number)); });
    } catch (...) {
      item->error = std::current_exception();
    }
    return item;
  };
  const auto taking = [&](Token item) {
    if (ended) return Token();
    try {
      if (item->error) std::rethrow_exception(item->error);
      ended = !tbb::this_task_arena::isolate([&] { return take(*item->made); });
    } catch (...) {
      error = std::current_exception();
      ended = true;
    }
    return error ? Token() : item;
  };
  const auto finishing = [&](const Token& item) {
    if (item) finish(*item->made);
  };
  using tbb::filter_mode;
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_pipeline(
        4 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()),
        tbb::make_filter<void, Token>(filter_mode::serial_in_order, numbering) &
            tbb::make_filter<Token, Token>(filter_mode::parallel, making) &
            tbb::make_filter<Token, Token>(filter_mode::serial_in_order, taking) &
            tbb::make_filter<Token, void>(filter_mode::parallel, finishing),
        context);
  });
  if (error) std::rethrow_exception(error);
}

}  // namespace plumbline
