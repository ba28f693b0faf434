// Screens every row on the pool, and then settles those left in doubt in a fixed order, so that the
// result does not depend on the number of threads.

#include "check/views/views.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <string_view>
#include <tuple>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "check/views/spare_creations.hpp"

namespace plumbline::ess {
namespace {

constexpr std::uint32_t no_partition = ~std::uint32_t{0};

/// A row, and the first read that the screen could not explain for it.
struct Suspect {
  ValueId row;
  ReadId read;
  bool unrecorded = false;  ///< see Screen::met_unrecorded()
  bool duplicate = false;
};

/// A read that is wrong about a row, with the calls that show it.
struct Conviction {
  Suspect suspect;
  WrongRead wrong;
  RowCalls calls;
  std::unique_ptr<BoundModel> model;  ///< if those are the calls of ViewRules::row_alone
};

/// One thread's part of the screening.
struct Screening {
  Screening(const BoundModel& model, const ViewRules& rules, const Reads& reads, Watch& watch)
      : screen(model, rules, reads, watch) {}

  Screen screen;
  std::vector<Entry> entries;
  std::vector<ValueId> rows;
  std::vector<Suspect> suspects;
  std::vector<Conviction> convictions;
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
        meter_(watch) {
    meter_.hold(history_.values.size() * (sizeof(std::uint32_t) + sizeof(Suspect)));
    partition_of_.assign(history_.values.size(), no_partition);
    for (std::uint32_t p = 0; p < partitions.size(); ++p) {
      meter_.step(partitions[p].size());
      for (const CallId call : partitions[p]) {
        const ValueId row = rules.subject(call);
        if (row != absent && row < partition_of_.size()) partition_of_[row] = p;
      }
    }
    if (rules.maker) place_unnamed_rows();
  }

  void judge(const Options& options, Result& result, std::unique_ptr<BoundModel>& convicting) {
    const std::uint64_t budget = options.budget.value_or(unlimited_steps);
    const std::uint64_t left = budget - std::min(budget, result.steps);
    explaining_steps_a_call_ = left / 2 / (partitions_.calls.size() + 1);
    const std::uint64_t steps = std::min(
        left, screen(std::min(screening_steps_a_call, left / (partitions_.calls.size() + 1))));
    RowJudge judge(model_, rules_, reads_, left - steps, watch_);
    clear_together(judge);
    settle_suspects(judge);
    result.steps += steps + judge.steps();
    if (worst_) {
      convicting = std::move(worst_->model);
      report_wrong_read(convicting ? *convicting : model_, rules_, reads_, worst_->calls,
                        worst_->wrong, options, watch_, result);
    } else if (limit_) {
      report_open(result);
    }
  }

 private:
  /// A row that no call names is judged in the partition that may have made it.
  void place_unnamed_rows() {
    std::map<ValueId, std::vector<ValueId>> by_maker;
    for (ValueId row = 0; row < partition_of_.size(); ++row) {
      if (partition_of_[row] != no_partition || reads_.listing(row).empty()) continue;
      meter_.step();
      const QueryId query = reads_.all[reads_.listing(row).front()].query;
      if (const std::optional<ValueId> key = rules_.maker(query, row))
        by_maker[*key].push_back(row);
    }
    for (std::uint32_t p = 0; p < partitions_.size() && !by_maker.empty(); ++p) {
      auto made = by_maker.extract(partitions_.keys[p]);
      if (made.empty()) continue;
      for (const ValueId row : made.mapped()) partition_of_[row] = p;
      unnamed_rows_[p] = std::move(made.mapped());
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
      for (Conviction& one : own->convictions) convict(std::move(one));
    }
    return steps;
  }

  void screen(std::uint32_t p, std::uint64_t steps_a_call, Screening& own) const {
    own.entries.clear();
    own.rows.clear();
    if (const auto made = unnamed_rows_.find(p); made != unnamed_rows_.end())
      own.rows = made->second;
    for (const CallId call : partitions_[p]) {
      own.entries.push_back(entry_of(history_, call));
      const ValueId row = rules_.subject(call);
      if (row >= partition_of_.size() || partition_of_[row] != p) continue;
      if (own.rows.empty() || own.rows.back() != row) own.rows.push_back(row);
    }
    if (own.rows.empty()) return;
    std::ranges::sort(own.rows);
    own.rows.erase(std::unique(own.rows.begin(), own.rows.end()), own.rows.end());
    const std::size_t convicted = own.convictions.size();
    const auto refutes = [&](ValueId row, ReadId read, Meter& meter) {
      return refute_alone(row, read, meter, own.convictions);
    };
    const RowReads asked{
        rules_, reads_, partitions_[p], own.rows, explaining_steps_a_call_ * own.entries.size(),
        refutes};
    if (rules_.explain_all && rules_.explain_all(asked, own.steps)) return;
    if (own.convictions.size() > convicted) return;
    own.steps += own.screen.explore(own.entries, steps_a_call * own.entries.size()).steps;
    for (const ValueId row : own.rows) {
      if (const std::optional<ReadId> read = own.screen.first_doubt(row)) {
        own.suspects.push_back({row, *read, own.screen.met_unrecorded()});
      }
    }
  }

  bool refute_alone(ValueId row, ReadId id, Meter& meter, std::vector<Conviction>& out) const {
    constexpr std::uint64_t steps_a_refutation = 50'000;
    constexpr std::size_t calls_passed_a_step = 16;
    if (!rules_.row_alone) return false;
    meter.step(history_.size() / calls_passed_a_step);
    const Read& read = reads_.all[id];
    std::unique_ptr<BoundModel> model = rules_.row_alone({read.call, read.query, row, false});
    const Partitions one = model->partitions();
    if (one.size() == 0) return false;
    RowCalls calls{row, entries_of(history_, one[0])};
    RowJudge judge(*model, rules_, reads_,
                   steps_a_refutation + screening_steps_a_call * calls.entries.size(), watch_);
    const std::optional<WrongRead> wrong = judge.judge(calls, id).wrong;
    if (wrong) out.push_back({{row, id}, *wrong, std::move(calls), std::move(model)});
    meter.step(judge.steps());
    return wrong.has_value();
  }

  void convict(Conviction one) {
    if (!worst_ || rank(one.suspect) < rank(worst_->suspect)) worst_ = std::move(one);
  }

  /// A row whose identity was not recorded may be any listed row, but only one. So the suspects
  /// that unrecorded values might clear are first tried together, in one order with one set of
  /// values.
  void clear_together(RowJudge& judge) {
    std::map<std::uint32_t, std::vector<ValueId>> rows;
    for (const Suspect& suspect : suspects_) {
      if (suspect.unrecorded) rows[partition_of_[suspect.row]].push_back(suspect.row);
    }
    std::vector<bool> cleared(partitions_.size());
    for (const auto& [p, doubted] : rows) {
      watch_.require_time();
      cleared[p] = judge.explain_together(entries_of(history_, partitions_[p]), doubted);
    }
    std::erase_if(suspects_, [&](const Suspect& suspect) {
      return suspect.unrecorded && cleared[partition_of_[suspect.row]];
    });
  }

  /// ESS's order: by read, and there a repeated row, then one that no call names, then by bytes.
  [[nodiscard]] std::tuple<ReadId, bool, bool, std::string_view> rank(const Suspect& one) const {
    return {one.read, !one.duplicate, partition_of_[one.row] != no_partition,
            history_.values.text(one.row)};
  }

  [[nodiscard]] RowCalls calls_of(ValueId row) const {
    if (row >= partition_of_.size() || partition_of_[row] == no_partition) return {row};
    return {row, entries_of(history_, partitions_[partition_of_[row]])};
  }

  // A closer look can only move a suspect to a later read, or clear it.
  void settle_suspects(RowJudge& judge) {
    for (ValueId row = 0; row < partition_of_.size(); ++row) {
      if (partition_of_[row] != no_partition || reads_.listing(row).empty()) continue;
      suspects_.push_back({row, reads_.listing(row).front()});
    }
    if (const auto& duplicate = reads_.duplicate) {
      convict({{.row = duplicate->row, .read = duplicate->read, .duplicate = true},
               {duplicate->read, true, Anomaly::duplicate_row},
               calls_of(duplicate->row)});
    }
    if (suspects_.empty()) return;
    std::ranges::sort(suspects_, {}, [&](const Suspect& one) { return rank(one); });
    SpareCreations creations(history_, rules_, judge, meter_);
    for (std::uint32_t p = 0; p < partitions_.size(); ++p) {
      const ValueId key = partitions_.keys[p];
      if (key < partition_of_.size() && partition_of_[key] == p)
        creations.note_holder(key, partitions_[p]);
    }
    for (const Suspect& suspect : suspects_) {
      if (worst_ && rank(suspect) >= rank(worst_->suspect)) return;
      RowCalls calls = calls_of(suspect.row);
      meter_.step(1 + calls.entries.size());
      RowVerdict verdict = judge.judge(calls);
      if (verdict.wrong) verdict = creations.supply(calls, *verdict.wrong);
      if (verdict.limit && !limit_) {
        limit_ = verdict.limit;
        open_row_ = suspect.row;
      }
      if (verdict.wrong)
        convict({{suspect.row, verdict.wrong->read}, *verdict.wrong, std::move(calls)});
    }
  }

  void report_open(Result& result) const {
    result.verdict = Verdict::unknown;
    result.limit = limit_;
    result.subject = history_.values.text(open_row_);
    for (const Entry entry : calls_of(open_row_).entries)
      result.subject_calls.push_back(entry.call);
    std::erase_if(result.order, [&](CallId call) {
      return !std::ranges::binary_search(result.subject_calls, call);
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
  Meter meter_;
  std::vector<std::uint32_t> partition_of_;                     ///< by ValueId
  std::map<std::uint32_t, std::vector<ValueId>> unnamed_rows_;  ///< by partition
  std::vector<Suspect> suspects_;
  std::uint64_t explaining_steps_a_call_ = 0;  ///< for ViewRules::explain_all

  std::optional<Conviction> worst_;  ///< the first wrong read that has been found
  std::optional<Limit> limit_;       ///< that left `open_row_` undecided
  ValueId open_row_ = absent;
};

}  // namespace

std::unique_ptr<BoundModel> judge_reads(const BoundModel& model, const Partitions& partitions,
                                        const ViewRules& rules, const Options& options,
                                        Watch& watch, Result& result) {
  Reads reads(model.history(), rules, result.not_judged);
  if (result.verdict != Verdict::linearizable || reads.all.empty()) return nullptr;
  std::unique_ptr<BoundModel> convicting;
  try {
    Meter meter(watch);
    reads.prepare(result.not_judged, meter);
    ReadJudge(model, partitions, rules, reads, watch).judge(options, result, convicting);
    if (result.verdict != Verdict::unknown) {
      result.reads_judged = rules.reads.size() - result.not_judged.size();
    }
  } catch (const Interrupted& interrupted) {
    if (result.verdict == Verdict::violation) return convicting;
    result.verdict = Verdict::unknown;
    result.limit = interrupted.limit();
    result.order.clear();
    result.notes.emplace_back("the commands are linearizable, but the view reads were not judged");
  }
  return convicting;
}

}  // namespace plumbline::ess
