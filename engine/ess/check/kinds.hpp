#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "check/calls.hpp"
#include "partition/relevance.hpp"

namespace plumbline::ess {

/// Everything that a call's step reads. A part that was not recorded, or that nothing reads, is
/// left out, so that calls share their kind.
struct CallKind {
  enum class Replay : std::uint8_t {
    barred,
    linked,    ///< once its request has had the original answer
    unlinked,  ///< possibly, as the history records no retries
  };

  Shape shape;
  Value subject;  ///< its name, in a joint partition
  std::optional<std::vector<Value>> input;
  Value now;
  std::vector<Index> closed;  ///< external outcomes that nobody had arranged
  Index request = none;       ///< its number in the partition
  Replay replay = Replay::barred;
  bool vouched = false;  ///< see Grouping::is_vouched_for()
  /// Why what was recorded fits no state at all; empty if it may.
  std::string flaw;

  /// Equal keys mean equal kinds.
  [[nodiscard]] std::string key() const;
};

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
  void read_input(CallId call, const Relevance& relevance, CallKind& kind) const;
  [[nodiscard]] CallKind::Replay replay_of(CallId call, const Shape& shape) const;

  const Calls& calls_;
  /// By command and outcome: when the first call that arranged it was invoked.
  std::vector<std::vector<Instant>> arranged_;
  /// By command and subject: when the first call that may have had an original answer was invoked.
  std::unordered_map<std::uint64_t, Instant> first_origins_;
};

}  // namespace plumbline::ess
