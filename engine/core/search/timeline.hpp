#pragma once

// The calls of one search, ranked by their returns.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <plumbline/detail/machine.hpp>
#include <plumbline/result.hpp>

#include "search/tuning.hpp"

namespace plumbline {

/// The rank of a return among those of one partition. It names both a moment and the call that
/// returns then.
using Deadline = std::uint32_t;
inline constexpr Deadline no_deadline = ~Deadline{0};

/// A call before it is ranked. `returned` does not count for an open one.
struct Interval {
  Instant invoked;
  Instant returned;
  CallId call;
  KindId kind;
  Role role;
};

inline bool described_in_full(const Kind& kind) {
  return kind.leaves != no_state && (kind.overwrites || kind.needs != no_state);
}

/// How the search treats a call. Without the technique for it, any call is `conditional`.
enum class Effect : std::uint8_t { read, overwrite, conditional };

/// A mandatory or optional call. It is in flight from the deadline `from` to its own.
struct TimedCall {
  CallId call;
  KindId kind;
  Deadline from;
  Deadline reach;         ///< the last to return of all calls invoked by this deadline
  std::uint32_t slot;     ///< its bit in a mask; no other call in flight with it has the same
  Deadline next_in_slot;  ///< the call that takes the slot over
  std::uint32_t arrived;  ///< how many calls are invoked by this deadline
  Effect effect;
  bool optional;
};

struct OpenCall {
  CallId call;
  Deadline from;
};

/// Open calls of one kind. They differ only in when they were invoked, so a search counts them.
struct OpenClass {
  KindId kind;
  Effect effect;
  Deadline from;  ///< of its first member
  std::uint32_t begin;
  std::uint32_t size;
};

/// The calls of one search with their instants reduced to deadlines. Calls that cannot matter are
/// left out: those that are read-only and not mandatory, and open ones invoked after the last
/// return.
class Timeline {
 public:
  /// Sorts `intervals` in passing. Keeps its memory from one build to the next.
  void build(std::span<Interval> intervals, std::span<const Kind> kinds,
             const Techniques& techniques);

  [[nodiscard]] Deadline size() const { return static_cast<Deadline>(timed_.size()); }
  const TimedCall& operator[](Deadline deadline) const { return timed_[deadline]; }
  /// The most calls in flight at once.
  [[nodiscard]] std::size_t slots() const { return first_in_slot_.size(); }
  [[nodiscard]] std::span<const Deadline> first_in_slot() const { return first_in_slot_; }

  /// The calls that are in flight from this deadline on.
  [[nodiscard]] std::span<const Deadline> arrivals(Deadline deadline) const {
    const std::uint32_t begin = deadline == 0 ? 0 : timed_[deadline - 1].arrived;
    return {arrivals_.data() + begin, timed_[deadline].arrived - begin};
  }

  /// In the order of their first invocations.
  [[nodiscard]] std::span<const OpenClass> open_classes() const { return classes_; }
  /// In the order of their invocations.
  [[nodiscard]] std::span<const OpenCall> members(const OpenClass& open) const {
    return {open_.data() + open.begin, open.size};
  }
  /// Whether one more than `used` members were invoked by a deadline.
  [[nodiscard]] bool has_member(const OpenClass& open, std::uint32_t used, Deadline by) const {
    return used < open.size && open_[open.begin + used].from <= by;
  }
  /// How many members were invoked by a deadline.
  [[nodiscard]] std::uint32_t arrived(const OpenClass& open, Deadline deadline) const;

  /// What it means to have come as far as a deadline.
  [[nodiscard]] Reach reach_at(Deadline deadline) const;

  [[nodiscard]] bool has_conditional_calls() const { return conditional_; }
  [[nodiscard]] bool has_selective_calls() const { return selective_; }
  [[nodiscard]] std::size_t bytes() const;

 private:
  void rank(std::span<const Interval> timed, std::span<const Kind> kinds,
            const Techniques& techniques);
  void assign_slots();
  void classify(std::span<const Interval> open, std::span<const Interval> timed,
                std::span<const Kind> kinds, const Techniques& techniques);

  Column<TimedCall> timed_;
  Column<Deadline> arrivals_;
  std::vector<Deadline> first_in_slot_;
  std::vector<OpenClass> classes_;
  std::vector<OpenCall> open_;

  bool conditional_ = false;
  bool selective_ = false;

  std::vector<Interval> open_intervals_;
  Column<Instant> returns_;
  std::vector<std::uint32_t> class_of_kind_;
};

/// Replaces `intervals` by those of the entries, whose kinds are given.
void gather_intervals(const History& history, std::span<const Entry> entries,
                      std::span<const KindId> kinds, Column<Interval>& intervals);

}  // namespace plumbline
