#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "partition/calls.hpp"
#include "symbolic/relevance.hpp"

namespace plumbline::ess {

/// Which calls must be searched together. A subject has a partition of its own, unless a retry or a
/// cross-row command can really touch it from another; the partition is then called joint.
class Grouping {
 public:
  Grouping(Calls& calls, const Relevance& relevance, bool open_start);
  /// Joins nothing, and leaves out the calls that name no subject.
  explicit Grouping(Calls& calls);

  /// Each call's partition.
  [[nodiscard]] std::span<const ValueId> keys() const {
    return keys_.empty() ? calls_.subjects() : keys_;
  }
  [[nodiscard]] bool has_joints() const { return !joints_.empty(); }
  [[nodiscard]] bool is_joint(ValueId key) const { return joints_.contains(key); }
  /// Whether some call may touch another row than its subject's.
  [[nodiscard]] bool crosses_rows() const { return crosses_rows_; }
  /// Whether all calls on an entity are in one partition.
  [[nodiscard]] bool is_whole(Index entity) const { return whole_[entity]; }
  /// Whether a partition holds the rows that the preconditions make.
  [[nodiscard]] bool is_prepared(ValueId key) const { return prepared_ == key; }
  [[nodiscard]] bool has_prepared() const { return prepared_.has_value(); }
  /// If the history has reads: a call of the partition that can reach a row which no call names, or
  /// `no_call`.
  [[nodiscard]] CallId call_reaching(Index entity, ValueId row) const;
  /// Whether an anonymous call says that its identity was taken, and some row surely existed.
  [[nodiscard]] bool is_vouched_for(CallId call) const { return vouched_.contains(call); }

  [[nodiscard]] bool has_vouched() const { return !vouched_.empty(); }

  void move(CallId call, ValueId key);
  /// Makes one joint partition of some partitions and some further calls.
  void merge(const std::vector<ValueId>& keys, const std::vector<CallId>& calls);

 private:
  class Joiner;

  Column<ValueId>& own_keys();

  Calls& calls_;
  Column<ValueId> keys_;  ///< empty while they are the subjects
  std::unordered_set<ValueId> joints_;
  std::vector<bool> whole_;
  bool crosses_rows_ = false;
  std::optional<ValueId> prepared_;
  std::unordered_set<CallId> vouched_;
  std::unordered_map<Index, CallId> reaching_entity_;
  std::unordered_map<ValueId, CallId> reaching_subject_;
};

}  // namespace plumbline::ess
