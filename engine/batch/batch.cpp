// Checks many files on all threads, and delivers their reports in order.

#include <atomic>
#include <exception>
#include <new>

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "check_file.hpp"

namespace plumbline {
namespace {

/// How many finished reports may wait, for each thread, behind a file that is still being checked.
constexpr std::size_t reports_ahead = 256;

struct FileOutcome {
  std::size_t position = 0;
  Value report;
  Timings timings;
  bool out_of_memory = false;
};

/// Runs the files side by side until one needs the memory to itself, lets the others finish, checks
/// that one alone, and goes on.
///
/// No exception leaves a stage of the pipeline: TBB would cancel the loops inside the other files'
/// checks, which would go on with their work half done.
class Batch {
 public:
  Batch(std::span<const BatchFile> files, const FileCheck& check, Detail detail,
        const ReportSink& sink)
      : files_(files),
        check_(check),
        detail_(detail),
        sink_(sink),
        memory_(check_.options.memory_limit) {}

  void run() {
    const std::size_t threads = tbb::this_task_arena::max_concurrency();
    while (next_ < files_.size()) {
      if (threads > 1 && can_be_repeated(next_)) {
        run_together(threads);
      } else {
        deliver(check_one(next_++));
      }
    }
  }

 private:
  [[nodiscard]] bool can_be_repeated(std::size_t position) const {
    return files_[position].bytes || files_[position].refusal;
  }

  void run_together(std::size_t threads) {
    std::atomic<bool> draining = false;
    std::vector<FileOutcome> held;
    held.reserve(threads * reports_ahead);
    std::exception_ptr failure;

    const auto take = [&](tbb::flow_control& flow) -> std::size_t {
      if (next_ < files_.size() && can_be_repeated(next_) && !draining) return next_++;
      flow.stop();
      return 0;
    };
    const auto check = [&](std::size_t position) {
      // A thread that waits inside one check must not start another on that one's clock.
      FileOutcome outcome = tbb::this_task_arena::isolate([&] { return check_one(position); });
      if (outcome.out_of_memory) draining = true;
      return outcome;
    };
    const auto pass_on = [&](FileOutcome outcome) {
      try {
        if (outcome.out_of_memory || !held.empty()) {
          held.push_back(std::move(outcome));
        } else if (!failure) {
          deliver(outcome);
        }
      } catch (...) {
        failure = std::current_exception();
        draining = true;
      }
    };
    using Mode = tbb::filter_mode;
    tbb::parallel_pipeline(threads * reports_ahead,
                           tbb::make_filter<void, std::size_t>(Mode::serial_in_order, take) &
                               tbb::make_filter<std::size_t, FileOutcome>(Mode::parallel, check) &
                               tbb::make_filter<FileOutcome, void>(Mode::serial_in_order, pass_on));
    if (failure) std::rethrow_exception(failure);
    for (const FileOutcome& outcome : held) {
      deliver(outcome.out_of_memory ? check_one(outcome.position) : outcome);
    }
  }

  FileOutcome check_one(std::size_t position) {
    const BatchFile& file = files_[position];
    if (file.refusal) return {position, refusal_report(*file.refusal)};
    try {
      Watch watch(check_.options, &memory_);
      const CheckedFile checked = read_and_check(
          [&] { return read_history(file.path, check_.reading, watch); }, check_, watch);
      if (check_.inspect) check_.inspect(file.path, checked);
      return {position, json_report(checked.result, checked.model.get(), detail_), checked.timings,
              checked.result.limit == Limit::memory};
    } catch (const Refusal& refusal) {
      return {position, refusal_report(refusal)};
    } catch (const std::exception& error) {
      return {.position = position,
              .report = refusal_report(Refusal("failed", error.what())),
              .out_of_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr};
    }
  }

  void deliver(const FileOutcome& outcome) {
    std::vector<Member> members = {{"history", files_[outcome.position].path}};
    const auto rest = outcome.report.members();
    members.insert(members.end(), rest.begin(), rest.end());
    sink_(Value::object(std::move(members)), outcome.timings);
  }

  std::span<const BatchFile> files_;
  const FileCheck& check_;
  Detail detail_;
  const ReportSink& sink_;
  MemoryAccount memory_;
  std::size_t next_ = 0;
};

}  // namespace

void check_batch(std::span<const BatchFile> files, const FileCheck& check, Detail detail,
                 const ReportSink& sink) {
  with_threads(check.options.threads, [&] { Batch(files, check, detail, sink).run(); });
}

}  // namespace plumbline
