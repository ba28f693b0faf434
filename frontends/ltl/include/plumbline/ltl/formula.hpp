#pragma once

// The builders of formulas over a C++ state type.

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <plumbline/detail/ltl/operands.hpp>

namespace plumbline::ltl {

// Operands are taken by value so that functions decay, and a formula is built only once.
// NOLINTBEGIN(performance-unnecessary-value-param)

/// A formula over traces of `State`. Cheap to copy, and safe to share between threads.
template <class State>
class Formula {
 public:
  explicit Formula(Term term) : term_(std::move(term)) {}

  // NOLINTBEGIN(google-explicit-constructor): a plain function stands wherever a formula does.
  template <std::same_as<bool> Bool>
  Formula(Bool constant) : term_(make_term(constant ? Operator::truth : Operator::falsity)) {}

  /// A predicate of the current state.
  template <std::predicate<const State&> Test>
  Formula(Test test)
      : term_(atom_term({.holds = [test](const AtomInput& input) -> bool {
          return std::invoke(test, *static_cast<const State*>(input.state));
        }})) {}

  /// A comparison of the current state with the next.
  template <std::predicate<const State&, const State&> Test>
  Formula(Test test)
      : term_(atom_term({.holds = [test](const AtomInput& input) -> bool {
                           return test(*static_cast<const State*>(input.previous),
                                       *static_cast<const State*>(input.state));
                         },
                         .compares = true})) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] const Term& term() const { return term_; }
  [[nodiscard]] std::uint64_t required_steps() const { return ltl::required_steps(*term_); }
  [[nodiscard]] bool is_temporal() const { return ltl::is_temporal(*term_); }
  [[nodiscard]] bool contains_temporal() const { return ltl::contains_temporal(*term_); }

  friend Formula operator&&(const Formula& a, const Formula& b) {
    return Formula(make_term(Operator::conjunction, {a.term_, b.term_}));
  }
  friend Formula operator||(const Formula& a, const Formula& b) {
    return Formula(make_term(Operator::disjunction, {a.term_, b.term_}));
  }
  friend Formula operator!(const Formula& a) {
    return Formula(make_term(Operator::negation, {a.term_}));
  }

 private:
  Term term_;
};

template <class F>
FormulaOf<F> predicate(F test) {
  return test;
}
/// `test(current, next)`. At the last state it is probably false directly under eventually, until
/// or within, and otherwise probably true.
template <class F>
FormulaOf<F> comparison(F test) {
  return test;
}

/// Each member or projection gives equal values in this state and the next. A function of two
/// states stands for their equality.
template <class F, class... Rest>
FormulaOf<F> unchanged(F first, Rest... rest) {
  using State = StateOf<F>;
  return [=](const State& current, const State& next) {
    const auto same = [&]<class Part>(const Part& part) -> bool {
      if constexpr (std::invocable<Part, const State&>) {
        return std::invoke(part, current) == std::invoke(part, next);
      } else {
        return part(current, next);
      }
    };
    return (same(first) && ... && same(rest));
  };
}
template <class F, class... Rest>
FormulaOf<F> changed(F first, Rest... rest) {
  return !unchanged(first, rest...);
}

template <class F, class... Rest>
FormulaOf<F> all(F first, Rest... rest) {
  return detail::apply(Operator::conjunction, 0, first, rest...);
}
template <class F, class... Rest>
FormulaOf<F> any(F first, Rest... rest) {
  return detail::apply(Operator::disjunction, 0, first, rest...);
}
template <class F>
FormulaOf<F> negation(F formula) {
  return detail::apply(Operator::negation, 0, formula);
}
/// Both are read from the same state, and `then` is not evaluated when `guard` is false.
template <class F>
FormulaOf<F> implies(F guard, FormulaOf<F> then) {
  return detail::apply(Operator::implication, 0, guard, then);
}

/// At the last state: probably true; probably false; probably true with `requires_next`.
template <class F>
FormulaOf<F> weak_next(F formula) {
  return detail::apply(Operator::weak_next, 0, formula);
}
template <class F>
FormulaOf<F> strong_next(F formula) {
  return detail::apply(Operator::strong_next, 0, formula);
}
template <class F>
FormulaOf<F> required_next(F formula) {
  return detail::apply(Operator::required_next, 0, formula);
}
template <class F>
FormulaOf<F> next(F formula) {
  return weak_next(formula);
}

/// How many further states an operator demands before it is judged. It is not a deadline.
struct Steps {
  std::uint64_t count = 0;
};
constexpr Steps steps(std::uint64_t count) { return {count}; }

template <class F>
FormulaOf<F> eventually(F formula, Steps demanded = {}) {
  return FormulaOf<F>(eventually_term(detail::term_of(formula), demanded.count));
}
template <class F>
FormulaOf<F> always(F formula, Steps demanded = {}) {
  return FormulaOf<F>(always_term(detail::term_of(formula), demanded.count));
}
template <class F>
FormulaOf<F> leads_to(F trigger, FormulaOf<F> response) {
  return FormulaOf<F>(leads_to_term(detail::term_of(trigger), response.term()));
}

/// These name the operands of until() and release(), so that the two cannot be mixed up.
template <class F>
Named<Hold, F> hold(F formula) {
  return {formula};
}
template <class F>
Named<Goal, F> goal(F formula) {
  return {formula};
}
template <class F>
Named<Releaser, F> releaser(F formula) {
  return {formula};
}

/// The goal comes, and the hold is true in every state before it.
template <class F, class G>
FormulaOf<F> until(Named<Hold, F> held, Named<Goal, G> awaited, Steps demanded = {}) {
  return detail::apply(Operator::until, demanded.count, held.formula, awaited.formula);
}
/// The hold is true up to and including the first state of the releaser, if there is one.
template <class F, class G>
FormulaOf<F> release(Named<Releaser, F> ending, Named<Hold, G> held, Steps demanded = {}) {
  return detail::apply(Operator::release, demanded.count, ending.formula, held.formula);
}

/// In one, or in each, of the current state and the next `states`.
template <class F>
FormulaOf<F> within(F formula, std::uint64_t states) {
  return detail::apply(Operator::within, states, formula);
}
template <class F>
FormulaOf<F> throughout(F formula, std::uint64_t states) {
  return detail::apply(Operator::throughout, states, formula);
}

/// Names a rule, for the trail of a failure.
template <class F>
FormulaOf<F> tag(std::string name, F formula) {
  return FormulaOf<F>(tag_term(std::move(name), detail::term_of(formula)));
}

/// A formula about a part of the state. `project` may return a reference into the state.
template <class Project>
FormulaOf<Project> contramap(Project project, Formula<ProjectedBy<Project>> formula) {
  using State = StateOf<Project>;
  const auto projection = [project](const void* state) -> std::shared_ptr<const void> {
    const State& whole = *static_cast<const State*>(state);
    if constexpr (std::is_reference_v<std::invoke_result_t<Project, const State&>>) {
      return {std::shared_ptr<const void>(), std::addressof(std::invoke(project, whole))};
    } else {
      return std::make_shared<ProjectedBy<Project>>(std::invoke(project, whole));
    }
  };
  return Formula<State>(make_term(
      {.op = Operator::contramap, .operands = {formula.term()}, .projection = projection}));
}

/// Made by match(). Every clause whose test holds applies; if none does, the match is true.
template <class Select>
class Match {
 public:
  using Selected = ProjectedBy<Select>;
  explicit Match(Select select) : select_(std::move(select)) {}

  /// `test` is a predicate of the selected value, or a value for it to equal.
  template <class Test>
  [[nodiscard]] Match when(Test test, FormulaOf<Select> body) const {
    const FormulaOf<Select> applies = [select = select_, test](const StateOf<Select>& state) {
      if constexpr (std::predicate<Test, const Selected&>) {
        return test(std::invoke(select, state));
      } else {
        return std::invoke(select, state) == test;
      }
    };
    Match longer = *this;
    longer.clauses_.push_back({applies.term(), body.term()});
    return longer;
  }

  /// Fails, with the tag `InexhaustiveMatch`, where no clause applies.
  [[nodiscard]] FormulaOf<Select> exhaustive() const {
    return FormulaOf<Select>(match_term(clauses_, true));
  }
  // NOLINTNEXTLINE(google-explicit-constructor): a match stands wherever a formula does.
  operator FormulaOf<Select>() const { return FormulaOf<Select>(match_term(clauses_, false)); }

 private:
  Select select_;
  std::vector<Clause> clauses_;
};

template <class Select>
struct detail::StateOf<Match<Select>> : detail::StateOf<Select> {};

template <class Select>
Match<Select> match(Select select) {
  return Match<Select>(std::move(select));
}

// NOLINTEND(performance-unnecessary-value-param)

}  // namespace plumbline::ltl
