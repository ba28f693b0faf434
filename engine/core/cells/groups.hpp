#pragma once

// Splits each subject into the groups of calls that share no cell.

#include <string>
#include <vector>

#include "cells/store.hpp"

namespace plumbline::cells {

class Groups {
 public:
  Groups(const Store& store, Partitions subjects);

  [[nodiscard]] const Partitions& partitions() const { return partitions_; }
  /// For a key of partitions(): the key of the subject that it is a part of.
  [[nodiscard]] ValueId subject(ValueId key) const;
  /// For a key of partitions(): the keys of the group's cells, if its subject has other groups.
  [[nodiscard]] std::string words(ValueId key) const;

 private:
  const Store& store_;
  Partitions partitions_;
  std::vector<ValueId> subjects_;  ///< by group; empty if no subject is split
};

}  // namespace plumbline::cells
