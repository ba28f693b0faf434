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
  meter.hold(all.size() * (sizeof(Read) + 6 * sizeof(ReadId)) + listed * sizeof(ReadId) +
             history_.values.size() * (sizeof(std::size_t) + sizeof(ReadId)) +
             queries.size() * sizeof(QueryReads));
  order_reads();
  settle(unjudged);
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

void Reads::order_reads() {
  for (ReadId read = 0; read < all.size(); ++read) {
    queries[all[read].query].by_invocation.reads.push_back(read);
  }
  for (QueryReads& query : queries) {
    std::ranges::stable_sort(query.by_invocation.reads, {},
                             [&](ReadId id) { return all[id].invoked; });
    query.by_client.reads = query.by_invocation.reads;
    std::ranges::stable_sort(query.by_client.reads, {}, [&](ReadId id) { return all[id].client; });
  }
}

void Reads::settle(std::vector<UnjudgedRead>& unjudged) {
  const Instant writes_stop = end_of_writes(history_, rules_);
  for (QueryId query = 0; query < queries.size(); ++query) {
    if (rules_.queries[query].read_your_writes) continue;
    ValueId client = absent;
    std::uint64_t quiet_reads = 0;
    for (const ReadId id : queries[query].by_client.reads) {
      Read& read = all[id];
      if (std::exchange(client, read.client) != read.client) quiet_reads = 0;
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
        queries[query].settled.reads.push_back(id);
      }
      if (read.settled || !rules_.queries[query].shortfall.empty()) continue;
      unjudged.push_back(unjudged_read(read.call, query, std::move(reason)));
    }
  }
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
