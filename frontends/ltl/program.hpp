#pragma once

// A formula compiled to negation normal form.

#include <cstdint>
#include <string>
#include <vector>

#include <plumbline/detail/ltl/term.hpp>

namespace plumbline::ltl {

using SubformulaId = std::uint32_t;
using VariableId = std::uint32_t;
using TagId = std::uint32_t;
inline constexpr TagId no_tag = ~TagId{0};
/// The state as some contramaps show it; 0 is the state itself.
using ProjectionId = std::uint32_t;

/// One operator of a Program: never a negation, an implication or a contramap.
struct Subformula {
  Operator op = Operator::truth;
  std::vector<SubformulaId> operands;
  std::uint64_t count = 0;
  std::uint32_t subject = 0;  ///< the number of its atom, tag or variable
  bool negated = false;       ///< for an atom
  bool guarded = false;       ///< for a conjunction: if its first operand fails, no other is read

  bool instant = true;           ///< one state decides it
  bool may_demand = false;       ///< it holds a count or a required next
  bool insistent = true;         ///< it demands states for as long as it is undecided
  bool refutable = false;        ///< false only if no trace makes it definitely false
  std::vector<VariableId> free;  ///< the variables that it reads and does not bind, ascending
};

inline bool is_deadline(const Subformula& rule) {
  return rule.op == Operator::within || rule.op == Operator::throughout;
}

/// A formula in negation normal form, with its atoms, variables and tags numbered. A comparison is
/// a next operator over an atom that also sees the previous state.
struct Program {
  struct AtomUse {
    const Atom* atom;
    ProjectionId view;
    std::vector<VariableId> variables;
  };
  struct VariableUse {
    const Variable* variable;
    ProjectionId view;
    bool ranked = false;  ///< a monotone atom reads it
  };
  /// A name has one of these for each chain of tags around it.
  struct Tag {
    std::string name;
    TagId parent;
  };
  struct ProjectionUse {
    const Projection* projection;
    ProjectionId parent;
  };

  Term source;  ///< owns what the pointers above point to
  std::vector<Subformula> subformulas;
  std::vector<AtomUse> atoms;
  std::vector<VariableUse> variables;
  std::vector<ProjectionUse> projections{{nullptr, 0}};
  std::vector<Tag> tags;
  SubformulaId root = 0;
  bool compares = false;
};

/// Throws Refusal (`ltl.unbound`) for a bound value that is used outside its bind.
Program compile(const Term& term);

}  // namespace plumbline::ltl
