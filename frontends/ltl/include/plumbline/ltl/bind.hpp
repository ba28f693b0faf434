#pragma once

// Formulas that capture a value from one state and use it in later ones.

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include <plumbline/detail/ltl/adapters.hpp>
#include <plumbline/ltl/formula.hpp>

namespace plumbline::ltl {

/// Stands, in the body of a bind, for the value that will be captured. `Key` needs `==`, and
/// std::hash or a member `hash()`.
template <class Key>
class Bound {
 public:
  explicit Bound(std::shared_ptr<const Variable> variable) : variable_(std::move(variable)) {}

  /// The projection of the current state equals the captured value. Obligations that wait on this
  /// are found by their key, so a state costs the same however many are waiting.
  template <class Project>
  [[nodiscard]] FormulaOf<Project> equals(Project project) const {
    using State = StateOf<Project>;
    return Formula<State>(
        atom_term({.holds = [project](const AtomInput& input) -> bool {
                     const Key& key = std::invoke(project, *static_cast<const State*>(input.state));
                     return key == *static_cast<const Key*>(input.bound[0]);
                   },
                   .variables = {variable_},
                   .key =
                       [project](const void* state) {
                         return hash(std::invoke(project, *static_cast<const State*>(state)));
                       }}));
  }

  /// `test(state, captured)`, which is tried for every waiting obligation where its answer matters.
  template <class Test>
  [[nodiscard]] FormulaOf<Test> satisfies(Test test) const {
    return FormulaOf<Test>(atom_term({.holds = [test](const AtomInput& input) -> bool {
                                        return test(*static_cast<const StateOf<Test>*>(input.state),
                                                    *static_cast<const Key*>(input.bound[0]));
                                      },
                                      .variables = {variable_}}));
  }

  static std::uint64_t hash(const Key& key) {
    if constexpr (requires { key.hash(); }) {
      return key.hash();
    } else {
      return std::hash<Key>{}(key);
    }
  }

 private:
  std::shared_ptr<const Variable> variable_;
};

/// Captures a projection of the current state, at which the body starts. `body` is called once,
/// here, with a Bound. A report shows the captured value if it converts to a Value or has a
/// `to_value(key)`.
template <class Project, class Body>
FormulaOf<Project> bind(Project project, Body body) {
  using State = StateOf<Project>;
  using Key = ProjectedBy<Project>;
  const auto variable = std::make_shared<const Variable>(
      Variable{.capture = [project](const void* state) -> Capture {
                 const auto key =
                     std::make_shared<Key>(std::invoke(project, *static_cast<const State*>(state)));
                 return {key, Bound<Key>::hash(*key)};
               },
               .equal = [](const void* a, const void* b) -> bool {
                 return *static_cast<const Key*>(a) == *static_cast<const Key*>(b);
               },
               .show = [](const void* key) -> ShownCapture {
                 return {detail::shown(static_cast<const Key*>(key))};
               }});
  const Formula<State> formula = body(Bound<Key>(variable));
  return Formula<State>(
      make_term({.op = Operator::bind, .operands = {formula.term()}, .variable = variable}));
}

}  // namespace plumbline::ltl
