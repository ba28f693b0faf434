#pragma once

// How the builders of <plumbline/ltl/formula.hpp> find the state type of their operands.

#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>

#include <plumbline/detail/ltl/term.hpp>

namespace plumbline::ltl {

// NOLINTBEGIN(performance-unnecessary-value-param): a function must decay.

template <class State>
class Formula;

namespace detail {

template <class Result, class First, class... Rest>
std::remove_cvref_t<First> first_parameter(const std::function<Result(First, Rest...)>&);

template <class F>
struct StateOf {
  using type = decltype(first_parameter(std::function{std::declval<F>()}));
};
template <class State>
struct StateOf<Formula<State>> {
  using type = State;
};
template <class Member, class State>
struct StateOf<Member State::*> {
  using type = State;
};

}  // namespace detail

/// The state type of a formula, a member pointer, or a function whose parameters are not `auto`.
template <class F>
using StateOf = typename detail::StateOf<F>::type;
template <class F>
using FormulaOf = Formula<StateOf<F>>;
template <class Project>
using ProjectedBy = std::remove_cvref_t<std::invoke_result_t<Project, const StateOf<Project>&>>;

/// An operand of until() or release(), named so that the two cannot be mixed up.
template <class Name, class F>
struct Named {
  F formula;
};
struct Hold;
struct Goal;
struct Releaser;

namespace detail {

template <class F>
Term term_of(F formula) {
  return FormulaOf<F>(std::move(formula)).term();
}

template <class F, class... Rest>
FormulaOf<F> apply(Operator op, std::uint64_t count, F first, Rest... rest) {
  return FormulaOf<F>(make_term(op, {term_of(first), FormulaOf<F>(rest).term()...}, count));
}

}  // namespace detail

// NOLINTEND(performance-unnecessary-value-param)

}  // namespace plumbline::ltl
