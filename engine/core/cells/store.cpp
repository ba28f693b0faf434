#include "cells/store.hpp"

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/refusal.hpp>

namespace plumbline::cells {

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
  trace_all(subjects, meter);
  for (CellId cell = 0; cell < tracer_.size(); ++cell) {
    initial_.push_back(tracer_.named(cell).initial);
    lists_.push_back(tracer_.declaration(cell).lists);
  }
}

// A step that lists keys must see those of all calls, so it is traced again until none is new.
void Store::trace_all(const Partitions& subjects, Meter& meter) {
  std::vector<CallId> listing;
  bool writes_anywhere = false;
  const auto trace = [&](CallId call) {
    const bool answered = history_.status[call] == Status::ok;
    actions_[call] = tracer_.trace(call, answered, subject(call), nullptr, arena_, meter);
    writes_anywhere |= actions_[call].writes_anywhere();
    // A run on the initial state goes on where the trace ended. It names further keys, and tests
    // read_only() even of a call that no search will run.
    if (actions_[call].opaque) {
      Arena scratch;
      run(entry_of(history_, call), [&](CellId cell) { return initial(cell); }, scratch, meter);
    }
    for (const Path& path : actions_[call].paths) {
      for (const Elements& part : path.lists) appends_ += part.appended ? std::ssize(part.data) : 0;
    }
    if (arena_.bytes() < bytes_ / 16 * 15) return;
    bytes_ = (arena_.bytes() + tracer_.bytes() + actions_.size() * sizeof(Action)) / 8 * 9 + 4096;
    meter.hold(bytes_);
  };
  for (const CallId call : subjects.calls) {
    trace(call);
    if (tracer_.listed_keys()) listing.push_back(call);
  }
  while (tracer_.publish_keys()) std::ranges::for_each(listing, trace);
  tracer_.close_keys();
  traced_bytes_ = tracer_.bytes();
  bytes_of_runs_ = 0;
  keys_are_known_ = !writes_anywhere || listing.empty();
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
