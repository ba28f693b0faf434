#pragma once

// Decides whether a call should be placed next, and if not, which calls it waits for.
//
// A call is held back if it is illegal, and also if placing it would do harm:
//
//   awaited   it would replace a version that an unplaced call needs, and none can bring it back
//   zones     it would make a version that must last until after another writer's deadline
//   slots     it would put into a list, or under a revision, something other than what was seen
//
// Only the test for legality bears on a verdict. The rest are guides: one that is wrong can only
// keep the ordering from finding a witness, which the general search then looks for.

#include <cstdint>
#include <span>
#include <vector>

#include "cells/clauses.hpp"
#include "search/tuning.hpp"

namespace plumbline::cells {

/// A way to place a call.
struct Move {
  Rank call = nothing;
  Path path;
  std::vector<Change> changes;
};

/// A short argument makes a strong clause, but one that leaves out the choice at fault leads to a
/// dead end. The ordering takes more care each time that it starts again.
enum class Care : std::uint8_t {
  quick,     ///< the choices that are usually at fault
  thorough,  ///< also those about calls that could have filled an earlier gap
  total,     ///< every recent choice on a growing cell, whether or not the call would have fitted
};

class Waits {
 public:
  /// The arguments must outlive it.
  Waits(const Inference& inference, Agenda& agenda, Trail& trail, Clauses& clauses,
        const Techniques& techniques, Meter& meter)
      : inference_(inference),
        agenda_(agenda),
        trail_(trail),
        clauses_(clauses),
        techniques_(techniques),
        meter_(meter) {}

  /// Returns true, with the move, if the call can be placed now. Otherwise it adds to `awaited`
  /// the calls of which one must come first. It may add none: the call then waits for the one that
  /// is due. If `argument` is given, it adds there why that is so.
  bool examine(Rank call, Move& move, std::vector<Rank>& awaited, Argument* argument);

  /// Says that the moves made so far are no longer needed.
  void discard_moves() {
    if (runs_.bytes() > 0) runs_.clear();
  }

  /// Sets for how many returns after its invocation a call that need not happen is considered, and
  /// how full an argument is.
  void set_breadth(Rank horizon, Care care) {
    horizon_ = horizon;
    care_ = care;
  }
  [[nodiscard]] std::uint64_t clauses_visited() const { return clauses_visited_; }

 private:
  bool can_take(const Path& path, Move& move);
  bool can_run(const Ranked& call, Move& move);
  void wait_for_guards(const Path& path);
  void wait_for(const Guard& guard);
  void wait_for_growth(CellId cell);
  void wait_for_writers(CellId cell, const Guard* guard);
  bool binds_too_soon(const Path& path);
  bool lists_agree(const Path& path);
  bool harms(const Change& change, const Move& move);
  bool spoils_readers(CellId cell, const Version& version);
  bool crowds_a_writer(const Change& change);
  bool is_forbidden();

  template <class Visit>
  bool any_pending(Roster roster, Rank by, Rank horizon, Visit visit);
  void wait_for_any(Roster roster, Rank horizon);
  Rank first_unplaced(Roster roster);
  [[nodiscard]] bool returns_by_computing(CellId cell) const;
  [[nodiscard]] bool is_sole(const Version& version, CellId cell, Datum value) const;

  void cite(Rank call, CellId cell);
  void blame(Rank first, Rank second, CellId cell);
  void blame_value(CellId cell, const Guard* guard);
  void blame_overshoot(const Guard& guard);
  void blame_replacing(CellId cell, Datum value);
  void blame_recent(CellId cell, Rank call, const Path* fitting);

  const Inference& inference_;
  Agenda& agenda_;
  Trail& trail_;
  Clauses& clauses_;
  const Techniques& techniques_;
  Meter& meter_;
  Arena runs_;
  Rank horizon_ = 0;
  Care care_ = Care::quick;
  std::uint64_t clauses_visited_ = 0;

  // One examination.
  Rank call_ = 0;
  const Path* path_ = nullptr;
  std::vector<Rank>* awaited_ = nullptr;
  Argument* argument_ = nullptr;
};

/// The first slot at which elements differ from those that were seen there, or `nothing`. The
/// position is counted from the first slot.
std::uint32_t misfit(std::span<const Slot> slots, Datum position, std::span<const Datum> elements);

}  // namespace plumbline::cells
