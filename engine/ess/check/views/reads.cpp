#include "check/views/reads.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

namespace plumbline::ess {
namespace {

/// The last instant at which a command returned, or one that never did was invoked. Such a call may
/// take effect later still, but a view that lags behind only that call is right.
Instant end_of_writes(const History& history, const ViewRules& rules) {
  Instant end = std::numeric_limits<Instant>::min();
  auto read = rules.reads.begin();
  for (CallId call = 0; call < history.size(); ++call) {
    if (read != rules.reads.end() && read->call == call) {
      ++read;
    } else if (history.status[call] != Status::failed) {
      const bool answered = history.status[call] == Status::ok;
      end = std::max(end, answered ? history.returned[call] : history.invoked[call]);
    }
  }
  return end;
}

}  // namespace

Reads::Reads(const History& history, const ViewRules& rules, std::vector<UnjudgedRead>& unjudged)
    : queries(rules.queries.size()), history_(history), rules_(rules) {
  for (const auto& [call, query, rows] : rules.reads) {
    const bool answered = history.status[call] == Status::ok;
    const std::string_view reason = !answered ? "the read never answered"
                                    : !rows   ? "the read recorded no rows"
                                              : std::string_view(rules.queries[query].shortfall);
    if (!reason.empty()) unjudged.push_back(unjudged_read(call, query, std::string(reason)));
    if (!answered || !rows || !rules.queries[query].lists_rows) continue;
    all.push_back({history.invoked[call], history.returned[call], call, history.client[call], query,
                   false, *rows});
  }
}

UnjudgedRead Reads::unjudged_read(CallId call, QueryId query, std::string reason) const {
  const Query& asked = rules_.queries[query];
  return {call, asked.view, consistency_of(asked), std::move(reason)};
}

void Reads::prepare(std::vector<UnjudgedRead>& unjudged, Meter& meter) {
  std::size_t listed = 0;
  for (const Read& read : all) listed += read.rows.size();
  meter.hold(all.size() * (sizeof(Read) + 14 * sizeof(ReadId)) + listed * sizeof(ReadId) +
             history_.values.size() * (sizeof(std::size_t) + sizeof(ReadId)) +
             queries.size() * sizeof(QueryReads));
  order_reads(unjudged);
  std::ranges::sort(unjudged, {}, &UnjudgedRead::call);
  for (QueryReads& query : queries) {
    for (ReadSeries* series : {&query.by_invocation, &query.by_client, &query.settled}) {
      series->least_from.resize(series->reads.size());
      std::partial_sum(series->reads.rbegin(), series->reads.rend(), series->least_from.rbegin(),
                       [](ReadId a, ReadId b) { return std::min(a, b); });
    }
  }
  index_rows(meter);
}

void Reads::order_reads(std::vector<UnjudgedRead>& unjudged) {
  std::vector<ReadId> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  const auto append_to = [&](ReadSeries QueryReads::* series) {
    for (const ReadId id : order) {
      const QueryId query = all[id].query;
      (queries[query].*series).reads.push_back(id);
      if (const auto family = rules_.queries[query].family)
        (queries[*family].*series).reads.push_back(id);
    }
  };
  std::ranges::stable_sort(order, {}, [&](ReadId id) { return all[id].invoked; });
  append_to(&QueryReads::by_invocation);
  std::ranges::stable_sort(order, {}, [&](ReadId id) { return all[id].client; });
  append_to(&QueryReads::by_client);
  std::erase_if(order, [&](ReadId id) { return rules_.queries[all[id].query].read_your_writes; });
  eventual_ = order;
  settle(unjudged);
  std::erase_if(order, [&](ReadId id) { return !all[id].settled; });
  append_to(&QueryReads::settled);
  for (QueryId query = 0; query < queries.size(); ++query) {
    const std::vector<ReadId>& reads = queries[query].by_invocation.reads;
    if (!reads.empty() && all[reads[0]].query == query)
      queries[rules_.queries[query].family.value_or(query)].members.push_back(query);
  }
}

// A client's reads of a view count together, whatever their parameters.
void Reads::settle(std::vector<UnjudgedRead>& unjudged) {
  const auto view_of = [&](ReadId id) -> std::string_view {
    return rules_.queries[all[id].query].view;
  };
  std::ranges::stable_sort(eventual_, {}, view_of);
  const Instant writes_stop = end_of_writes(history_, rules_);
  std::pair<std::string_view, ValueId> reader("", absent);
  std::uint64_t quiet_reads = 0;
  for (const ReadId id : eventual_) {
    Read& read = all[id];
    if (const std::pair now(view_of(id), read.client); std::exchange(reader, now) != now)
      quiet_reads = 0;
    std::string reason;
    if (read.invoked <= writes_stop) {
      reason = "before-writes-stop: the read was invoked before the last command returned";
    } else if (++quiet_reads <= rules_.settle) {
      reason = fmt::format(
          "before-settle: this is the client's read {} since writes stopped, and the view has {} "
          "to converge",
          quiet_reads, rules_.settle);
    } else {
      read.settled = true;
    }
    if (read.settled || !rules_.queries[read.query].shortfall.empty()) continue;
    unjudged.push_back(unjudged_read(read.call, read.query, std::move(reason)));
  }
}

std::span<const ReadId> Reads::settling(ReadId settled) const {
  const auto place = std::ranges::find(eventual_, settled);
  return {place - static_cast<std::ptrdiff_t>(rules_.settle), place};
}

// This is a counting sort of the reads by the rows that they list.
void Reads::index_rows(Meter& meter) {
  listing_starts_.assign(history_.values.size() + 2, 0);
  for (const Read& read : all) {
    meter.step(read.rows.size());
    for (const ValueId row : read.rows) ++listing_starts_[row + 2];
  }
  std::partial_sum(listing_starts_.begin(), listing_starts_.end(), listing_starts_.begin());
  listings_.resize(listing_starts_.back());
  std::vector<ReadId> last_listed(history_.values.size(), ~ReadId{0});
  for (ReadId read = 0; read < all.size(); ++read) {
    meter.step(all[read].rows.size());
    for (const ValueId row : all[read].rows) {
      if (std::exchange(last_listed[row], read) == read && !duplicate) duplicate = {read, row};
      listings_[listing_starts_[row + 1]++] = read;
    }
  }
}

}  // namespace plumbline::ess
