// Searching all unnamed writers with all their candidates as one partition is exact, but costly.
// So each candidate is first tried alone. If the writers are plain unanswered creations, they are
// then matched to the candidates that failed, which keeps those partitions apart.

#include "check/creations.hpp"

#include <algorithm>
#include <unordered_map>

#include "partition/matching.hpp"
#include "search/decide.hpp"

namespace plumbline::ess {
namespace {

/// A candidate that does not pass alone.
struct Taker {
  Candidate candidate;
  std::vector<Entry> entries;
  Instant first_return = never;
  Instant last_return = 0;
  bool violates = true;   ///< otherwise it is only undecided
  bool hopeless = false;  ///< it is a violation even with all the creations
};

class CreationSharer {
 public:
  CreationSharer(const Model& model, Options options, Watch& watch)
      : model_(model),
        history_(model.history()),
        grouping_(model.grouping()),
        writers_(grouping_.unnamed_writers()),
        options_(std::move(options)),
        watch_(watch),
        matching_(writers_.size()) {
    options_.witness = false;
  }

  Grouping run() && {
    Grouping placed = grouping_;
    const bool movable = std::all_of(writers_.begin(), writers_.end(),
                                     [&](CallId writer) { return grouping_.can_be_moved(writer); });
    // A candidate that passes alone may still need a writer to explain a read.
    const bool reads = model_.calls().has_reads();
    if (movable || !reads) find_takers();
    if (movable && match()) {
      move_creations(placed);
      return placed;
    }
    std::vector<Candidate> failed;
    for (const Taker& taker : takers_) {
      if (!taker.hopeless) failed.push_back(taker.candidate);
    }
    placed.join_writers(reads ? grouping_.candidates() : failed);
    return placed;
  }

 private:
  void find_takers() {
    std::unordered_map<ValueId, Candidate> candidates;
    for (const Candidate& one : grouping_.candidates()) candidates.emplace(one.key, one);
    const Partitions partitions = model_.partitions();
    for (std::size_t p = 0; p < partitions.size(); ++p) {
      const auto candidate = candidates.find(partitions.keys[p]);
      if (candidate == candidates.end()) continue;
      Taker taker{candidate->second};
      for (const CallId call : partitions[p]) {
        if (model_.calls().shape(call).anonymous && !grouping_.is_joint(candidate->first)) continue;
        taker.entries.push_back(entry_of(history_, call));
        if (history_.status[call] != Status::ok) continue;
        taker.first_return = std::min(taker.first_return, history_.returned[call]);
        taker.last_return = std::max(taker.last_return, history_.returned[call]);
      }
      const Verdict alone = verdict_with(taker, {});
      taker.violates = alone == Verdict::violation;
      if (alone != Verdict::linearizable) takers_.push_back(std::move(taker));
    }
    std::stable_sort(takers_.begin(), takers_.end(), [](const Taker& a, const Taker& b) {
      return a.violates != b.violates ? a.violates : a.first_return < b.first_return;
    });
  }

  /// All trials share one budget.
  Verdict verdict_with(const Taker& taker, std::span<const CallId> creations) {
    if (gave_out_) return Verdict::unknown;
    std::vector<Entry> entries = taker.entries;
    for (const CallId creation : creations) entries.push_back({creation, Role::open});
    std::sort(entries.begin(), entries.end(), [](Entry a, Entry b) { return a.call < b.call; });
    const Decision decision = decide(model_, entries, options_, watch_);
    if (options_.budget) *options_.budget -= std::min(*options_.budget, decision.steps);
    gave_out_ = decision.limit && decision.limit != Limit::model;
    return decision.verdict;
  }

  /// Returns whether the matching is exact: each taker is served, or no sharing could serve it.
  bool match() {
    Meter meter(watch_);
    const auto fits = [&](std::size_t number, std::size_t creation) {
      const Taker& taker = takers_[number];
      meter.step();
      if (history_.invoked[writers_[creation]] > taker.last_return) return false;
      const Verdict verdict = verdict_with(taker, {&writers_[creation], 1});
      return taker.violates ? verdict != Verdict::violation : verdict == Verdict::linearizable;
    };
    const auto needs_one = [&](std::size_t number) { return takers_[number].candidate.needs_one; };
    bool exact = true;
    for (std::size_t number = 0; number < takers_.size() && !gave_out_; ++number) {
      Taker& taker = takers_[number];
      if (matching_.serve(number, fits) || !taker.violates) continue;
      taker.hopeless = verdict_with(taker, writers_) == Verdict::violation;
      exact &= taker.hopeless ||
               std::all_of(matching_.rivals().begin(), matching_.rivals().end(), needs_one);
    }
    return exact && !gave_out_;
  }

  /// A hopeless subject gets a creation that is left over, so that its real fault is the one
  /// explained. The others stay under the empty key, unless that is a subject, which would have the
  /// use of them for nothing.
  void move_creations(Grouping& placed) {
    const bool empty_is_subject = model_.calls().is_subject(model_.calls().nobody());
    std::size_t hopeless = 0;
    for (std::size_t creation = 0; creation < writers_.size(); ++creation) {
      while (hopeless < takers_.size() && !takers_[hopeless].hopeless) ++hopeless;
      std::size_t holder = matching_.holder(creation);
      if (holder == Matching::nobody && hopeless < takers_.size()) holder = hopeless++;
      if (holder != Matching::nobody) {
        placed.move(writers_[creation], takers_[holder].candidate.key);
      } else if (empty_is_subject) {
        placed.move(writers_[creation], left_out);
      }
    }
  }

  const Model& model_;
  const History& history_;
  const Grouping& grouping_;
  const std::vector<CallId>& writers_;
  Options options_;
  Watch& watch_;
  std::vector<Taker> takers_;
  Matching matching_;
  bool gave_out_ = false;  ///< a trial reached a limit
};

}  // namespace

Grouping place_writers(const Model& model, const Options& options, Watch& watch) {
  return CreationSharer(model, options, watch).run();
}

}  // namespace plumbline::ess
