#include "check/views/views.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>
#include <unordered_map>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "check/views/inquiry.hpp"

namespace plumbline::ess {
namespace {

constexpr std::uint32_t no_partition = ~std::uint32_t{0};

/// A subject whose reads the first exploration of its partition left unexplained.
struct Suspect {
  ValueId subject;
  Misread misread;
  bool unsure = false;  ///< the model could not tell whether some state shows it
};

/// One thread's part of the first exploration.
struct Screening {
  Screening(const BoundModel& model, const ViewRules& rules, const Reads& reads, Watch& watch)
      : survey(model, rules, reads, watch) {}

  Survey survey;
  std::vector<Entry> entries;
  std::vector<ValueId> subjects;
  std::vector<Suspect> suspects;
  std::uint64_t steps = 0;
};

class ReadJudge {
 public:
  ReadJudge(const BoundModel& model, const Partitions& partitions, const ViewRules& rules,
            const Reads& reads, Watch& watch)
      : model_(model),
        history_(model.history()),
        partitions_(partitions),
        rules_(rules),
        reads_(reads),
        watch_(watch),
        partition_of_(history_.values.size(), no_partition) {
    for (std::uint32_t p = 0; p < partitions.size(); ++p) {
      if (partitions.keys[p] < partition_of_.size()) partition_of_[partitions.keys[p]] = p;
    }
    for (std::uint32_t p = 0; p < partitions.size(); ++p) {
      for (const CallId call : partitions[p]) {
        const ValueId subject = rules.subject_of(history_, call);
        if (subject < partition_of_.size()) partition_of_[subject] = p;
      }
    }
    partition_of_[absent] = no_partition;
    const std::optional<ValueId> empty = history_.values.find("");
    if (empty && !rules.empty_is_subject) partition_of_[*empty] = no_partition;
    if (rules.maker) lodge_strangers();
  }

  /// Screens all subjects on the pool, and then decides the suspects in a fixed order.
  void judge(const Options& options, Result& result) {
    const std::uint64_t budget = options.budget.value_or(~std::uint64_t{0});
    const std::uint64_t left = budget - std::min(budget, result.steps);
    const std::uint64_t steps =
        std::min(left, screen(std::min(first_steps_a_call, left / (partitions_.calls.size() + 1))));
    result.steps += steps;
    Survey survey(model_, rules_, reads_, watch_);
    const std::uint64_t confirming =
        rules_.confirm ? confirm_unsure(survey, (left - steps) / 2) : 0;
    result.steps += confirming;
    Inquiry inquiry(survey, left - steps - confirming);
    decide_suspects(inquiry);
    result.steps += inquiry.steps();
    if (worst_) {
      report_misread(model_, rules_, reads_, worst_case_, worst_->misread, options, watch_, result);
    } else if (limit_) {
      report_open(result);
    }
  }

 private:
  /// A row that no call names is judged as a subject of the partition that may have made it.
  void lodge_strangers() {
    std::unordered_map<ValueId, std::vector<ValueId>> by_maker;
    for (ValueId row = 0; row < partition_of_.size(); ++row) {
      if (partition_of_[row] != no_partition || reads_.listing(row).empty()) continue;
      const std::size_t view = reads_.all[reads_.listing(row).front()].view;
      if (const std::optional<ValueId> key = rules_.maker(view, row)) by_maker[*key].push_back(row);
    }
    for (std::uint32_t p = 0; p < partitions_.size() && !by_maker.empty(); ++p) {
      auto made = by_maker.extract(partitions_.keys[p]);
      if (made.empty()) continue;
      for (const ValueId row : made.mapped()) partition_of_[row] = p;
      lodgers_[p] = std::move(made.mapped());
    }
  }

  std::uint64_t screen(std::uint64_t steps_a_call) {
    constexpr std::size_t calls_worth_threads = 4096;
    tbb::enumerable_thread_specific<std::unique_ptr<Screening>> screenings;
    const auto screen_range = [&](const tbb::blocked_range<std::uint32_t>& range) {
      std::unique_ptr<Screening>& own = screenings.local();
      if (!own) own = std::make_unique<Screening>(model_, rules_, reads_, watch_);
      for (std::uint32_t p = range.begin(); p < range.end(); ++p) screen(p, steps_a_call, *own);
    };
    const tbb::blocked_range<std::uint32_t> all(0, partitions_.size());
    if (history_.size() >= calls_worth_threads) {
      // Cancelling the caller's task group must not pass for having found nothing.
      tbb::task_group_context context(tbb::task_group_context::isolated);
      tbb::this_task_arena::isolate([&] { tbb::parallel_for(all, screen_range, context); });
    } else {
      screen_range(all);
    }
    std::uint64_t steps = 0;
    for (const std::unique_ptr<Screening>& own : screenings) {
      steps += own->steps;
      suspects_.insert(suspects_.end(), own->suspects.begin(), own->suspects.end());
    }
    return steps;
  }

  void screen(std::uint32_t p, std::uint64_t steps_a_call, Screening& own) const {
    own.entries.clear();
    own.subjects.clear();
    const auto add_subject = [&](ValueId key) {
      if (key >= partition_of_.size() || partition_of_[key] != p) return;
      if (own.subjects.empty() || own.subjects.back() != key) own.subjects.push_back(key);
    };
    if (const auto lodged = lodgers_.find(p); lodged != lodgers_.end())
      own.subjects = lodged->second;
    add_subject(partitions_.keys[p]);
    for (const CallId call : partitions_[p]) {
      own.entries.push_back(
          {call, history_.status[call] == Status::ok ? Role::mandatory : Role::open});
      add_subject(rules_.subject_of(history_, call));
    }
    if (own.subjects.empty()) return;
    std::sort(own.subjects.begin(), own.subjects.end());
    own.subjects.erase(std::unique(own.subjects.begin(), own.subjects.end()), own.subjects.end());
    own.steps +=
        own.survey
            .explore(own.entries, LiveSearch::Steps::certain, steps_a_call * own.entries.size())
            .steps;
    for (const ValueId subject : own.subjects) {
      if (const auto misread = own.survey.first_misread(subject)) {
        own.suspects.push_back({subject, *misread, own.survey.met_unsure()});
      }
    }
  }

  /// A row whose identity was not recorded may be any subject, but only one. So the suspects that
  /// such rows might clear are cleared together, by one order that gives each row one identity.
  /// Returns the steps taken, which are within the budget.
  std::uint64_t confirm_unsure(Survey& survey, std::uint64_t budget) {
    std::map<std::uint32_t, std::vector<ValueId>> unsure;
    for (const Suspect& suspect : suspects_) {
      if (suspect.unsure) unsure[partition_of_[suspect.subject]].push_back(suspect.subject);
    }
    std::uint64_t left = budget;
    std::vector<bool> confirmed(partitions_.size());
    for (const auto& [p, subjects] : unsure) {
      const std::vector<Entry> entries = entries_of(history_, partitions_[p]);
      const std::uint64_t quota = std::min(left, first_steps_a_call * entries.size());
      left -= std::min(left, survey.explore(entries, LiveSearch::Steps::certain, quota).steps);
      std::vector<Sighting> sightings;
      for (const ValueId subject : subjects) survey.add_unexplained(subject, sightings);
      const Decision decision =
          rules_.confirm(entries, sightings, {.budget = left, .witness = false}, watch_);
      left -= std::min(left, decision.steps);
      confirmed[p] = decision.verdict == Verdict::linearizable;
    }
    std::erase_if(suspects_, [&](const Suspect& suspect) {
      return suspect.unsure && confirmed[partition_of_[suspect.subject]];
    });
    return budget - left;
  }

  /// Rows that are no call's subject, and that no partition makes.
  void add_strangers() {
    for (ValueId row = 0; row < partition_of_.size(); ++row) {
      if (partition_of_[row] != no_partition) continue;
      for (const ReadId read : reads_.listing(row)) {
        const Sight sight = rules_.views[reads_.all[read].view].strangers;
        if (sight == Sight::either) continue;
        suspects_.push_back({row, {read, true, Anomaly::future_read}, sight == Sight::unsure});
        break;
      }
    }
  }

  /// ESS's order: by read, and there a repeated row, then a stranger, then by the subject's bytes.
  [[nodiscard]] bool comes_before(const Suspect& a, const Suspect& b) const {
    const auto rank = [&](const Suspect& one) {
      return std::tuple(one.misread.read, one.misread.anomaly != Anomaly::duplicate_row,
                        partition_of_[one.subject] != no_partition,
                        history_.values.text(one.subject));
    };
    return rank(a) < rank(b);
  }

  [[nodiscard]] Case case_of(ValueId subject) const {
    if (partition_of_[subject] == no_partition) return {subject};
    return {subject, entries_of(history_, partitions_[partition_of_[subject]])};
  }

  // A closer look can only move a suspect's misread to a later read, or explain it.
  void decide_suspects(Inquiry& inquiry) {
    add_strangers();
    if (reads_.repeat) {
      worst_ = {reads_.repeat->subject, {reads_.repeat->read, true, Anomaly::duplicate_row}};
      worst_case_ = case_of(worst_->subject);
    }
    if (suspects_.empty()) return;
    std::sort(suspects_.begin(), suspects_.end(),
              [&](const Suspect& a, const Suspect& b) { return comes_before(a, b); });
    LostCreations lost(history_, partitions_, rules_, inquiry);
    for (const Suspect& suspect : suspects_) {
      if (worst_ && !comes_before(suspect, *worst_)) return;
      watch_.require_time();
      Case one = case_of(suspect.subject);
      Finding finding = !one.entries.empty() ? inquiry.decide(one)
                        : suspect.unsure     ? Finding{.limit = Limit::model}
                                             : Finding{suspect.misread};
      if (finding.misread) finding = lost.supply(one, *finding.misread);
      if (finding.limit && !limit_) {
        limit_ = finding.limit;
        open_ = suspect;
      }
      if (!finding.misread) continue;
      Suspect convicted{suspect.subject, *finding.misread};
      if (worst_ && !comes_before(convicted, *worst_)) continue;
      worst_ = convicted;
      worst_case_ = std::move(one);
    }
  }

  void report_open(Result& result) const {
    result.verdict = Verdict::unknown;
    result.limit = limit_;
    result.subject = history_.values.text(open_.subject);
    for (const Entry entry : case_of(open_.subject).entries)
      result.subject_calls.push_back(entry.call);
    std::erase_if(result.order, [&](CallId call) {
      return !std::binary_search(result.subject_calls.begin(), result.subject_calls.end(), call);
    });
    result.notes.push_back("the commands are linearizable, but " +
                           std::string(limit_ == Limit::model
                                           ? "only steps that may not be possible, or a row whose "
                                             "identity was not recorded, explain"
                                           : "no order was found that explains") +
                           " what the view reads say of `" + *result.subject + "`");
  }

  const BoundModel& model_;
  const History& history_;
  const Partitions& partitions_;
  const ViewRules& rules_;
  const Reads& reads_;
  Watch& watch_;
  std::vector<std::uint32_t> partition_of_;                          ///< by ValueId
  std::unordered_map<std::uint32_t, std::vector<ValueId>> lodgers_;  ///< by partition
  std::vector<Suspect> suspects_;
  std::optional<Suspect> worst_;
  Case worst_case_;
  std::optional<Limit> limit_;  ///< that left `open_` undecided
  Suspect open_{};
};

}  // namespace

void judge_reads(const BoundModel& model, const Partitions& partitions, const ViewRules& rules,
                 const Options& options, Watch& watch, Result& result) {
  Reads reads(model.history(), rules, result.not_judged);
  if (result.verdict != Verdict::linearizable || reads.all.empty()) return;
  try {
    const std::size_t judged = reads.prepare(result.not_judged);
    MemoryCharge charge(watch.memory());
    if (!charge.set(reads.bytes())) throw Interrupted(Limit::memory);
    ReadJudge(model, partitions, rules, reads, watch).judge(options, result);
    if (result.verdict != Verdict::unknown) result.reads_judged = judged;
  } catch (const Interrupted& interrupted) {
    if (result.verdict == Verdict::violation) return;
    result.verdict = Verdict::unknown;
    result.limit = interrupted.limit();
    result.order.clear();
    result.notes.emplace_back("the commands are linearizable, but the view reads were not judged");
  }
}

}  // namespace plumbline::ess
