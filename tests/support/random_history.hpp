#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <plumbline/history.hpp>

namespace plumbline::testing {

/// The shape of a random history for a built-in model.
struct Recipe {
  std::string model = "cas-register";
  std::uint64_t seed = 1;
  std::size_t calls = 8;
  unsigned clients = 3;
  /// Above 1, calls carry a key.
  unsigned keys = 1;
  /// The number of distinct values; with 0, no value is written twice.
  unsigned values = 3;
  /// The share of calls that never answer. Half of them take effect, some after the client left.
  double unanswered = 0;
  /// Whether that applies to dequeues and pops too.
  bool unanswered_removals = true;
  /// Instants in the time that a call takes, so that few give many ties. With 0, events are
  /// numbered in their order, as in a Jepsen file.
  unsigned clock = 0;
  /// How many answers or intervals to spoil. Some other order may still explain the result.
  unsigned corruptions = 0;
  /// Whether subjects start in a random state, not the model's usual one.
  bool random_initial = false;
  /// For a set: whether adds and removes report a change, and whether the whole set is read. With
  /// unique values and whole reads, the set only grows. For a queue, a whole read is a drain.
  bool reported_changes = true;
  bool whole_reads = false;
};

struct RandomHistory {
  History history;  ///< in the order of invocation
  std::optional<Value> initial;
};

/// Simulates clients of a correct object, so without corruptions the history is linearizable.
RandomHistory random_history(const Recipe& recipe);

/// A recipe for a history that brute force can decide, with every other choice made by the seed.
Recipe small_recipe(const std::string& model, std::uint64_t seed, std::size_t most_calls = 8);

}  // namespace plumbline::testing
