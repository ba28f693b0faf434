// A value can leave a priority queue at any moment when no smaller value is surely present. Each
// enters as late and leaves as early as it can, and so is in the way of larger ones only when it
// must be.

#include <plumbline/detail/watch.hpp>

#include "monitors/stays.hpp"

namespace plumbline::monitors {
namespace {

Schedule schedule_priority_queue(std::span<const Stay> stays, Moment end, bool witness,
                                 Watch& watch) {
  Schedule schedule;
  FreeMoments free(end);
  for (std::uint32_t s = 0; s < stays.size(); ++s) {
    if (s % 65536 == 0) watch.require_time();
    const Stay& stay = stays[s];
    const Moment leaves = free.first_from(stay.out_from);
    if (leaves > stay.out_by) {
      for (std::uint32_t smaller = 0; smaller < s; ++smaller) {
        if (present_within(stays[smaller], stay.out_from, stay.out_by)) {
          schedule.stuck.push_back(smaller);
        }
      }
      schedule.stuck.push_back(s);
      return schedule;
    }
    free.occupy(stay.in_by, stay.out_from);
    if (!witness) continue;
    // Within a moment, values leave smallest first, and then those enter that stay beyond it.
    schedule.moves.push_back({std::min(2 * stay.in_by + 1, 2 * leaves), entering(s)});
    schedule.moves.push_back({2 * leaves, leaving(s)});
  }
  sort_by(schedule.moves, 2 * std::size_t{end} + 1, [](const TimedMove& move) { return move.at; });
  return schedule;
}

/// A value must leave before any larger one that cannot leave until it has entered. A Fenwick tree
/// over moments, counted back from the end, gives the earliest such deadline.
Column<Moment> priority_departures(std::span<const Stay> stays, Moment end) {
  Column<Moment> due(stays.size(), end);
  Column<Moment> earliest(std::size_t{end} + 1, end);
  for (std::size_t s = stays.size(); s-- > 0;) {
    const Stay& stay = stays[s];
    if (stay.out_by == end) {
      for (Moment back = end - stay.in_by - 1; back > 0; back &= back - 1) {
        due[s] = std::min(due[s], earliest[back]);
      }
      continue;
    }
    for (Moment back = end - stay.out_from; back <= end; back += back & (~back + 1)) {
      earliest[back] = std::min(earliest[back], stay.out_by);
    }
  }
  return due;
}

}  // namespace

Answer check_priority_queue(const DenseHistory& dense, bool witness, Watch& watch) {
  return check_container({"priority-queue monitor", schedule_priority_queue, priority_departures},
                         dense, witness, watch);
}

}  // namespace plumbline::monitors
