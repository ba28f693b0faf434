// The scheduler. The result is defined by a sequential schedule: in each round every undecided
// partition is allowed a number of steps that depends only on the rounds before. The pool merely
// runs a round's partitions at once.

#include "search/decide.hpp"

#include <algorithm>
#include <cassert>
#include <memory>
#include <mutex>
#include <numeric>
#include <utility>

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "search/solver.hpp"
#include "search/tuning.hpp"
#include "search/witness.hpp"

namespace plumbline {
namespace {

/// What a partition that did not simply pass has left behind.
struct Unsettled {
  std::unique_ptr<Solver> paused;
  std::optional<Decision> decision;
};

struct Task {
  std::uint64_t allowance = 0;  ///< since its beginning
  std::uint64_t steps = 0;
  std::unique_ptr<Unsettled> unsettled;
  bool finished = false;
};

class Scheduler {
 public:
  Scheduler(const BoundModel& model, const Partitions& partitions, const Options& options,
            Watch& watch)
      : model_(model),
        partitions_(partitions),
        options_(options),
        watch_(watch),
        tasks_(partitions.size()),
        undecided_(partitions.size()),
        witnesses_(options.witness ? partitions.size() : 0) {
    std::iota(undecided_.begin(), undecided_.end(), 0);
  }

  void run(Result& result) {
    watch_.expect_calls(partitions_.calls.size());
    for (unsigned round = 0; !undecided_.empty() && !ended_; ++round) {
      if (!allow_steps(round) && round > 0) break;
      run_round(round);
      retry_alone();
      commit();
    }
    report(result);
  }

 private:
  // Half of the remaining budget is shared equally and half by size, so that neither a small
  // subject nor a large one is starved by a hard one. Returns false if there is nothing left to
  // share.
  bool allow_steps(unsigned round) {
    std::uint64_t left = options_.budget ? *options_.budget - spent_ : unlimited_steps;
    if (undecided_.size() == 1) {
      Task& task = tasks_[undecided_.front()];
      task.allowance = options_.budget ? task.allowance + left : unlimited_steps;
      return left > 0;
    }
    std::size_t calls = 0;
    for (const std::uint32_t p : undecided_) calls += partitions_[p].size();
    const std::uint64_t half = left / 2;
    const std::uint64_t equal_share = half / undecided_.size();
    const double share_a_call = static_cast<double>(half) / static_cast<double>(calls + 1);
    const bool any = left > 0;
    for (const std::uint32_t p : undecided_) {
      const std::size_t size = partitions_[p].size();
      const std::uint64_t wanted =
          (tuning::first_steps_a_call * size + tuning::first_steps_a_partition)
          << std::min(2 * round, 20U);
      const std::uint64_t share =
          equal_share + static_cast<std::uint64_t>(share_a_call * static_cast<double>(size));
      const std::uint64_t granted = std::min({wanted, std::max<std::uint64_t>(share, 1), left});
      tasks_[p].allowance += granted;
      left -= granted;
    }
    return any;
  }

  void run_round(unsigned round) {
    const bool small = round == 0 && partitions_.calls.size() < tuning::calls_worth_a_thread;
    if (small || undecided_.size() == 1) {
      run_tasks(undecided_);
      return;
    }
    const std::size_t grain =
        round > 0 ? 1
                  : 1 + tuning::calls_worth_a_thread * undecided_.size() / partitions_.calls.size();
    // Isolated, so that a waiting thread does not take up another history of a batch.
    tbb::this_task_arena::isolate([&] {
      tbb::parallel_for(
          tbb::blocked_range<std::size_t>(0, undecided_.size(), grain),
          [&](const tbb::blocked_range<std::size_t>& range) {
            run_tasks(std::span(undecided_).subspan(range.begin(), range.size()));
          },
          tbb::simple_partitioner());
    });
  }

  void run_tasks(std::span<const std::uint32_t> batch) {
    std::unique_ptr<Solver> solver = take_spare();
    std::string_view last_decider;
    for (const std::uint32_t p : batch) {
      if (stopped_.load(std::memory_order_relaxed)) break;
      Task& task = tasks_[p];
      if (task.unsettled && task.unsettled->paused) {
        solver = std::move(task.unsettled->paused);
      } else {
        if (!solver) solver = std::make_unique<Solver>(model_, options_, watch_);
        solver->begin(partitions_[p]);
      }
      solver->advance(task.allowance);
      task.steps = std::min(solver->steps(), task.allowance);
      task.finished = solver->finished();
      assert(task.finished || task.steps == task.allowance);
      task.unsettled.reset();
      if (solver->pressed()) pressed_ = true;
      if (!solver->passed()) {
        set_aside(task, solver);
        continue;
      }
      if (options_.witness) witnesses_[p] = solver->decision().order;
      if (solver->decided_by().data() != last_decider.data()) {
        note_decider(last_decider = solver->decided_by());
      }
      if (task.steps >= tuning::steps_worth_keeping * 64) solver.reset();
    }
    const std::lock_guard lock(mutex_);
    if (solver) spares_.push_back(std::move(solver));
  }

  // A solver that is not kept is run again from its beginning, to the same effect. So memory
  // pressure costs time here, but changes no report.
  void set_aside(Task& task, std::unique_ptr<Solver>& solver) {
    const bool large = task.steps >= tuning::steps_worth_keeping;
    if (!task.finished && !large && task.steps < options_.budget.value_or(unlimited_steps) &&
        undecided_.size() > 1) {
      return;
    }
    task.unsettled = std::make_unique<Unsettled>();
    const std::optional<Limit> limit = task.unsettled->decision.emplace(solver->decision()).limit;
    if (limit == Limit::timeout || limit == Limit::cancelled) stopped_ = true;
    if (!task.finished && watch_.memory().has_room(watch_.memory().used())) {
      task.unsettled->paused = std::move(solver);
    }
    if (large || limit == Limit::memory) solver.reset();
  }

  std::unique_ptr<Solver> take_spare() {
    const std::lock_guard lock(mutex_);
    if (spares_.empty()) return nullptr;
    std::unique_ptr<Solver> spare = std::move(spares_.back());
    spares_.pop_back();
    return spare;
  }

  void note_decider(std::string_view name) {
    const std::lock_guard lock(mutex_);
    if (std::find(deciders_.begin(), deciders_.end(), name) == deciders_.end()) {
      deciders_.emplace_back(name);
    }
  }

  [[nodiscard]] const Decision* decision_of(std::uint32_t p) const {
    const Unsettled* unsettled = tasks_[p].unsettled.get();
    return unsettled != nullptr && unsettled->decision ? &*unsettled->decision : nullptr;
  }

  /// Gives each partition that ran out of memory among others a second chance, with all of it.
  void retry_alone() {
    if (undecided_.size() == 1) return;
    for (const std::uint32_t& p : undecided_) {
      if (decision_of(p) == nullptr || decision_of(p)->limit != Limit::memory) continue;
      spares_.clear();
      for (const std::uint32_t other : undecided_) {
        if (tasks_[other].unsettled) tasks_[other].unsettled->paused.reset();
      }
      run_tasks({&p, 1});
      if (decision_of(p) != nullptr && decision_of(p)->limit == Limit::memory) return;
    }
  }

  void commit() {
    ended_ = stopped_;
    spent_ = settled_steps_;
    std::erase_if(undecided_, [&](std::uint32_t p) {
      const Task& task = tasks_[p];
      spent_ += task.steps;
      if (!task.finished) return false;
      settled_steps_ += task.steps;
      if (const Decision* decision = decision_of(p)) {
        not_passed_.push_back(p);
        ended_ |= decision->verdict == Verdict::violation;
      }
      return true;
    });
    assert(spent_ <= options_.budget.value_or(unlimited_steps));
  }

  /// A violation comes first, then what stopped the check, then what more steps might decide, and
  /// last what the model cannot.
  [[nodiscard]] int precedence(std::uint32_t p) const {
    const Decision* decision = decision_of(p);
    if (decision == nullptr || decision->limit == Limit::budget) return 3;
    if (decision->verdict == Verdict::violation) return 0;
    return decision->limit == Limit::model ? 4 : decision->limit == Limit::memory ? 2 : 1;
  }

  void report(Result& result) {
    result.steps = spent_;
    if (pressed_)
      result.notes.emplace_back("The search reached the memory limit and had to forget.");
    not_passed_.insert(not_passed_.end(), undecided_.begin(), undecided_.end());
    if (not_passed_.empty()) {
      result.verdict = Verdict::linearizable;
      std::sort(deciders_.begin(), deciders_.end());
      result.decided_by = std::move(deciders_);
      result.order = join_witnesses(model_.history(), std::move(witnesses_));
      return;
    }
    result.subjects_failing =
        std::ranges::count(not_passed_, 0, [&](std::uint32_t p) { return precedence(p); });
    result.subjects_undecided = not_passed_.size() - result.subjects_failing;
    const std::uint32_t p = *std::min_element(
        not_passed_.begin(), not_passed_.end(), [&](std::uint32_t a, std::uint32_t b) {
          if (precedence(a) != precedence(b)) return precedence(a) < precedence(b);
          return key_before(model_.history().values, partitions_.keys[a], partitions_.keys[b]);
        });
    Decision decision = decision_of(p) != nullptr ? *decision_of(p) : decide_again(p);
    result.verdict = decision.verdict;
    result.limit = decision.limit;
    if (decision.verdict == Verdict::violation) result.decided_by.emplace_back(decision.decided_by);
    result.order = std::move(decision.order);
    result.subject = model_.subject(partitions_.keys[p]);
    result.subject_calls.assign(partitions_[p].begin(), partitions_[p].end());
    result.reach = decision.reach;
    result.suspects = std::move(decision.suspects);
    result.window = std::move(decision.window);
  }

  Decision decide_again(std::uint32_t p) {
    Solver solver(model_, options_, watch_);
    solver.begin(partitions_[p]);
    solver.advance(tasks_[p].allowance);
    return solver.decision();
  }

  const BoundModel& model_;
  const Partitions& partitions_;
  const Options& options_;
  Watch& watch_;
  Column<Task> tasks_;
  std::vector<std::uint32_t> undecided_;
  std::vector<std::uint32_t> not_passed_;
  std::vector<std::vector<CallId>> witnesses_;
  std::uint64_t spent_ = 0;
  std::uint64_t settled_steps_ = 0;
  bool ended_ = false;

  std::atomic<bool> stopped_ = false;
  std::atomic<bool> pressed_ = false;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Solver>> spares_;
  std::vector<std::string> deciders_;
};

}  // namespace

Decision decide(const BoundModel& model, std::span<const Entry> entries, const Options& options,
                Watch& watch) {
  Solver solver(model, options, watch);
  solver.begin(entries);
  solver.advance(options.budget.value_or(unlimited_steps));
  return solver.decision();
}

Result decide_all(const BoundModel& model, const Partitions& partitions, const Options& options,
                  Watch& watch) {
  Result result;
  result.model = model.name();
  result.initial = model.initial();
  result.counts = model.history().counts();
  result.partitions = partitions.size();
  result.budget = options.budget;
  result.notes = model.history().notes;
  Scheduler(model, partitions, options, watch).run(result);
  return result;
}

}  // namespace plumbline
