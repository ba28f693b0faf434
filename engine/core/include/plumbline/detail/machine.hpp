#pragma once

// What the search sees of a model: states and kinds of call as small integers, and facts about
// them.

#include <any>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <plumbline/detail/watch.hpp>
#include <plumbline/history.hpp>

namespace plumbline {

/// A state, as numbered by one Machine. Equal ids mean equal states. Ids are below `no_state`,
/// and those that a Kind names index tables, so they should be small.
using StateId = std::uint32_t;
inline constexpr StateId no_state = (StateId{1} << 31) - 1;

/// Calls of one kind have the same transitions. Kinds count up from 0 within one Machine.
using KindId = std::uint32_t;

enum class Role : std::uint8_t {
  mandatory,  ///< takes effect within its interval and gives its recorded output
  open,       ///< takes effect at any time after its invocation, or never; its output is unknown
  optional,   ///< takes effect within its interval and gives its recorded output, or never
};

/// A call as one search is to treat it. An unanswered call is always open; an ok one may be made
/// so.
struct Entry {
  CallId call;
  Role role;
  bool operator==(const Entry&) const = default;
};

struct Successor {
  StateId state;
  /// False if the model cannot tell whether the step can really happen. Such a step can prevent a
  /// violation, but is never part of a witness.
  bool certain = true;
};
using Successors = std::vector<Successor>;

/// What a model knows about a kind of call. The defaults claim nothing; a true claim only speeds
/// the search up. Each must hold in every reachable state, for certain and possible steps alike.
struct Kind {
  /// Wherever the call is legal, it leaves the state as it is.
  bool read_only = false;
  /// The call is certainly legal in every state, and its only successor is always the same.
  bool overwrites = false;
  /// The call has a certain successor in every state, as an append has.
  bool always_legal = false;
  /// Machine::may_explain() can rule states out for this kind.
  bool selective = false;
  /// If set, the call is certainly legal in this state, and in no other.
  StateId needs = no_state;
  /// If set, the only successor wherever the call is legal. Together with `needs` or `overwrites`
  /// it describes the call in full, and the search does not call Machine::step().
  StateId leaves = no_state;

  static Kind reading(StateId state) { return changing(state, state); }
  static Kind writing(StateId state) { return {.overwrites = true, .leaves = state}; }
  static Kind changing(StateId from, StateId to) {
    return {.read_only = from == to, .needs = from, .leaves = to};
  }
};

enum class Fidelity : std::uint8_t {
  /// The model's real states and steps, for showing and replaying.
  exact,
  /// States that the loaded calls cannot tell apart may share an id, and a step may be left out if
  /// no linearization of all the loaded calls takes it.
  merged,
};

/// A model's transitions over small integers, for one subject at a time. One thread uses it at a
/// time. What it answers must not depend on what it loaded before, except for the numbering.
class Machine {
 public:
  enum class Numbering : std::uint8_t { kept, renewed };

  Machine() = default;
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  /// Turns to some calls of one partition and writes the kind of each to `kinds`. Returns `kept` if
  /// every earlier state and kind still means the same, so that cached transitions hold.
  virtual Numbering load(std::span<const Entry> entries, Fidelity fidelity,
                         std::span<KindId> kinds) = 0;
  /// The facts about every kind so far, by KindId. Valid until the next load().
  [[nodiscard]] virtual std::span<const Kind> kinds() const = 0;
  /// Appends the states in which the loaded subject may start.
  virtual void start(Successors& out) = 0;
  /// Appends the states that a call leads to, in a fixed order; none if it is illegal here.
  virtual void step(StateId state, KindId kind, Successors& out) = 0;

  /// Lookahead, for a selective kind. False only if no run of loaded calls that do not overwrite
  /// leads from `state` to one in which the call is legal.
  virtual bool may_explain(StateId /*state*/, KindId /*kind*/) { return true; }

  /// An exact state in words, and as data if it can be.
  virtual std::string describe(StateId state) = 0;
  virtual std::optional<Value> to_value(StateId /*state*/) { return std::nullopt; }
  /// An exact state in a form that outlives the history, for a live check; empty if it has none.
  virtual std::any save(StateId /*state*/) { return {}; }
  /// Why the call is illegal in an exact state, such as `needs the value 3`; empty if unknown.
  virtual std::string objection(StateId /*state*/, KindId /*kind*/) { return {}; }

  /// The memory held for states and kinds, in constant time.
  [[nodiscard]] virtual std::size_t bytes() const = 0;

  /// The Executor steps this meter once for each call of step(), and has it charge bytes(). A loop
  /// within any member that grows with the input steps it too. So any member may throw Interrupted,
  /// after which the machine is only destroyed or loaded again. The meter has no budget: the search
  /// counts one step whether or not a transition is cached, so a machine must itself bound the work
  /// of one step.
  [[nodiscard]] Meter& meter() { return meter_; }

  /// Makes the step under way count as `steps` more against the search's budget. Only a machine
  /// whose load() has returned `renewed` may do so: its cache then starts empty, so that the same
  /// steps are charged in every run.
  void surcharge(std::uint64_t steps) { surcharge_ += steps; }
  /// Returns what has been surcharged since the last call.
  std::uint64_t take_surcharge() { return std::exchange(surcharge_, 0); }

 private:
  std::uint64_t surcharge_ = 0;
  Meter meter_;
};

}  // namespace plumbline
