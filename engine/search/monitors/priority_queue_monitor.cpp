// A value can leave a priority queue at any moment when no smaller value is surely present. Each
// enters as late and leaves as early as it can, and so is in the way of larger ones only when it
// must be.

#include <plumbline/watch.hpp>

#include "search/monitors/stays.hpp"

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

}  // namespace

Answer check_priority_queue(const Timeline& timeline, bool witness, Watch& watch) {
  return check_container({"priority-queue monitor", schedule_priority_queue, false}, timeline,
                         witness, watch);
}

}  // namespace plumbline::monitors
