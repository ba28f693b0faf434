#pragma once

// A history's calls, traced once into the actions that every search of it shares.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <tbb/enumerable_thread_specific.h>

#include <plumbline/detail/machine.hpp>
#include <plumbline/detail/partitions.hpp>

#include "cells/step_tracer.hpp"

namespace plumbline::cells {

/// What a step did in one state.
struct Run {
  Action action;             ///< opaque if the state held too little
  std::vector<CellId> read;  ///< the cells on which that depends
  std::string reason;        ///< the model's, if it gave one for an illegal step
};

/// Safe from many threads. The program and the history must outlive it.
class Store {
 public:
  /// Each of `subjects` has cells of its own.
  Store(const Program& program, const History& history, const Partitions& subjects, Meter& meter);

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] const History& history() const { return history_; }

  /// The action of a call as it was recorded.
  [[nodiscard]] const Action& action(CallId call) const { return actions_[call]; }
  /// The action of a call in any role. It may be kept in `arena`.
  Action action(Entry entry, Arena& arena, Meter& meter) const;
  /// Runs the model's own step.
  Run run(Entry entry, const Seed& state, Arena& arena, Meter& meter) const;

  /// How many cells the actions name. A run may name further ones.
  [[nodiscard]] std::size_t cells() const { return initial_.size(); }
  [[nodiscard]] Range initial(CellId cell) const;
  [[nodiscard]] bool is_list(CellId cell) const;
  /// The first call that names a cell, or `no_call` if only a run has named it.
  [[nodiscard]] CallId first_call(CellId cell) const {
    return cell < first_calls_.size() ? first_calls_[cell] : no_call;
  }
  [[nodiscard]] bool has_opaque_actions() const { return opaque_; }
  /// How many elements the actions append, to all lists together.
  [[nodiscard]] Datum appends() const { return appends_; }
  /// Whether a cell may be left out of a step without the step's knowing. That is not so if the
  /// model lists keys, and may write to keys that were never named.
  [[nodiscard]] bool keys_are_known() const { return keys_are_known_; }

  /// A cell in words, such as `balance[3]`; its family and its key alone; and one of its values or
  /// elements.
  [[nodiscard]] std::string name(CellId cell) const;
  [[nodiscard]] std::string family(CellId cell) const;
  [[nodiscard]] std::optional<Value> key(CellId cell) const;
  [[nodiscard]] Value show(CellId cell, Datum value) const;

  /// Lends out the tracer, which knows the families and the numbers of keys and values.
  void with_tracer(const std::function<void(StepTracer&)>& use) const {
    const std::lock_guard lock(mutex_);
    use(tracer_);
  }

  /// Which of the subjects a call belongs to.
  [[nodiscard]] std::uint32_t subject(CallId call) const {
    return subject_of_.empty() ? 0 : subject_of_[call];
  }
  /// The memory held once the calls are traced, and what runs have added since.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::size_t bytes_of_runs() const { return bytes_of_runs_; }

 private:
  struct Batch;

  void trace_all(std::span<const CallId> calls, Meter& meter);
  Batch trace(std::span<const CallId> calls, bool apart, Meter& meter);

  const Program& program_;
  const History& history_;
  tbb::enumerable_thread_specific<Arena> arenas_;
  Column<Action> actions_;
  Column<std::uint32_t> subject_of_;
  std::vector<Range> initial_;
  std::vector<bool> lists_;
  std::vector<CallId> first_calls_;
  Datum appends_ = 0;
  std::size_t bytes_ = 0;
  std::size_t traced_bytes_ = 0;
  mutable std::atomic<std::size_t> bytes_of_runs_ = 0;
  bool keys_are_known_ = true;
  bool opaque_ = false;

  /// A run asks its seed for a cell, which may in turn ask for the cell's initial value.
  mutable std::recursive_mutex mutex_;
  mutable StepTracer tracer_;
};

/// Visits each cell that an action is known to touch, perhaps more than once.
template <class Visit>
void for_each_cell(const Action& action, Visit visit) {
  for (const Path& path : action.paths) {
    for (const Guard& guard : path.guards) visit(guard.cell);
    for (const Write& write : path.writes) {
      visit(write.cell);
      if (!write.is_constant()) visit(write.source);
    }
  }
}

}  // namespace plumbline::cells
