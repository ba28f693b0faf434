#pragma once

// What must be so in every linearization of some calls, worked out before any search.
//
// A *version* is a cell with one of its values. If an answered call saw a version that only one
// call can make, then that call took effect, and did so before the reader returned (Gibbons and
// Korach, 1997). If a list is seen to hold an element that only one call appends, then that call
// found the list at a known length (Kingsbury and Alvaro, 2020). Both turn an unanswered call into
// a mandatory one, however far away its reader is.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <boost/container/static_vector.hpp>

#include "cells/store.hpp"
#include "cells/version_map.hpp"

namespace plumbline::cells {

/// A call by its place among the entries of one subject.
using Member = std::uint32_t;
inline constexpr std::uint32_t nothing = ~std::uint32_t{0};

/// A call, and the cell for which it is part of an argument.
struct Citation {
  Member member;
  CellId cell;
  auto operator<=>(const Citation&) const = default;
};

/// When a call may take effect.
struct Timing {
  Instant invoked;
  Instant returned;          ///< `never` if it need not take effect
  bool may_be_past = false;  ///< the start of the stretch may hold its effect already
};

inline Timing timing_of(const History& history, Entry entry) {
  return {history.invoked[entry.call],
          entry.role == Role::mandatory ? history.returned[entry.call] : never};
}

/// A call with what is inferred about it.
struct Inferred {
  Action action;
  Instant invoked;
  Instant returned;                   ///< `never` if it need not take effect
  Citation reader{nothing, no_cell};  ///< the call whose return brought `returned` forward
  /// The first and the last of the readers that showed where it takes effect.
  std::array<Member, 2> pinned_by{nothing, nothing};
  bool may_be_past = false;
};

/// An element of a list, as the first call to show it saw it.
struct Slot {
  Datum element = 0;
  Member observer = nothing;
};

/// What the writes of all calls have in common. Opaque steps are not counted.
struct CellFacts {
  bool used = false;
  bool grows = true;        ///< it never takes a smaller value
  bool computed = false;    ///< some call writes a value that depends on the state
  CellId source = no_cell;  ///< if every such value is this other cell's, plus `offset`
  Datum offset = 0;
  bool read_by_a_write = false;  ///< some call computes a value from it
  std::uint32_t appends = 0;
  std::vector<Slot> slots;  ///< from the position `first_slot` on
  Datum first_slot = 0;
  Datum slot_room = 0;  ///< the most slots that the appends can fill
  /// Some of the cells that every writer of this one writes too.
  boost::container::static_vector<CellId, 3> companions;
  bool written = false;
  Range start;
  bool start_is_open = false;       ///< it is unknown, and is to be guessed from the calls
  bool start_is_arbitrary = false;  ///< it was guessed, and no call gave a hint
};

/// It keeps its memory from one subject to the next.
class Inference {
 public:
  /// With `enabled` off, only the facts about cells are worked out, and entries may be optional.
  void load(const Store& store, std::span<const Entry> entries, bool enabled, Meter& meter);
  /// The same for calls out of the middle of a subject, with a timing for each. Where `start` does
  /// not know a cell, it is guessed. What is then inferred is only likely, and must prove nothing.
  void load_stretch(const Store& store, std::span<const Entry> entries,
                    std::span<const Timing> timings, const Seed& start, bool enabled, Meter& meter);

  [[nodiscard]] const Store& store() const { return *store_; }
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] std::span<const Inferred> calls() const { return calls_; }
  /// How many guards and writes the calls have, before any is pinned.
  [[nodiscard]] std::size_t guards() const { return guard_count_; }
  [[nodiscard]] std::size_t writes() const { return write_count_; }
  [[nodiscard]] const CellFacts& facts(CellId cell) const {
    return cell < facts_.size() ? facts_[cell] : unused_;
  }
  /// The cells that the calls name.
  [[nodiscard]] std::span<const CellId> used() const { return used_; }
  [[nodiscard]] Range start(CellId cell) const {
    return facts(cell).used ? facts_[cell].start : store_->initial(cell);
  }
  /// Whether a version may be there before any call has made it. In a stretch, an unknown cell is
  /// taken not to hold one that a call makes.
  [[nodiscard]] bool may_start_with(CellId cell, Datum value) const {
    const Range first = start(cell);
    return first.has(value) && (first.known() || !guesses_);
  }
  [[nodiscard]] bool guesses() const { return guesses_; }
  /// If some step may write any cell, the facts are only likely, and nothing is inferred.
  [[nodiscard]] bool facts_hold() const { return !writes_anywhere_; }
  /// A few calls from which opposite conclusions follow, if there are any.
  [[nodiscard]] std::span<const Citation> contradiction() const { return contradiction_; }
  [[nodiscard]] std::size_t bytes() const;

 private:
  /// The one place that makes a version or appends an element.
  struct Maker {
    Member member;  ///< `nothing` if there are several
    std::uint32_t path;
  };
  using Makers = VersionMap<Maker>;

  void survey(const Store& store, std::span<const Entry> entries, std::span<const Timing> timings,
              Meter& meter);
  void survey(const Path& path);
  void infer();
  void note_companions(const Path& path);
  void index_makers(Member member);
  void follow(Member member);
  void observe(Member observer, CellId list, Datum position, std::span<const Datum> elements);
  const Path& require(Maker maker, Citation reader);
  void follow_companions(const Path& read, Citation reader, Maker maker);
  bool pin(Member member, CellId cell, Datum value, Member reader);

  // start_guess.cpp
  void bound_growing_starts();
  void place_slots();
  void settle_growing_starts();

  const Store* store_ = nullptr;
  Meter* meter_ = nullptr;
  std::span<const Entry> entries_;
  Column<Inferred> calls_;
  std::vector<CellFacts> facts_;
  CellFacts unused_{.grows = false};
  std::vector<CellId> used_;
  Makers makers_;
  std::vector<bool> followed_;
  std::vector<Member> to_follow_;
  std::vector<Citation> contradiction_;
  std::vector<Guard> guards_;
  std::vector<Write> writes_;
  Arena arena_;
  std::size_t guard_count_ = 0;
  std::size_t write_count_ = 0;
  std::size_t slots_ = 0;
  bool writes_anywhere_ = false;
  bool pairs_matter_ = false;
  bool guesses_ = false;
};

/// Whether a write leaves its cell at least as great as it was.
bool never_lowers(const Write& write, const Path& path);

}  // namespace plumbline::cells
