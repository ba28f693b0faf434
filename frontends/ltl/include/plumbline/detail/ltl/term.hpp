#pragma once

// Formulas with their state type erased. <plumbline/ltl/formula.hpp> builds them with types.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <plumbline/value.hpp>

namespace plumbline::ltl {

inline constexpr std::size_t max_variables_in_atom = 4;
inline constexpr std::uint64_t max_count = std::uint64_t{1} << 62;

/// A value that a bind took from a state. Equal values have equal hashes.
struct Capture {
  std::shared_ptr<const void> value;
  std::uint64_t hash = 0;
};

/// A captured value as a report shows it.
struct ShownCapture {
  std::optional<Value> value;
  std::uint64_t line = 0;  ///< of the state that it came from, in a trace file
};

/// What a bind takes from a state.
struct Variable {
  std::function<Capture(const void* state)> capture;
  bool (*equal)(const void* a, const void* b) = nullptr;
  ShownCapture (*show)(const void* value) = nullptr;
  std::string name;
  bool (*less)(const void* a, const void* b) = nullptr;  ///< needed only by a monotone atom
};

/// What an atom may look at.
struct AtomInput {
  const void* state;
  const void* previous;      ///< only for an atom that compares
  const void* const* bound;  ///< the values of its variables
};

/// A test of one state, or of two consecutive ones.
struct Atom {
  std::function<bool(const AtomInput&)> holds;
  std::string name;
  bool compares = false;
  std::vector<std::shared_ptr<const Variable>> variables;
  /// Set if the atom holds only when its one variable has the hash that this gives for the state.
  std::function<std::uint64_t(const void* state)> key;
  /// In any one state, its answer changes at most once as its one variable grows.
  bool monotone = false;
};

using Projection = std::function<std::shared_ptr<const void>(const void* state)>;

enum class Operator : std::uint8_t {
  truth,
  falsity,
  atom,
  negation,
  conjunction,
  disjunction,
  implication,
  weak_next,
  strong_next,
  required_next,
  until,    ///< the operands are the hold and the goal
  release,  ///< the operands are the releaser and the hold
  within,
  throughout,
  tag,
  bind,
  contramap,
};

struct TermNode;
using Term = std::shared_ptr<const TermNode>;

/// One operator of a formula. It never changes, so formulas share parts and threads share formulas.
struct TermNode {
  Operator op = Operator::truth;
  std::vector<Term> operands;
  std::uint64_t count = 0;  ///< the steps of until and release; the deadline of the other two
  std::string tag;
  std::shared_ptr<const Atom> atom;
  std::shared_ptr<const Variable> variable;
  Projection projection;

  /// Filled in by make_term(). The size counts a shared part each time that it is used.
  std::size_t depth = 1;
  std::size_t size = 1;
};

/// Throws Refusal (`ltl.limit`) past 1,000 levels, 100,000 operators, or the two limits above.
Term make_term(TermNode node);
Term make_term(Operator op, std::vector<Term> operands = {}, std::uint64_t count = 0);
Term atom_term(Atom atom);
Term tag_term(std::string name, Term body);
Term eventually_term(Term goal, std::uint64_t steps);
Term always_term(Term hold, std::uint64_t steps);
Term leads_to_term(Term trigger, Term response);

struct Clause {
  Term test;
  Term body;
};
Term match_term(const std::vector<Clause>& clauses, bool exhaustive);

/// About how many states it takes before a formula can be judged. Advisory.
std::uint64_t required_steps(const TermNode& term);
/// Whether the outermost operator is one of those that take a count. The next family is not.
bool is_temporal(const TermNode& term);
bool contains_temporal(const TermNode& term);

}  // namespace plumbline::ltl
