#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <plumbline/value.hpp>

#include "ir/system.hpp"

namespace plumbline::ess {

/// One value for each of Entity::fields, so the identity comes first and the state second.
using Row = std::vector<Value>;

/// What one step does to one row.
struct Change {
  Index entity = none;
  Index row = none;  ///< its position before the step; `none` for a new row
  Row after;         ///< empty if the row is deleted
};

/// The rows of every entity, in the order of their creation.
class Store {
 public:
  Store() = default;
  explicit Store(const System& system) : tables_(system.entities.size()) {}

  [[nodiscard]] std::span<const Row> rows(Index entity) const { return tables_[entity].rows; }
  /// The position of the row with this identity, or `none`.
  [[nodiscard]] Index find(Index entity, const Value& identity) const;

  void add(Index entity, Row row);
  /// Makes the changes of one step, of which at most one is to any row.
  void commit(std::vector<Change> changes);

 private:
  struct Table {
    std::vector<Row> rows;
    std::vector<std::uint64_t> hashes;  ///< of their identities
  };

  std::vector<Table> tables_;
};

}  // namespace plumbline::ess
