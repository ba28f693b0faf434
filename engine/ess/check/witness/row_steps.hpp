#pragma once

// Steps that cost only the rows that they touch. Each row is a cell, with a symbolic state of its
// own. Only certain steps are given, and not all of those, so these serve to find witnesses.

#include <array>
#include <span>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "check/witness/access.hpp"
#include "interning/interner.hpp"

namespace plumbline::ess::witness {

/// A value of RowSteps::names(). It is `absent` where a call has no subject.
using Name = ValueId;
using Names = boost::container::small_vector<Name, 4>;

/// What one row holds. Its names are kept apart from the rest, so that rows share their states.
struct Cell {
  Index state = 0;
  std::array<Name, most_stored_names> names{};  ///< by RowAccess::name_fields
  bool operator==(const Cell&) const = default;
};

/// The state of a row that does not exist.
inline constexpr Index no_row = 0;

/// A row as a step meets it.
struct HeldRow {
  Index entity;
  Name identity;
  Cell cell;
};

/// One thread uses it at a time, for one partition after another.
class RowSteps {
 public:
  RowSteps(const Analysis& analysis, const Accesses& accesses, Watch& watch);

  /// Turns to another partition. Names, kinds and states from before are no longer valid.
  void begin();
  [[nodiscard]] ValuePool& names() { return names_; }
  /// Returns a call's kind, which leaves its names out, and appends those to `names`, one for each
  /// slot. One that was not recorded is `absent`.
  Index read_call(CallId call, const CallAccess& access, Names& names);
  /// The kind of an entity's opening is the entity's number.
  [[nodiscard]] const CallKind& kind(Index number) const { return kinds_[number].call; }
  /// Whether a kind reads no unknown input, given its names.
  [[nodiscard]] bool is_concrete(Index number) const { return kinds_[number].concrete; }

  /// Appends a cell for each row to `out`, for each successor, and returns how many successors
  /// there are. A case in which the call looks for another row is left out. Costly steps go to
  /// `budget`.
  std::size_t step(Index kind, const Names& names, std::span<const HeldRow> rows,
                   std::vector<Cell>& out, Meter& budget);
  /// The entities and identities of the other rows that steps have looked for since the last call.
  std::vector<std::pair<Index, Name>> take_missed_rows() { return std::exchange(missed_, {}); }
  /// Whether some filter may pass a row in a state.
  [[nodiscard]] bool is_selectable(Index state) const { return states_[state].is_selectable; }
  /// The fields of a row that exists. Its unknowns mean nothing outside it.
  [[nodiscard]] Row row_of(const HeldRow& held) const;

  [[nodiscard]] std::size_t bytes() const;

 private:
  class Run;
  struct KnownKind {
    CallKind call;
    const CallAccess* access;
    bool concrete;
  };
  /// A row without its names, and what is known of its unknowns.
  struct RowState {
    Row row;
    std::vector<Variable> variables;
    std::vector<Relation> relations;
    bool is_selectable = false;
  };
  /// The successors of a step whose names are numbered in the order in which it meets them.
  struct Answer {
    enum class Status : std::uint8_t { not_asked, known, depends_on_names };
    Status status = Status::not_asked;
    std::uint32_t count = 0;
    std::size_t begin = 0;  ///< in `answered_cells_`
  };

  Index number(CallKind call, const CallAccess& access);
  Name name_of(ValueId recorded);
  std::optional<std::size_t> interpret(Index kind, const Names& names,
                                       std::span<const HeldRow> rows, Index variables,
                                       std::vector<Cell>& out, Meter& meter);

  const Analysis& analysis_;
  const Accesses& accesses_;
  Meter meter_;
  ValuePool names_;
  std::vector<KnownKind> kinds_;
  KeyInterner kind_numbers_;
  KindCache cached_kinds_;
  std::vector<ValueId> input_;
  std::vector<RowState> states_;
  KeyInterner state_numbers_;
  interning::Interner questions_;
  std::vector<Answer> answers_;  ///< by question
  std::vector<Cell> answered_cells_;
  std::vector<std::pair<Index, Name>> missed_;
  std::size_t held_bytes_ = 0;
};

}  // namespace plumbline::ess::witness
