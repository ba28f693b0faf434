#pragma once

// What the monitors of containers share: the stay of each value, from its insertion to its removal.

#include <span>
#include <string_view>
#include <vector>

#include "interning/disjoint_sets.hpp"
#include "monitors/monitors.hpp"

namespace plumbline::monitors {

/// A value's time in a container: it enters between two moments, and leaves between two. One that
/// no call removes leaves at the history's end. It is *surely present* strictly between `in_by`
/// and `out_from`.
struct Stay {
  Moment in_from;
  Moment in_by;     ///< at most `out_by`
  Moment out_from;  ///< at least `in_from`
  Moment out_by;
  CallId inserted_by;
  CallId removed_by;
};

/// A stay's insertion or removal.
using Move = std::uint32_t;
constexpr Move entering(std::size_t stay) { return static_cast<Move>(2 * stay); }
constexpr Move leaving(std::size_t stay) { return static_cast<Move>(2 * stay + 1); }

struct TimedMove {
  std::uint32_t at;
  Move move;
};

/// What a kind of container makes of some stays.
struct Schedule {
  std::vector<std::uint32_t> stuck;  ///< stays that no order suits; empty if there is an order
  Column<TimedMove> moves;           ///< that order, if it was asked for
};

/// The rule by which values leave a container.
struct Discipline {
  std::string_view monitor;
  /// `stays` are in the order of their values. Empty results are not its concern.
  Schedule (*schedule)(std::span<const Stay> stays, Moment end, bool witness, Watch& watch);
  /// For each stay that lasts to the end, a moment by which it would have to leave for the sake of
  /// the others, or `end`. A later moment than the true one is safe. Not needed if open removals
  /// are always best spent on the values that entered first.
  Column<Moment> (*last_departures)(std::span<const Stay> stays, Moment end) = nullptr;
};

Answer check_container(const Discipline& discipline, const DenseHistory& dense, bool witness,
                       Watch& watch);

/// Whether the value is surely present at some moment from `from` to `to`.
inline bool present_within(const Stay& stay, Moment from, Moment to) {
  return std::max(stay.in_by + 1, from) < std::min(stay.out_from, to + 1);
}

/// Makes each element the least of itself and all after it.
inline void spread_least_back(std::span<Moment> moments) {
  std::partial_sum(moments.rbegin(), moments.rend(), moments.rbegin(),
                   [](Moment a, Moment b) { return std::min(a, b); });
}

/// The moments at which none of a growing number of values is surely present, by union-find.
class FreeMoments {
 public:
  explicit FreeMoments(Moment end) : runs_(std::size_t{end} + 1) {}

  Moment first_from(Moment moment) { return runs_.leader(moment); }
  /// Takes the moments strictly between two, and visits those that were free.
  template <class Visit>
  void occupy(Moment after, Moment before, const Visit& visit) {
    if (after >= before) return;
    for (Moment at = first_from(after + 1); at < before; at = first_from(at + 1)) {
      runs_.attach(at, before);
      visit(at);
    }
  }
  void occupy(Moment after, Moment before) {
    occupy(after, before, [](Moment) {});
  }

 private:
  DisjointSets runs_;  ///< each free moment leads the occupied ones just before it
};

}  // namespace plumbline::monitors
