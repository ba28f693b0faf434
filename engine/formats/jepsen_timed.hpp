#pragma once

// Orders Jepsen events by their times, for --order time and for files that are joined.

#include <string>
#include <vector>

#include <plumbline/formats.hpp>

#include "jepsen_events.hpp"

namespace plumbline {

/// Holds the events of one or more files until all are read, and then pairs them in order of time.
class TimedEvents {
 public:
  explicit TimedEvents(Watch& watch) : watch_(watch), charge_(watch.memory()) {}

  /// Says that the events that follow come from another file. A single file needs no name.
  void begin_file(const std::string& name);
  /// Throws Refusal for a client's event that has no time.
  void add(const EventBatch& batch, const PieceStart& start);
  History finish(const ReadOptions& options);

 private:
  void separate_processes();

  Watch& watch_;
  MemoryCharge charge_;
  EventBatch all_;  ///< with lines counted from the start of their file
  std::vector<std::string> files_;
  TimeScale scale_;
};

}  // namespace plumbline
