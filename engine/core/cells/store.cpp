#include "cells/store.hpp"

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/refusal.hpp>

#include "cells/tuning.hpp"
#include "search/in_parallel.hpp"

namespace plumbline::cells {
namespace {

/// The paths lie in an arena, so only their spans are constant.
void renumber(const Action& action, std::span<const CellId> numbers) {
  const auto change = [&](const CellId& cell) { const_cast<CellId&>(cell) = numbers[cell]; };
  for (const Path& path : action.paths) {
    for (const Guard& guard : path.guards) change(guard.cell);
    for (const Elements& part : path.lists) change(part.list);
    for (const Write& write : path.writes) {
      change(write.cell);
      if (!write.is_constant()) change(write.source);
    }
  }
}

}  // namespace

/// What tracing some calls gave, besides their actions.
struct Store::Batch {
  std::span<const CallId> calls;
  std::unique_ptr<StepTracer> tracer;  ///< if they were traced apart, the one that has their cells
  std::vector<CellId> numbers;         ///< of that tracer's cells, in the store
  std::vector<CallId> first_calls;     ///< by new cell
  std::vector<CallId> listing;         ///< the calls that list keys
  Datum appends = 0;
  std::size_t bytes = 0;
  bool opaque = false;
  bool writes_anywhere = false;

  /// Whether it gave anything that only the store's own tracer can give.
  [[nodiscard]] bool is_void() const { return tracer && (opaque || tracer->numbers_values()); }
};

Store::Store(const Program& program, const History& history, const Partitions& subjects,
             Meter& meter)
    : program_(program), history_(history), tracer_(program) {
  actions_.assign(history.size(), Action{});
  if (subjects.size() > 1) {
    subject_of_.assign(history.size(), 0);
    for (std::uint32_t subject = 0; subject < subjects.size(); ++subject) {
      for (const CallId call : subjects[subject]) subject_of_[call] = subject;
    }
  }
  trace_all(subjects.calls, meter);
  for (CellId cell = 0; cell < tracer_.size(); ++cell) {
    initial_.push_back(tracer_.named(cell).initial);
    lists_.push_back(tracer_.declaration(cell).lists);
  }
}

Store::Batch Store::trace(std::span<const CallId> calls, bool apart, Meter& meter) {
  Batch batch{.calls = calls, .tracer = apart ? std::make_unique<StepTracer>(program_) : nullptr};
  StepTracer& tracer = apart ? *batch.tracer : tracer_;
  Arena& arena = arenas_.local();
  const std::size_t held = arena.bytes();
  const std::size_t named = tracer.size();
  for (const CallId call : calls) {
    const bool answered = history_.status[call] == Status::ok;
    const Action& action = actions_[call] =
        tracer.trace(call, answered, subject(call), nullptr, arena, meter);
    batch.opaque |= action.opaque;
    batch.writes_anywhere |= action.writes_anywhere();
    if (batch.is_void()) break;
    // A run on the initial state goes on where the trace ended. It names further keys, and tests
    // read_only() even of a call that no search will run.
    if (action.opaque) {
      Arena scratch;
      run(entry_of(history_, call), [&](CellId cell) { return initial(cell); }, scratch, meter);
    }
    if (tracer.listed_keys()) batch.listing.push_back(call);
    batch.first_calls.resize(tracer.size() - named, call);
    for (const Path& path : action.paths) {
      for (const Elements& part : path.lists) {
        batch.appends += part.appended ? std::ssize(part.data) : 0;
      }
    }
  }
  batch.bytes = arena.bytes() - held;
  return batch;
}

// Batches are traced at once, each by a tracer of its own. Their cells are then named in order, so
// they get the numbers that one tracer would have given them. A step that lists keys must see those
// of all calls, so it is traced again until none is new.
void Store::trace_all(std::span<const CallId> calls, Meter& meter) {
  std::vector<CallId> listing;
  bool writes_anywhere = false;
  std::size_t kept = actions_.size() * sizeof(Action);
  const auto take = [&](Batch& batch) {
    kept += batch.bytes;
    if (batch.is_void()) {
      batch = trace(batch.calls, false, meter);
      kept += batch.bytes;
    }
    if (batch.tracer) batch.numbers = tracer_.adopt(*batch.tracer);
    for (std::size_t cell = 0; cell < batch.first_calls.size(); ++cell) {
      if (!batch.tracer || batch.numbers[cell] == first_calls_.size()) {
        first_calls_.push_back(batch.first_calls[cell]);
      }
    }
    listing.insert(listing.end(), batch.listing.begin(), batch.listing.end());
    appends_ += batch.appends;
    opaque_ |= batch.opaque;
    writes_anywhere |= batch.writes_anywhere;
    bytes_ = (kept + tracer_.bytes()) / 8 * 9;  // Arenas and tables have some room to spare.
    meter.hold(bytes_);
    return true;
  };
  const auto batch_of = [](std::span<const CallId> all, std::size_t number) {
    const std::span<const CallId> rest = all.subspan(number * calls_a_batch);
    return rest.first(std::min(rest.size(), calls_a_batch));
  };
  const auto trace_in_order = [&](std::span<const CallId> some) {
    for (std::size_t number = 0; number * calls_a_batch < some.size(); ++number) {
      Batch batch = trace(batch_of(some, number), false, meter);
      take(batch);
    }
  };
  const auto trace_apart = [&](std::size_t number) {
    Meter own;
    if (meter.watch() != nullptr) own.attach(*meter.watch());
    return trace(batch_of(calls, number), true, own);
  };
  const auto give_numbers = [&](const Batch& batch) {
    if (!batch.tracer) return;
    for (const CallId call : batch.calls) renumber(actions_[call], batch.numbers);
  };

  // Users are promised that their steps never run at once, and a live check's keep notes.
  if (program_.is_foreign() || calls.size() < 2 * calls_a_batch) {
    trace_in_order(calls);
  } else {
    const std::size_t batches = (calls.size() + calls_a_batch - 1) / calls_a_batch;
    make_ahead(0, batches, trace_apart, take, give_numbers);
  }
  const std::vector<CallId> listers = listing;
  while (tracer_.publish_keys()) trace_in_order(listers);
  tracer_.close_keys();
  traced_bytes_ = tracer_.bytes();
  bytes_of_runs_ = 0;
  keys_are_known_ = !writes_anywhere || listers.empty();
}

Action Store::action(Entry entry, Arena& arena, Meter& meter) const {
  if (entry.role != Role::open || history_.status[entry.call] != Status::ok) {
    return actions_[entry.call];
  }
  const std::lock_guard lock(mutex_);
  return tracer_.trace(entry.call, false, subject(entry.call), nullptr, arena, meter);
}

Run Store::run(Entry entry, const Seed& state, Arena& arena, Meter& meter) const {
  const bool answered = entry.role != Role::open;
  const std::lock_guard lock(mutex_);
  Run run{tracer_.trace(entry.call, answered, subject(entry.call), &state, arena, meter),
          tracer_.touched(), tracer_.reason()};
  bytes_of_runs_ = tracer_.bytes() - traced_bytes_;
  const Action& traced = actions_[entry.call];
  if (traced.opaque && traced.read_only && !run.action.opaque && !run.action.read_only) {
    throw Refusal("model.fact",
                  history_.place(entry.call) +
                      ": read_only() is true of this call, but step() changes a cell");
  }
  return run;
}

Range Store::initial(CellId cell) const {
  if (cell < initial_.size()) return initial_[cell];
  const std::lock_guard lock(mutex_);
  return tracer_.named(cell).initial;
}

bool Store::is_list(CellId cell) const {
  if (cell < lists_.size()) return lists_[cell];
  const std::lock_guard lock(mutex_);
  return tracer_.declaration(cell).lists;
}

std::optional<Value> Store::key(CellId cell) const {
  const std::lock_guard lock(mutex_);
  return tracer_.declaration(cell).show_key(tracer_, tracer_.named(cell).key);
}

std::string Store::family(CellId cell) const {
  const std::lock_guard lock(mutex_);
  return tracer_.declaration(cell).name;
}

std::string Store::name(CellId cell) const {
  const std::optional<Value> shown = key(cell);
  return family(cell) + (shown ? "[" + to_edn(*shown) + "]" : "");
}

Value Store::show(CellId cell, Datum value) const {
  const std::lock_guard lock(mutex_);
  return tracer_.declaration(cell).show(tracer_, value);
}

}  // namespace plumbline::cells
