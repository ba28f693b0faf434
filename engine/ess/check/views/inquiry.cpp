#include "check/views/inquiry.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace plumbline::ess {
namespace {

Case with_creation(Case one, CallId creation) {
  const auto place = std::partition_point(one.entries.begin(), one.entries.end(),
                                          [&](Entry entry) { return entry.call < creation; });
  one.entries.insert(place, {creation, Role::open});
  return one;
}

Case without_creation(Case one, CallId creation) {
  std::erase(one.entries, Entry{creation, Role::open});
  return one;
}

}  // namespace

// More configurations can only explain more reads. So a case is closed as soon as those found
// explain all, and a misread stands only after an exhaustive search of the possible steps.
Finding Inquiry::decide(const Case& one, std::optional<ReadId> read) {
  constexpr std::uint64_t growth = 8;
  LiveSearch::Steps steps = LiveSearch::Steps::certain;
  std::uint64_t quota = growth * first_steps_a_call * (one.entries.size() + 1);
  while (true) {
    const std::uint64_t left = budget_ - steps_;
    const LiveExtent extent = survey_.explore(one.entries, steps, std::min(quota, left));
    steps_ += std::min(extent.steps, left);
    const std::optional<Misread> misread =
        read ? survey_.misread(one.subject, *read) : survey_.first_misread(one.subject);
    const bool certain = steps == LiveSearch::Steps::certain;
    if (!misread) return certain ? Finding() : Finding{.limit = Limit::model};
    if (!extent.exhaustive) {
      if (quota >= left) return {.limit = Limit::budget};
      quota *= growth;
    } else if (certain && (extent.met_possible || survey_.met_unsure())) {
      steps = LiveSearch::Steps::possible;
    } else {
      return {.misread = misread};
    }
  }
}

LostCreations::LostCreations(const History& history, const Partitions& partitions,
                             const ViewRules& rules, Inquiry& inquiry)
    : history_(history), inquiry_(inquiry) {
  std::vector<CallId> calls = rules.lost_creations;
  std::stable_sort(calls.begin(), calls.end(),
                   [&](CallId a, CallId b) { return history.invoked[a] < history.invoked[b]; });
  std::unordered_map<CallId, std::size_t> position;
  for (const CallId call : calls) {
    position[call] = creations_.size();
    creations_.push_back({call});
  }
  for (std::size_t p = 0; p < partitions.size() && !calls.empty(); ++p) {
    if (!rules.empty_is_subject && history.values.text(partitions.keys[p]).empty()) continue;
    for (const CallId call : partitions[p]) {
      if (history.status[call] != Status::unanswered || !position.contains(call)) continue;
      creations_[position[call]].holder =
          without_creation({partitions.keys[p], entries_of(history, partitions[p])}, call);
    }
  }
}

Finding LostCreations::supply(Case& needy, const Misread& misread) {
  Case nearest = needy;
  Misread latest = misread;
  // It may need an earlier creation in place of one that it holds.
  for (Creation& own : creations_) {
    if (!own.holder || own.holder->subject != needy.subject) continue;
    const Case released = *std::exchange(own.holder, std::nullopt);
    if (const auto finding = augment(released, nearest, latest)) return *finding;
    own.holder = released;
  }
  if (const auto finding = augment(needy, nearest, latest)) return *finding;
  needy = std::move(nearest);
  return {.misread = latest};
}

// A breadth-first search from the needy subject, through creations that would serve and their
// holders, to a spare one. An unanswered call can do all that a later one like it can, so where one
// does not serve, those later are not tried.
std::optional<Finding> LostCreations::augment(const Case& needy, Case& nearest, Misread& misread) {
  constexpr std::size_t root = ~std::size_t{0};
  struct Link {
    std::size_t from;  ///< the creation whose holder would take this one
    std::optional<Limit> limit;
  };
  std::unordered_map<std::size_t, Link> links;
  std::vector<std::size_t> queue = {root};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::size_t from = queue[next];
    const Case& taker = from == root ? needy : *creations_[from].holder;
    for (const bool spare : {true, false}) {
      std::set<std::pair<ValueId, ValueId>> useless;
      for (std::size_t i = 0; i < creations_.size(); ++i) {
        const auto& [call, holder] = creations_[i];
        if (holder.has_value() == spare || links.contains(i)) continue;
        const std::pair likeness(history_.operation[call], history_.input[call]);
        if (useless.contains(likeness) || (holder && holder->subject == taker.subject)) continue;
        Case trial = with_creation(taker, call);
        const Finding finding = inquiry_.decide(trial);
        if (finding.misread) {
          useless.insert(likeness);
          if (from != root || !spare || finding.misread->read <= misread.read) continue;
          misread = *finding.misread;
          nearest = std::move(trial);
          continue;
        }
        links[i] = {from, finding.limit};
        queue.push_back(i);
        if (!spare) continue;
        Finding outcome;
        for (std::size_t at = i; at != root; at = links[at].from) {
          const Link& link = links[at];
          creations_[at].holder = link.from == root ? needy : *creations_[link.from].holder;
          if (link.limit) outcome.limit = link.limit;
        }
        return outcome;
      }
    }
  }
  return std::nullopt;
}

}  // namespace plumbline::ess
