#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <plumbline/detail/bound_model.hpp>

#include "model/executor.hpp"
#include "search/search.hpp"
#include "search/tabulation.hpp"
#include "search/timeline.hpp"

namespace plumbline {

/// Some calls of one subject, loaded into an executor and ranked for searching. One thread uses it
/// at a time. It keeps its memory and its cached transitions from one load to the next.
class Problem {
 public:
  Problem(const BoundModel& model, const Techniques& techniques);

  /// `entries` must outlive their use here.
  void load(std::span<const Entry> entries);

  /// Spends about `effort` on the complete transition table. Returns true, once, if that gave new
  /// facts: the timeline is then rebuilt, and every search of it must start again.
  bool tabulate(std::uint64_t effort);
  [[nodiscard]] bool tabulating() const { return tabulation_.under_way(); }
  [[nodiscard]] bool too_large_to_tabulate() const { return tabulation_.too_large(); }
  /// Every reachable state, or nothing if they are not known.
  [[nodiscard]] std::span<const Successor> all_states() const { return tabulation_.states(); }

  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  /// A search of all the calls, with exact counting and certain steps.
  [[nodiscard]] Plan plan();
  [[nodiscard]] std::size_t bytes() const;

 private:
  void build_timeline();

  const History* history_;
  const Techniques* techniques_;
  Executor executor_;
  std::span<const Entry> entries_;
  std::span<const KindId> entry_kinds_;
  std::span<const Kind> kinds_;
  Successors starts_;
  Column<Interval> intervals_;
  Timeline timeline_;
  Tabulation tabulation_;
  std::size_t loaded_bytes_ = 0;
};

}  // namespace plumbline
