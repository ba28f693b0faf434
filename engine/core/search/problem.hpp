#pragma once

// The calls of one subject in the form that the general strategies search, and share.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "model/executor.hpp"
#include "search/search.hpp"
#include "search/strategy.hpp"
#include "search/tabulation.hpp"

namespace plumbline {

/// Some calls of one subject, loaded into an executor and ranked for searching. One thread uses it
/// at a time. It keeps its memory and its cached transitions from one load to the next, and charges
/// that memory itself.
class Problem {
 public:
  /// Both must outlive it. No machine is made before the first load().
  Problem(const BoundModel& model, Watch& watch) : model_(&model), meter_(watch) {}

  /// `entries` must outlive their use here. Throws Interrupted.
  void load(std::span<const Entry> entries);

  /// Fills in the complete transition table, and counts `steps` up to `limit`. Returns true, once,
  /// if that gave new facts: the timeline is then rebuilt, and every search of it must start again.
  bool tabulate(std::uint64_t& steps, std::uint64_t limit);
  [[nodiscard]] bool tabulating() const { return tabulation_.under_way(); }
  [[nodiscard]] bool too_large_to_tabulate() const { return tabulation_.too_large(); }
  /// Every reachable state, or nothing if they are not known.
  [[nodiscard]] std::span<const Successor> all_states() const { return tabulation_.states(); }

  [[nodiscard]] const BoundModel& model() const { return *model_; }
  [[nodiscard]] Watch& watch() const { return *meter_.watch(); }
  [[nodiscard]] const Techniques& techniques() const { return techniques_of(*model_); }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  /// A search of all the calls, with exact counting and certain steps.
  [[nodiscard]] Plan plan();
  /// Moves a reach to a deadline and returns true, unless it is further already.
  bool raise(Reach& reach, Deadline deadline) const;

 private:
  void build_timeline();

  const BoundModel* model_;
  Meter meter_;
  std::optional<Executor> executor_;
  std::span<const Entry> entries_;
  std::span<const KindId> entry_kinds_;
  std::span<const Kind> kinds_;
  Successors starts_;
  Column<Interval> intervals_;
  Timeline timeline_;
  Tabulation tabulation_;
};

/// What it means that a search, or a weakening of it, has been `found` or `exhausted`.
inline Finding finding_of(const Search& search, Search::Status status) {
  if (status == Search::Status::found) return Finding::witness;
  return search.left_out_possible_steps() ? Finding::no_certain_witness : Finding::refutation;
}

}  // namespace plumbline
