#include "check/views/spare_creations.hpp"

#include <algorithm>
#include <tuple>

namespace plumbline::ess {

SpareCreations::SpareCreations(const History& history, const ViewRules& rules, RowJudge& judge,
                               Meter& meter)
    : history_(history),
      judge_(judge),
      meter_(meter),
      creations_(rules.unanswered_creations),
      matching_(creations_.size()) {
  std::ranges::stable_sort(creations_, {}, [&](CallId call) { return history.invoked[call]; });
}

void SpareCreations::note_holder(ValueId row, std::span<const CallId> partition) {
  const auto place = [&](CallId call) { return std::pair(history_.invoked[call], call); };
  for (const CallId call : partition) {
    if (history_.status[call] != Status::unanswered) continue;
    const auto held = std::ranges::lower_bound(creations_, place(call), {}, place);
    if (held == creations_.end() || *held != call) continue;
    meter_.step(partition.size());
    matching_.give(held - creations_.begin(), takers_.size());
    takers_.push_back({row, entries_of(history_, partition)});
    std::erase(takers_.back().entries, Entry{call, Role::open});
  }
}

RowVerdict SpareCreations::supply(RowCalls& calls, const WrongRead& wrong) {
  RowCalls nearest = calls;
  WrongRead latest = wrong;
  // It may need an earlier creation in place of one that it holds.
  meter_.step(creations_.size());
  for (std::size_t creation = 0; creation < creations_.size(); ++creation) {
    const std::size_t taker = matching_.holder(creation);
    if (taker == Matching::nobody || takers_[taker].row != calls.row) continue;
    matching_.give(creation, Matching::nobody);
    if (const auto verdict = serve(taker, nearest, latest)) return *verdict;
    matching_.give(creation, taker);
  }
  takers_.push_back(calls);
  if (const auto verdict = serve(takers_.size() - 1, nearest, latest)) return *verdict;
  takers_.pop_back();
  calls = std::move(nearest);
  return {.wrong = latest};
}

// An unanswered call can do all that a later one like it can, so where one does not serve, those
// later are not tried.
std::optional<RowVerdict> SpareCreations::serve(std::size_t needy, RowCalls& nearest,
                                                WrongRead& wrong) {
  std::map<std::tuple<std::size_t, ValueId, ValueId>, std::size_t> first_useless;
  const auto fits = [&](std::size_t taker, std::size_t creation) {
    meter_.step();
    const CallId call = creations_[creation];
    const std::tuple likeness(taker, history_.operation[call], history_.input[call]);
    const auto useless = first_useless.find(likeness);
    if (useless != first_useless.end() && useless->second <= creation) return false;
    RowCalls trial = takers_[taker];
    const auto place = std::ranges::lower_bound(trial.entries, call, {}, &Entry::call);
    if (place != trial.entries.end() && place->call == call) return false;
    trial.entries.insert(place, {call, Role::open});
    const RowVerdict verdict = judge_.judge(trial);
    if (verdict.limit) limits_[{taker, creation}] = *verdict.limit;
    if (!verdict.wrong) return true;
    first_useless[likeness] = creation;
    if (taker == needy && matching_.holder(creation) == Matching::nobody &&
        verdict.wrong->read > wrong.read) {
      wrong = *verdict.wrong;
      nearest = std::move(trial);
    }
    return false;
  };
  if (!matching_.serve(needy, fits)) return std::nullopt;
  for (const auto& [pair, limit] : limits_) {
    if (matching_.holder(pair.second) == pair.first) return RowVerdict{.limit = limit};
  }
  return RowVerdict();
}

}  // namespace plumbline::ess
