#pragma once

// Turns what a history records of a call into its kind.

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "interning/interner.hpp"
#include "partition/calls.hpp"
#include "symbolic/relevance.hpp"

namespace plumbline::ess {

/// Reads the optional keys of calls.
class KindReader {
 public:
  explicit KindReader(const Calls& calls);

  [[nodiscard]] const Calls& calls() const { return calls_; }
  /// Fills all but `subject`, `request` and `vouched`.
  [[nodiscard]] CallKind kind_of(Entry entry, const Relevance& relevance) const;
  /// Whether a call without optional keys may still differ from others of its shape.
  [[nodiscard]] bool has_unlinked_replays() const { return !first_origins_.empty(); }

 private:
  void note_arrangements();
  void note_origins();
  void read_events(CallId call, const Value& events, CallKind& kind) const;
  void read_input(CallId call, const Relevance& relevance, CallKind& kind) const;
  [[nodiscard]] CallKind::Replay replay_of(CallId call, const CallShape& shape) const;

  const Calls& calls_;
  /// By command and outcome: when the first call that arranged it was invoked.
  std::vector<std::vector<Instant>> arranged_;
  /// By command and subject: when the first call that may have had an original answer was invoked.
  std::unordered_map<std::uint64_t, Instant> first_origins_;
};

/// Remembers a number for each kind, by the ids of what a call recorded. That is many times faster
/// than building the kind.
class KindCache {
 public:
  /// Returns where the number is kept, which holds `none` at first and is valid until the next
  /// call; or null for a call that has more to it than an answer and a plain input. `ignored` has a
  /// bit for each input that is no part of the kind. The input, if any, is left in `input`.
  Index* find(const KindReader& reader, Entry entry, const Relevance& relevance,
              std::uint64_t ignored, std::vector<ValueId>& input);
  [[nodiscard]] std::size_t bytes() const {
    return records_.bytes() + numbers_.capacity() * sizeof(Index);
  }

 private:
  interning::Interner records_;
  std::vector<Index> numbers_;
};

}  // namespace plumbline::ess
