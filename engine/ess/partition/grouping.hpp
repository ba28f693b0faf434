#pragma once

// The one rule for which calls must be searched together, used by the checker and by shards.

#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "partition/calls.hpp"

namespace plumbline::ess {

/// A partition that holds a row which an unnamed writer may have made or changed.
struct Candidate {
  ValueId key;
  /// It has one such row, which is made at most once. Several unanswered creations then explain no
  /// more than the best of them does.
  bool needs_one;
};

/// A subject has a partition of its own, unless a retry or a cross-row command can really touch it
/// from another. The partition is then called joint.
///
/// An unnamed writer is a call that may have changed a row without naming it, such as a creation
/// that never answered. At first those are not joined to the rows that they may have written, so
/// the partitions are independent only once the writers have been moved or joined.
class Grouping {
 public:
  Grouping(Calls& calls, const Relevance& relevance, bool open_start);
  /// Joins nothing, and leaves out the calls that name no subject.
  explicit Grouping(const Calls& calls);
  /// Makes one joint partition of some calls, and leaves out all the others.
  Grouping(const Calls& calls, std::span<const CallId> members, ValueId key);

  /// Each call's partition.
  [[nodiscard]] std::span<const ValueId> keys() const {
    return keys_.empty() ? calls_->subjects() : keys_;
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

  /// Those of the entities that are not whole, in the order of their invocations.
  [[nodiscard]] const std::vector<CallId>& unnamed_writers() const { return writers_; }
  /// Whether a writer is an unanswered creation and nothing else, so that any one subject can have
  /// it.
  [[nodiscard]] bool can_be_moved(CallId writer) const;
  [[nodiscard]] const std::vector<Candidate>& candidates() const { return candidates_; }

  void move(CallId call, ValueId key);
  /// Makes one joint partition of the unnamed writers and some of the candidates.
  void join_writers(std::span<const Candidate> candidates);

 private:
  class Joiner;

  Column<ValueId>& own_keys();

  const Calls* calls_;
  Column<ValueId> keys_;  ///< empty while they are the subjects
  std::unordered_set<ValueId> joints_;
  std::vector<bool> whole_;
  bool crosses_rows_ = false;
  std::optional<ValueId> prepared_;
  std::unordered_set<CallId> vouched_;
  std::unordered_map<Index, CallId> reaching_entity_;
  std::unordered_map<ValueId, CallId> reaching_subject_;
  std::vector<CallId> writers_;
  std::vector<Candidate> candidates_;
  ValueId writers_key_ = absent;  ///< for when no candidate gives them one
};

}  // namespace plumbline::ess
