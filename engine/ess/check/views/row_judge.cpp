#include "check/views/row_judge.hpp"

#include <algorithm>
#include <utility>

#include "check/views/read_search.hpp"

namespace plumbline::ess {

bool RowJudge::explore(std::span<const Entry> entries, std::uint64_t quota) {
  const LiveExtent extent = screen_.explore(entries, std::min(quota, left()));
  steps_ += std::min(extent.steps, left());
  return extent.exhaustive;
}

RowVerdict RowJudge::judge(const RowCalls& calls, ReadId id) {
  const Read& read = reads_.all[id];
  const Query& query = rules_.queries[read.query];
  const bool shown = std::ranges::binary_search(reads_.listing(calls.row), id);
  if (calls.entries.empty()) {
    if (!shown || query.unnamed_rows == Visibility::either) return {};
    if (query.unnamed_rows == Visibility::unsure) return {.limit = Limit::model};
    return {WrongRead{id, shown, Anomaly::future_read}};
  }
  const auto search = [&](Freshness freshness) {
    const Observation observation{read.call, read.query, calls.row, shown};
    Decision decision =
        search_for_read(model_, rules_, calls.entries, observation, freshness, left(), watch_);
    steps_ += decision.steps;
    return decision;
  };
  const Decision decision = search(read.settled             ? Freshness::converged
                                   : query.read_your_writes ? Freshness::own_writes
                                                            : Freshness::any);
  if (decision.verdict != Verdict::violation) return {.limit = decision.limit};
  if (read.settled) return {WrongRead{id, shown, Anomaly::not_converged}};
  const bool stale = query.read_your_writes && search(Freshness::any).verdict != Verdict::violation;
  return {WrongRead{id, shown, stale ? Anomaly::stale_read : Anomaly::future_read}};
}

// A search settles one read, and a longer exploration may pass many. So whenever the searches have
// cost as much as the last exploration, a longer one takes its turn.
RowVerdict RowJudge::judge(const RowCalls& calls) {
  constexpr std::uint64_t growth = 8;
  const std::span<const ReadId> listing = reads_.listing(calls.row);
  const auto next_doubt = [&](ReadId from) -> std::optional<ReadId> {
    if (!calls.entries.empty()) return screen_.first_doubt(calls.row, from);
    const auto next = std::ranges::lower_bound(listing, from);
    return next == listing.end() ? std::nullopt : std::optional(*next);
  };
  std::uint64_t quota = screening_steps_a_call * calls.entries.size();
  bool exhaustive = calls.entries.empty() || explore(calls.entries, quota);
  std::uint64_t explored_at = steps_;
  RowVerdict verdict;
  for (std::optional<ReadId> read = next_doubt(0); read; read = next_doubt(*read + 1)) {
    const RowVerdict one = judge(calls, *read);
    if (one.wrong || (one.limit && one.limit != Limit::model)) return one;
    if (one.limit) verdict = one;
    if (exhaustive || steps_ - explored_at < quota) continue;
    exhaustive = explore(calls.entries, quota *= growth);
    explored_at = steps_;
  }
  return verdict;
}

bool RowJudge::explain_together(std::span<const Entry> entries, std::span<const ValueId> rows) {
  explore(entries, screening_steps_a_call * entries.size());
  std::vector<Observation> doubts;
  Meter meter(watch_, unlimited_steps, [&] { return 2 * doubts.capacity() * sizeof(Observation); });
  for (const ValueId row : rows) {
    screen_.add_doubts(row, doubts);
    meter.look();
  }
  const Decision decision =
      search_for_snapshots(model_, rules_, entries, std::move(doubts), left() / 2, watch_);
  steps_ += decision.steps;
  return decision.verdict == Verdict::linearizable;
}

}  // namespace plumbline::ess
