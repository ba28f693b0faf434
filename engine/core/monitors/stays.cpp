// What the monitors of containers share: pairing insertions with removals, empty results, and
// removals that never answered.
//
// An empty result needs a moment at which no value is surely present, and that is enough: every
// value can then stay wholly before that moment or wholly after it, and leaving values out of a
// container's linearization keeps it legal.

#include "monitors/stays.hpp"

#include <utility>

#include <plumbline/detail/watch.hpp>

#include "monitors/layers.hpp"

namespace plumbline::monitors {
namespace {

class ContainerCheck {
 public:
  ContainerCheck(const Discipline& discipline, const DenseHistory& dense, Watch& watch)
      : discipline_(discipline), calls_(dense.calls), end_(dense.end), watch_(watch) {}

  Answer run(const DenseHistory& dense, bool witness) {
    const auto insertions = find_puts(dense);
    if (!insertions) return find_shortage(dense.values);
    Column<std::uint32_t> removals(dense.values, nobody);
    for (std::uint32_t i = 0; i < calls_.size(); ++i) {
      const DenseCall& call = calls_[i];
      if (call.act == Act::take) {
        if (call.optional) return std::nullopt;
        const std::uint32_t insertion = (*insertions)[call.value];
        if (insertion == nobody) return refuted({call.call});
        const DenseCall& source = calls_[insertion];
        if (call.returned < source.invoked) return refuted({source.call, call.call});
        if (const std::uint32_t earlier = std::exchange(removals[call.value], i);
            earlier != nobody) {
          return refuted({source.call, calls_[earlier].call, call.call});
        }
      } else if (call.act == Act::take_any) {
        open_removals_.push_back(i);
      } else if (call.act == Act::see_nothing && !call.optional) {
        empties_.push_back({0, i});
      }
    }
    watch_.require_time();
    pair_up(*insertions, removals);
    return open_removals_.empty() || unclaimed_.empty() ? judge(witness)
                                                        : judge_with_open_removals(witness);
  }

 private:
  struct EmptyResult {
    Moment at;
    std::uint32_t call;
  };

  [[nodiscard]] MonitorVerdict refuted(std::vector<CallId> suspects) const {
    return {.monitor = discipline_.monitor, .suspects = std::move(suspects)};
  }
  static void accuse(const Stay& stay, std::vector<CallId>& suspects) {
    suspects.insert(suspects.end(), {stay.inserted_by, stay.removed_by});
  }

  /// An optional insertion whose value nobody saw can only be in the way, so it takes no effect.
  void pair_up(std::span<const std::uint32_t> insertions, std::span<const std::uint32_t> removals) {
    stays_.reserve(std::min(insertions.size(), calls_.size()));
    for (std::size_t value = 0; value < insertions.size(); ++value) {
      if (insertions[value] == nobody) continue;
      const DenseCall& in = calls_[insertions[value]];
      if (removals[value] != nobody) {
        const DenseCall& out = calls_[removals[value]];
        stays_.push_back({in.invoked, std::min(in.returned, out.returned),
                          std::max(out.invoked, in.invoked), out.returned, in.call, out.call});
      } else if (!in.optional) {
        unclaimed_.push_back(static_cast<std::uint32_t>(stays_.size()));
        stays_.push_back({in.invoked, in.returned, end_, end_, in.call, no_call});
      }
    }
  }

  /// Gives the k-th unclaimed value to the open removal `choice(k)`, if there is such a one.
  template <class Choice>
  void spend_open_removals(const Choice& choice) {
    for (std::size_t k = 0; k < unclaimed_.size(); ++k) {
      Stay& stay = stays_[unclaimed_[k]];
      const std::size_t chosen = choice(k);
      const DenseCall* out =
          chosen < open_removals_.size() ? &calls_[open_removals_[chosen]] : nullptr;
      stay.out_from = out == nullptr ? end_ : std::max(out->invoked, stay.in_from);
      stay.removed_by = out == nullptr ? no_call : out->call;
    }
  }

  MonitorVerdict judge(bool witness);

  // An open removal has no deadline, so it may as well take some unclaimed value. Matching values
  // in the order of entry with removals in the order of invocation frees every moment that any
  // matching frees. In a queue, a value that entered earlier also has to leave earlier, so this
  // matching is as good as any.
  Answer judge_with_open_removals(bool witness) {
    sort_by(open_removals_, end_, [&](std::uint32_t i) { return calls_[i].invoked; });
    sort_by(unclaimed_, end_, [&](std::uint32_t s) { return stays_[s].in_by; });
    const bool exact = discipline_.last_departures == nullptr;
    Column<Moment> due = exact ? Column<Moment>() : discipline_.last_departures(stays_, end_);
    spend_open_removals([](std::size_t k) { return k; });
    if (exact) return judge(witness);
    if (auto failure = place_empties()) return failure;
    return judge_by_urgency(due, witness);
  }

  // Elsewhere the values that are due first get the first open removals, and a pass is a pass. A
  // failure counts only if it remains when the first open removal may take every unclaimed value,
  // or if more values are due by some moment than open removals have been invoked.
  Answer judge_by_urgency(Column<Moment>& due, bool witness) {
    Column<Moment> empty_by(std::size_t{end_} + 1, end_);
    for (const EmptyResult& empty : empties_) {
      const DenseCall& call = calls_[empty.call];
      empty_by[call.invoked] = std::min(empty_by[call.invoked], call.returned);
    }
    spread_least_back(empty_by);
    for (const std::uint32_t s : unclaimed_)
      due[s] = std::min(due[s], empty_by[stays_[s].in_by + 1]);
    sort_by(unclaimed_, std::size_t{end_} + 1, [&](std::uint32_t s) { return due[s]; });
    spend_open_removals([](std::size_t k) { return k; });
    MonitorVerdict matched = judge(witness);
    if (matched.linearizable) return matched;
    const bool overdue = std::any_of(unclaimed_.begin(), unclaimed_.end(),
                                     [&](std::uint32_t s) { return due[s] < stays_[s].out_from; });
    spend_open_removals([](std::size_t) { return 0; });
    MonitorVerdict relaxed = judge(false);
    if (!relaxed.linearizable) return relaxed;
    return overdue ? Answer(matched) : std::nullopt;
  }

  /// Refutes a value that has been taken more often than it can have been put.
  [[nodiscard]] Answer find_shortage(std::uint32_t values) const {
    Column<std::uint32_t> events = indexes(calls_.size());
    std::erase_if(events, [&](std::uint32_t i) {
      return calls_[i].act != Act::put && (calls_[i].act != Act::take || calls_[i].optional);
    });
    sort_by(events, 2 * std::size_t{end_}, [&](std::uint32_t i) {
      return calls_[i].act == Act::put ? 2 * calls_[i].invoked : 2 * calls_[i].returned + 1;
    });
    Column<std::int32_t> copies(values, 0);
    for (const std::uint32_t i : events) {
      const std::uint32_t value = calls_[i].value;
      copies[value] += calls_[i].act == Act::put ? 1 : -1;
      if (copies[value] >= 0) continue;
      std::vector<CallId> suspects;
      for (const std::uint32_t j : events) {
        if (calls_[j].value == value && calls_[j].invoked <= calls_[i].returned) {
          suspects.push_back(calls_[j].call);
        }
      }
      return refuted(std::move(suspects));
    }
    return std::nullopt;
  }

  /// Finds each empty result its moment, or gives a refutation.
  Answer place_empties() {
    if (empties_.empty()) return std::nullopt;
    FreeMoments free(end_);
    for (const Stay& stay : stays_) free.occupy(stay.in_by, stay.out_from);
    for (EmptyResult& empty : empties_) {
      const DenseCall& call = calls_[empty.call];
      empty.at = free.first_from(call.invoked);
      if (empty.at <= call.returned) continue;
      std::vector<CallId> suspects{call.call};
      for (const Stay& stay : stays_) {
        if (present_within(stay, call.invoked, call.returned)) accuse(stay, suspects);
      }
      return refuted(std::move(suspects));
    }
    return std::nullopt;
  }

  /// Each value goes before the first empty result by which it can have left.
  std::vector<CallId> order_of(Column<TimedMove>& moves) {
    if (!empties_.empty()) {
      sort_by(empties_, end_, [](const EmptyResult& empty) { return empty.at; });
      Column<std::uint32_t> empties_before(std::size_t{end_} + 1, 0);
      for (const EmptyResult& empty : empties_) ++empties_before[empty.at + 1];
      std::partial_sum(empties_before.begin(), empties_before.end(), empties_before.begin());
      for (TimedMove& move : moves) move.at = empties_before[stays_[move.move / 2].out_from];
      sort_by(moves, empties_.size() + 1, [](const TimedMove& move) { return move.at; });
    }
    std::vector<CallId> order;
    order.reserve(moves.size() + empties_.size());
    std::size_t placed = 0;
    for (const auto [segment, move] : moves) {
      while (placed < empties_.size() && placed < segment) {
        order.push_back(calls_[empties_[placed++].call].call);
      }
      const Stay& stay = stays_[move / 2];
      order.push_back(move % 2 == 0 ? stay.inserted_by : stay.removed_by);
    }
    while (placed < empties_.size()) order.push_back(calls_[empties_[placed++].call].call);
    return order;
  }

  const Discipline& discipline_;
  std::span<const DenseCall> calls_;
  Moment end_;
  Watch& watch_;
  Column<Stay> stays_;
  Column<std::uint32_t> unclaimed_;  ///< stays whose value no answered call removed
  Column<std::uint32_t> open_removals_;
  Column<EmptyResult> empties_;
};

MonitorVerdict ContainerCheck::judge(bool witness) {
  if (auto failure = place_empties()) return std::move(*failure);
  watch_.require_time();
  Schedule schedule = discipline_.schedule(stays_, end_, witness, watch_);
  if (!schedule.stuck.empty()) {
    std::vector<CallId> suspects;
    for (const std::uint32_t stay : schedule.stuck) accuse(stays_[stay], suspects);
    return refuted(std::move(suspects));
  }
  if (!witness) return {discipline_.monitor, true};
  watch_.require_time();
  return {discipline_.monitor, true, order_of(schedule.moves)};
}

}  // namespace

Answer check_container(const Discipline& discipline, const DenseHistory& dense, bool witness,
                       Watch& watch) {
  return ContainerCheck(discipline, dense, watch).run(dense, witness);
}

}  // namespace plumbline::monitors
