// A creation that never answered is recorded without the identity that it made, and may explain one
// subject that appears later. Searching all such calls and subjects as one partition is exact, and
// is the last resort. A matching of subjects to lost creations keeps their partitions apart.

#include "check/creations.hpp"

#include <algorithm>
#include <map>

#include "search/decide.hpp"

namespace plumbline::ess {
namespace {

constexpr std::size_t unmatched = ~std::size_t{0};
/// The steps of one trial of a joint partition. It often needs several donors, and proving that
/// none alone will do costs far more than searching it with all of them.
constexpr std::uint64_t joint_trial_steps = 4096;
constexpr std::uint64_t joint_trial_steps_a_call = 2;

class DonorMatcher {
 public:
  DonorMatcher(Model& model, const std::vector<CallId>& donors, const Options& options,
               Watch& watch)
      : model_(model),
        calls_(model.calls()),
        history_(model.history()),
        grouping_(model.grouping()),
        options_(options),
        watch_(watch),
        donated_(model.system().entities.size()) {
    options_.witness = false;
    for (const CallId donor : donors) {
      const std::vector<Address>& addresses = calls_.naming(calls_.shape(donor).command).addresses;
      if (grouping_.is_whole(addresses[0].entity)) continue;
      for (const Address& address : addresses) donated_[address.entity] = true;
      (is_lost_creation(model, donor) ? lost_ : others_).push_back(donor);
      any_subject_may_need_ |= static_cast<bool>(calls_.command(donor).subject);
    }
    std::stable_sort(lost_.begin(), lost_.end(),
                     [&](CallId a, CallId b) { return history_.invoked[a] < history_.invoked[b]; });
    holders_.resize(lost_.size(), unmatched);
  }

  void run() {
    if (lost_.empty() && others_.empty()) return;
    find_needy();
    bool exact = true;
    for (std::size_t i = 0; i < needy_.size() && !gave_out_ && !too_hard_; ++i) {
      std::vector<bool> visited(lost_.size());
      Needy& subject = needy_[i];
      if (take_free_donor(i, visited) || !subject.violates) continue;
      subject.hopeless = others_.empty() && verdict_with(subject, lost_) == Verdict::violation;
      if (subject.hopeless || reassign(i, visited)) continue;
      exact &= others_.empty() && !subject.removable && each_needs_one(visited);
    }
    if (!exact || gave_out_ || too_hard_) return join_all();
    move_matched();
  }

  void join_candidates(const std::unordered_map<ValueId, Instant>& listed, Index entity) {
    const Partitions partitions = model_.partitions();
    for (std::size_t p = 0; p < partitions.size(); ++p) {
      Needy subject{.key = partitions.keys[p]};
      const auto made = [&](CallId call) {
        const Index outcome = calls_.shape(call).outcome;
        return outcome != none && creates(calls_.command(call).outcomes[outcome], entity);
      };
      const bool uncreated = listed.contains(subject.key) &&
                             std::none_of(partitions[p].begin(), partitions[p].end(), made);
      if (uncreated || may_need(subject.key, partitions[p], subject))
        needy_.push_back(std::move(subject));
    }
    join_all();
  }

 private:
  struct Needy {
    ValueId key;
    std::vector<Entry> entries;
    Instant first_return = never;
    Instant last_return = 0;
    bool violates = true;    ///< otherwise, it is undetermined without a donor
    bool removable = false;  ///< it may need several
    bool hopeless = false;   ///< it is a violation even with all of them
  };

  /// Whether a donor could help some calls at all.
  bool may_need(ValueId key, std::span<const CallId> partition, Needy& subject) const {
    const System& system = model_.system();
    std::vector<Index> wanted;
    std::vector<Index> created;
    for (const CallId call : partition) {
      const CallShape& shape = calls_.shape(call);
      for (const Address& address : calls_.naming(shape.command).addresses) {
        if (!donated_[address.entity] || shape.anonymous) continue;
        const bool made = shape.outcome != none &&
                          creates(calls_.command(call).outcomes[shape.outcome], address.entity);
        std::vector<Index>& list = made ? created : wanted;
        if (std::count(list.begin(), list.end(), address.entity) == 0)
          list.push_back(address.entity);
        subject.removable |= may_answer(
            system, shape, [&](const Outcome& one) { return removes(one, address.entity); });
      }
    }
    subject.removable |= grouping_.is_joint(key) || model_.relevance(Fidelity::merged).any_fires ||
                         wanted.size() > 1;
    return subject.removable || (any_subject_may_need_ && !wanted.empty()) ||
           (!wanted.empty() && std::count(created.begin(), created.end(), wanted[0]) == 0);
  }

  void find_needy() {
    const Partitions partitions = model_.partitions();
    for (std::size_t p = 0; p < partitions.size(); ++p) {
      Needy subject{.key = partitions.keys[p]};
      if (!may_need(subject.key, partitions[p], subject)) continue;
      for (const CallId call : partitions[p]) {
        if (calls_.shape(call).anonymous && !grouping_.is_joint(subject.key)) continue;
        subject.entries.push_back(entry_of(history_, call));
        if (history_.status[call] != Status::ok) continue;
        subject.first_return = std::min(subject.first_return, history_.returned[call]);
        subject.last_return = std::max(subject.last_return, history_.returned[call]);
      }
      const Verdict alone = verdict_with(subject, {});
      subject.violates = alone == Verdict::violation;
      if (alone != Verdict::linearizable) needy_.push_back(std::move(subject));
    }
    std::stable_sort(needy_.begin(), needy_.end(), [](const Needy& a, const Needy& b) {
      return a.violates != b.violates ? a.violates : a.first_return < b.first_return;
    });
  }

  /// All trials share one budget.
  Verdict verdict_with(const Needy& subject, std::span<const CallId> donors) {
    if (gave_out_ || (too_hard_ && !donors.empty())) return Verdict::unknown;
    std::vector<Entry> entries = subject.entries;
    for (const CallId donor : donors) entries.push_back({donor, Role::open});
    std::sort(entries.begin(), entries.end(), [](Entry a, Entry b) { return a.call < b.call; });
    Options trial = options_;
    const std::uint64_t quota = joint_trial_steps + joint_trial_steps_a_call * entries.size();
    const bool capped = grouping_.is_joint(subject.key) && (!trial.budget || quota < *trial.budget);
    if (capped) trial.budget = quota;
    const Decision decision = decide(model_, entries, trial, watch_);
    if (options_.budget) *options_.budget -= std::min(*options_.budget, decision.steps);
    if (capped && decision.limit == Limit::budget) {
      too_hard_ = true;
    } else {
      gave_out_ = decision.limit && decision.limit != Limit::model;
    }
    return decision.verdict;
  }

  bool fits(std::size_t subject, std::size_t donor) {
    const Needy& needy = needy_[subject];
    if (history_.invoked[lost_[donor]] > needy.last_return) return false;
    const auto [known, is_new] = fits_.try_emplace({subject, donor});
    if (is_new) {
      const Verdict verdict = verdict_with(needy, {&lost_[donor], 1});
      known->second =
          needy.violates ? verdict != Verdict::violation : verdict == Verdict::linearizable;
    }
    return known->second;
  }

  bool take_free_donor(std::size_t subject, std::vector<bool>& visited) {
    for (std::size_t donor = 0; donor < lost_.size(); ++donor) {
      if (holders_[donor] != unmatched || visited[donor] || !fits(subject, donor)) continue;
      visited[donor] = true;
      holders_[donor] = subject;
      return true;
    }
    return false;
  }

  /// Looks for an augmenting path through the donors that other subjects hold.
  bool reassign(std::size_t subject, std::vector<bool>& visited) {
    for (std::size_t donor = lost_.size(); donor-- > 0;) {
      if (holders_[donor] == unmatched || visited[donor] || !fits(subject, donor)) continue;
      visited[donor] = true;
      if (!take_free_donor(holders_[donor], visited) && !reassign(holders_[donor], visited))
        continue;
      holders_[donor] = subject;
      return true;
    }
    return false;
  }

  /// Where a row is created at most once, several donors explain no more than the best one does, so
  /// a subject that no matching serves is a violation.
  [[nodiscard]] bool each_needs_one(const std::vector<bool>& visited) const {
    for (std::size_t donor = 0; donor < lost_.size(); ++donor) {
      if (visited[donor] && needy_[holders_[donor]].removable) return false;
    }
    return true;
  }

  /// A hopeless subject gets a donor that is left over, so that its real fault is the one
  /// explained. The others stay under the empty key, unless that is a subject, which would have the
  /// use of them for nothing.
  void move_matched() {
    const bool empty_is_subject = calls_.is_subject(calls_.nobody());
    std::size_t hopeless = 0;
    for (std::size_t donor = 0; donor < lost_.size(); ++donor) {
      while (hopeless < needy_.size() && !needy_[hopeless].hopeless) ++hopeless;
      if (holders_[donor] == unmatched && hopeless < needy_.size()) holders_[donor] = hopeless++;
      if (holders_[donor] != unmatched) {
        grouping_.move(lost_[donor], needy_[holders_[donor]].key);
      } else if (empty_is_subject) {
        grouping_.move(lost_[donor], left_out);
      }
    }
  }

  void join_all() {
    std::vector<ValueId> keys;
    for (const Needy& subject : needy_) {
      if (!subject.hopeless) keys.push_back(subject.key);
    }
    std::vector<CallId> loose = lost_;
    for (const CallId donor : others_) {
      const ValueId key = grouping_.keys()[donor];
      if (grouping_.is_joint(key)) {
        keys.push_back(key);
      } else {
        loose.push_back(donor);
      }
    }
    if (!keys.empty() || !loose.empty()) grouping_.merge(keys, loose);
  }

  Model& model_;
  const Calls& calls_;
  const History& history_;
  Grouping& grouping_;
  Options options_;
  Watch& watch_;
  std::vector<bool> donated_;  ///< by entity
  bool any_subject_may_need_ = false;
  std::vector<CallId> lost_;  ///< by invocation
  std::vector<CallId> others_;
  std::vector<Needy> needy_;
  std::vector<std::size_t> holders_;  ///< by position in `lost_`
  std::map<std::pair<std::size_t, std::size_t>, bool> fits_;
  bool gave_out_ = false;  ///< a trial reached a limit
  bool too_hard_ = false;  ///< a trial of a joint partition used up its steps
};

}  // namespace

std::vector<CallId> find_donors(const Model& model) {
  const Calls& calls = model.calls();
  const Relevance& relevance = model.relevance(Fidelity::merged);
  std::vector<bool> donates;
  for (const CallShape& shape : calls.shapes()) {
    donates.push_back(calls.occurs(static_cast<Index>(donates.size())) && shape.anonymous &&
                      !calls.naming(shape.command).addresses.empty() &&
                      may_answer(model.system(), shape,
                                 [&](const Outcome& one) { return !relevance.is_inert(one); }));
  }
  std::vector<CallId> donors;
  if (std::find(donates.begin(), donates.end(), true) == donates.end()) return donors;
  for (CallId call = 0; call < calls.codes().size(); ++call) {
    if (calls.is_command(call) && donates[calls.codes()[call] & ~Calls::detailed])
      donors.push_back(call);
  }
  return donors;
}

bool is_lost_creation(const Model& model, CallId donor) {
  return model.history().status[donor] == Status::unanswered &&
         !model.calls().command(donor).subject &&
         !model.grouping().is_joint(model.grouping().keys()[donor]);
}

void place_donors(Model& model, const std::vector<CallId>& donors, const Options& options,
                  Watch& watch) {
  DonorMatcher(model, donors, options, watch).run();
}

std::unordered_map<ValueId, Instant> listed_rows(const Model& model, Index entity) {
  const History& history = model.history();
  const std::vector<View>& views = model.system().views;
  std::unordered_map<ValueId, Instant> listed;
  if (!history.ess) return listed;
  for (const EssDetail& detail : history.ess->details) {
    const Index view = index_of(views, history.values.text(history.operation[detail.call]));
    if (view == none || views[view].entity != entity) continue;
    for (const ValueId row : history.values.items(detail.rows)) {
      Instant& first = listed.try_emplace(row, never).first->second;
      first = std::min(first, history.returned[detail.call]);
    }
  }
  return listed;
}

void join_donors(Model& model, const std::vector<CallId>& donors, Index entity, Watch& watch) {
  DonorMatcher(model, donors, {}, watch).join_candidates(listed_rows(model, entity), entity);
}

}  // namespace plumbline::ess
