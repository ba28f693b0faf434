#pragma once

// A user's model with its types erased. All that is derived from its facts is written once, behind
// this interface.

#include <any>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <plumbline/cells.hpp>
#include <plumbline/detail/bound_model.hpp>
#include <plumbline/model.hpp>

namespace plumbline::typed {

inline constexpr std::uint32_t unknown_output = ~std::uint32_t{0};

/// A call's input and output, by their numbers in a TypedHistory.
struct Action {
  std::uint32_t input;
  std::uint32_t output;
};

/// What the model's facts say of an action.
struct Claims {
  bool read_only = false;
  bool overwrites = false;
  bool always_legal = false;
  bool selective = false;
  StateId needs = no_state;
};

/// The exact states of a model, numbered from 0 as they are met. One thread uses it at a time.
class StateSpace {
 public:
  StateSpace() = default;
  StateSpace(const StateSpace&) = delete;
  StateSpace& operator=(const StateSpace&) = delete;
  virtual ~StateSpace() = default;

  /// Forgets every state.
  virtual void clear() = 0;
  virtual void start(Successors& out) = 0;
  virtual void step(StateId state, Action action, Successors& out) = 0;
  virtual Claims claims(Action action) = 0;
  virtual bool may_explain(StateId state, Action action) = 0;

  virtual std::string describe(StateId state) = 0;
  virtual std::string objection(StateId /*state*/, Action /*action*/) { return {}; }
  /// A value for which Rules::starting_from() gives this state back.
  virtual std::optional<Value> to_value(StateId /*state*/) { return std::nullopt; }
  /// For a live check: a state in a form that outlives the history, and start() from such a state.
  virtual std::any save(StateId /*state*/) { return {}; }
  virtual void resume(const std::any& /*saved*/, Successors& /*out*/) {}
  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

/// A model with the inputs and outputs of one history. Safe from many threads.
class Rules {
 public:
  Rules() = default;
  Rules(const Rules&) = delete;
  Rules& operator=(const Rules&) = delete;
  virtual ~Rules() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// It steps `meter` whenever it calls the model, and must outlive neither that nor the rules.
  [[nodiscard]] virtual std::unique_ptr<StateSpace> states(Meter& meter) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Rules> starting_from(const Value& /*state*/) const {
    return nullptr;
  }

  /// Rules on cells have these two in place of states().
  [[nodiscard]] virtual bool on_cells() const { return false; }
  virtual Legal step(Cells& /*cells*/, Action /*action*/) const { return false; }
  [[nodiscard]] virtual bool read_only(Action /*action*/) const { return false; }

  /// The number of each input's key; empty if the model has no keys.
  [[nodiscard]] virtual std::span<const std::uint32_t> keys() const = 0;
  [[nodiscard]] virtual Value key(std::uint32_t number) const = 0;

  [[nodiscard]] virtual std::string describe(Action action) const = 0;
  [[nodiscard]] virtual Spelling spell(Action action) const = 0;
};

/// `numbered` holds the numbers of inputs and outputs as small integers. `shown` has the same
/// calls, for reports, and its keys serve if the rules have none. Both must outlive the result.
std::unique_ptr<BoundModel> bind_rules(std::unique_ptr<Rules> rules, const History& numbered,
                                       const History& shown);

/// The same calls, with the keys, operations and values that the rules spell.
History spell_out(const Rules& rules, const History& numbered);

/// A call in words, from the spellings of its invocation and, if it has one, its completion.
std::string describe_spelled(const Spelling& invocation, const Spelling& completion);

}  // namespace plumbline::typed
