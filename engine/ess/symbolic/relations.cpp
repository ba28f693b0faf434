// What one run learns about pairs of unknowns. A state keeps a relation only where it is plain that
// values satisfy it: an ordering of two unknowns that are in no other relation, or that two
// unknowns differ while each has values to spare. Any other is removed at the end of the run:
// exactly where it can be, and otherwise by settling on a sample in one run, which is certain, and
// forgetting the relation in another, which is not.

#include <algorithm>

#include "interpret/leaves.hpp"
#include "numbers/arithmetic.hpp"
#include "symbolic/constraints.hpp"

namespace plumbline::ess {
namespace {

/// A text with this many characters of its own choice has values to spare.
constexpr std::size_t spare_characters = 16;

Relation turned(const Relation& relation) {
  return {relation.b, relation.a, negate(relation.offset), mirrored(relation.orders)};
}

bool is_between(const Relation& relation, Index a, Index b, const Value& offset) {
  return relation.a == a && relation.b == b && relation.offset == offset;
}

}  // namespace

Orders ConstraintSolver::known_orders(Index a, Index b, const Value& offset) const {
  Orders known = any_order;
  for (const Relation& relation : state_.relations) {
    if (is_between(relation, a, b, offset)) known &= relation.orders;
    if (is_between(relation, b, a, negate(offset))) known &= mirrored(relation.orders);
  }
  return known;
}

void ConstraintSolver::relate(Relation relation) {
  if (relation.a == relation.b) return constrain(0, relation.orders, relation.offset);
  relation.orders &= known_orders(relation.a, relation.b, relation.offset);
  std::erase_if(state_.relations, [&](const Relation& old) {
    return is_between(old, relation.a, relation.b, relation.offset) ||
           is_between(old, relation.b, relation.a, negate(relation.offset));
  });
  require(relation.orders != 0);
  if (relation.orders == equal) return unify(relation);
  state_.relations.push_back(std::move(relation));
}

void ConstraintSolver::unify(const Relation& relation) {
  Variable& a = state_.variables[relation.a];
  Variable& b = state_.variables[relation.b];
  require(b.domain.intersect(a.domain, relation.offset));
  a.is = unknown(relation.b);
  a.offset = relation.offset;
  if (b.length == none) {
    b.length = a.length;
  } else if (a.length != none) {
    constrain(unknown(a.length), equal, unknown(b.length));
  }
  if (const std::optional<Value> only = b.domain.only()) {
    restrict(relation.b, equal, *only);
  } else if (b.domain.listed && b.length != none) {
    concretize(unknown(relation.b));
  }
}

/// Restates the relations over what their variables have since become.
void ConstraintSolver::revisit_relations() {
  const auto is_stale = [&](const Relation& relation) {
    return state_.variables[relation.a].is || state_.variables[relation.b].is;
  };
  while (!dead_ && !state_.anything) {
    const auto stale = std::find_if(state_.relations.begin(), state_.relations.end(), is_stale);
    if (stale == state_.relations.end()) return;
    spend_on_relations();
    const Relation old = std::move(*stale);
    state_.relations.erase(stale);
    const Resolved a = resolved(unknown(old.a));
    const Resolved b = resolved(unknown(old.b));
    const auto point = [&](const Resolved& side, const Value& by) {
      const Value at = to_point(type_of(old.a), side.value).value();
      return by == 0 ? at : add(at, by);
    };
    const Value offset = add(old.offset, add(b.offset, negate(a.offset)));
    if (a.variable != none && b.variable != none) {
      relate({a.variable, b.variable, offset, old.orders});
    } else if (a.variable != none) {
      restrict(a.variable, old.orders, point(b, offset));
    } else if (b.variable != none) {
      restrict(b.variable, mirrored(old.orders), point(a, negate(offset)));
    } else {
      constrain(point(a, 0), old.orders, point(b, offset));
    }
  }
}

std::optional<Domain> ConstraintSolver::lengths_of(Index variable) {
  if (state_.variables[variable].length == none) return std::nullopt;
  const Resolved length = resolved(unknown(state_.variables[variable].length));
  Domain lengths{.sort = Domain::Sort::whole};
  if (length.variable == none) {
    lengths.restrict(equal, length.value);
  } else {
    lengths.intersect(domain_of(length.variable), negate(length.offset));
  }
  return lengths;
}

std::optional<Value> ConstraintSolver::some_point(Index variable, std::size_t free) {
  const Domain& domain = domain_of(variable);
  if (domain.sort == Domain::Sort::whole || domain.sort == Domain::Sort::dense) {
    return domain.some_number();
  }
  if (type_of(variable).kind != Type::Kind::string) return std::nullopt;
  const std::optional<Domain> lengths = lengths_of(variable);
  return domain.some_text(lengths ? &*lengths : nullptr, free);
}

bool ConstraintSolver::has_values_to_spare(Index variable) {
  const Domain& domain = domain_of(variable);
  if (domain.sort != Domain::Sort::text) return !domain.width();
  if (domain.listed) return false;
  if (domain.rules.empty() && domain.alphabet.empty()) {
    // Unicode has a million texts of one character.
    const std::optional<Domain> lengths = lengths_of(variable);
    return !lengths || lengths->upper.at != 0;
  }
  return some_point(variable, spare_characters).has_value();
}

/// Keeps the values of `a` for which some value of `b` satisfies an ordering.
void ConstraintSolver::narrow(const Relation& relation) {
  const Domain& other = domain_of(relation.b);
  const Domain::Bound bound = (relation.orders & below) != 0 ? other.upper : other.lower;
  if (bound.at.is_null() || state_.variables[relation.a].is) return;
  restrict(relation.a, bound.strict ? relation.orders & apart : relation.orders,
           add(bound.at, relation.offset));
}

void ConstraintSolver::narrow_both(const Relation& relation) {
  if (relation.orders == apart) return;
  narrow(relation);
  if (!dead_) narrow(turned(relation));
}

std::ptrdiff_t ConstraintSolver::relations_of(Index variable) const {
  return std::count_if(state_.relations.begin(), state_.relations.end(),
                       [&](const Relation& one) { return one.a == variable || one.b == variable; });
}

/// Removes a relation exactly, if nothing else depends on its `b`.
bool ConstraintSolver::eliminate(const Relation& relation, const std::vector<bool>& needed) {
  const bool alone = relations_of(relation.b) == 0;
  if (needed[relation.b]) return false;
  if (relation.orders == apart) {
    // An unbound number or listed text has at least two values left.
    return has_values_to_spare(relation.b) ||
           (alone &&
            (domain_of(relation.b).sort != Domain::Sort::text || domain_of(relation.b).listed));
  }
  if (alone) narrow(relation);
  return alone;
}

void ConstraintSolver::check_texts() {
  for (Index variable = 0; variable < state_.variables.size(); ++variable) {
    const Domain& domain = domain_of(variable);
    if (state_.variables[variable].is || domain.sort != Domain::Sort::text || domain.listed)
      continue;
    if (!domain.rules.empty() || !domain.alphabet.empty()) {
      if (!some_point(variable)) note(Imprecision::unsolved);
    } else if (!has_values_to_spare(variable)) {
      require(domain.contains(""));
    }
  }
}

void ConstraintSolver::finish() {
  std::vector<Relation>& relations = state_.relations;
  revisit_relations();
  std::vector<bool> live;
  std::vector<bool> needed;
  std::vector<bool> sizes;  // the lengths on which it depends whether a text can be found
  if (!relations.empty()) {
    needed = live = live_variables(system_, state_);
    sizes.resize(live.size());
    for (const Variable& variable : state_.variables) {
      const Domain& domain = variable.domain;
      const bool ruled =
          !domain.rules.empty() || !domain.excluded.empty() || !domain.alphabet.empty();
      if (variable.is || variable.length == none || !ruled) continue;
      const Index length = resolved(unknown(variable.length)).variable;
      if (length != none) needed[length] = sizes[length] = true;
    }
  }
  const auto may_stay = [&](const Relation& relation) {
    if (!live[relation.a] || !live[relation.b]) return false;
    if (relation.orders == apart)
      return has_values_to_spare(relation.a) && has_values_to_spare(relation.b);
    return relations_of(relation.a) == 1 && relations_of(relation.b) == 1 && !sizes[relation.a] &&
           !sizes[relation.b];
  };
  while (!dead_ && !state_.anything) {
    spend_on_relations();
    // Orderings go first, as removing one may leave a variable fewer values.
    auto next = std::find_if(relations.begin(), relations.end(), [&](const Relation& one) {
      return one.orders != apart && !may_stay(one);
    });
    if (next == relations.end())
      next = std::find_if_not(relations.begin(), relations.end(), may_stay);
    if (next == relations.end()) {
      for (const Relation& relation : std::vector(relations)) narrow_both(relation);
      revisit_relations();
      return check_texts();
    }
    const Relation relation = live[next->b] ? turned(*next) : *next;
    relations.erase(next);
    if (!eliminate(relation, needed) && !eliminate(turned(relation), needed)) {
      narrow_both(relation);
      if (dead_) return;
      const bool settled = state_.variables[relation.a].is || state_.variables[relation.b].is;
      if (settled || is_determined(concretize(unknown(relation.b)))) {
        relations.push_back(relation);
      } else {
        note(Imprecision::unsolved);
      }
    }
    revisit_relations();
  }
}

}  // namespace plumbline::ess
