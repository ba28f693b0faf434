// Measures a program's work and its critical path, for bench/project.
//
// Preloaded into a program, it takes the place of oneTBB's scheduler. It claims to have 64 threads,
// so that the work is cut up as it would be for them, and runs every task on the one thread. Each
// task is timed, and is taken to start as soon as the tasks that it depends on have ended. The end
// of the last is then the time that unlimited cores would take.
//
// The steady clock becomes the thread's processor time, so other load on the machine counts little.
// At exit it prints a line of JSON with the outermost parallel regions; all else is serial.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <utility>
#include <vector>

#include <tbb/cache_aligned_allocator.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>
#include <unistd.h>

namespace {

namespace d1 = tbb::detail::d1;

constexpr int claimed_threads = 64;

double processor_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

struct Spawned {
  d1::task* task;
  d1::task_group_context* context;
  double ready;
};

/// Its beginning and end are in processor time.
struct Region {
  double begin;
  double end;
  double span;
};

class Schedule {
 public:
  void print() const {
    std::fprintf(stderr, R"({"first_task":%f,"end":%f,"regions":[)", first_task,
                 processor_seconds());
    for (const Region& region : regions_) {
      std::fprintf(stderr, "%s[%f,%f,%f]", &region == regions_.data() ? "" : ",", region.begin,
                   region.end, region.span);
    }
    std::fputs("]}\n", stderr);
  }

  /// The time that it would be with unlimited cores.
  [[nodiscard]] double now() const { return processor_seconds() - saved_; }
  /// Runs some work as if from that time on, and returns when it would end.
  double run_from(double ready, const auto& work) {
    saved_ = processor_seconds() - ready;
    work();
    return now();
  }

  /// `run` gives the time at which its last task ends, and whether it had more than one.
  void run_region(const auto& run) {
    const double begin = processor_seconds();
    const double start = now();
    const std::size_t outer = regions_.size();
    const auto [end, parallel] = run(start);
    saved_ = processor_seconds() - end;
    if (!parallel) return;
    regions_.resize(outer);
    regions_.push_back({begin, processor_seconds(), end - start});
  }

  std::vector<Spawned> spawned;
  bool input_ended = false;
  double first_task = 0;

 private:
  double saved_ = 0;
  std::vector<Region> regions_;
};

Schedule schedule;

void list_filters(const d1::filter_node& node, std::vector<d1::base_filter*>& filters) {
  if (!node.left) return filters.push_back(node.create_filter());
  list_filters(*node.left, filters);
  list_filters(*node.right, filters);
}

}  // namespace

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  return time_point(duration_cast<duration>(std::chrono::duration<double>(processor_seconds())));
}

// The command ends by this, so as not to spend time on freeing its memory.
extern "C" void _Exit(int status) noexcept {  // NOLINT(bugprone-reserved-identifier)
  schedule.print();
  _exit(status);
}

namespace tbb::detail::r1 {

void spawn(d1::task& task, d1::task_group_context& context) {
  schedule.spawned.push_back({&task, &context, schedule.now()});
}
void spawn(d1::task& task, d1::task_group_context& context, d1::slot_id /*slot*/) {
  r1::spawn(task, context);
}

void execute_and_wait(d1::task& task, d1::task_group_context& context, d1::wait_context& /*wait*/,
                      d1::task_group_context& /*waiting*/) {
  if (schedule.first_task == 0) schedule.first_task = processor_seconds();
  schedule.run_region([&](double end) {
    const std::size_t outer = schedule.spawned.size();
    std::size_t tasks = 0;
    for (r1::spawn(task, context); schedule.spawned.size() > outer; ++tasks) {
      Spawned next = schedule.spawned.back();
      schedule.spawned.pop_back();
      d1::execution_data data{next.context, 0, d1::no_slot};
      end = std::max(end, schedule.run_from(next.ready, [&] {
        while (next.task != nullptr) next.task = next.task->execute(data);
      }));
    }
    return std::pair(end, tasks > 1);
  });
}

// An item waits for a token, and at a serial filter for the item before it.
void parallel_pipeline(d1::task_group_context& /*context*/, std::size_t tokens,
                       const d1::filter_node& chain) {
  std::vector<d1::base_filter*> filters;
  list_filters(chain, filters);
  schedule.run_region([&](double start) {
    std::vector<double> filter_free(filters.size(), start);
    std::vector<double> token_free(tokens, start);
    for (bool ended = false; !ended;) {
      double& at = *std::ranges::min_element(token_free);
      void* item = nullptr;
      for (std::size_t f = 0; f < filters.size() && !ended; ++f) {
        if (filters[f]->is_serial()) at = std::max(at, filter_free[f]);
        filter_free[f] = at = schedule.run_from(at, [&] { item = (*filters[f])(item); });
        ended = std::exchange(schedule.input_ended, false) ||
                (f == 0 && item == nullptr && !filters[f]->object_may_be_null());
      }
    }
    return std::pair(std::ranges::max(token_free), true);
  });
  for (d1::base_filter* filter : filters) {
    filter->~base_filter();
    deallocate_memory(filter);
  }
}
void set_end_of_input(d1::base_filter& /*filter*/) { schedule.input_ended = true; }

void* allocate(d1::small_object_pool*& pool, std::size_t bytes) {
  pool = reinterpret_cast<d1::small_object_pool*>(&schedule);  // It only has to be set.
  return cache_aligned_allocate(bytes);
}
void* allocate(d1::small_object_pool*& pool, std::size_t bytes,
               const d1::execution_data& /*data*/) {
  return allocate(pool, bytes);
}
void deallocate(d1::small_object_pool& /*pool*/, void* block, std::size_t /*bytes*/) {
  cache_aligned_deallocate(block);
}
void deallocate(d1::small_object_pool& /*pool*/, void* block, std::size_t /*bytes*/,
                const d1::execution_data& /*data*/) {
  cache_aligned_deallocate(block);
}

d1::slot_id execution_slot(const d1::execution_data* /*data*/) { return 0; }
void notify_waiters(std::uintptr_t /*address*/) {}
void isolate_within_arena(d1::delegate_base& work, std::intptr_t /*tag*/) { work(); }
void initialize(d1::task_arena_base& /*arena*/) {}
void terminate(d1::task_arena_base& /*arena*/) {}
void execute(d1::task_arena_base& /*arena*/, d1::delegate_base& work) { work(); }
int max_concurrency(const d1::task_arena_base* /*arena*/) { return claimed_threads; }

}  // namespace tbb::detail::r1
