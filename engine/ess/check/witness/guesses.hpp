#pragma once

// Proposes other guesses for the names that were not recorded, where the order is stuck.

#include <optional>
#include <span>
#include <vector>

#include "check/witness/placing.hpp"

namespace plumbline::ess::witness {

/// A new name for one slot of a task.
struct Guess {
  Index task;
  std::size_t slot;
  Name name;
  bool operator==(const Guess&) const = default;
};

/// Guesses that only help together.
struct Repair {
  std::vector<Guess> guesses;
  /// If it works, later calls of the first task's shape begin with the same name.
  bool becomes_usual = false;
};

class Guesser {
 public:
  Guesser(Board& board, Placer& placer);

  /// Lists repairs for some tasks that failed, the likeliest first. The order must stand just
  /// before the failure, at the instant `now`. About `breadth` names and calls of each sort are
  /// considered.
  std::vector<Repair> propose(std::span<const Index> failures, Instant now, std::size_t breadth);
  /// Takes back as much of the order as a repair affects, and makes it. Returns its inverse.
  Repair apply(const Repair& repair);
  /// Notes that a repair has worked.
  void keep(const Repair& repair);

 private:
  /// A call that scans a key of some entity.
  struct Scan {
    Index task;
    Index field;
    Name name;
    std::optional<std::size_t> guessed_slot;
  };

  void add(Repair repair);
  void rename(Index task, bool failed);
  void give_creator(Index row);
  void select_row(Index row, std::span<const Index> writers);
  std::vector<Name> names_for(Index task, std::size_t slot);
  std::vector<Index> recent_rows(Index entity) const;
  std::vector<Scan> recent_scans(Index row);

  Board& board_;
  Placer& placer_;
  std::vector<Index>
      subjectless_;              ///< the unanswered calls whose subject is guessed, by invocation
  std::vector<Index> scanners_;  ///< the answered calls that change sets of rows, by invocation
  std::vector<Index> open_scanners_;
  std::vector<std::vector<Index>> by_last_use_;  ///< the rows of each entity
  std::vector<std::vector<Name>> proven_;  ///< by entity: identities that worked, the latest first

  Instant now_ = 0;
  std::size_t breadth_ = 0;
  std::vector<Repair> repairs_;
};

}  // namespace plumbline::ess::witness
