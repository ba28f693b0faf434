#pragma once

// A model is a plain struct. Its members are called from several threads at once and must be pure.
//
//   using State, Input, Output                       types; nested structs will do
//   State initial() const                            or a Next<State>, for several
//   Next<State> step(const State&, const Input&, const Output*) const
//
// The output is nullptr when it is unknown. step() then gives what the call may do with any output.
//
// The other members are optional. Below, CALL is `const Input&, const Output*`, and the output may
// be left out where the answer does not depend on it.
//
//   name                                    a string, for reports
//   std::string describe_call(CALL)
//   std::string describe_state(const State&)
//   Spelling spell(CALL)                    the call as a Jepsen event, for to_history()
//
// Facts make the search faster. A true fact never changes a verdict, and a false one may.
//
//   Key key(const Input&)                   calls with different keys act on different objects,
//                                           each of which starts in initial()
//   bool read_only(CALL)                    wherever it is legal, it leaves the state as it is
//   bool overwrites(CALL)                   it is legal in every state, and always leads to the
//   same std::optional<State> needs(CALL)        in any other state it is illegal; or, if its
//   output is
//                                           unknown, illegal or without effect
//   bool always_legal(CALL)                 it is legal in every state
//   bool may_explain(const State&, const Input&, const Output&)
//                                           false only if no run of calls that do not overwrite
//                                           leads from the state to one where this call is legal
//
// From the last four follows which states no call of a history can tell apart; those are merged.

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

/// The call cannot happen in this state. Reports quote the reason, such as `needs a free lock`.
inline Illegal illegal(std::string reason = {}) { return {std::move(reason)}; }

/// What a step leads to: a state, illegal(), legal_if() or one_of().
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
  [[nodiscard]] bool empty() const { return !first_; }
  [[nodiscard]] const std::string& reason() const { return reason_; }

 private:
  std::optional<State> first_;
  std::vector<State> others_;
  std::string reason_;
};

template <class State>
Next<State> legal_if(bool legal, State state, std::string_view reason = {}) {
  if (legal) return state;
  return illegal(std::string(reason));
}

/// Any of these states may follow; the call is illegal if there is none.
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

/// Jepsen's `:f` and `:value`: those of the invocation if the output is unknown, and otherwise
/// those of the completion.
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

template <class M>
concept Model = typed::HasTypes<M> && typed::HasInitial<M> && typed::HasStep<M> &&
                typed::is_hashable<typename M::State>();

}  // namespace plumbline
