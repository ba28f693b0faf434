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

/// Fails to compile, with one message, unless M is a model whose optional members can be called. A
/// member with the right name and the wrong signature would otherwise be ignored in silence.
template <class M>
constexpr bool diagnose() {
#define PLUMBLINE_REQUIRE(condition, message) \
  if constexpr (!(condition)) {               \
    static_assert(sizeof(M) == 0, message);   \
    return false;                             \
  } else
#define PLUMBLINE_IF_NAMED(member, Has, signature) \
  PLUMBLINE_REQUIRE(Has<M> || !requires { &M::member; }, "plumbline: write " signature)

  PLUMBLINE_REQUIRE(HasTypes<M>, "plumbline: a model declares the types State, Input and Output")
  PLUMBLINE_REQUIRE(HasInitial<M>, "plumbline: write State initial() const")
  PLUMBLINE_REQUIRE(
      HasStep<M>,
      "plumbline: write Next<State> step(const State&, const Input&, const Output*) const")
  PLUMBLINE_REQUIRE(Model<M>, "plumbline: give State, or its odd member, operator== and hash()")
  PLUMBLINE_IF_NAMED(key, HasKey, "Key key(const Input&) const, with a hashable Key")
  PLUMBLINE_IF_NAMED(read_only, HasReadOnly, "bool read_only(const Input&, const Output*) const")
  PLUMBLINE_IF_NAMED(overwrites, HasOverwrites,
                     "bool overwrites(const Input&, const Output*) const")
  PLUMBLINE_IF_NAMED(always_legal, HasAlwaysLegal,
                     "bool always_legal(const Input&, const Output*) const")
  PLUMBLINE_IF_NAMED(needs, HasNeeds,
                     "std::optional<State> needs(const Input&, const Output*) const")
  PLUMBLINE_IF_NAMED(may_explain, HasLookahead,
                     "bool may_explain(const State&, const Input&, const Output&) const")
  PLUMBLINE_IF_NAMED(describe_call, HasDescribeCall,
                     "std::string describe_call(const Input&, const Output*) const")
  PLUMBLINE_IF_NAMED(describe_state, HasDescribeState,
                     "std::string describe_state(const State&) const")
  PLUMBLINE_IF_NAMED(spell, HasSpell, "Spelling spell(const Input&, const Output*) const")
  PLUMBLINE_IF_NAMED(name, HasName, "static constexpr auto name = \"...\"") { return true; }
#undef PLUMBLINE_IF_NAMED
#undef PLUMBLINE_REQUIRE
}

}  // namespace plumbline::typed
