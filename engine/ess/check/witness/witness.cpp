// Runs the search on each joint partition. Where it makes no progress, the rows of its hardest
// calls are searched exactly, with all other rows unknown, for a violation.

#include "check/witness/witness.hpp"

#include <algorithm>
#include <atomic>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "check/witness/observations.hpp"
#include "check/witness/repair.hpp"
#include "search/decide.hpp"

namespace plumbline::ess::witness {
namespace {

/// The exact search of a tiny partition gives the best explanation. That of any but a large one is
/// cheap enough to come before the search of each subject alone.
constexpr std::size_t tiny_partition = 24;
constexpr std::size_t large_partition = 200;
/// The search gives up on one block of calls after this many steps. A small partition has fewer.
constexpr std::uint64_t most_patience = 8'000'000;
/// A refutation is tried after this many steps on one block, and after each such multiple of that.
constexpr std::uint64_t steps_before_refutation = 10'000;
constexpr std::uint64_t refutation_spacing = 8;
constexpr std::uint64_t steps_a_refutation = 50'000;
constexpr std::uint64_t refutation_steps_a_call = 64;
constexpr std::size_t most_tracked_rows = 4;
/// How often the order is mended for the observations that it does not explain.
constexpr std::size_t most_rounds = 64;

struct Attempt {
  bool found = false;
  std::vector<CallId> order;
  std::optional<Impasse> impasse;
  std::uint64_t steps = 0;
};

/// One thread's search, of one partition after another.
class WitnessFinder {
 public:
  WitnessFinder(const std::shared_ptr<const Analysis>& analysis, const Accesses& accesses,
                Watch& watch)
      : analysis_(analysis),
        watch_(watch),
        steps_(*analysis, accesses, watch),
        board_(*analysis, accesses, steps_),
        timeline_(board_) {}

  Attempt run(ValueId key, std::span<const CallId> calls, std::uint64_t budget, bool wants_order) {
    std::optional<Impasse> impasse;
    refutations_.clear();
    Attempt attempt = within(calls, budget, [&](Meter& meter) {
      timeline_.begin(meter);
      Repairer repairer(board_, timeline_, meter);
      try {
        return finish(repairer, [&](const std::vector<Index>& hardest) {
          impasse = impasse_of(key, hardest);
          return impasse && calls.size() > tiny_partition && refute(*impasse, meter);
        });
      } catch (const Interrupted&) {
        if (!impasse || impasse->refuted.empty()) impasse = impasse_of(key, repairer.hardest());
        throw;
      }
    });
    if (attempt.found && wants_order) attempt.order = timeline_.order();
    if (!attempt.found && impasse) {
      if (impasse->refuted.empty()) impasse->order = timeline_.order();
      attempt.impasse = std::move(impasse);
    }
    watch_.add_progress(attempt.found ? calls.size() : 0, attempt.steps);
    return attempt;
  }

  Attempt explain(const RowReads& asked, const Queries& queries) {
    return within(asked.calls, asked.budget, [&](Meter& meter) {
      Observer observer(board_, timeline_, asked, queries, watch_);
      timeline_.begin(meter,
                      [&](const Task& task, Index row) { return observer.explains(task, row); });
      Repairer repairer(board_, timeline_, meter);
      const auto refutes = [&](const std::vector<Index>& hardest) {
        return asked.calls.size() >= large_partition && observer.refutes(rows_of(hardest), meter);
      };
      for (std::size_t round = 0; round < most_rounds && finish(repairer, refutes); ++round) {
        if (!observer.add_unexplained()) return true;
      }
      return false;
    });
  }

 private:
  template <class Search>
  Attempt within(std::span<const CallId> calls, std::uint64_t budget, const Search& search) {
    Attempt attempt;
    Meter meter(watch_, budget, [&] { return board_.bytes() + timeline_.bytes(); });
    patience_ =
        std::min({most_patience, 16 * std::uint64_t{calls.size()} * calls.size(), budget / 2});
    try {
      // A thread that waits inside one partition must not take up another with the same finder.
      attempt.found =
          tbb::this_task_arena::isolate([&] { return board_.load(calls) && search(meter); });
    } catch (const Interrupted&) {
      // The exact search that follows meets the same limit, and reports it.
      attempt.found = false;
    }
    attempt.steps = std::min(meter.steps(), budget);
    return attempt;
  }

  /// Places the new tasks. `refutes` is given the hardest ones now and then while a block resists,
  /// and when the search gives up. Each refutation takes a pass over the history, so they wait for
  /// the block to have cost as much.
  template <class Refutes>
  bool finish(Repairer& repairer, const Refutes& refutes) {
    const std::uint64_t first = steps_before_refutation + analysis_->calls.history().size() / 8;
    std::uint64_t next = first;
    bool refuted = false;
    const auto persists = [&](std::uint64_t steps) {
      if (steps < first) next = first;
      if (steps >= next) {
        next = steps * refutation_spacing;
        refuted = refutes(repairer.hardest());
      }
      return !refuted && steps < patience_;
    };
    if (repairer.place_new_tasks(persists)) return true;
    if (!refuted) refutes(repairer.hardest());
    return false;
  }

  /// The first few rows of some tasks, less those whose names were made up.
  [[nodiscard]] std::vector<Index> rows_of(std::span<const Index> tasks) {
    std::vector<Index> rows;
    for (const Index task : tasks) {
      // Which other rows a call meets is no fact if it rests on a guess.
      const bool guesses = board_.tasks[task].guessed != 0;
      for (const Index node : timeline_.outcome(task).nodes) {
        if (rows.size() < most_tracked_rows && board_.is_row(node) &&
            (!guesses || board_.name_of(node) == board_.tasks[task].plan.names[0]) &&
            analysis_->calls.find_subject(steps_.names().value(board_.name_of(node))))
          add_new(rows, node);
      }
    }
    return rows;
  }

  [[nodiscard]] std::optional<Impasse> impasse_of(ValueId key, std::vector<Index> hardest) {
    std::erase_if(hardest, [&](Index task) { return board_.tasks[task].call == no_call; });
    if (hardest.empty()) return std::nullopt;
    Impasse impasse{.key = key,
                    .call = board_.tasks[hardest[0]].call,
                    .guesses = std::ranges::any_of(
                        board_.tasks,
                        [](const Task& task) { return task.call != no_call && task.guessed > 1; }),
                    .is_large = board_.tasks.size() >= large_partition};
    for (const Index row : rows_of(hardest))
      impasse.rows.emplace_back(board_.entity_of(row), steps_.names().value(board_.name_of(row)));
    return impasse;
  }

  /// Searches each row of an impasse alone, and then the first two, three and so on together.
  bool refute(Impasse& impasse, Meter& meter) {
    if (!analysis_->calls.system().preconditions.empty()) return false;
    const std::vector<TrackedRow>& all = impasse.rows;
    for (std::size_t i = 0; i + 1 < 2 * all.size() && impasse.refuted.empty(); ++i) {
      const std::span<const TrackedRow> some =
          i < all.size() ? std::span(all).subspan(i, 1) : std::span(all).first(i - all.size() + 2);
      const std::vector<TrackedRow> rows(some.begin(), some.end());
      if (!add_new(refutations_, rows)) continue;
      const Model model(analysis_, rows);
      const Partitions one = model.partitions();
      if (one.size() == 0) continue;
      const Options options{.budget = steps_a_refutation + refutation_steps_a_call * one[0].size(),
                            .witness = false};
      const Decision decision = decide(model, entries_of(model.history(), one[0]), options, watch_);
      if (decision.verdict == Verdict::violation) impasse.refuted = rows;
      meter.step(decision.steps);
    }
    return !impasse.refuted.empty();
  }

  std::shared_ptr<const Analysis> analysis_;
  Watch& watch_;
  RowSteps steps_;
  Board board_;
  Timeline timeline_;
  std::uint64_t patience_ = 0;
  std::vector<std::vector<TrackedRow>> refutations_;  ///< those tried in this partition
};

}  // namespace

Witnesses find_witnesses(const std::shared_ptr<const Analysis>& analysis, const Accesses& accesses,
                         const Grouping& grouping, const Partitions& partitions,
                         const Options& options, Watch& watch) {
  const double share = static_cast<double>(options.budget.value()) / 2 /
                       static_cast<double>(partitions.calls.size());
  std::vector<Attempt> attempts(partitions.size());
  tbb::enumerable_thread_specific<std::unique_ptr<WitnessFinder>> finders;
  // One violation is enough, so the partitions after the first that is refuted do not count.
  std::atomic<std::size_t> last = partitions.size();
  const auto search = [&](const tbb::blocked_range<std::size_t>& range) {
    std::unique_ptr<WitnessFinder>& finder = finders.local();
    if (!finder) finder = std::make_unique<WitnessFinder>(analysis, accesses, watch);
    for (std::size_t p = range.begin(); p < range.end() && p < last && !watch.poll(); ++p) {
      if (!grouping.is_joint(partitions.keys[p])) continue;
      const auto budget =
          static_cast<std::uint64_t>(share * static_cast<double>(partitions[p].size()));
      attempts[p] = finder->run(partitions.keys[p], partitions[p], budget, options.witness);
      if (!attempts[p].impasse || attempts[p].impasse->refuted.empty()) continue;
      for (std::size_t known = last; p < known && !last.compare_exchange_weak(known, p);) {
      }
    }
  };
  watch.expect_calls(partitions.calls.size());
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, partitions.size(), 64), search);
  });

  Witnesses found;
  for (std::size_t p = 0; p < partitions.size(); ++p) {
    Attempt& attempt = attempts[p];
    if (p > last) attempt = {};
    found.steps += attempt.steps;
    if (attempt.impasse) found.impasses.push_back(std::move(*attempt.impasse));
    if (attempt.found) {
      if (options.witness) found.orders.push_back(std::move(attempt.order));
      continue;
    }
    found.left.keys.push_back(partitions.keys[p]);
    found.left.calls.insert(found.left.calls.end(), partitions[p].begin(), partitions[p].end());
    found.left.starts.push_back(static_cast<std::uint32_t>(found.left.calls.size()));
  }
  return found;
}

ExplainAll explain_by_witness(const std::shared_ptr<const Analysis>& analysis,
                              const Accesses& accesses, const Grouping& grouping, Watch& watch) {
  ViewRules numbered;
  const auto queries = std::make_shared<const Queries>(analysis->calls, numbered);
  const auto finders =
      std::make_shared<tbb::enumerable_thread_specific<std::unique_ptr<WitnessFinder>>>();
  return [&, queries, finders](const RowReads& asked, std::uint64_t& steps) {
    if (!grouping.is_joint(grouping.keys()[asked.calls.front()])) return false;
    std::unique_ptr<WitnessFinder>& finder = finders->local();
    if (!finder) finder = std::make_unique<WitnessFinder>(analysis, accesses, watch);
    const Attempt attempt = finder->explain(asked, *queries);
    steps += attempt.steps;
    return attempt.found;
  };
}

}  // namespace plumbline::ess::witness
