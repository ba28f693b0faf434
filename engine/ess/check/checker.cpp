#include <algorithm>
#include <array>
#include <utility>

#include <plumbline/ess.hpp>
#include <plumbline/refusal.hpp>

#include "check/creations.hpp"
#include "check/undetermined.hpp"
#include "check/view_rules.hpp"
#include "explain/explain.hpp"
#include "search/decide.hpp"

namespace plumbline::ess {
namespace {

/// By Imprecision.
constexpr std::array<std::string_view, 8> causes = {
    "a guard reads `now`, and a call has no decision_time; record it, in ess-history/2",
    "a guard reads a value that is absent, or a value comes from a row that does not exist, and "
    "the "
    "specification does not say what then happens",
    "no input was found that passes the guards as the answers require, and none was ruled out; "
    "record "
    "the inputs, in ess-history/3",
    "a call was answered with a replay, and no retry_of says which call it repeats; record it, or "
    "give the import adapter a `retry_of` pointer",
    "a guard reads a set of rows, of which an open start may hold any number",
    "the rows and values that a step may touch allow more cases than are followed; recording the "
    "inputs, in ess-history/3, leaves fewer",
    "a step leaves a row that breaks an invariant of its entity, which is a defect of the "
    "specification",
    "an invariant cannot be evaluated"};

/// One check of one history.
class Check {
 public:
  Check(const Specification& specification, const History& history, const CheckOptions& own,
        const Options& options, Watch& watch)
      : specification_(specification),
        history_(history),
        own_(own),
        options_(options),
        watch_(watch) {
    if (!options_.budget) options_.budget = default_budget(history.size());
  }

  Checked run() && {
    const double started = watch_.elapsed_seconds();
    decide_history();
    // Repeated deliveries multiply the states, and a pass without them is a pass.
    if (result_.verdict == Verdict::violation && !model_->is_isolated() &&
        has_repeating_binding()) {
      redelivers_ = true;
      decide_history();
    }
    const std::string& unsupported = model_->relevance(Fidelity::merged).unsupported;
    if (result_.verdict == Verdict::violation && !unsupported.empty()) {
      throw Refusal("check.model-undetermined",
                    "the recorded calls do not explain the answers, and " + unsupported);
    }
    const double searched = watch_.elapsed_seconds();
    result_.search_seconds = searched - started - result_.shrink_seconds;
    if (result_.verdict == Verdict::violation && !result_.read) {
      explain(*model_, options_, watch_, result_);
      result_.shrink_seconds = watch_.elapsed_seconds() - searched;
    }

    return {std::move(model_), std::move(result_)};
  }

 private:
  [[nodiscard]] std::unique_ptr<Model> bind(Extent extent) const {
    auto model = std::make_unique<Model>(specification_, history_, own_.open_start, extent);

    if (redelivers_) model->allow_redelivery();
    return model;
  }

  [[nodiscard]] bool has_repeating_binding() const {
    const std::vector<Binding>& bindings = specification_.system().bindings;
    const std::vector<bool>& fires = model_->relevance(Fidelity::merged).fires;
    for (std::size_t i = 0; i < bindings.size(); ++i) {
      if (fires[i] && may_repeat(bindings[i])) return true;
    }
    return false;
  }

  void decide_history() {
    model_ = bind(Extent::whole);
    donors_ = find_donors(*model_);
    place_donors(*model_, donors_, options_, watch_);
    decide_calls_and_reads();
    for (std::vector<Index> joined;;) {
      const Index entity = entity_open_to_donors(*model_, donors_, result_);
      if (entity == none || std::count(joined.begin(), joined.end(), entity) > 0) return;
      joined.push_back(entity);
      join_donors(*model_, donors_, entity, watch_);
      decide_calls_and_reads();
    }
  }

  /// A joint partition that is too hard must not hide a plain violation of one of its subjects.
  void refute_in_isolation() {
    std::unique_ptr<Model> isolated = bind(Extent::isolated);
    Options options = options_;
    options.witness = false;
    Result result = decide_all(*isolated, isolated->partitions(), options, watch_);
    if (result.verdict != Verdict::violation) return;
    model_ = std::move(isolated);
    result_ = std::move(result);
  }

  /// Searches the undecided subject again, alone, so that only its own doubts are noted.
  void name_causes() {
    model_->take_doubts();
    decide(*model_, entries_of(history_, result_.subject_calls), options_, watch_);
    const Imprecisions doubts = model_->take_doubts();
    const auto cause = [&](std::size_t doubt) {
      return "steps that may not be possible explain the subject `" + result_.subject.value_or("") +
             "`: " + std::string(causes[doubt]);
    };
    // ESS refuses a history for these three, and no more can be said of it here.
    const bool refused =
        (doubts &
         ~(bit_of(Imprecision::clock) | bit_of(Imprecision::undecided_guard) |
           bit_of(Imprecision::broken_invariant) | bit_of(Imprecision::unusable_invariant))) == 0;
    for (std::size_t doubt = 0; doubt < causes.size(); ++doubt) {
      if ((doubts >> doubt & 1) == 0) continue;
      if (refused) throw UndeterminedSubject(result_.subject.value_or(""), "only " + cause(doubt));
      result_.notes.push_back("Only " + cause(doubt) + ".");
    }
  }

  void decide_calls_and_reads() {
    const Partitions partitions = model_->partitions();
    result_ = decide_all(*model_, partitions, options_, watch_);
    if (result_.limit && (redelivers_ || model_->grouping().has_joints())) refute_in_isolation();

    if (result_.limit == Limit::model) name_causes();
    if (!model_->calls().has_reads()) return;
    judge_reads(*model_, partitions, view_rules(*model_, donors_, own_.settle), options_, watch_,
                result_);
  }

  const Specification& specification_;
  const History& history_;
  const CheckOptions& own_;
  Options options_;
  Watch& watch_;
  bool redelivers_ = false;
  std::unique_ptr<Model> model_;
  std::vector<CallId> donors_;
  Result result_;
};

class SpecificationChecker final : public Checker {
 public:
  SpecificationChecker(Specification specification, const CheckOptions& options)
      : specification_(std::move(specification)), options_(options) {}

  [[nodiscard]] Checked run(const History& history, const Options& options,
                            Watch& watch) const override {
    return Check(specification_, history, options_, options, watch).run();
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
