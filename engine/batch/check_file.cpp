// Reads and checks one history under one clock and one memory limit.

#include "check_file.hpp"

#include <new>

namespace plumbline {
namespace {

/// The result of a check that a limit ended before the search had anything to say.
Result stopped_early(Limit limit, const FileCheck& check, const History* history) {
  Result result;
  result.limit = limit;
  result.model = check.model;
  result.budget = check.options.budget;
  if (history != nullptr) {
    result.counts = history->counts();
    result.notes = history->notes;
  } else {
    result.notes = {"the history was not read to its end, so its calls are not counted"};
  }
  return result;
}

CheckedFile check_read(const FileCheck& check, const std::function<History(Watch&)>& read) {
  CheckedFile file;
  with_threads(check.options.threads, [&] {
    Watch watch(check.options);
    file = read_and_check([&] { return read(watch); }, check, watch);
  });
  return file;
}

}  // namespace

Timings& Timings::operator+=(const Timings& other) {
  read_seconds += other.read_seconds;
  search_seconds += other.search_seconds;
  shrink_seconds += other.shrink_seconds;
  return *this;
}

CheckedFile read_and_check(const std::function<History()>& read, const FileCheck& check,
                           Watch& watch) {
  Options options = check.options;
  options.threads = 0;
  CheckedFile file;
  MemoryCharge history_charge(watch.memory());
  try {
    watch.require_time();
    file.history = std::make_unique<History>(read());
    file.timings.read_seconds = watch.elapsed_seconds();
    if (!history_charge.set(file.history->bytes())) throw Interrupted(Limit::memory);
    Checked checked = check.checker->run(*file.history, options, watch);
    file.model = std::move(checked.model);
    file.result = std::move(checked.result);
  } catch (const Interrupted& interrupted) {
    file.result = stopped_early(interrupted.limit(), check, file.history.get());
  } catch (const std::bad_alloc&) {
    file.result = stopped_early(Limit::memory, check, file.history.get());
  }
  // Binding the model to the history is part of the search, as partitioning is.
  Timings& timings = file.timings;
  const double elapsed = watch.elapsed_seconds();
  if (!file.history) timings.read_seconds = elapsed;
  timings.shrink_seconds = file.result.shrink_seconds;
  timings.search_seconds = elapsed - timings.read_seconds - timings.shrink_seconds;
  return file;
}

CheckedFile check_file(const std::string& path, const FileCheck& check) {
  return check_read(check, [&](Watch& watch) { return read_history(path, check.reading, watch); });
}

CheckedFile check_joined(std::span<const std::string> paths, const FileCheck& check) {
  return check_read(check, [&](Watch& watch) { return read_joined(paths, check.reading, watch); });
}

}  // namespace plumbline
