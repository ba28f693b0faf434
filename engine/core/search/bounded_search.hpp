#pragma once

// A second search for a witness, for histories with unanswered calls.

#include <memory>
#include <utility>

#include "search/problem.hpp"

namespace plumbline {

/// After a wrong turn, a complete search tries every run of open calls before it backs up, and with
/// a few dozen of them that never ends. This one places only short runs of recent calls, the most
/// recent first, so a wrong turn fails at once. Where it gets no further for a while, it widens the
/// bounds around that place alone, and searches that stretch again.
///
/// It sits out where facts describe every open call in full, since distances then tell the complete
/// search which of them can help.
class BoundedSearch final : public Strategy {
 public:
  explicit BoundedSearch(std::shared_ptr<Problem> problem) : problem_(std::move(problem)) {}

  void begin(Subject& subject) override;
  bool start_turn(std::uint64_t quota) override;
  Finding run(std::uint64_t step_limit) override;
  [[nodiscard]] std::uint64_t steps() const override { return started_ ? search_.steps() : 0; }
  void report(Finding finding, Decision& decision) override;
  [[nodiscard]] std::size_t calls_passed() const override { return search_.furthest(); }
  [[nodiscard]] std::size_t bytes() const override { return search_.bytes() + bounds_.bytes(); }
  bool forget() override { return started_ && search_.forget(); }

 private:
  bool out_of_patience();

  std::shared_ptr<Problem> problem_;
  Subject* subject_ = nullptr;
  OpenBounds bounds_;
  Search search_;
  std::uint64_t quota_ = 0;
  std::uint64_t turn_began_ = 0;
  std::uint64_t next_look_ = 0;
  std::uint64_t effort_behind_ = 0;  ///< spent before the stretch in which it is stuck
  Deadline stuck_ = 0;
  bool started_ = false;
};

}  // namespace plumbline
