#pragma once

// The first strategy: a depth-first search of all the calls, which decides most histories alone.

#include <memory>
#include <utility>

#include "search/problem.hpp"
#include "search/strategy.hpp"

namespace plumbline {

/// It keeps its turn for as long as it gets further at a fair pace. At first it counts open calls
/// by under-approximation, which finds most witnesses at once. If that fails and the failure proves
/// nothing, it starts again and counts exactly. It loads the problem that the strategies share.
class WitnessSearch final : public Strategy {
 public:
  explicit WitnessSearch(std::shared_ptr<Problem> problem) : problem_(std::move(problem)) {}

  void begin(Subject& subject) override;
  bool start_turn(std::uint64_t quota) override;
  Finding run(std::uint64_t step_limit) override;
  [[nodiscard]] std::uint64_t steps() const override { return past_steps_ + search_.steps(); }
  void report(Finding finding, Decision& decision) override;
  [[nodiscard]] std::size_t calls_passed() const override { return search_.furthest(); }
  [[nodiscard]] std::size_t bytes() const override { return search_.bytes(); }
  bool forget() override { return search_.forget(); }

 private:
  void start(Counting counting);
  void keep_progress();

  std::shared_ptr<Problem> problem_;
  Subject* subject_ = nullptr;
  Search search_;
  std::uint64_t past_steps_ = 0;  ///< of the searches before this one
  Deadline past_furthest_ = 0;
  std::vector<CallId> past_order_;
  std::uint64_t quota_ = 0;
  std::uint64_t turn_began_ = 0;
  bool possible_steps_ = false;
  bool was_stuck_ = false;
  bool overtaken_ = false;  ///< another strategy has come further, so headway earns no longer turn
};

}  // namespace plumbline
