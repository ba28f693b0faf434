// The schedule, and the strategies that are only a few lines around some other part.

#include <algorithm>
#include <utility>

#include "search/bounded_search.hpp"
#include "search/inference.hpp"
#include "search/refinement.hpp"
#include "search/strategy.hpp"
#include "search/witness_search.hpp"

namespace plumbline {
namespace {

/// A monitor decides in log-linear time if its precondition holds. It counts one step a call.
class Monitoring final : public Strategy {
 public:
  Monitoring(const BoundModel& model, Watch& watch) : model_(&model), watch_(&watch) {}

  void begin(Subject& subject) override {
    subject_ = &subject;
    verdict_.reset();
  }
  Finding run(std::uint64_t /*step_limit*/) override {
    verdict_ = model_->monitor(subject_->entries, subject_->wants_witness, *watch_);
    if (!verdict_) return Finding::given_up;
    return verdict_->linearizable ? Finding::witness : Finding::refutation;
  }
  [[nodiscard]] std::uint64_t steps() const override {
    return verdict_ ? subject_->entries.size() : 0;
  }
  [[nodiscard]] std::string_view name() const override { return verdict_->monitor; }
  void report(Finding finding, Decision& decision) override {
    if (finding == Finding::nothing) return;
    if (subject_->wants_witness) decision.order = std::move(verdict_->witness);
    decision.suspects = std::move(verdict_->suspects);
    decision.window = std::move(verdict_->window);
  }

 private:
  const BoundModel* model_;
  Watch* watch_;
  const Subject* subject_ = nullptr;
  std::optional<MonitorVerdict> verdict_;
};

/// Asks lookahead about every call before any is placed. One that it rejects from every start, and
/// that no overwrite may explain, is legal in no order.
class Screening final : public Strategy {
 public:
  explicit Screening(std::shared_ptr<Problem> problem) : problem_(std::move(problem)) {}

  void begin(Subject& /*subject*/) override {
    steps_ = call_ = 0;
    lookahead_.reset();
    frontier_.reset(problem_->timeline());
  }
  bool start_turn(std::uint64_t quota) override {
    turn_ends_ = steps_ + quota;
    return problem_->timeline().has_selective_calls();
  }
  Finding run(std::uint64_t step_limit) override {
    const Plan plan = problem_->plan();
    const auto rejects = [&](Successor start) {
      return lookahead_.rejects(plan, frontier_, start.state, call_, steps_);
    };
    for (const auto end = std::min({step_limit, turn_ends_, steps_ + tuning::slice}); steps_ < end;
         ++call_) {
      if (call_ == plan.timeline->size()) return Finding::given_up;
      if (std::ranges::all_of(plan.starts, rejects)) return Finding::refutation;
    }
    return steps_ >= turn_ends_ ? Finding::turn_over : Finding::nothing;
  }
  [[nodiscard]] std::uint64_t steps() const override { return steps_; }
  void report(Finding finding, Decision& decision) override {
    if (finding == Finding::refutation) decision.suspects = {problem_->timeline()[call_].call};
  }
  [[nodiscard]] std::size_t bytes() const override { return lookahead_.bytes(); }

 private:
  std::shared_ptr<Problem> problem_;
  Lookahead lookahead_;
  Frontier frontier_;
  Deadline call_ = 0;
  std::uint64_t steps_ = 0;
  std::uint64_t turn_ends_ = 0;
};

/// Fills in the complete table of a small model, which may prove new facts.
class Tabulating final : public Strategy {
 public:
  explicit Tabulating(std::shared_ptr<Problem> problem) : problem_(std::move(problem)) {}

  void begin(Subject& /*subject*/) override { steps_ = 0; }
  bool start_turn(std::uint64_t quota) override {
    turn_ends_ = steps_ + tuning::tabulation_quotas * quota;
    return problem_->tabulating();
  }
  Finding run(std::uint64_t step_limit) override {
    if (problem_->tabulate(steps_, std::min({step_limit, turn_ends_, steps_ + tuning::slice}))) {
      return Finding::facts;
    }
    return steps_ >= turn_ends_ || !problem_->tabulating() ? Finding::turn_over : Finding::nothing;
  }
  [[nodiscard]] std::uint64_t steps() const override { return steps_; }

 private:
  std::shared_ptr<Problem> problem_;
  std::uint64_t steps_ = 0;
  std::uint64_t turn_ends_ = 0;
};

}  // namespace

void add_general_strategies(const BoundModel& model, Watch& watch, Strategies& schedule) {
  const Techniques& techniques = techniques_of(model);
  const auto problem = std::make_shared<Problem>(model, watch);
  schedule.push_back(std::make_unique<WitnessSearch>(problem));
  if (techniques.screening) schedule.push_back(std::make_unique<Screening>(problem));
  if (techniques.tabulation) schedule.push_back(std::make_unique<Tabulating>(problem));
  if (techniques.bounded_runs) schedule.push_back(std::make_unique<BoundedSearch>(problem));
  schedule.push_back(std::make_unique<Refinement>(problem));
  if (techniques.fact_inference) schedule.push_back(std::make_unique<FactInference>(problem));
}

Strategies schedule_for(const BoundModel& model, Watch& watch) {
  Strategies schedule;
  model.add_strategies(schedule, watch);
  if (schedule.empty()) add_general_strategies(model, watch, schedule);
  if (techniques_of(model).monitors) {
    schedule.insert(std::ranges::find_if_not(schedule, &Strategy::precedes_monitor),
                    std::make_unique<Monitoring>(model, watch));
  }
  return schedule;
}

}  // namespace plumbline
