// The check of one history. Each stage makes a model of its own, and none changes another's.

#include <algorithm>
#include <array>
#include <utility>

#include <plumbline/ess.hpp>
#include <plumbline/refusal.hpp>

#include "check/creations.hpp"
#include "check/undetermined.hpp"
#include "check/views/rules.hpp"
#include "explain/explain.hpp"
#include "search/decide.hpp"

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
  [[nodiscard]] Stage search(Approximation approximation, Grouping grouping) const {
    Stage stage{std::make_unique<Model>(analysis_, approximation, std::move(grouping))};
    stage.partitions = stage.model->partitions();
    stage.result = decide_all(*stage.model, stage.partitions, options_, watch_);
    return stage;
  }

  [[nodiscard]] Stage decide_history(Approximation approximation) const {
    Grouping grouping = analysis_->grouping;
    if (!grouping.unnamed_writers().empty())
      grouping = place_writers(Model(analysis_, approximation, grouping), options_, watch_);
    Stage stage = search(approximation, std::move(grouping));
    // A partition that is too hard must not hide a plain violation of one of its subjects.
    if (stage.result.limit &&
        (analysis_->read.redelivers || stage.model->grouping().has_joints())) {
      Stage isolated = search(Approximation::isolated, Grouping(analysis_->calls));
      if (isolated.result.verdict == Verdict::violation) stage = std::move(isolated);
    }
    if (stage.result.limit == Limit::model) name_causes(*stage.model, stage.result);
    if (analysis_->calls.has_reads()) {
      judge_reads(*stage.model, stage.partitions, view_rules(*stage.model, settle_), options_,
                  watch_, stage.result);
    }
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
