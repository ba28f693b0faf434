#pragma once

// Fact inference, for a model that declares too little and has too many states to tabulate.

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "search/problem.hpp"

namespace plumbline {

/// It guesses from a few steps that each call overwrites, or leads from one state to one other, as
/// a register's calls do. It then searches the guessed model, where every technique applies, and
/// replays the order on the real one. A guess may be wrong, so only an order that survives the
/// replay is a witness, and a failure only names a suspect. It runs once, with linear effort.
class FactInference final : public Strategy {
 public:
  explicit FactInference(std::shared_ptr<Problem> problem) : problem_(std::move(problem)) {}

  void begin(Subject& subject) override {
    subject_ = &subject;
    steps_ = 0;
  }
  bool start_turn(std::uint64_t quota) override {
    return problem_->too_large_to_tabulate() &&
           tuning::calls_a_quota_to_infer * quota >= subject_->entries.size();
  }
  /// At `step_limit` it drops its work, and does it again when it is resumed.
  Finding run(std::uint64_t step_limit) override;
  [[nodiscard]] std::uint64_t steps() const override { return steps_; }
  void report(Finding finding, Decision& decision) override {
    if (finding == Finding::witness && subject_->wants_witness) decision.order = std::move(order_);
  }

 private:
  Finding infer(Meter& meter, std::uint64_t step_limit);

  std::shared_ptr<Problem> problem_;
  Subject* subject_ = nullptr;
  std::uint64_t steps_ = 0;
  std::vector<CallId> order_;
};

}  // namespace plumbline
