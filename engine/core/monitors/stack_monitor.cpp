// A value can lie at the bottom of a stack if its push and its pop each have a moment at which no
// value is surely present. It is then in nobody's way, and can be peeled off, which frees more
// moments. The history is linearizable exactly if every value can be peeled.

#include <plumbline/detail/watch.hpp>

#include "monitors/least_tree.hpp"
#include "monitors/stays.hpp"

namespace plumbline::monitors {
namespace {

/// A value whose push and pop share a moment can make both there, whatever lies below.
bool is_fleeting(const Stay& stay) { return stay.out_from <= stay.in_by; }

LeastTree count_present(std::span<const Stay> stays, Moment end) {
  Column<std::int32_t> present(std::size_t{end} + 1, 0);
  for (const Stay& stay : stays) {
    if (is_fleeting(stay)) continue;
    ++present[stay.in_by + 1];
    --present[stay.out_from];
  }
  std::partial_sum(present.begin(), present.end(), present.begin());
  return LeastTree(present);
}

/// The values that are not fleeting, from the bottom up, as far as they can be peeled.
Column<std::uint32_t> peel(std::span<const Stay> stays, Moment end, Watch& watch) {
  Column<TimedMove> waiting;
  for (std::size_t s = 0; s < stays.size(); ++s) {
    if (is_fleeting(stays[s])) continue;
    waiting.push_back({stays[s].in_from, entering(s)});
    waiting.push_back({stays[s].out_from, leaving(s)});
  }
  sort_by(waiting, std::size_t{end} + 1, [](const TimedMove& move) { return move.at; });
  Column<std::uint32_t> invoked_by(std::size_t{end} + 1, 0);
  Column<std::int32_t> negated_returns(waiting.size());
  for (std::size_t w = 0; w < waiting.size(); ++w) {
    const Stay& stay = stays[waiting[w].move / 2];
    negated_returns[w] =
        -static_cast<std::int32_t>(waiting[w].move % 2 == 0 ? stay.in_by : stay.out_by);
    ++invoked_by[waiting[w].at];
  }
  std::partial_sum(invoked_by.begin(), invoked_by.end(), invoked_by.begin());
  LeastTree unserved(negated_returns);
  LeastTree present = count_present(stays, end);

  Column<std::uint8_t> served(stays.size(), 0);
  Column<std::uint32_t> peeled;
  Column<Moment> freed;
  for (std::size_t next = 0;; ++next) {
    if (next % 4096 == 0) watch.require_time();
    freed.clear();
    present.take(std::size_t{end} + 1, 0, [&](std::size_t at) { freed.push_back(at); });
    for (std::size_t f = 0; f < freed.size(); ++f) {
      const Moment first = freed[f];
      while (f + 1 < freed.size() && freed[f + 1] == freed[f] + 1) ++f;
      unserved.take(invoked_by[freed[f]], -static_cast<std::int32_t>(first), [&](std::size_t w) {
        const std::uint32_t stay = waiting[w].move / 2;
        if (++served[stay] == 2) peeled.push_back(stay);
      });
    }
    if (next == peeled.size()) return peeled;
    present.lower(stays[peeled[next]].in_by + 1, stays[peeled[next]].out_from);
  }
}

// From the top down, each value is pushed as late and popped as early as the values above it allow.
// Within a moment the pops come first, from the top; then the fleeting values; then the pushes.
Column<TimedMove> stack_moves(std::span<const Stay> stays, std::span<const std::uint32_t> peeled,
                              Moment end) {
  Column<TimedMove> moves;
  Column<TimedMove> pushes;
  FreeMoments forwards(end);
  FreeMoments backwards(end);
  for (auto s = peeled.rbegin(); s != peeled.rend(); ++s) {
    const Stay& stay = stays[*s];
    moves.push_back({forwards.first_from(stay.out_from), leaving(*s)});
    pushes.push_back({end - backwards.first_from(end - stay.in_by), entering(*s)});
    forwards.occupy(stay.in_by, stay.out_from);
    backwards.occupy(end - stay.out_from, end - stay.in_by);
  }
  for (std::size_t s = 0; s < stays.size(); ++s) {
    if (!is_fleeting(stays[s])) continue;
    moves.push_back({stays[s].out_from, entering(s)});
    moves.push_back({stays[s].out_from, leaving(s)});
  }
  moves.insert(moves.end(), pushes.rbegin(), pushes.rend());
  sort_by(moves, std::size_t{end} + 1, [](const TimedMove& move) { return move.at; });
  return moves;
}

/// Values that cannot be peeled hold each other up only while their calls overlap.
void keep_first_tangle(std::span<const Stay> stays, std::vector<std::uint32_t>& stuck) {
  std::sort(stuck.begin(), stuck.end(),
            [&](auto a, auto b) { return stays[a].in_by < stays[b].in_by; });
  Moment reach = 0;
  for (std::size_t kept = 0; kept < stuck.size(); ++kept) {
    const Stay& stay = stays[stuck[kept]];
    if (kept > 0 && stay.in_from > reach) return stuck.resize(kept);
    reach = std::max(reach, stay.out_by);
  }
}

Schedule schedule_stack(std::span<const Stay> stays, Moment end, bool witness, Watch& watch) {
  const Column<std::uint32_t> peeled = peel(stays, end, watch);
  std::vector<bool> gone(stays.size());
  for (const std::uint32_t s : peeled) gone[s] = true;
  Schedule schedule;
  for (std::uint32_t s = 0; s < stays.size(); ++s) {
    if (!gone[s] && !is_fleeting(stays[s])) schedule.stuck.push_back(s);
  }
  keep_first_tangle(stays, schedule.stuck);
  if (witness && schedule.stuck.empty()) schedule.moves = stack_moves(stays, peeled, end);
  return schedule;
}

/// A value must leave before any that is surely present when it is pushed, so it is best pushed at
/// the moment when those are due latest.
Column<Moment> stack_departures(std::span<const Stay> stays, Moment end) {
  Column<std::uint32_t> by_deadline = indexes(stays.size());
  sort_by(by_deadline, std::size_t{end} + 1, [&](std::uint32_t s) { return stays[s].out_by; });
  Column<Moment> due_if_pushed(end, end);
  FreeMoments free(end);
  for (const std::uint32_t s : by_deadline) {
    free.occupy(stays[s].in_by, stays[s].out_from,
                [&](Moment at) { due_if_pushed[at] = stays[s].out_by; });
  }
  constexpr Moment longest_push_scanned = 4096;
  Column<Moment> due(stays.size(), end);
  for (std::size_t s = 0; s < stays.size(); ++s) {
    const Stay& stay = stays[s];
    if (stay.out_by != end || stay.in_by - stay.in_from > longest_push_scanned) continue;
    due[s] = *std::max_element(&due_if_pushed[stay.in_from], &due_if_pushed[stay.in_by] + 1);
  }
  return due;
}

}  // namespace

Answer check_stack(const DenseHistory& dense, bool witness, Watch& watch) {
  if (dense.end > LeastTree::greatest) return std::nullopt;
  return check_container({"stack monitor", schedule_stack, stack_departures}, dense, witness,
                         watch);
}

}  // namespace plumbline::monitors
