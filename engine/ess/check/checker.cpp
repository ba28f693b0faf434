// The check of one history. Each stage makes a model of its own, and none changes another's.

#include <algorithm>
#include <array>
#include <utility>

#include <plumbline/ess.hpp>
#include <plumbline/refusal.hpp>

#include "check/creations.hpp"
#include "check/impasses.hpp"
#include "check/undetermined.hpp"
#include "check/views/rules.hpp"
#include "check/witness/witness.hpp"
#include "explain/explain.hpp"
#include "search/decide.hpp"
#include "search/witness.hpp"

namespace plumbline::ess {
namespace {

/// By Imprecision.
constexpr std::array<std::string_view, 8> cause_words = {
    "a guard reads `now`, and a call has no decision_time; record it, in ess-history/2",
    "a guard reads a value that is absent, or a value comes from a row that does not exist, and "
    "the specification does not say what then happens",
    "no input was found that passes the guards as the answers require, and none was ruled out",
    "a call was answered with a replay, and no retry_of says which call it repeats; record it, or "
    "give the import adapter a `retry_of` pointer",
    "a command reads or counts a set of rows, of which an open start may hold any number",
    "the rows and values that a step may touch allow more cases than are followed",
    "a step leaves a row that breaks an invariant of its entity, which is a defect of the "
    "specification",
    "an invariant cannot be evaluated"};

/// ESS refuses a history for these causes, and no more can be said of it here.
constexpr Imprecisions refused_causes =
    bit_of(Imprecision::clock) | bit_of(Imprecision::undecided_guard) |
    bit_of(Imprecision::broken_invariant) | bit_of(Imprecision::unusable_invariant);

/// A verdict with the model that gave it.
struct Stage {
  std::unique_ptr<Model> model;
  Partitions partitions;
  Result result;
};

class Check {
 public:
  Check(std::shared_ptr<const Analysis> analysis, std::uint64_t settle, Options options,
        Watch& watch)
      : analysis_(std::move(analysis)),
        history_(analysis_->calls.history()),
        accesses_(witness::find_accesses(*analysis_)),
        settle_(settle),
        options_(std::move(options)),
        watch_(watch) {
    if (!options_.budget) options_.budget = default_budget(history_.size());
  }

  [[nodiscard]] Checked run() const {
    const double started = watch_.elapsed_seconds();
    // Repeated deliveries multiply the states, and a pass without them is a pass.
    const bool repeats = analysis_->read.redelivers;
    Stage stage = decide_history(repeats ? Approximation::single_delivery : Approximation::exact);
    if (stage.result.verdict == Verdict::violation &&
        stage.model->approximation() == Approximation::single_delivery) {
      stage = decide_history(Approximation::exact);
    }
    Result& result = stage.result;
    if (result.verdict == Verdict::violation && !analysis_->read.unsupported.empty()) {
      throw Refusal(
          "check.model-undetermined",
          "the recorded calls do not explain the answers, and " + analysis_->read.unsupported);
    }
    const double searched = watch_.elapsed_seconds();
    result.search_seconds = searched - started - result.shrink_seconds;
    if (result.verdict == Verdict::violation && !result.read) {
      explain(*stage.model, options_, watch_, result);
      result.shrink_seconds = watch_.elapsed_seconds() - searched;
    }
    return {std::move(stage.model), std::move(result)};
  }

 private:
  [[nodiscard]] Stage search(std::unique_ptr<Model> model) const {
    Stage stage{std::move(model)};
    stage.partitions = stage.model->partitions();
    stage.result = decide_all(*stage.model, stage.partitions, options_, watch_);
    return stage;
  }

  [[nodiscard]] Grouping place_unnamed_writers(Approximation approximation) const {
    Grouping grouping = analysis_->grouping;
    if (grouping.unnamed_writers().empty()) return grouping;
    const auto is_joint = [&](const Candidate& candidate) {
      return grouping.is_joint(candidate.key);
    };
    // The witness search shares the writers out itself, far faster than trials of joint partitions.
    if (!accesses_ || std::ranges::none_of(grouping.candidates(), is_joint))
      return place_writers(Model(analysis_, approximation, grouping), options_, watch_);
    grouping.join_writers(grouping.candidates());
    return grouping;
  }

  [[nodiscard]] Stage decide_history(Approximation approximation) const {
    Stage stage = decide_commands(
        std::make_unique<Model>(analysis_, approximation, place_unnamed_writers(approximation)));
    if (analysis_->calls.has_reads()) {
      ViewRules rules = view_rules(analysis_, *stage.model, settle_);
      if (accesses_ && stage.model->grouping().has_joints())
        rules.explain_all =
            witness::explain_by_witness(analysis_, *accesses_, stage.model->grouping(), watch_);
      if (auto alone =
              judge_reads(*stage.model, stage.partitions, rules, options_, watch_, stage.result))
        stage.model.reset(static_cast<Model*>(alone.release()));
    }
    return stage;
  }

  [[nodiscard]] Stage decide_commands(std::unique_ptr<Model> exact) const {
    Stage stage{std::move(exact)};
    const Model& model = *stage.model;
    stage.partitions = model.partitions();
    const bool has_joints = model.grouping().has_joints();
    std::optional<witness::Witnesses> found;
    if (accesses_ && has_joints)
      found = witness::find_witnesses(analysis_, *accesses_, model.grouping(), stage.partitions,
                                      options_, watch_);
    // A partition that is too hard must not hide a plain violation of one of its subjects.
    const bool has_impasse =
        found && std::ranges::any_of(found->impasses, [](const witness::Impasse& one) {
          return one.is_large || !one.refuted.empty();
        });
    if (auto refuted = has_impasse ? refute(found->impasses) : std::nullopt)
      return std::move(*refuted);

    Options options = options_;
    if (found) *options.budget -= found->steps;
    stage.result = decide_all(model, found ? found->left : stage.partitions, options, watch_);
    if (stage.result.limit && !has_impasse && (has_joints || analysis_->read.redelivers)) {
      if (auto refuted = refute({})) return std::move(*refuted);
    }
    if (stage.result.limit == Limit::model) name_causes(model, stage.result);
    if (stage.result.limit)
      explain_unknown(model, found ? found->impasses : std::span<witness::Impasse>(), stage.result);
    if (!found) return stage;
    if (stage.result) {
      found->orders.push_back(std::move(stage.result.order));
      stage.result.order = join_witnesses(history_, std::move(found->orders));
      stage.result.decided_by = {"search"};
    }
    stage.result.partitions = stage.partitions.size();
    stage.result.steps += found->steps;
    stage.result.budget = options_.budget;
    return stage;
  }

  /// Gives the violation of the first impasse that was refuted, or else of any subject by itself.
  [[nodiscard]] std::optional<Stage> refute(std::span<const witness::Impasse> impasses) const {
    const auto refuted = std::ranges::find_if(
        impasses, [](const witness::Impasse& one) { return !one.refuted.empty(); });
    Stage stage = search(refuted != impasses.end()
                             ? std::make_unique<Model>(analysis_, refuted->refuted)
                             : std::make_unique<Model>(analysis_, Approximation::isolated,
                                                       Grouping(analysis_->calls)));
    if (stage.result.verdict != Verdict::violation) return std::nullopt;
    return stage;
  }

  [[nodiscard]] std::string words_for(Imprecision cause) const {
    std::string words(cause_words[static_cast<std::size_t>(cause)]);
    if ((cause == Imprecision::unsolved || cause == Imprecision::too_many_cases) &&
        !analysis_->calls.usage().all_inputs) {
      words += "; record the inputs, in ess-history/3";
    }
    for (const Guard* invariant : analysis_->read.unusable) {
      if (cause == Imprecision::unusable_invariant && invariant != nullptr)
        return words + ": " + "it " + invariant->unusable;
    }
    return words;
  }

  /// Searches the undecided subject again, alone, to learn why its steps were only possible.
  void name_causes(const Model& model, Result& result) const {
    std::atomic<Imprecisions> causes = 0;
    decide(Model(analysis_, model.approximation(), model.grouping(), &causes),
           entries_of(history_, result.subject_calls), options_, watch_);
    const std::string subject = result.subject.value_or("");
    for (std::size_t cause = 0; cause < cause_words.size(); ++cause) {
      if ((causes >> cause & 1) == 0) continue;
      const std::string words = "steps that may not be possible explain the subject `" + subject +
                                "`: " + words_for(static_cast<Imprecision>(cause));
      if ((causes & ~refused_causes) == 0) throw UndeterminedSubject(subject, "only " + words);
      result.notes.push_back("Only " + words + ".");
    }
  }

  std::shared_ptr<const Analysis> analysis_;
  const History& history_;
  std::optional<witness::Accesses> accesses_;  ///< unless the witness search does not apply
  std::uint64_t settle_;
  Options options_;
  Watch& watch_;
};

class SpecificationChecker final : public Checker {
 public:
  SpecificationChecker(Specification specification, const CheckOptions& options)
      : specification_(std::move(specification)), options_(options) {}

  [[nodiscard]] Checked run(const History& history, const Options& options,
                            Watch& watch) const override {
    return Check(std::make_shared<Analysis>(specification_, history, options_.open_start),
                 options_.settle, options, watch)
        .run();
  }

 private:
  Specification specification_;
  CheckOptions options_;
};

}  // namespace

std::uint64_t default_budget(std::size_t calls) {
  return std::max<std::uint64_t>(1'000'000, 1'000 * calls);
}

std::unique_ptr<Checker> make_checker(Specification specification, const CheckOptions& options) {
  return std::make_unique<SpecificationChecker>(std::move(specification), options);
}

}  // namespace plumbline::ess
