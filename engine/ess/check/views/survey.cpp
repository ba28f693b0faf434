#include "check/views/survey.hpp"

#include <algorithm>
#include <utility>

namespace plumbline::ess {

void Survey::Earliest::lower_to(const Earliest& other) {
  hidden = std::min(hidden, other.hidden);
  shown = std::min(shown, other.shown);
}

Survey::Earliest Survey::Earliest::seen_after(Instant passed) const {
  return {hidden <= passed ? always : hidden, shown <= passed ? always : shown};
}

Survey::Survey(const BoundModel& model, const ViewRules& rules, const Reads& reads, Watch& watch)
    : history_(model.history()),
      rules_(rules),
      reads_(reads),
      watch_(watch),
      search_(model, Fidelity::merged, watch) {}

LiveExtent Survey::explore(std::span<const Entry> entries, LiveSearch::Steps steps,
                           std::uint64_t quota) {
  const bool covered = steps == steps_ && (extent_.exhaustive || quota <= extent_.steps) &&
                       std::equal(entries.begin(), entries.end(), entries_.begin(), entries_.end());
  if (covered) return {0, extent_.exhaustive, extent_.met_possible};
  entries_.clear();
  extent_ = {};
  if (!entries.empty()) extent_ = search_.run(entries, steps, quota);
  entries_.assign(entries.begin(), entries.end());
  steps_ = steps;
  return extent_;
}

Survey::Earliest Survey::earliest_in(const LiveConfiguration& configuration, ValueId subject,
                                     std::size_t view) {
  if (sights_.size() <= configuration.state) sights_.resize(configuration.state + 1);
  KnownSight& known = sights_[configuration.state];
  if (known.round != round_) {
    known = {round_, rules_.sight(search_.machine(), configuration.state, view, subject)};
    met_unsure_ |= known.sight == Sight::unsure;
  }
  if (known.sight == Sight::unsure && steps_ == LiveSearch::Steps::certain) return {};
  return {known.sight == Sight::shown ? never : configuration.ready,
          known.sight == Sight::hidden ? never : configuration.ready};
}

void Survey::chain_own_writes(ValueId subject) {
  const auto client = [&](Deadline own) { return history_.client[search_.call_at(own)]; };
  own_order_.clear();
  for (Deadline own = 0; own < search_.deadlines(); ++own) {
    const ValueId key = rules_.subject_of(history_, search_.call_at(own));
    const bool unnamed =
        rules_.subjects.empty() ? history_.values.text(key).empty() : key == absent;
    if (rules_.crosses_rows || key == subject || unnamed) {
      own_order_.push_back(own);
    }
  }
  std::sort(own_order_.begin(), own_order_.end(), [&](Deadline a, Deadline b) {
    return std::pair(client(a), a) < std::pair(client(b), b);
  });
  previous_own_.assign(search_.deadlines(), no_deadline);
  for (std::size_t i = 1; i < own_order_.size(); ++i) {
    if (client(own_order_[i - 1]) != client(own_order_[i])) continue;
    previous_own_[own_order_[i]] = own_order_[i - 1];
  }
}

void Survey::summarise(ValueId subject, std::size_t view) {
  own_writes_.clear();
  if (entries_.empty()) {
    any_ = complete_ = {always, rules_.views[view].strangers == Sight::either ? always : never};
    return;
  }
  ++round_;
  work_since_poll_ += search_.configurations().size() + entries_.size();
  if (work_since_poll_ > 100'000) {
    work_since_poll_ = 0;
    watch_.require_time();
  }
  const bool own_writes = rules_.views[view].read_your_writes;
  passing_.assign(search_.deadlines() + 1, {});
  if (own_writes) {
    holding_early_.assign(search_.deadlines(), {});
    chain_own_writes(subject);
  }
  for (const LiveConfiguration& configuration : search_.configurations()) {
    const Earliest here = earliest_in(configuration, subject, view);
    passing_[configuration.passed].lower_to(here);
    if (!own_writes) continue;
    held_.clear();
    for (const Deadline early : search_.early(configuration)) {
      const Deadline previous = previous_own_[early];
      if (previous == no_deadline || previous < configuration.passed ||
          std::binary_search(held_.begin(), held_.end(), previous)) {
        held_.push_back(early);
        holding_early_[early].lower_to(here);
      }
    }
  }
  complete_ = passing_.back();
  for (std::size_t passed = passing_.size() - 1; passed-- > 0;) {
    passing_[passed].lower_to(passing_[passed + 1]);
  }
  any_ = passing_.front();
  if (own_writes) summarise_own_writes();
}

// The writes that precede a read are a prefix of its client's, in the order of their deadlines. A
// configuration holds such a prefix if it has passed the last of them, or holds that one early
// together with all the others.
void Survey::summarise_own_writes() {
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

std::optional<Misread> Survey::judge(ReadId id, bool shown) const {
  const Read& read = reads_.all[id];
  if (read.settled) {
    if (complete_.of(shown) != never) return std::nullopt;
    return Misread{id, shown, Anomaly::not_converged};
  }
  if (any_.of(shown) > read.returned) return Misread{id, shown, Anomaly::future_read};
  const auto later =
      std::partition_point(own_writes_.begin(), own_writes_.end(), [&](const OwnWrite& write) {
        return std::pair(write.client, write.returned) < std::pair(read.client, read.invoked);
      });
  if (later == own_writes_.begin()) return std::nullopt;
  const OwnWrite& last = later[-1];
  if (last.client != read.client || last.earliest.of(shown) <= read.returned) return std::nullopt;
  return Misread{id, shown, Anomaly::stale_read};
}

// A read that leaves the subject out can be wrong only if it was invoked before the subject could
// be hidden, so only those reads are looked at. All but a few of them list it, or are wrong.
void Survey::judge_view(std::span<const ReadId> listing, std::size_t view,
                        std::optional<Misread>& first) const {
  const auto consider = [&](ReadId id, bool shown) {
    if (first && first->read <= id) return;
    if (const std::optional<Misread> wrong = judge(id, shown)) first = wrong;
  };
  const auto consider_omissions = [&](const ReadSeries& series, std::size_t at,
                                      const auto& goes_on) {
    for (; at < series.reads.size() && goes_on(reads_.all[series.reads[at]]); ++at) {
      if (first && first->read <= series.least_from[at]) return;
      const ReadId id = series.reads[at];
      if (!std::binary_search(listing.begin(), listing.end(), id)) consider(id, false);
    }
  };
  for (const ReadId id : listing) {
    if (reads_.all[id].view == view) consider(id, true);
  }
  const ViewReads& reads = reads_.views[view];
  consider_omissions(reads.by_invocation, 0,
                     [&](const Read& read) { return read.invoked < any_.hidden; });
  consider_omissions(reads.settled, 0, [&](const Read&) { return complete_.hidden == never; });
  for (std::size_t i = 0; i < own_writes_.size(); ++i) {
    const OwnWrite& write = own_writes_[i];
    if (write.earliest.hidden == always) continue;
    const bool last = i + 1 == own_writes_.size() || own_writes_[i + 1].client != write.client;
    const Instant until =
        std::min(write.earliest.hidden, last ? never : own_writes_[i + 1].returned);
    const std::vector<ReadId>& by_client = reads.by_client.reads;
    const auto from = std::partition_point(by_client.begin(), by_client.end(), [&](ReadId id) {
      const Read& read = reads_.all[id];
      return std::pair(read.client, read.invoked) <= std::pair(write.client, write.returned);
    });
    consider_omissions(reads.by_client, from - by_client.begin(), [&](const Read& read) {
      return read.client == write.client && read.invoked <= until;
    });
  }
}

std::optional<Misread> Survey::first_misread(ValueId subject) {
  met_unsure_ = false;
  std::optional<Misread> first;
  for (std::size_t view = 0; view < reads_.views.size(); ++view) {
    if (reads_.views[view].by_invocation.reads.empty()) continue;
    summarise(subject, view);
    judge_view(reads_.listing(subject), view, first);
  }
  return first;
}

void Survey::add_unexplained(ValueId subject, std::vector<Sighting>& sightings) {
  const std::span<const ReadId> listing = reads_.listing(subject);
  for (std::size_t view = 0; view < reads_.views.size(); ++view) {
    const std::vector<ReadId>& reads = reads_.views[view].by_invocation.reads;
    if (reads.empty()) continue;
    work_since_poll_ += reads.size();
    summarise(subject, view);
    for (const ReadId id : reads) {
      const bool shown = std::binary_search(listing.begin(), listing.end(), id);
      if (judge(id, shown)) sightings.push_back({reads_.all[id].call, view, subject, shown});
    }
  }
}

std::optional<Misread> Survey::misread(ValueId subject, ReadId read) {
  met_unsure_ = false;
  summarise(subject, reads_.all[read].view);
  const std::span<const ReadId> listing = reads_.listing(subject);
  return judge(read, std::binary_search(listing.begin(), listing.end(), read));
}

}  // namespace plumbline::ess
