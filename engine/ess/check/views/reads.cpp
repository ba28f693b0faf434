#include "check/views/reads.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

namespace plumbline::ess {
namespace {

constexpr std::uint32_t no_view = ~std::uint32_t{0};

void finish_series(ReadSeries& series) {
  series.least_from.resize(series.reads.size());
  std::partial_sum(series.reads.rbegin(), series.reads.rend(), series.least_from.rbegin(),
                   [](ReadId a, ReadId b) { return std::min(a, b); });
}

}  // namespace

std::string consistency_of(const ReadableView& view) {
  return view.read_your_writes ? "read_your_writes" : "eventual";
}

Reads::Reads(const History& history, const ViewRules& rules, std::vector<UnjudgedRead>& unjudged)
    : views(rules.views.size()), history_(history), rules_(rules) {
  std::vector<std::uint32_t> view_named(history.values.size(), no_view);
  for (std::uint32_t view = 0; view < rules.views.size(); ++view) {
    if (const auto name = history.values.find(rules.views[view].name)) view_named[*name] = view;
  }
  for (CallId call = 0; call < history.size(); ++call) {
    const std::uint32_t view = view_named[history.operation[call]];
    const bool answered = history.status[call] == Status::ok;
    if (view == no_view) {
      if (history.status[call] == Status::failed) continue;
      writes_stop_ = std::max(writes_stop_, answered ? history.returned[call] : never);
      continue;
    }
    const EssDetail* detail = history.ess ? history.ess->detail(call) : nullptr;
    const ValueId rows = detail != nullptr ? detail->rows : absent;
    const std::string_view reason = !answered ? "the read never answered"
                                    : rows == absent
                                        ? "the read recorded no rows"
                                        : std::string_view(rules.views[view].unjudgeable);
    if (reason.empty()) {
      all.push_back({history.invoked[call], history.returned[call], call, history.client[call],
                     rows, view, false});
    } else {
      unjudged.push_back(unjudged_read(call, view, std::string(reason)));
    }
  }
}

UnjudgedRead Reads::unjudged_read(CallId call, std::size_t view, std::string reason) const {
  return {call, rules_.views[view].name, consistency_of(rules_.views[view]), std::move(reason)};
}

std::size_t Reads::prepare(std::vector<UnjudgedRead>& unjudged) {
  order_reads();
  const std::size_t before = unjudged.size();
  settle(unjudged);
  std::sort(unjudged.begin(), unjudged.end(),
            [](const UnjudgedRead& a, const UnjudgedRead& b) { return a.call < b.call; });
  for (ViewReads& view : views) {
    for (ReadSeries* series : {&view.by_invocation, &view.by_client, &view.settled}) {
      finish_series(*series);
    }
  }
  index_rows();
  return all.size() - (unjudged.size() - before);
}

void Reads::order_reads() {
  for (ReadId read = 0; read < all.size(); ++read) {
    views[all[read].view].by_invocation.reads.push_back(read);
  }
  for (ViewReads& view : views) {
    std::vector<ReadId>& by_invocation = view.by_invocation.reads;
    std::stable_sort(by_invocation.begin(), by_invocation.end(),
                     [&](ReadId a, ReadId b) { return all[a].invoked < all[b].invoked; });
    std::vector<ReadId>& by_client = view.by_client.reads = by_invocation;
    std::stable_sort(by_client.begin(), by_client.end(),
                     [&](ReadId a, ReadId b) { return all[a].client < all[b].client; });
  }
}

void Reads::settle(std::vector<UnjudgedRead>& unjudged) {
  for (std::size_t view = 0; view < views.size(); ++view) {
    if (rules_.views[view].read_your_writes) continue;
    ValueId client = absent;
    std::uint64_t quiet_reads = 0;
    for (const ReadId id : views[view].by_client.reads) {
      Read& read = all[id];
      if (std::exchange(client, read.client) != read.client) quiet_reads = 0;
      std::string reason;
      if (writes_stop_ == never) {
        reason = "before-writes-stop: a command never answered, so it may yet take effect";
      } else if (read.invoked <= writes_stop_) {
        reason = "before-writes-stop: the read was invoked before the last command returned";
      } else if (++quiet_reads <= rules_.settle) {
        reason = fmt::format(
            "before-settle: this is the client's read {} since writes stopped, and the view has {} "
            "to converge",
            quiet_reads, rules_.settle);
      } else {
        read.settled = true;
        views[view].settled.reads.push_back(id);
        continue;
      }
      unjudged.push_back(unjudged_read(read.call, view, std::move(reason)));
    }
  }
}

// A counting sort of all rows by subject.
void Reads::index_rows() {
  const ValuePool& values = history_.values;
  listing_starts_.assign(values.size() + 2, 0);
  for (const Read& read : all) {
    for (const ValueId row : values.items(read.rows)) ++listing_starts_[row + 2];
  }
  std::partial_sum(listing_starts_.begin(), listing_starts_.end(), listing_starts_.begin());
  listings_.resize(listing_starts_.back());
  std::vector<ReadId> last_listed(values.size(), ~ReadId{0});
  for (ReadId read = 0; read < all.size(); ++read) {
    for (const ValueId row : values.items(all[read].rows)) {
      if (std::exchange(last_listed[row], read) == read && !repeat) repeat = {read, row};
      listings_[listing_starts_[row + 1]++] = read;
    }
  }
}

std::size_t Reads::bytes() const {
  return all.size() * (sizeof(Read) + 6 * sizeof(ReadId)) +
         std::span(listing_starts_).size_bytes() + std::span(listings_).size_bytes();
}

}  // namespace plumbline::ess
