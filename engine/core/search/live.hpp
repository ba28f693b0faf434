#pragma once

// The search behind ESS view reads, which are judged against every order and not just one.

#include <cstdint>
#include <span>
#include <vector>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/detail/watch.hpp>

#include "model/executor.hpp"
#include "search/memo.hpp"
#include "search/timeline.hpp"

namespace plumbline {

/// Some calls that have taken effect, and the state after them, on the way of a complete order.
struct LiveConfiguration {
  Instant ready;  ///< the latest invocation among them: it cannot have been reached before
  StateId state;
  Deadline passed;            ///< every mandatory call with an earlier deadline is among them
  std::uint32_t early_begin;  ///< the later ones that are; see LiveSearch::early()
  std::uint32_t early_end;
};

/// The `ready` of a configuration in which nothing has taken effect.
inline constexpr Instant always = std::numeric_limits<Instant>::min();

struct LiveExtent {
  std::uint64_t steps = 0;
  bool exhaustive = true;  ///< if not, the configurations found are live but may not be all
};

/// Finds every configuration that lies on a complete order of some calls of one partition. One
/// thread uses it at a time.
///
/// No order of the mandatory calls is dropped. Two reductions remain, for open calls: one that
/// would leave the state as it is does not take effect, and those of one kind take effect in the
/// order of their invocations. Either way a configuration is left out only for one with the same
/// mandatory calls and the same state that is ready no later.
class LiveSearch {
 public:
  LiveSearch(const BoundModel& model, Fidelity fidelity, Watch& watch);

  /// Each entry is mandatory or open. It takes only certain steps. Stops after about `quota` steps.
  /// Throws Interrupted.
  LiveExtent run(std::span<const Entry> entries, std::uint64_t quota);

  // What the last run found, in no particular order.
  [[nodiscard]] std::span<const LiveConfiguration> configurations() const { return found_; }
  /// Ascending.
  [[nodiscard]] std::span<const Deadline> early(const LiveConfiguration& configuration) const {
    return {early_.data() + configuration.early_begin, early_.data() + configuration.early_end};
  }
  /// The number of mandatory calls, which a complete configuration has passed.
  [[nodiscard]] Deadline deadlines() const { return timeline_.size() - 1; }
  [[nodiscard]] CallId call_at(Deadline deadline) const { return timeline_[deadline].call; }
  [[nodiscard]] Machine& machine() const { return executor_.machine(); }

 private:
  using Word = Memo::Word;

  struct Move {
    CallId call;
    std::uint32_t lane;  ///< a slot, or the number of slots plus an open class
    StateId state;
  };
  /// A configuration on the current path. Its key lies at the same depth in `keys_`.
  struct Frame {
    Instant ready;
    std::size_t moves_begin;  ///< its untried moves are the end of `moves_`
    bool live;
    bool forced;    ///< no choice was made on the way, so no other path leads here
    bool one_move;  ///< nor is one made here
  };

  void load(std::span<const Entry> entries);
  void descend(Move move);
  void expand();
  void add_moves(CallId call, std::uint32_t lane, KindId kind);
  void retreat();
  void leave(bool live);
  [[nodiscard]] std::size_t bytes() const;

  [[nodiscard]] Word* key() { return keys_.data() + keys_.size() - key_words_; }
  [[nodiscard]] Deadline passed() { return static_cast<Deadline>(key()[0] >> 32); }
  [[nodiscard]] StateId state() { return static_cast<StateId>(key()[0]); }
  [[nodiscard]] bool placed(std::size_t slot) {
    return (key()[1 + slot / 64] >> slot % 64 & 1) != 0;
  }

  const History& history_;
  Fidelity fidelity_;
  Meter meter_;
  Executor executor_;
  Column<Interval> intervals_;
  Timeline timeline_;
  Memo memo_;

  LiveExtent extent_;
  /// A key is the deadline with the state, a bit for each slot, and a count for each open class.
  std::size_t key_words_ = 0;
  std::size_t first_count_ = 0;
  std::vector<Word> keys_;
  std::vector<Frame> path_;
  std::vector<Move> moves_;
  std::vector<Deadline> occupant_;  ///< of each slot: its first call that has not been passed
  Successors starts_;

  std::vector<LiveConfiguration> found_;
  std::vector<Deadline> early_;
};

}  // namespace plumbline
