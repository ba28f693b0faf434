#pragma once

// Turns what a history records of a call into its kind.

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "partition/calls.hpp"
#include "symbolic/relevance.hpp"

namespace plumbline::ess {

/// Reads the optional keys of calls.
class KindReader {
 public:
  explicit KindReader(const Calls& calls);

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

}  // namespace plumbline::ess
