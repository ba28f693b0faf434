#pragma once

// The calls of one subject, ranked by their deadlines and indexed by the versions and cells that
// they need and make.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "cells/inference.hpp"

namespace plumbline::cells {

/// The calls that must take effect come first, by deadline, so such a rank also names a moment.
/// The others follow by invocation.
using Rank = std::uint32_t;

struct Ranked {
  Action action;
  Member member;
  Rank from;   ///< the first deadline that is not before its invocation
  Rank reach;  ///< the last deadline of the calls that are invoked by its own
};

/// The number of an ascending list of ranks.
using Roster = std::uint32_t;

struct Version {
  Roster rosters;                ///< its readers, and next its makers
  Rank last_reader = nothing;    ///< the one that is invoked last
  CellId wanted_cell = no_cell;  ///< whoever replaces it must give this cell a value that was seen
  Datum wanted_value = 0;

  /// The calls that must take effect, and need exactly this version.
  [[nodiscard]] Roster readers() const { return rosters; }
  /// The calls that may write it as a constant.
  [[nodiscard]] Roster makers() const { return rosters + 1; }
};

/// The calls that may write one cell.
struct Writers {
  Roster rosters = nothing;

  /// They must take effect, and write a constant. If the cell grows, they also need a constant.
  [[nodiscard]] Roster certain() const { return rosters; }
  /// The others that write a constant.
  [[nodiscard]] Roster doubtful() const { return rosters + 1; }
  [[nodiscard]] Roster computing() const { return rosters + 2; }
};

class Agenda {
 public:
  /// The calls whose steps may write any cell.
  static constexpr Roster anywhere = 0;

  void load(const Inference& inference, Meter& meter);

  [[nodiscard]] std::size_t size() const { return calls_.size(); }
  [[nodiscard]] Rank deadlines() const { return deadlines_; }
  const Ranked& operator[](Rank rank) const { return calls_[rank]; }
  /// The mean number of calls in flight at a deadline.
  [[nodiscard]] std::uint32_t concurrency() const { return concurrency_; }
  /// The most deadlines for which a call is in flight, leaving out the longest few.
  [[nodiscard]] Rank long_span() const { return long_span_; }

  /// The calls that its own client had finished before it, where the instants do not show that.
  [[nodiscard]] std::span<const Rank> predecessors(Rank call) const {
    return first_predecessors_ == nothing ? std::span<const Rank>()
                                          : all(first_predecessors_ + call);
  }

  /// Null if no call needs it or writes it as a constant.
  [[nodiscard]] const Version* version(CellId cell, Range value) const {
    if (!value.known()) return nullptr;
    const auto found = versions_.find({cell, value.lo});
    return found == versions_.end() ? nullptr : &found->second;
  }
  [[nodiscard]] Writers writers(CellId cell) const {
    return cell < writers_.size() && writers_[cell].rosters != nothing ? writers_[cell] : nobody;
  }

  [[nodiscard]] std::span<const Rank> all(Roster roster) const {
    return {ranks_.data() + rosters_[roster].begin, ranks_.data() + rosters_[roster + 1].begin};
  }
  /// The ranks from `least` on. A cursor follows the search, so this takes constant time on
  /// average.
  std::span<const Rank> from(Roster roster, Rank least) {
    const std::uint32_t end = rosters_[roster + 1].begin;
    std::uint32_t& cursor = rosters_[roster].cursor;
    while (cursor > rosters_[roster].begin && ranks_[cursor - 1] >= least) --cursor;
    while (cursor < end && ranks_[cursor] < least) ++cursor;
    return {ranks_.data() + cursor, ranks_.data() + end};
  }

  [[nodiscard]] std::size_t bytes() const;

 private:
  static constexpr Writers nobody{1};

  struct Extent {
    std::uint32_t begin = 0;
    std::uint32_t cursor = 0;
  };
  using Versions = VersionMap<Version>;

  void rank(const Inference& inference);
  void enrol(const Inference& inference, Rank rank);
  void enrol_predecessors(const Inference& inference, Meter& meter);
  void note_wanted(const Inference& inference);
  Version& version_for(CellId cell, Datum value);
  Roster add_rosters(std::uint32_t count);

  Column<Ranked> calls_;
  Rank deadlines_ = 0;
  Roster first_predecessors_ = nothing;
  std::uint32_t concurrency_ = 0;
  Rank long_span_ = 0;
  Versions versions_;
  std::vector<Writers> writers_;
  std::vector<CellId> written_;
  Column<Extent> rosters_;
  Column<Rank> ranks_;
  Column<std::pair<Roster, Rank>> enrolled_;
};

}  // namespace plumbline::cells
