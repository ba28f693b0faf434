#include "cells/strategy.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "cells/ordering.hpp"
#include "cells/refutation.hpp"
#include "cells/tuning.hpp"

namespace plumbline::cells {
namespace {

class CellStrategy final : public Strategy {
 public:
  CellStrategy(const BoundModel& model, const Store& store, Watch& watch)
      : store_(store),
        techniques_(techniques_of(model)),
        meter_(watch, unlimited_steps,
               [this] { return inference_.bytes() + ordering_.bytes() + store_.bytes_of_runs(); }),
        ordering_(inference_, techniques_, meter_),
        refutation_(model, inference_, meter_) {}

  void begin(Subject& subject) override {
    subject_ = &subject;
    refuted_.reset();
    refutation_.start();
    const auto is_optional = [](Entry entry) { return entry.role == Role::optional; };
    // The ordering takes only certain steps, so it has nothing to add on a second attempt.
    started_ = false;
    ordering_goes_on_ = techniques_.ordering && !subject.restarted &&
                        std::ranges::none_of(subject.entries, is_optional);
    if (!ordering_goes_on_) return;
    inference_.load(store_, subject.entries, techniques_.reads_from, meter_);
    ordering_.start();
    started_ = true;
    obstacle_ = 0;
    allowance_ = first_allowance();
  }

  bool start_turn(std::uint64_t quota) override {
    longest_allowance_ = std::max(quotas_a_turn * quota, steps_a_call_a_turn * size());
    return true;
  }

  Finding run(std::uint64_t step_limit) override {
    if (ordering_goes_on_) {
      const std::uint64_t own_limit = step_limit - std::min(step_limit, refutation_.steps());
      const Ordering::Status status =
          ordering_.run(std::min({own_limit, ordering_.steps() + steps_a_slice, patience_ends()}));
      if (status == Ordering::Status::found) return Finding::witness;
      if (std::exchange(obstacle_, ordering_.furthest()) < ordering_.furthest()) {
        refutation_.acquit();
        allowance_ = first_allowance();
      }
      if (status != Ordering::Status::paused && techniques_.projections) {
        refutation_.suspect(ordering_.first_suspects());
        refutation_.suspect(ordering_.suspects());
      }
      ordering_goes_on_ = status != Ordering::Status::given_up;
      if (ordering_goes_on_ && ordering_.steps() < patience_ends()) return Finding::nothing;
    }

    if (refutation_.has_cases())
      refuted_ = refutation_.take_turn(allowance_, ordering_.concurrency());
    if (refuted_) return Finding::refutation;
    if (!ordering_goes_on_ && !refutation_.has_cases()) return Finding::given_up;
    allowance_ = std::min(2 * allowance_, unlimited_steps >> 8);
    return allowance_ > longest_allowance_ ? Finding::turn_over : Finding::nothing;
  }

  [[nodiscard]] std::uint64_t steps() const override {
    return started_ ? ordering_.steps() + refutation_.steps() : 0;
  }
  [[nodiscard]] std::size_t calls_passed() const override {
    return started_ ? ordering_.furthest() : 0;
  }

  void report(Finding finding, Decision& decision) override {
    if (finding == Finding::witness) {
      if (subject_->wants_witness) decision.order = ordering_.order();
      return;
    }
    if (!started_) return;
    const Reach reach = ordering_.reach();
    if (decision.reach.deadline == no_call || reach.calls_passed > decision.reach.calls_passed) {
      decision.reach = reach;
      decision.order = ordering_.order();
    }
    if (finding != Finding::refutation) return;
    decision.window = refuted_->window;
    if (refuted_->obstacle != no_call) decision.suspects = {refuted_->obstacle};
  }

 private:
  [[nodiscard]] std::uint64_t size() const { return subject_->entries.size(); }
  [[nodiscard]] std::uint64_t first_allowance() const {
    return first_refuting_steps + 4 * size() / calls_a_step_of_cutting;
  }
  /// The refutation gets as many steps as the ordering has spent without getting further.
  [[nodiscard]] std::uint64_t patience_ends() const {
    return ordering_.steps_at_furthest() + allowance_;
  }

  const Store& store_;
  const Techniques& techniques_;
  Inference inference_;
  Meter meter_;
  Ordering ordering_;
  Refutation refutation_;

  Subject* subject_ = nullptr;
  std::optional<Refuted> refuted_;
  Rank obstacle_ = 0;
  std::uint64_t allowance_ = 0;
  std::uint64_t longest_allowance_ = 0;
  bool started_ = false;
  bool ordering_goes_on_ = false;
};

}  // namespace

std::unique_ptr<Strategy> make_strategy(const BoundModel& model, const Store& store, Watch& watch) {
  return std::make_unique<CellStrategy>(model, store, watch);
}

}  // namespace plumbline::cells
