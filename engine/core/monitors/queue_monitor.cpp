// A value must enter a queue before every value that leaves strictly after it. So its last chance
// to enter is the earliest deadline for entry among those values and itself. If every value can
// take its last chance, the order of those moments is also an order in which they can leave.

#include <plumbline/detail/watch.hpp>

#include "monitors/stays.hpp"

namespace plumbline::monitors {
namespace {

struct Queued {
  Moment enters;
  Moment out_from;
  std::uint32_t stay;
};

/// Merges the insertions with the removals, each of which is made as early as it can be.
Column<TimedMove> queue_moves(Column<Queued> queue, Moment end) {
  const std::size_t moments = std::size_t{end} + 1;
  sort_by(queue, moments, [](const Queued& value) { return value.out_from; });
  sort_by(queue, moments, [](const Queued& value) { return value.enters; });
  Column<TimedMove> moves;
  moves.reserve(2 * queue.size());
  std::size_t entered = 0;
  Moment now = 0;
  for (const Queued& front : queue) {
    now = std::max({now, front.enters, front.out_from});
    for (; entered < queue.size() && queue[entered].enters <= now; ++entered) {
      moves.push_back({queue[entered].enters, entering(queue[entered].stay)});
    }
    moves.push_back({now, leaving(front.stay)});
  }
  return moves;
}

Schedule schedule_queue(std::span<const Stay> stays, Moment end, bool witness, Watch& watch) {
  // By moment, the earliest `in_by` of the values that cannot leave before it.
  Column<Moment> deadline(std::size_t{end} + 2, end);
  for (const Stay& stay : stays) {
    deadline[stay.out_from] = std::min(deadline[stay.out_from], stay.in_by);
  }
  spread_least_back(deadline);

  Column<Queued> queue(witness ? stays.size() : 0);
  std::uint32_t jumper = nobody;  // of the values that overtake another, the first to leave
  for (std::uint32_t s = 0; s < stays.size(); ++s) {
    const Stay& stay = stays[s];
    const Moment last_chance = std::min(stay.in_by, deadline[stay.out_by + 1]);
    if (last_chance < stay.in_from && (jumper == nobody || stay.out_by < stays[jumper].out_by)) {
      jumper = s;
    }
    if (witness) queue[s] = {last_chance, stay.out_from, s};
  }
  if (jumper != nobody) {
    const auto overtaken = std::find_if(stays.begin(), stays.end(), [&](const Stay& other) {
      return other.in_by < stays[jumper].in_from && other.out_from > stays[jumper].out_by;
    });
    return {.stuck = {static_cast<std::uint32_t>(overtaken - stays.begin()), jumper}};
  }
  watch.require_time();
  return {.moves = queue_moves(std::move(queue), end)};
}

/// In a bag no value is in another's way.
Schedule schedule_bag(std::span<const Stay> stays, Moment end, bool witness, Watch& /*watch*/) {
  Column<TimedMove> moves;
  for (std::size_t s = 0; witness && s < stays.size(); ++s) {
    moves.push_back({stays[s].in_from, entering(s)});
    moves.push_back({stays[s].out_from, leaving(s)});
  }
  sort_by(moves, std::size_t{end} + 1, [](const TimedMove& move) { return move.at; });
  return {.moves = std::move(moves)};
}

}  // namespace

Answer check_queue(const DenseHistory& dense, bool witness, Watch& watch) {
  Answer answer = check_container({"queue monitor", schedule_queue}, dense, witness, watch);
  return answer ? std::move(answer) : align_queue(dense, witness, watch);
}

Answer check_bag(const DenseHistory& dense, bool witness, Watch& watch) {
  return check_container({"unordered-queue monitor", schedule_bag}, dense, witness, watch);
}

}  // namespace plumbline::monitors
