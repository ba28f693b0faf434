#include "check/views/doubts.hpp"

#include <algorithm>
#include <utility>

namespace plumbline::ess {

void sort_distinct(std::vector<std::uint32_t>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

Earliest Earliest::in(Visibility visibility, Instant ready) {
  if (visibility > Visibility::either) return {};
  return {visibility == Visibility::shown ? never : ready,
          visibility == Visibility::hidden ? never : ready};
}

void Earliest::lower_to(const Earliest& other) {
  hidden = std::min(hidden, other.hidden);
  shown = std::min(shown, other.shown);
}

Earliest Earliest::seen_after(Instant passed) const {
  return {hidden <= passed ? always : hidden, shown <= passed ? always : shown};
}

void RowSummary::add(OwnWrite write) {
  const bool follows = !own_writes.empty() && own_writes.back().client == write.client;
  const Earliest before = follows ? own_writes.back().earliest : any;
  write.earliest = write.earliest.seen_after(write.returned);
  if (write.earliest != before.seen_after(write.returned)) own_writes.push_back(write);
}

bool RowSummary::explains(const Read& read, bool shown) const {
  if ((read.settled ? converged : any).of(shown) > read.returned) return false;
  const auto later = std::ranges::partition_point(own_writes, [&](const OwnWrite& write) {
    return std::pair(write.client, write.returned) < std::pair(read.client, read.invoked);
  });
  return later == own_writes.begin() || later[-1].client != read.client ||
         later[-1].earliest.of(shown) <= read.returned;
}

DoubtFinder::DoubtFinder(const ViewRules& rules, const Reads& reads, Watch& watch)
    : rules_(rules), reads_(reads), meter_(watch, unlimited_steps, [this] {
        return (families_.capacity() + queries_.capacity() + listing_.capacity()) * sizeof(ReadId) +
               summary_.own_writes.capacity() * sizeof(RowSummary::OwnWrite);
      }) {}

const RowSummary& DoubtFinder::summary_of(ValueId row, QueryId query) {
  summary_.own_writes.clear();
  summary_.any = rules_.has_past(query, row) ? Earliest{always, always} : Earliest();
  summarise(row, query, summary_);
  return summary_;
}

// A read that leaves the row out can be wrong only if it was invoked before the row could be
// hidden, so only those reads are looked at. All but a few of them list it, or are wrong.
template <class Visit>
void DoubtFinder::for_each_omission(ValueId row, QueryId query, const ReadId& end,
                                    const Visit& visit) {
  const std::span<const ReadId> listing = reads_.listing(row);
  const auto walk = [&](const ReadSeries& series, std::size_t at, const auto& goes_on) {
    for (; at < series.reads.size() && goes_on(reads_.all[series.reads[at]]); ++at) {
      if (end <= series.least_from[at]) return;
      meter_.step();
      const ReadId id = series.reads[at];
      if (id < end && !std::ranges::binary_search(listing, id)) visit(id);
    }
  };
  const QueryReads& reads = reads_.queries[query];
  walk(reads.by_invocation, 0,
       [&](const Read& read) { return read.invoked < summary_.any.hidden; });
  walk(reads.settled, 0, [&](const Read&) { return summary_.converged.hidden == never; });
  const std::vector<RowSummary::OwnWrite>& writes = summary_.own_writes;
  for (std::size_t i = 0; i < writes.size(); ++i) {
    const RowSummary::OwnWrite& write = writes[i];
    if (write.earliest.hidden == always) continue;
    const bool last = i + 1 == writes.size() || writes[i + 1].client != write.client;
    const Instant until = std::min(write.earliest.hidden, last ? never : writes[i + 1].returned);
    const std::vector<ReadId>& by_client = reads.by_client.reads;
    const auto from = std::ranges::partition_point(by_client, [&](ReadId id) {
      const Read& read = reads_.all[id];
      return std::pair(read.client, read.invoked) <= std::pair(write.client, write.returned);
    });
    walk(reads.by_client, from - by_client.begin(),
         [&](const Read& read) { return read.client == write.client && read.invoked <= until; });
  }
}

template <class Visit>
void DoubtFinder::for_each_doubt(ValueId row, QueryId query, const ReadId& end,
                                 const Visit& visit) {
  const RowSummary& summary = summary_of(row, query);
  const auto consider = [&](ReadId id, bool shown) {
    if (id < end && !summary.explains(reads_.all[id], shown)) visit(Doubt{id, shown});
  };
  const auto query_of = [&](ReadId id) { return reads_.all[id].query; };
  for (const ReadId id : std::ranges::equal_range(listing_, query, {}, query_of))
    consider(id, true);
  for_each_omission(row, query, end, [&](ReadId id) { consider(id, false); });
}

// Where a family hides the row, so does each member. So only the members of the reads that the
// family does not explain are in doubt. If it has fewer members than such reads, all are taken.
void DoubtFinder::add_members(ValueId row, QueryId family) {
  const std::vector<QueryId>& members = reads_.queries[family].members;
  if (members.size() > 1) {
    const RowSummary& summary = summary_of(row, family);
    auto end = static_cast<ReadId>(reads_.all.size());
    std::size_t omissions = 0;
    for_each_omission(row, family, end, [&](ReadId id) {
      if (!summary.explains(reads_.all[id], false)) queries_.push_back(reads_.all[id].query);
      if (++omissions > members.size()) end = 0;
    });
    if (end > 0) return;
  }
  queries_.insert(queries_.end(), members.begin(), members.end());
}

// A query that never lists the row, and hides it in every state, is right.
void DoubtFinder::list_queries(ValueId row) {
  const auto query_of = [&](ReadId id) { return reads_.all[id].query; };
  listing_.assign(reads_.listing(row).begin(), reads_.listing(row).end());
  if (!std::ranges::is_sorted(listing_, {}, query_of))
    std::ranges::stable_sort(listing_, {}, query_of);
  queries_.clear();
  for (const ReadId id : listing_) {
    if (queries_.empty() || queries_.back() != query_of(id)) queries_.push_back(query_of(id));
  }
  families_.clear();
  add_families(row, families_);
  sort_distinct(families_);
  for (const QueryId family : families_) add_members(row, family);
  meter_.step(listing_.size() + families_.size() + queries_.size());
  sort_distinct(queries_);
}

std::optional<ReadId> DoubtFinder::first_doubt(ValueId row, ReadId from) {
  list_queries(row);
  auto first = static_cast<ReadId>(reads_.all.size());
  for (const QueryId query : queries_) {
    for_each_doubt(row, query, first, [&](Doubt one) {
      if (one.read >= from) first = one.read;
    });
  }
  return first < reads_.all.size() ? std::optional(first) : std::nullopt;
}

std::vector<Doubt> DoubtFinder::first_doubts(ValueId row) {
  list_queries(row);
  std::vector<Doubt> doubts;
  for (const QueryId query : queries_) {
    Doubt first{static_cast<ReadId>(reads_.all.size()), false};
    for_each_doubt(row, query, first.read, [&](Doubt one) { first = one; });
    if (first.read < reads_.all.size()) doubts.push_back(first);
  }
  return doubts;
}

void DoubtFinder::add_doubts(ValueId row, std::vector<Observation>& doubts) {
  list_queries(row);
  for (const QueryId query : queries_) {
    for_each_doubt(row, query, static_cast<ReadId>(reads_.all.size()), [&](Doubt one) {
      doubts.push_back({reads_.all[one.read].call, query, row, one.shown});
    });
  }
}

}  // namespace plumbline::ess
