#pragma once

// How to write a model. A model is a plain struct that says what one client alone would see. Its
// members are called from several threads at once, so they must depend only on their arguments.
//
// It must have the types State, Input and Output, which may be nested structs, and these members:
//
// State initial() const
//     Returns the state before any call. It may return a Next<State> if there are several.
// Next<State> step(const State&, const Input&, const Output*) const
//     Returns the state after the call, or illegal() if the call cannot give this output here. The
//     output is nullptr when it is unknown; step() then returns what the call may do with any
//     output.
//
// All other members are optional. Below, CALL stands for `const Input&, const Output*`. The output
// may be left out where the answer does not depend on it. These members improve reports:
//
// name
//     A string that names the model.
// std::string describe_call(CALL), std::string describe_state(const State&)
//     Return a call or a state in a few words.
// Spelling spell(CALL)
//     Returns the call as a Jepsen event, for to_history().
//
// These members are the inverse of spell(). With the first two, the model can check a History that
// was read from a file, and run_command() gives it the whole command. Each returns nothing for what
// it cannot parse, and that is then refused.
//
// std::optional<Input> parse_input(const Call&), std::optional<Output> parse_output(const Call&)
//     Read a call's operation, key and values. The second is asked only about calls that are ok.
// std::optional<State> parse_state(const Value&)
//     Reads `--initial`, in the form that as_value() gives a state.
//
// These members declare facts, which make the search faster. A true fact never changes a verdict.
// Before a violation is reported, the facts are tested against step() near it, and a contradiction
// throws Refusal (`model.fact`). Options::audit_facts tests them along the whole history.
//
// Key key(const Input&)
//     Calls with different keys act on different objects, each of which starts in initial().
// bool read_only(CALL)
//     True if the call leaves every state in which it is legal as it is.
// bool always_legal(CALL)
//     True if the call is legal in every state.
// bool overwrites(CALL)
//     True if the call is legal in every state, and leads from all of them to the same state.
// std::optional<State> needs(CALL)
//     Returns a state if the call is illegal in every other. A call whose output is unknown may
//     also be legal elsewhere, provided that it has no effect there.
// bool may_explain(const State&, const Input&, const Output&)
//     False only if the call is illegal in this state, and in every state that calls which do not
//     overwrite can lead to from it.
//
// The last four also tell the search which states no call can tell apart, and it merges those.

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <plumbline/detail/shapes.hpp>
#include <plumbline/value.hpp>

namespace plumbline {

struct Illegal {
  std::string reason;
};

/// Says that the call cannot happen in this state. Reports quote the reason, such as `needs a free
/// lock`.
inline Illegal illegal(std::string reason = {}) { return {std::move(reason)}; }

/// Holds what a step leads to: a state, illegal(), legal_if() or one_of().
template <class State>
class Next {
 public:
  // NOLINTBEGIN(google-explicit-constructor,bugprone-forwarding-reference-overload): step() returns
  // these as they are. A bool is kept out, so that `return false` cannot pass for the state 0.
  template <class From = State>
    requires std::convertible_to<From, State> &&
             (std::same_as<State, bool> || !std::same_as<std::remove_cvref_t<From>, bool>)
  Next(From&& state) : first_(std::in_place, std::forward<From>(state)) {}
  Next(Illegal refusal) : reason_(std::move(refusal.reason)) {}
  template <std::convertible_to<State> From>
  Next(Next<From>&& other) : reason_(other.reason()) {
    other.take_each([&](From&& state) { add(std::move(state)); });
  }
  // NOLINTEND(google-explicit-constructor,bugprone-forwarding-reference-overload)

  /// Allows one more state.
  void add(State state) {
    if (first_) {
      others_.push_back(std::move(state));
    } else {
      first_.emplace(std::move(state));
    }
  }

  /// Moves each state to `take`.
  template <class Take>
  void take_each(Take take) {
    if (first_) take(std::move(*first_));
    for (auto&& state : others_) take(std::move(state));
  }
  /// Says whether the call is illegal.
  [[nodiscard]] bool empty() const { return !first_; }
  [[nodiscard]] const std::string& reason() const { return reason_; }

 private:
  std::optional<State> first_;
  std::vector<State> others_;
  std::string reason_;
};

/// Leads to `state` if `legal` is true, and is otherwise illegal(reason).
template <class State>
Next<State> legal_if(bool legal, State state, std::string_view reason = {}) {
  if (legal) return state;
  return illegal(std::string(reason));
}

/// Says that any of these states may follow. The call is illegal if there is none.
template <class State>
Next<State> one_of(std::vector<State> states) {
  Next<State> next = illegal();
  for (auto&& state : states) next.add(std::move(state));
  return next;
}

template <class State>
Next<State> one_of(std::initializer_list<State> states) {
  return one_of(std::vector<State>(states));
}

/// Holds Jepsen's `:f` and `:value`: those of the invocation if the output is unknown, and
/// otherwise those of the completion.
struct Spelling {
  std::string operation;
  Value value;
};

namespace typed {

template <class M>
concept HasTypes = requires {
  typename M::State;
  typename M::Input;
  typename M::Output;
};

template <class M>
concept HasInitial = requires(const M& model) {
  { model.initial() } -> std::convertible_to<Next<typename M::State>>;
};

template <class M, class Output>
concept StepsWith = requires(const M& model, const typename M::State& state,
                             const typename M::Input& input, Output output) {
  { model.step(state, input, output) } -> std::same_as<Next<typename M::State>>;
};

/// A step that takes a bool would take the pointer too, and see every known output as true.
template <class M>
concept HasStep = StepsWith<M, const typename M::Output*> &&
                  !(std::convertible_to<const typename M::Output*, typename M::Output> &&
                    StepsWith<M, const typename M::Output&>);

}  // namespace typed

/// Holds for a struct that has all that the top of this file requires, and whose State can be
/// hashed.
template <class M>
concept Model = typed::HasTypes<M> && typed::HasInitial<M> && typed::HasStep<M> &&
                typed::is_hashable<typename M::State>();

}  // namespace plumbline
