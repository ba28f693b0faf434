// Gathers events, sorts them by time and hands them to the usual pairing.

#include "jepsen_timed.hpp"

#include <algorithm>
#include <limits>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "jepsen_calls.hpp"

namespace plumbline {

void TimedEvents::begin_file(const std::string& name) {
  if (files_.size() > std::numeric_limits<std::uint16_t>::max()) {
    throw Refusal("history.too-large", "at most 65,536 files can be joined");
  }
  files_.push_back(name);
}

void TimedEvents::add(const EventBatch& batch, const PieceStart& start) {
  // The sort takes a buffer as large as the events, and so does a vector that grows.
  const std::size_t count = all_.events.size() + batch.events.size();
  if (!charge_.set(all_.values.bytes() + 2 * count * sizeof(Event)))
    throw Interrupted(Limit::memory);
  const std::vector<ValueId> own = all_.values.absorb(batch.values);
  for (Event event : batch.events) {
    event.line += static_cast<std::uint32_t>(start.position.line);
    event.file = static_cast<std::uint16_t>(files_.empty() ? 0 : files_.size() - 1);
    if (!event.time.known()) {
      // An info sets no deadline, so it may stand just after the event before it.
      if (event.type != EventType::info && batch.values.text(event.process) != "nemesis") {
        throw Refusal("history.no-time",
                      fmt::format("line {}: the event has no `time` that is a number or an RFC "
                                  "3339 date, so it cannot be ordered by time",
                                  event.line));
      }
      if (all_.events.empty()) continue;
      event.time = all_.events.back().time;
    }
    for (ValueId* id : {&event.process, &event.operation, &event.key, &event.value, &event.second,
                        &event.other_field, &event.node}) {
      if (*id < small_integers) *id = own[*id];
    }
    scale_.include(event.time);
    all_.events.push_back(event);
  }
}

/// Renames each process that occurs in several files, as `0 of a.jsonl`.
void TimedEvents::separate_processes() {
  constexpr int several = -1;
  boost::unordered_flat_map<ValueId, int> file_of;
  for (const Event& event : all_.events) {
    int& file = file_of.try_emplace(event.process, event.file).first->second;
    if (file != event.file && all_.values.text(event.process) != "nemesis") file = several;
  }
  boost::unordered_flat_map<std::pair<ValueId, int>, ValueId> names;
  for (Event& event : all_.events) {
    if (file_of[event.process] != several) continue;
    ValueId& name = names[{event.process, event.file}];
    if (name == absent) {
      const Value process = all_.values.value(event.process);
      name = all_.values.intern_string(fmt::format(
          "{} of {}", process.is(Value::Type::string) ? process.text() : to_edn(process),
          files_[event.file]));
    }
    event.process = name;
  }
}

History TimedEvents::finish(const ReadOptions& options) {
  if (files_.size() > 1) separate_processes();
  watch_.require_time();
  std::ranges::stable_sort(all_.events, {}, &Event::time);
  watch_.require_time();
  for (Event& event : all_.events) event.time = {scale_.instant(event.time)};
  JepsenCalls calls(options, watch_);
  calls.take_times_as_instants(files_);
  calls.add(all_, {.position = {.line = 0}});
  History history = calls.finish();
  scale_.set_clock(history, options.clock_skew.value_or(0));
  return history;
}

}  // namespace plumbline
