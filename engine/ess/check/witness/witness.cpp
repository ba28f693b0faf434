// The order is built from left to right. Where it is stuck, each proposed repair is tried until one
// gets it further. If none does, one is made at random all the same, as in WalkSAT (Selman, Kautz
// and Cohen, 1994), and the search grows more patient.

#include "check/witness/witness.hpp"

#include <algorithm>
#include <random>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "check/witness/guesses.hpp"
#include "check/witness/observations.hpp"
#include "search/decide.hpp"

namespace plumbline::ess::witness {
namespace {

/// At the first level of effort. That is enough to undo and redo a few hundred calls.
constexpr std::uint64_t first_patience = 600;
constexpr std::uint64_t least_patience = 48;
constexpr std::size_t first_breadth = 6;
/// The level of effort rises after this many setbacks without a new record, up to the last.
constexpr std::size_t setbacks_a_level = 48;
constexpr std::size_t last_level = 4;
/// The exact search of a tiny partition gives the best explanation. That of any but a large one is
/// cheaper than a pass over the history, which it takes to collect the calls around a few rows.
constexpr std::size_t tiny_partition = 24;
constexpr std::size_t large_partition = 200;
constexpr std::uint64_t most_witness_steps_a_call = 2000;
constexpr std::uint64_t steps_a_refutation = 50'000;
constexpr std::uint64_t refutation_steps_a_call = 64;
constexpr std::size_t most_tracked_rows = 4;
/// How often the order is found again, with the observations that the last one did not explain.
constexpr std::size_t most_rounds = 64;

struct Attempt {
  bool found = false;
  std::vector<CallId> order;
  std::optional<Impasse> impasse;
  std::uint64_t steps = 0;
};

/// Searches each row of an impasse exactly, and then all of them together. Returns the steps taken.
std::uint64_t refute(const std::shared_ptr<const Analysis>& analysis, Impasse& impasse,
                     Watch& watch, std::uint64_t most_steps) {
  const std::size_t count =
      analysis->calls.system().preconditions.empty() ? impasse.rows.size() : 0;
  std::uint64_t steps = 0;
  for (std::size_t i = 0; i < count + (count > 1 ? 1 : 0) && impasse.refuted.empty(); ++i) {
    const std::vector<TrackedRow> rows = i < count ? std::vector{impasse.rows[i]} : impasse.rows;
    const Model model(analysis, rows);
    const Partitions one = model.partitions();
    if (one.size() == 0) continue;
    const Options options{
        .budget = std::min(most_steps - steps,
                           steps_a_refutation + refutation_steps_a_call * one[0].size()),
        .witness = false};
    const Decision decision = decide(model, entries_of(model.history(), one[0]), options, watch);
    if (decision.verdict == Verdict::violation) impasse.refuted = rows;
    steps += decision.steps;
  }
  return steps;
}

/// One thread's search, of one partition after another.
class WitnessFinder {
 public:
  WitnessFinder(const std::shared_ptr<const Analysis>& analysis, const Accesses& accesses,
                Watch& watch)
      : analysis_(analysis),
        watch_(watch),
        steps_(*analysis, accesses, watch),
        board_(*analysis, accesses, steps_),
        placer_(board_) {}

  Attempt run(ValueId key, std::span<const CallId> calls, std::uint64_t budget, bool wants_order) {
    key_ = key;
    observer_.reset();
    Attempt attempt = within(calls, budget, [&](Meter& meter) {
      placer_.begin(meter);
      return finish(meter);
    });
    if (attempt.found && wants_order) attempt.order = placer_.order();
    if (!attempt.found) attempt.impasse = std::move(impasse_);
    watch_.add_progress(attempt.found ? calls.size() : 0, attempt.steps);
    return attempt;
  }

  Attempt explain(const RowReads& asked, const Queries& queries) {
    key_.reset();
    return within(asked.calls, asked.budget, [&](Meter& meter) {
      Observer& observer = observer_.emplace(board_, placer_, asked, queries, watch_);
      for (std::size_t round = 0; round < most_rounds; ++round) {
        placer_.begin(meter,
                      [&](const Task& task, Index row) { return observer.explains(task, row); });
        if (!finish(meter)) return false;
        if (!observer.add_unexplained()) return true;
        placer_.take_back(0);
      }
      return false;
    });
  }

 private:
  template <class Search>
  Attempt within(std::span<const CallId> calls, std::uint64_t budget, const Search& search) {
    Attempt attempt;
    if (calls.size() < large_partition)
      budget = std::min(budget, most_witness_steps_a_call * calls.size());
    Meter meter(watch_, budget, [&] { return board_.bytes() + placer_.bytes(); });
    impasse_.reset();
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

  bool finish(Meter& meter) {
    return placer_.advance(placer_.deadlines(), first_patience) || repair_until_done(meter);
  }

  bool repair_until_done(Meter& meter) {
    Guesser guesser(board_, placer_);
    random_ = {};
    Index record = 0;
    std::size_t setbacks = 0;
    do {
      const Index stuck = placer_.furthest();
      const std::vector<Index> failures = placer_.failures();
      if (stuck > record) {
        setbacks = 0;
        impasse_.reset();
      }
      record = std::max(record, stuck);
      if (repair(guesser, stuck, failures, 0, stuck < record)) continue;
      if (setbacks == 0 && key_ && board_.tasks.size() > tiny_partition &&
          note_impasse(stuck, meter))
        return false;
      if (setbacks == 0 && observer_ && board_.tasks.size() >= large_partition &&
          refutes_read(stuck, meter))
        return false;
      // Without a repair to make at random, only more effort can help.
      do {
        const std::size_t level = 1 + setbacks / setbacks_a_level;
        if (level > last_level) return false;
        const bool tries_harder = setbacks % setbacks_a_level == 0 || stuck < record;
        ++setbacks;
        if (tries_harder && placer_.advance(stuck + 1, patience_at(stuck < record ? 1 : level)))
          break;
        if (setbacks % setbacks_a_level == 1 && repair(guesser, stuck, failures, level, false))
          break;
        if (repairs_.empty()) {
          setbacks = level * setbacks_a_level;
        } else {
          guesser.apply(repairs_[random_() % repairs_.size()]);
        }
      } while (repairs_.empty());
    } while (!placer_.advance(placer_.deadlines(), first_patience));
    return true;
  }

  static std::uint64_t patience_at(std::size_t level) { return first_patience << 3 * level; }

  /// Looks for a repair that gets past a deadline, and leaves those that it tried in `repairs_`.
  bool repair(Guesser& guesser, Index stuck, std::span<const Index> failures, std::size_t level,
              bool shuffled) {
    placer_.advance(stuck, patience_at(level));
    repairs_ = guesser.propose(failures, placer_.time_of(stuck), first_breadth << level);
    // After a setback, the likeliest repair is often the one that led to it.
    for (std::size_t i = 1; shuffled && i < repairs_.size(); ++i)
      std::swap(repairs_[i], repairs_[random_() % (i + 1)]);
    // Most repairs that work need hardly any reordering.
    for (const std::uint64_t patience :
         {level == 0 ? least_patience : 0, patience_at(std::min<std::size_t>(level, 1))}) {
      for (std::size_t i = 0; patience > 0 && i < repairs_.size(); ++i) {
        const Repair inverse = guesser.apply(repairs_[i]);
        if (placer_.advance(stuck + 1, patience)) {
          guesser.keep(repairs_[i]);
          return true;
        }
        guesser.apply(inverse);
      }
    }
    return false;
  }

  Footprint footprint_at(Index stuck) {
    placer_.advance(stuck, first_patience);
    Task& task = board_.tasks[placer_.due_at(stuck)];
    Footprint footprint;
    board_.gather(task, task.returned, footprint);
    return footprint;
  }

  bool refutes_read(Index stuck, Meter& meter) {
    const Footprint footprint = footprint_at(stuck);
    return observer_->refutes({footprint.rows.data(), footprint.rows.size()}, meter);
  }

  /// Returns whether the impasse is refuted.
  bool note_impasse(Index stuck, Meter& meter) {
    const Footprint footprint = footprint_at(stuck);
    const Task& task = board_.tasks[placer_.due_at(stuck)];
    Impasse& impasse =
        impasse_.emplace(Impasse{*key_, task.call, {}, board_.tasks.size() >= large_partition});
    for (std::size_t i = 0; i < std::min(footprint.rows.size(), most_tracked_rows); ++i) {
      const HeldRow row = board_.held(footprint.rows[i]);
      impasse.rows.emplace_back(row.entity, steps_.names().value(row.identity));
    }
    if (impasse.is_large) meter.step(refute(analysis_, impasse, watch_, unlimited_steps));
    return !impasse.refuted.empty();
  }

  std::shared_ptr<const Analysis> analysis_;
  Watch& watch_;
  RowSteps steps_;
  Board board_;
  Placer placer_;
  std::optional<ValueId> key_;        ///< of the partition, unless its reads are being explained
  std::optional<Observer> observer_;  ///< if they are
  std::vector<Repair> repairs_;
  std::minstd_rand random_;
  std::optional<Impasse> impasse_;
};

}  // namespace

Witnesses find_witnesses(const std::shared_ptr<const Analysis>& analysis, const Accesses& accesses,
                         const Grouping& grouping, const Partitions& partitions,
                         const Options& options, Watch& watch) {
  const double share = static_cast<double>(options.budget.value()) / 2 /
                       static_cast<double>(partitions.calls.size());
  std::vector<Attempt> attempts(partitions.size());
  tbb::enumerable_thread_specific<std::unique_ptr<WitnessFinder>> finders;
  const auto search = [&](const tbb::blocked_range<std::size_t>& range) {
    std::unique_ptr<WitnessFinder>& finder = finders.local();
    if (!finder) finder = std::make_unique<WitnessFinder>(analysis, accesses, watch);
    for (std::size_t p = range.begin(); p < range.end() && !watch.poll(); ++p) {
      if (!grouping.is_joint(partitions.keys[p])) continue;
      const auto budget =
          static_cast<std::uint64_t>(share * static_cast<double>(partitions[p].size()));
      attempts[p] = finder->run(partitions.keys[p], partitions[p], budget, options.witness);
    }
  };
  watch.expect_calls(partitions.calls.size());
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(tbb::blocked_range<std::size_t>(0, partitions.size(), 64), search);
  });

  Witnesses found;
  for (std::size_t p = 0; p < partitions.size(); ++p) {
    Attempt& attempt = attempts[p];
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
  if (!found.impasses.empty() && !found.impasses[0].is_large)
    found.steps += refute(analysis, found.impasses[0], watch, options.budget.value() / 4);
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
