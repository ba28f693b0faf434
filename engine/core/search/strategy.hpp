#pragma once

// The one interface behind which every way of deciding a subject stands. A Solver gives its
// strategies turns, in the order of its schedule, and doubles their quota after each round.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "search/decide.hpp"

namespace plumbline {

/// The calls to decide, and what the strategies tell each other about them.
struct Subject {
  std::span<const Entry> entries;  ///< of one partition, in ascending order
  bool wants_witness = false;
  /// Whether steps that the model cannot confirm may be taken. At first they may not.
  bool possible_steps = false;
  /// Whether the strategies are starting again on the same calls, and may keep what they loaded.
  bool restarted = false;
  /// How far any order has come. A strategy that looks for a witness raises it when its turn ends.
  Reach reach;
  /// A call that some strategy believes no order explains, for a later one to prove it.
  CallId suspect = no_call;
  /// Whether a strategy has given up for want of memory.
  bool pressed = false;
};

enum class Finding : std::uint8_t {
  nothing,             ///< the turn goes on
  turn_over,           ///< the quota is spent
  given_up,            ///< the strategy has no more to offer on these calls
  facts,               ///< it has changed what the strategies share, so all must start again
  witness,             ///< an order explains all the calls
  refutation,          ///< no order does
  no_certain_witness,  ///< no order of certain steps does, and it left out a possible one
};

/// What a strategy does may depend on counts alone: never on the clock, nor on where run() was
/// paused. Any member that works may throw Interrupted or std::bad_alloc; after that it is asked
/// for nothing but steps() and report().
class Strategy {
 public:
  Strategy() = default;
  Strategy(const Strategy&) = delete;
  Strategy& operator=(const Strategy&) = delete;
  virtual ~Strategy() = default;

  /// Turns to a subject, which stays valid until the next begin(), and counts steps from 0. This is
  /// called just before its first turn, so a strategy whose turn never comes costs nothing.
  virtual void begin(Subject& subject) = 0;
  /// Starts a turn of about `quota` effort, or returns false to sit this round out. Effort is steps
  /// and the other work that grows with the input. A turn may be longer while it makes headway.
  virtual bool start_turn(std::uint64_t /*quota*/) { return true; }
  /// Goes on with the turn for about tuning::slice effort, or until steps() reaches `step_limit`.
  /// Between calls the solver looks at the clock and charges bytes(). Longer work needs a Meter.
  virtual Finding run(std::uint64_t step_limit) = 0;
  [[nodiscard]] virtual std::uint64_t steps() const = 0;

  /// Adds what it knows to a decision: with `witness` the order, if that is wanted; with
  /// `refutation` the suspects and any window; and otherwise the longest order and its reach, if
  /// that is further than the decision's. The finding is `nothing` unless this strategy decided,
  /// and then it is asked last.
  virtual void report(Finding /*finding*/, Decision& /*decision*/) {}
  /// For Result::decided_by. It has static storage.
  [[nodiscard]] virtual std::string_view name() const { return "search"; }
  /// For the progress report: how many answered calls some order has got past.
  [[nodiscard]] virtual std::size_t calls_passed() const { return 0; }

  /// Whether it goes before the model's monitor, because it runs that itself on parts of the calls.
  [[nodiscard]] virtual bool precedes_monitor() const { return false; }

  /// Whether its next turn may run on a second thread, beside that of the first strategy. If so,
  /// the turn is started at the beginning of the round, however many threads there are, and run()
  /// touches nothing that it shares with another strategy, the subject's reach and suspect
  /// included. The turn may be thrown away, and begin() must then drop all that came of it.
  [[nodiscard]] virtual bool runs_alongside(std::uint64_t /*quota*/) const { return false; }

  /// The memory that it holds and that no Meter or Executor of its own charges, in constant time.
  [[nodiscard]] virtual std::size_t bytes() const { return 0; }
  /// Frees about half of what it can do without. Returns false if nothing of that is left.
  virtual bool forget() { return false; }
};

using Strategies = std::vector<std::unique_ptr<Strategy>>;

/// Returns the model's monitor, followed by the model's own strategies or else the general ones.
/// Both arguments must outlive them.
Strategies schedule_for(const BoundModel& model, Watch& watch);

/// Adds the strategies that search the model's Machine. A model's own schedule may end with these.
void add_general_strategies(const BoundModel& model, Watch& watch, Strategies& schedule);

}  // namespace plumbline
