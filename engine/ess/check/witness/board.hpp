#pragma once

// The calls of one partition as tasks, and the rows and keys that they touch as nodes.

#include <limits>
#include <span>
#include <unordered_map>
#include <vector>

#include "check/witness/row_steps.hpp"

namespace plumbline::ess::witness {

inline constexpr Instant beginning = std::numeric_limits<Instant>::min();

/// A place in the order. Tasks that take effect at one instant are told apart by the rest.
struct Position {
  Instant at;
  std::int32_t nudge;
  Index task;
  bool operator==(const Position&) const = default;
  bool operator<(const Position& other) const {
    return at != other.at         ? at < other.at
           : nudge != other.nudge ? nudge < other.nudge
                                  : task < other.task;
  }
  bool operator>(const Position& other) const { return other < *this; }
  bool operator<=(const Position& other) const { return !(other < *this); }
  bool operator>=(const Position& other) const { return !(*this < other); }
};

/// All that the search chooses for a task.
struct Plan {
  Names names;         ///< by slot
  Instant at = never;  ///< when it takes effect, if it does
  std::int32_t nudge = 0;
  Index choice = 0;  ///< among the successors of its step

  [[nodiscard]] bool is_placed() const { return at != never; }
  bool operator==(const Plan&) const = default;
};

/// A call, the opening of a row, or an observation of one.
struct Task {
  CallId call = no_call;
  Index kind = none;
  Instant invoked = beginning;
  Instant returned = beginning;
  const CallAccess* access = nullptr;
  Plan plan;
  std::uint32_t guessed = 0;  ///< a bit for each slot whose name was not recorded

  [[nodiscard]] bool is_open() const { return returned == never; }
  [[nodiscard]] bool is_guessed(std::size_t slot) const { return (guessed >> slot & 1) != 0; }
};

/// A row, or a key: the rows of an entity that hold one name in one field.
struct Node {
  Instant first_use = never;     ///< when the first call that names the row was invoked
  Instant last_use = beginning;  ///< when the last answered call on the row returned
  bool created = false;          ///< an answered call makes the row
};

class Board {
 public:
  Board(const Analysis& analysis, const Accesses& accesses, RowSteps& steps);

  /// Turns to a partition, with no task placed. Returns false if some name that was not recorded
  /// cannot be guessed.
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
  [[nodiscard]] bool is_row(Index node) const { return field_of(node) == identity_field; }
  /// Whether an answered call makes the row, and no other call can.
  [[nodiscard]] bool is_made_once(Index row) const {
    return nodes[row].created && !access_to(entity_of(row)).removable;
  }
  /// Calls `visit` with each key that a row has in a cell, and with that key's number in the row.
  template <class Visit>
  void for_each_key(Index entity, const Cell& cell, Visit visit) {
    if (cell.state == no_row) return;
    const RowAccess& access = access_to(entity);
    for (std::size_t k = 0; k < access.name_fields.size(); ++k) {
      if (cell.names[k] > null_id) visit(node(entity, access.name_fields[k], cell.names[k]), k);
    }
    if (access.scanned_whole) visit(node(entity, none, absent), most_stored_names);
  }
  [[nodiscard]] Position position(Index task) const {
    return {tasks[task].plan.at, tasks[task].plan.nudge, task};
  }

  /// Whether a plan keeps to what was recorded of a task, and to the types of its names.
  [[nodiscard]] bool allows(const Task& task, const Plan& plan) const;
  /// A name for a slot that nothing else uses, as far as its type has such; `absent` if none is
  /// found.
  Name unused_name(const Task& task, std::size_t slot);
  /// A task's plan, with the usual name in each slot that has none yet.
  Plan named_plan(const Task& task);

  [[nodiscard]] std::size_t bytes() const;

  std::vector<Task> tasks;
  std::vector<Node> nodes;
  /// By Slot::likeness: the name that last let a call of that shape succeed.
  std::unordered_map<Index, Name> usual;

 private:
  bool add_call(CallId call);
  void add_spare_rows();
  void add_opening(Index row);
  Name unused_name(Index type, std::uint64_t number, bool must_be_new);

  const Analysis& analysis_;
  const Accesses& accesses_;
  RowSteps& steps_;
  interning::Interner numbers_;  ///< of the nodes
};

}  // namespace plumbline::ess::witness
