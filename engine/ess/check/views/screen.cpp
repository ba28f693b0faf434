#include "check/views/screen.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace plumbline::ess {
namespace {

void sort_distinct(std::vector<std::uint32_t>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

}  // namespace

void Screen::Earliest::lower_to(const Earliest& other) {
  hidden = std::min(hidden, other.hidden);
  shown = std::min(shown, other.shown);
}

Screen::Earliest Screen::Earliest::seen_after(Instant passed) const {
  return {hidden <= passed ? always : hidden, shown <= passed ? always : shown};
}

Screen::Screen(const BoundModel& model, const ViewRules& rules, const Reads& reads, Watch& watch)
    : history_(model.history()),
      rules_(rules),
      reads_(reads),
      meter_(watch, unlimited_steps,
             [this] {
               return entries_.capacity() *
                          (sizeof(Entry) + 2 * sizeof(Earliest) + sizeof(OwnWrite)) +
                      (states_.capacity() + listing_.capacity()) * sizeof(ReadId);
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

// A query that never lists the row, and hides it in every state of a complete order, is right.
void Screen::list_queries(ValueId row) {
  const auto query_of = [&](ReadId id) { return reads_.all[id].query; };
  listing_.assign(reads_.listing(row).begin(), reads_.listing(row).end());
  if (!std::ranges::is_sorted(listing_, {}, query_of))
    std::ranges::stable_sort(listing_, {}, query_of);
  queries_.resize(states_.empty() ? rules_.queries.size() : 0);
  std::iota(queries_.begin(), queries_.end(), 0);
  for (const ReadId id : listing_) {
    if (queries_.empty() || queries_.back() != query_of(id)) queries_.push_back(query_of(id));
  }
  for (const StateId state : states_) {
    meter_.step();
    rules_.candidates(search_.machine(), state, row, queries_);
    if (queries_.size() > 2 * rules_.queries.size()) sort_distinct(queries_);
  }
  meter_.step(listing_.size() + queries_.size());
  sort_distinct(queries_);
  std::erase_if(queries_,
                [&](QueryId query) { return reads_.queries[query].by_invocation.reads.empty(); });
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

void Screen::summarise(ValueId row, QueryId query) {
  for (const StateId state : states_) {
    meter_.step();
    visibilities_[state] = rules_.visibility(search_.machine(), state, query, row);
    met_unrecorded_ |= visibilities_[state] > Visibility::either;
  }
  meter_.step(search_.configurations().size() + entries_.size());
  const bool own_writes = rules_.queries[query].read_your_writes;
  own_writes_.clear();
  passing_.assign(search_.deadlines() + 1, {});
  if (own_writes) {
    holding_early_.assign(search_.deadlines(), {});
    chain_own_writes(row, query);
  }
  for (const LiveConfiguration& configuration : search_.configurations()) {
    const Visibility visibility = visibilities_[configuration.state];
    if (visibility > Visibility::either) continue;
    const Earliest here = {visibility == Visibility::shown ? never : configuration.ready,
                           visibility == Visibility::hidden ? never : configuration.ready};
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
  converged_ = passing_.back();
  for (std::size_t passed = passing_.size() - 1; passed-- > 0;) {
    passing_[passed].lower_to(passing_[passed + 1]);
  }
  any_ = passing_.front();
  if (own_writes) summarise_own_writes();
}

// The writes that precede a read are a prefix of its client's, in the order of their deadlines. A
// configuration holds such a prefix if it has passed the last of them, or holds that one early
// together with all the others.
void Screen::summarise_own_writes() {
  Earliest before;
  for (const Deadline own : own_order_) {
    if (previous_own_[own] == no_deadline) before = any_;
    const CallId call = search_.call_at(own);
    const Instant returned = history_.returned[call];
    Earliest after = passing_[own + 1];
    after.lower_to(holding_early_[own]);
    after = after.seen_after(returned);
    if (after != before.seen_after(returned)) {
      own_writes_.push_back({history_.client[call], returned, after});
    }
    before = after;
  }
}

bool Screen::explains(const Read& read, bool shown) const {
  if ((read.settled ? converged_ : any_).of(shown) > read.returned) return false;
  const auto later = std::ranges::partition_point(own_writes_, [&](const OwnWrite& write) {
    return std::pair(write.client, write.returned) < std::pair(read.client, read.invoked);
  });
  return later == own_writes_.begin() || later[-1].client != read.client ||
         later[-1].earliest.of(shown) <= read.returned;
}

// A read that leaves the row out can be wrong only if it was invoked before the row could be
// hidden, so only those reads are looked at. All but a few of them list it, or are wrong.
template <class Doubt>
void Screen::scan(ValueId row, QueryId query, const ReadId& end, const Doubt& doubt) {
  summarise(row, query);
  const std::span<const ReadId> listing = std::ranges::equal_range(
      listing_, query, {}, [&](ReadId id) { return reads_.all[id].query; });
  const auto consider = [&](ReadId id, bool shown) {
    if (id < end && !explains(reads_.all[id], shown)) doubt(id, shown);
  };
  const auto consider_omissions = [&](const ReadSeries& series, std::size_t at,
                                      const auto& goes_on) {
    for (; at < series.reads.size() && goes_on(reads_.all[series.reads[at]]); ++at) {
      if (end <= series.least_from[at]) return;
      meter_.step();
      if (!std::ranges::binary_search(listing, series.reads[at])) consider(series.reads[at], false);
    }
  };
  for (const ReadId id : listing) consider(id, true);
  const QueryReads& reads = reads_.queries[query];
  consider_omissions(reads.by_invocation, 0,
                     [&](const Read& read) { return read.invoked < any_.hidden; });
  consider_omissions(reads.settled, 0, [&](const Read&) { return converged_.hidden == never; });
  for (std::size_t i = 0; i < own_writes_.size(); ++i) {
    const OwnWrite& write = own_writes_[i];
    if (write.earliest.hidden == always) continue;
    const bool last = i + 1 == own_writes_.size() || own_writes_[i + 1].client != write.client;
    const Instant until =
        std::min(write.earliest.hidden, last ? never : own_writes_[i + 1].returned);
    const std::vector<ReadId>& by_client = reads.by_client.reads;
    const auto from = std::ranges::partition_point(by_client, [&](ReadId id) {
      const Read& read = reads_.all[id];
      return std::pair(read.client, read.invoked) <= std::pair(write.client, write.returned);
    });
    consider_omissions(reads.by_client, from - by_client.begin(), [&](const Read& read) {
      return read.client == write.client && read.invoked <= until;
    });
  }
}

std::optional<ReadId> Screen::first_doubt(ValueId row, ReadId from) {
  met_unrecorded_ = false;
  list_queries(row);
  auto first = static_cast<ReadId>(reads_.all.size());
  for (const QueryId query : queries_) {
    scan(row, query, first, [&](ReadId id, bool /*shown*/) { first = id >= from ? id : first; });
  }
  return first < reads_.all.size() ? std::optional(first) : std::nullopt;
}

void Screen::add_doubts(ValueId row, std::vector<Observation>& doubts) {
  list_queries(row);
  for (const QueryId query : queries_) {
    scan(row, query, static_cast<ReadId>(reads_.all.size()), [&](ReadId id, bool shown) {
      doubts.push_back({reads_.all[id].call, query, row, shown});
    });
  }
}

}  // namespace plumbline::ess
