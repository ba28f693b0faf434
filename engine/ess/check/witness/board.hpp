#pragma once

// The calls of one partition, with a name guessed for each that was not recorded, and the cells of
// the rows that they touch.

#include <limits>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "check/witness/row_steps.hpp"

namespace plumbline::ess::witness {

inline constexpr Instant beginning = std::numeric_limits<Instant>::min();

/// A call to be placed, the opening of a row, or an observation of one.
struct Task {
  CallId call = no_call;
  Index kind = none;
  Instant invoked = beginning;
  Instant returned = never;
  const CallAccess* access = nullptr;
  Names names;                ///< by slot
  std::uint32_t guessed = 0;  ///< a bit for each slot
  Index position = none;      ///< in the order, once it is placed

  [[nodiscard]] bool is_guessed(std::size_t slot) const { return (guessed >> slot & 1) != 0; }
};

/// A row, or a key: the rows of an entity that hold one name in one field.
struct Node {
  Cell cell;
  Instant first_use = never;     ///< the row is untouched before this
  Instant last_use = beginning;  ///< when the last answered call on the row returned
  bool created = false;          ///< an answered call makes the row
  Index opening = none;          ///< a task
  Index last_entry = none;       ///< in the log of the order
  Index first_scan = none;       ///< no call before this position has read the key
  std::vector<Index> members;    ///< every row that the key has ever had
};

/// The nodes that a task reads.
struct Footprint {
  boost::container::small_vector<Index, 8> rows;  ///< the subject is first, if there is one
  std::size_t named = 0;                          ///< the rows after these are members of `keys`
  boost::container::small_vector<Index, 2> keys;
};

class Board {
 public:
  Board(const Analysis& analysis, const Accesses& accesses, RowSteps& steps);

  /// Turns to a partition. Returns false if some name that was not recorded cannot be guessed.
  bool load(std::span<const CallId> calls);

  [[nodiscard]] const Analysis& analysis() const { return analysis_; }
  [[nodiscard]] const RowAccess& access_to(Index entity) const {
    return accesses_.entities[entity];
  }
  [[nodiscard]] RowSteps& steps() const { return steps_; }

  /// Finds or adds a node. The field is `identity_field` for a row, and `none` for the key that all
  /// rows have. It moves the other nodes.
  Index node(Index entity, Index field, Name name);
  [[nodiscard]] Index entity_of(Index node) const { return numbers_[node].first; }
  [[nodiscard]] Index field_of(Index node) const { return numbers_[node].second; }
  [[nodiscard]] Name name_of(Index node) const { return numbers_[node].third; }
  [[nodiscard]] HeldRow held(Index row) const {
    return {entity_of(row), name_of(row), nodes[row].cell};
  }
  /// Calls `visit` with each key that a row has at present.
  template <class Visit>
  void for_each_key(Index row, Visit visit) {
    const HeldRow now = held(row);
    const RowAccess& access = access_to(now.entity);
    for (std::size_t k = 0; k < access.name_fields.size() && now.cell.state != no_row; ++k)
      visit(node(now.entity, access.name_fields[k], now.cell.names[k]));
    if (access.scanned_whole) visit(node(now.entity, none, absent));
  }
  /// Appends the rows that a key has, less the private ones that no call needs from `now` on.
  void add_members(Index key, Instant now, Footprint& out) const;
  void gather(Task& task, Instant now, Footprint& out);
  void write(Index row, const Cell& cell);

  /// Whether a name is a value of a slot's type.
  [[nodiscard]] bool suits(const Slot& slot, Name name) const;
  /// A name for a slot that nothing else uses, as far as its type has such; `absent` if none is
  /// found.
  Name unused_name(const Task& task, std::size_t slot);
  /// Whether an unanswered call with this subject is free to be given to some row.
  [[nodiscard]] bool is_spare(Name subject) const {
    return subject == absent || spare_.contains(subject);
  }
  /// The name that a guessed slot has until there is reason for another.
  Name usual_name(const Task& task, std::size_t slot);
  /// Changes a guess of a task that is not placed.
  void guess(Index task, std::size_t slot, Name name);
  /// The unanswered calls that have had a name, or with `absent` those that find rows without one.
  [[nodiscard]] std::span<const Index> open_with(Name name) const;

  [[nodiscard]] std::size_t bytes() const;

  std::vector<Task> tasks;
  std::vector<Node> nodes;
  /// By Slot::likeness: the name that last let a call of that shape succeed.
  std::unordered_map<Index, Name> usual;

 private:
  bool add_call(CallId call);
  bool add_opening(Index row);
  void index_open(Index task);

  const Analysis& analysis_;
  const Accesses& accesses_;
  RowSteps& steps_;
  interning::Interner numbers_;      ///< of the nodes
  interning::Interner memberships_;  ///< each key and row in Node::members
  std::unordered_map<Name, std::vector<Index>> open_;
  std::unordered_set<Name> spare_;
};

}  // namespace plumbline::ess::witness
