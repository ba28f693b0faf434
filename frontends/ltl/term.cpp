// Builds formulas within their limits, and spells out the derived operators.

#include <algorithm>
#include <array>
#include <utility>

#include <plumbline/detail/ltl/term.hpp>
#include <plumbline/ltl/validity.hpp>
#include <plumbline/refusal.hpp>

namespace plumbline::ltl {
namespace {

constexpr std::size_t deepest_term = 1000;
constexpr std::size_t largest_term = 100'000;

}  // namespace

std::string_view to_string(Validity validity) {
  constexpr std::array<std::string_view, 4> names{"definitely false", "probably false",
                                                  "probably true", "definitely true"};
  return names[static_cast<std::size_t>(validity)];
}

Term make_term(TermNode node) {
  // A chain such as a && b && c is one level, however long it is.
  if ((node.op == Operator::conjunction || node.op == Operator::disjunction) &&
      !node.operands.empty() && node.operands.front()->op == node.op) {
    std::vector<Term> flat = node.operands.front()->operands;
    flat.insert(flat.end(), node.operands.begin() + 1, node.operands.end());
    node.operands = std::move(flat);
  }
  for (const Term& operand : node.operands) {
    node.depth = std::max(node.depth, operand->depth + 1);
    node.size += operand->size;
  }
  if (node.depth > deepest_term || node.size > largest_term) {
    throw Refusal("ltl.limit",
                  "the formula has more than 1000 levels or 100000 operators; split it up");
  }
  if (node.count > max_count) throw Refusal("ltl.limit", "a count is above 2^62; lower it");
  if (node.atom && node.atom->variables.size() > max_variables_in_atom) {
    throw Refusal("ltl.limit", "one comparison uses more than 4 bound names; split it up");
  }
  return std::make_shared<const TermNode>(std::move(node));
}

Term make_term(Operator op, std::vector<Term> operands, std::uint64_t count) {
  return make_term({.op = op, .operands = std::move(operands), .count = count});
}

Term atom_term(Atom atom) {
  return make_term({.op = Operator::atom, .atom = std::make_shared<const Atom>(std::move(atom))});
}

Term tag_term(std::string name, Term body) {
  return make_term({.op = Operator::tag, .operands = {std::move(body)}, .tag = std::move(name)});
}

Term eventually_term(Term goal, std::uint64_t steps) {
  return make_term(Operator::until, {make_term(Operator::truth), std::move(goal)}, steps);
}

Term always_term(Term hold, std::uint64_t steps) {
  return make_term(Operator::release, {make_term(Operator::falsity), std::move(hold)}, steps);
}

Term leads_to_term(Term trigger, Term response) {
  const Term answered = eventually_term(std::move(response), 0);
  return always_term(make_term(Operator::implication, {std::move(trigger), answered}), 0);
}

Term match_term(const std::vector<Clause>& clauses, bool exhaustive) {
  std::vector<Term> rules;
  std::vector<Term> tests;
  for (const Clause& clause : clauses) {
    rules.push_back(make_term(Operator::implication, {clause.test, clause.body}));
    tests.push_back(clause.test);
  }
  if (exhaustive) {
    rules.push_back(tag_term("InexhaustiveMatch", make_term(Operator::disjunction, tests)));
  }
  return make_term(Operator::conjunction, rules);
}

std::uint64_t required_steps(const TermNode& term) {
  if (term.atom) return term.atom->compares ? 2 : 1;
  std::uint64_t most = 1;
  for (const Term& operand : term.operands) most = std::max(most, required_steps(*operand));
  const bool is_next = term.op == Operator::weak_next || term.op == Operator::strong_next ||
                       term.op == Operator::required_next;
  return std::min(most + (is_next ? 1 : term.count), 2 * max_count);
}

bool is_temporal(const TermNode& term) {
  return term.op == Operator::until || term.op == Operator::release ||
         term.op == Operator::within || term.op == Operator::throughout;
}

bool contains_temporal(const TermNode& term) {
  return is_temporal(term) ||
         std::any_of(term.operands.begin(), term.operands.end(),
                     [](const Term& part) { return contains_temporal(*part); });
}

}  // namespace plumbline::ltl
