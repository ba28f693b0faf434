#pragma once

// Copies single values from one pool to another.

#include <vector>

#include <plumbline/detail/value_pool.hpp>

namespace plumbline {

/// Turns the ids of one pool into those of another, which gains the values that it lacks. Both
/// pools must outlive it, and the first must not change.
class PoolCopier {
 public:
  PoolCopier(const ValuePool& from, ValuePool& to)
      : from_(&from), to_(&to), copied_(from.size(), absent) {}

  /// Copies every value now, which is faster than asking for each.
  void copy_all() { copied_ = to_->absorb(*from_); }

  ValueId operator()(ValueId id) {
    if (id >= small_integers || id == absent) return id;
    return copied_[id] != absent ? copied_[id] : copied_[id] = copy(id);
  }
  /// The same after copy_all(). It touches neither pool, and takes no branch.
  [[nodiscard]] ValueId copied(ValueId id) const {
    const ValueId if_small = 0 - id / small_integers;
    return copied_[id & ~if_small] | (id & if_small);
  }

 private:
  ValueId copy(ValueId id);

  const ValuePool* from_;
  ValuePool* to_;
  std::vector<ValueId> copied_;
};

}  // namespace plumbline
