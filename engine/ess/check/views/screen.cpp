#include "check/views/screen.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace plumbline::ess {

Screen::Screen(const BoundModel& model, const ViewRules& rules, const Reads& reads, Watch& watch)
    : DoubtFinder(rules, reads, watch),
      history_(model.history()),
      tables_meter_(watch, unlimited_steps,
                    [this] {
                      return entries_.capacity() * (sizeof(Entry) + 2 * sizeof(Earliest)) +
                             states_.capacity() * sizeof(StateId);
                    }),
      search_(model, Fidelity::merged, watch) {}

LiveExtent Screen::explore(std::span<const Entry> entries, std::uint64_t quota) {
  if ((extent_.exhaustive || quota <= extent_.steps) && std::ranges::equal(entries, entries_)) {
    return {0, extent_.exhaustive};
  }
  entries_.clear();
  extent_ = search_.run(entries, quota);
  entries_.assign(entries.begin(), entries.end());
  states_.clear();
  for (const LiveConfiguration& configuration : search_.configurations()) {
    if (states_.empty() || states_.back() != configuration.state)
      states_.push_back(configuration.state);
  }
  sort_distinct(states_);
  if (!states_.empty() && visibilities_.size() <= states_.back())
    visibilities_.resize(states_.back() + 1);
  return extent_;
}

// Without a complete order, nothing is explained.
void Screen::add_families(ValueId row, std::vector<QueryId>& out) {
  met_unrecorded_ = false;
  out.resize(states_.empty() ? rules_.queries.size() : 0);
  std::iota(out.begin(), out.end(), 0);
  for (const StateId state : states_) {
    meter_.step();
    rules_.candidates(search_.machine(), state, row, out);
    if (out.size() > 2 * rules_.queries.size()) sort_distinct(out);
  }
}

void Screen::chain_own_writes(ValueId row, QueryId query) {
  const auto client = [&](Deadline own) { return history_.client[search_.call_at(own)]; };
  own_order_.clear();
  for (Deadline own = 0; own < search_.deadlines(); ++own) {
    if (rules_.bearing(search_.call_at(own), query, row) != Bearing::unrelated)
      own_order_.push_back(own);
  }
  std::ranges::sort(own_order_, {}, [&](Deadline own) { return std::pair(client(own), own); });
  previous_own_.assign(search_.deadlines(), no_deadline);
  for (std::size_t i = 1; i < own_order_.size(); ++i) {
    if (client(own_order_[i - 1]) != client(own_order_[i])) continue;
    previous_own_[own_order_[i]] = own_order_[i - 1];
  }
}

void Screen::summarise(ValueId row, QueryId query, RowSummary& out) {
  for (const StateId state : states_) {
    meter_.step();
    visibilities_[state] = rules_.visibility(search_.machine(), state, query, row);
    met_unrecorded_ |= visibilities_[state] > Visibility::either;
  }
  tables_meter_.step(search_.configurations().size() + entries_.size());
  const bool own_writes = rules_.queries[query].read_your_writes;
  passing_.assign(search_.deadlines() + 1, {});
  if (own_writes) {
    holding_early_.assign(search_.deadlines(), {});
    chain_own_writes(row, query);
  }
  for (const LiveConfiguration& configuration : search_.configurations()) {
    const Earliest here = Earliest::in(visibilities_[configuration.state], configuration.ready);
    passing_[configuration.passed].lower_to(here);
    if (!own_writes) continue;
    held_.clear();
    for (const Deadline early : search_.early(configuration)) {
      const Deadline previous = previous_own_[early];
      if (previous == no_deadline || previous < configuration.passed ||
          std::ranges::binary_search(held_, previous)) {
        held_.push_back(early);
        holding_early_[early].lower_to(here);
      }
    }
  }
  out.converged = passing_.back();
  for (std::size_t passed = passing_.size() - 1; passed-- > 0;) {
    passing_[passed].lower_to(passing_[passed + 1]);
  }
  out.any.lower_to(passing_.front());
  if (!own_writes) return;
  // The writes that precede a read are a prefix of its client's, in the order of their deadlines. A
  // configuration holds such a prefix if it has passed the last of them, or holds that one early
  // together with all the others.
  for (const Deadline own : own_order_) {
    const CallId call = search_.call_at(own);
    Earliest after = passing_[own + 1];
    after.lower_to(holding_early_[own]);
    out.add({history_.client[call], history_.returned[call], after});
  }
}

}  // namespace plumbline::ess
