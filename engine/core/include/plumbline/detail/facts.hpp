#pragma once

// Finds a model's optional members, and says in one line what is wrong with a model.

#include <concepts>
#include <optional>
#include <string>
#include <type_traits>

#include <plumbline/model.hpp>

namespace plumbline::typed {

/// Defines the concept `Has`, and `ask_member(model, input, output)`, which passes the output only
/// if the member takes one.
#define PLUMBLINE_CALL_FACT(Has, member, ...)                                   \
  template <class M, class... Arguments>                                        \
  concept Has##With = requires(const M& model, const Arguments&... arguments) { \
    { model.member(arguments...) } -> __VA_ARGS__;                              \
  };                                                                            \
  template <class M>                                                            \
  concept Has = Has##With<M, typename M::Input> ||                              \
                Has##With<M, typename M::Input, const typename M::Output*>;     \
  template <class M>                                                            \
  auto ask_##member(const M& model, const typename M::Input& input,             \
                    const typename M::Output* output) {                         \
    if constexpr (Has##With<M, typename M::Input, const typename M::Output*>) { \
      return model.member(input, output);                                       \
    } else {                                                                    \
      return model.member(input);                                               \
    }                                                                           \
  }
PLUMBLINE_CALL_FACT(HasReadOnly, read_only, std::same_as<bool>)
PLUMBLINE_CALL_FACT(HasOverwrites, overwrites, std::same_as<bool>)
PLUMBLINE_CALL_FACT(HasAlwaysLegal, always_legal, std::same_as<bool>)
PLUMBLINE_CALL_FACT(HasNeeds, needs, std::same_as<std::optional<typename M::State>>)
PLUMBLINE_CALL_FACT(HasDescribeCall, describe_call, std::convertible_to<std::string>)
PLUMBLINE_CALL_FACT(HasSpell, spell, std::same_as<Spelling>)
#undef PLUMBLINE_CALL_FACT

template <class M>
using KeyOf = std::remove_cvref_t<decltype(std::declval<const M&>().key(
    std::declval<const typename M::Input&>()))>;

template <class M>
concept HasKey = requires { typename KeyOf<M>; } && is_hashable<KeyOf<M>>();

template <class M>
concept HasLookahead = requires(const M& model, const typename M::State& state,
                                const typename M::Input& input, const typename M::Output& output) {
  { model.may_explain(state, input, output) } -> std::same_as<bool>;
};

template <class M>
concept HasDescribeState = requires(const M& model, const typename M::State& state) {
  { model.describe_state(state) } -> std::convertible_to<std::string>;
};

template <class M>
concept HasName = requires(const M& model) { std::string(model.name); };

/// Asserting this in place of a concept keeps the compiler from unfolding it over several screens.
template <bool condition>
inline constexpr bool holds = condition;

/// Fails to compile if an optional member has the right name and the wrong signature, which would
/// otherwise be ignored in silence.
template <class M>
void require_signatures() {
  static_assert(
      holds < HasKey<M> || !requires { &M::key; } >,
      "plumbline: write Key key(const Input&) const, with a hashable Key");
  static_assert(
      holds < HasReadOnly<M> || !requires { &M::read_only; } >,
      "plumbline: write bool read_only(const Input&, const Output*) const");
  static_assert(
      holds < HasOverwrites<M> || !requires { &M::overwrites; } >,
      "plumbline: write bool overwrites(const Input&, const Output*) const");
  static_assert(
      holds < HasAlwaysLegal<M> || !requires { &M::always_legal; } >,
      "plumbline: write bool always_legal(const Input&, const Output*) const");
  static_assert(
      holds < HasNeeds<M> || !requires { &M::needs; } >,
      "plumbline: write std::optional<State> needs(const Input&, const Output*) const");
  static_assert(
      holds < HasLookahead<M> || !requires { &M::may_explain; } >,
      "plumbline: write bool may_explain(const State&, const Input&, const Output&) const");
  static_assert(
      holds < HasDescribeCall<M> || !requires { &M::describe_call; } >,
      "plumbline: write std::string describe_call(const Input&, const Output*) const");
  static_assert(
      holds < HasDescribeState<M> || !requires { &M::describe_state; } >,
      "plumbline: write std::string describe_state(const State&) const");
  static_assert(
      holds < HasSpell<M> || !requires { &M::spell; } >,
      "plumbline: write Spelling spell(const Input&, const Output*) const");
  static_assert(
      holds < HasName<M> || !requires { &M::name; } >,
      "plumbline: write static constexpr auto name = \"...\"");
}

/// Fails to compile, with one message, unless M is a model.
template <class M>
void require_model() {
  constexpr bool types = HasTypes<M>;
  constexpr bool initial = !types || HasInitial<M>;
  constexpr bool step = !HasInitial<M> || HasStep<M>;
  constexpr bool state = !HasInitial<M> || !HasStep<M> || Model<M>;
  static_assert(types, "plumbline: a model declares the types State, Input and Output");
  static_assert(initial, "plumbline: write State initial() const");
  static_assert(
      step, "plumbline: write Next<State> step(const State&, const Input&, const Output*) const");
  static_assert(state, "plumbline: give State, or its odd member, operator== and hash()");
  if constexpr (Model<M>) require_signatures<M>();
}

}  // namespace plumbline::typed
