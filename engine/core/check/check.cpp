#include <algorithm>

#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <plumbline/checker.hpp>

#include "explain/explain.hpp"
#include "search/decide.hpp"

namespace plumbline {

Result check(const BoundModel& model, const Options& options, Watch& watch) {
  Result result;
  with_threads(options.threads, [&] {
    const double began = watch.elapsed_seconds();
    result = decide_all(model, model.partitions(), options, watch);
    const double decided = watch.elapsed_seconds();
    result.search_seconds = decided - began;
    if (result.verdict != Verdict::violation) return;
    explain(model, options, watch, result);
    result.shrink_seconds = watch.elapsed_seconds() - decided;
  });
  return result;
}

Result check(const Checker& checker, const History& history, const Options& options) {
  Watch watch(options);
  MemoryCharge held(watch.memory());
  held.set(history.bytes());
  Result result;
  with_threads(options.threads, [&] { result = checker.run(history, options, watch).result; });
  return result;
}

void with_threads(unsigned threads, const std::function<void()>& work) {
  // If the caller's own task group were cancelled, our parallel loops would skip their work
  // unnoticed.
  const auto uncancellable = [&] {
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::task_group(context).run_and_wait(work);
  };
  if (threads > 0) {
    const std::size_t most =
        tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    const auto wanted = static_cast<int>(std::min<std::size_t>(threads, most));
    if (wanted != tbb::this_task_arena::max_concurrency()) {
      tbb::task_arena(wanted).execute(uncancellable);
      return;
    }
  }
  uncancellable();
}

}  // namespace plumbline
