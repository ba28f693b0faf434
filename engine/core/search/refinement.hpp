#pragma once

// Abstraction refinement: the strategy that refutes a history by searching weaker problems.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "search/problem.hpp"
#include "search/state_bound.hpp"
#include "search/window.hpp"

namespace plumbline {

/// It looks for a cheap proof that no order gets past the deadline at which the witness search is
/// stuck. It searches a Window around that deadline, in which open calls can be used without limit.
/// Every linearization of the whole gives one of that problem, so a failure is a violation.
///
/// A witness of the weaker problem may be spurious, and shows what to refine (Clarke, Grumberg,
/// Jha, Lu and Veith, "Counterexample-guided abstraction refinement", 2000). If it used open calls
/// too often, those are counted from then on; if not, the window is widened. The first few windows
/// keep only the state that the stuck call needs. In the end it searches the whole problem, in
/// another order of candidates, so it can find a real witness too.
class Refinement final : public Strategy {
 public:
  explicit Refinement(std::shared_ptr<Problem> shared) : shared_(std::move(shared)) {}

  void begin(Subject& subject) override;
  [[nodiscard]] bool runs_alongside(std::uint64_t quota) const override;
  bool start_turn(std::uint64_t quota) override;
  Finding run(std::uint64_t step_limit) override;
  [[nodiscard]] std::uint64_t steps() const override {
    return past_steps_ + (phase_ == Phase::searching ? search_.steps() : 0);
  }
  void report(Finding finding, Decision& decision) override;
  [[nodiscard]] std::size_t bytes() const override {
    return search_.bytes() + window_.bytes() + bound_.bytes();
  }
  bool forget() override { return phase_ == Phase::searching && search_.forget(); }

 private:
  enum class Phase : std::uint8_t { idle, bounding, searching };

  [[nodiscard]] Problem& problem() { return own_ ? *own_ : *shared_; }
  [[nodiscard]] std::uint64_t effort() const {
    return past_effort_ + (phase_ == Phase::searching ? search_.effort() : 0);
  }
  [[nodiscard]] std::uint64_t first_margin() const { return shared_->timeline().slots() / 4 + 1; }
  void enter(Phase phase);
  bool load_own_problem();
  void aim(Deadline stuck);
  void place_window();
  void cut_window(std::span<const Successor> states);
  void bound_states(std::uint64_t most_steps);
  void attempt();
  void widen();

  std::shared_ptr<Problem> shared_;
  std::optional<Problem> own_;  ///< once it may run on a thread of its own
  Subject* subject_ = nullptr;
  bool wants_own_ = false;
  bool has_table_ = false;
  Deadline next_aim_ = no_deadline;  ///< set when a turn starts, for its first run()
  std::uint64_t quota_ = 0;
  std::uint64_t turn_ends_ = 0;

  Plan plan_;
  StateBound bound_;
  Window window_;
  Search search_;
  std::vector<std::uint32_t> counted_;
  Deadline stuck_ = 0;
  Deadline first_ = 0;
  Deadline last_ = 0;
  StateId focus_ = no_state;
  std::uint64_t margin_ = 0;
  Phase phase_ = Phase::idle;
  bool has_overwrites_ = false;
  bool whole_ = false;
  std::uint64_t past_steps_ = 0;
  std::uint64_t past_effort_ = 0;
};

}  // namespace plumbline
