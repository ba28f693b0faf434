#include "interpret/store.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace plumbline::ess {

Index Store::find(Index entity, const Value& identity) const {
  const Table& table = tables_[entity];
  const std::uint64_t hash = identity.hash();
  for (Index row = 0; row < table.hashes.size(); ++row) {
    if (table.hashes[row] == hash && table.rows[row][identity_field] == identity) return row;
  }
  return none;
}

void Store::add(Index entity, Row row) {
  tables_[entity].hashes.push_back(row[identity_field].hash());
  tables_[entity].rows.push_back(std::move(row));
}

void Store::commit(std::vector<Change> changes) {
  std::vector<std::pair<Index, Index>> deleted;
  for (Change& change : changes) {
    Table& table = tables_[change.entity];
    if (change.after.empty()) {
      deleted.emplace_back(change.entity, change.row);
    } else if (change.row == none) {
      add(change.entity, std::move(change.after));
    } else {
      table.hashes[change.row] = change.after[identity_field].hash();
      table.rows[change.row] = std::move(change.after);
    }
  }
  std::sort(deleted.begin(), deleted.end(), std::greater());
  for (const auto& [entity, row] : deleted) {
    tables_[entity].hashes.erase(tables_[entity].hashes.begin() + row);
    tables_[entity].rows.erase(tables_[entity].rows.begin() + row);
  }
}

}  // namespace plumbline::ess
