#include "program.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include <plumbline/refusal.hpp>

namespace plumbline::ltl {
namespace {

Operator dual(Operator op) {
  constexpr std::pair<Operator, Operator> pairs[] = {{Operator::truth, Operator::falsity},
                                                     {Operator::conjunction, Operator::disjunction},
                                                     {Operator::weak_next, Operator::strong_next},
                                                     {Operator::until, Operator::release},
                                                     {Operator::within, Operator::throughout}};
  for (const auto& [one, other] : pairs) {
    if (op == one) return other;
    if (op == other) return one;
  }
  return op;
}

class Compiler {
 public:
  /// What the operators above a term mean for it.
  struct Context {
    bool negated = false;
    bool strong = false;  ///< the nearest temporal operator waits for something to happen
    bool muted = false;   ///< inside a guard, whose tags are never to blame
    ProjectionId view = 0;
    TagId tag = no_tag;
  };

  explicit Compiler(Program& program) : program_(program) {}

  SubformulaId rule_for(const TermNode& term, Context context) {
    Subformula rule{.op = context.negated ? dual(term.op) : term.op, .count = term.count};
    switch (term.op) {
      case Operator::atom:
        return atom_rule(*term.atom, context);
      case Operator::negation:
        context.negated = !context.negated;
        return rule_for(*term.operands[0], context);
      case Operator::implication:
        return implication_rule(term, context);
      case Operator::contramap:
        program_.projections.push_back({&term.projection, context.view});
        context.view = program_.projections.size() - 1;
        return rule_for(*term.operands[0], context);
      case Operator::tag:
        if (context.muted) return rule_for(*term.operands[0], context);
        rule.subject = context.tag = tag_number(term.tag, context.tag);
        break;
      case Operator::bind:
        rule.subject = program_.variables.size();
        program_.variables.push_back({term.variable.get(), context.view});
        scope_.push_back(rule.subject);
        break;
      default:
        break;
    }
    if (is_temporal(term)) {
      context.strong = rule.op == Operator::until || rule.op == Operator::within;
    }
    for (const Term& operand : term.operands) rule.operands.push_back(rule_for(*operand, context));
    if (term.op == Operator::bind) scope_.pop_back();
    return add(std::move(rule));
  }

 private:
  SubformulaId implication_rule(const TermNode& term, Context context) {
    Context guard = context;
    guard.negated = !context.negated;
    guard.muted = context.muted || !context.negated;
    return add(
        {.op = context.negated ? Operator::conjunction : Operator::disjunction,
         .operands = {rule_for(*term.operands[0], guard), rule_for(*term.operands[1], context)},
         .guarded = true});
  }

  SubformulaId atom_rule(const Atom& atom, Context context) {
    std::vector<VariableId> variables;
    variables.reserve(atom.variables.size());
    for (const auto& variable : atom.variables) variables.push_back(in_scope(variable.get()));
    const auto [known, added] =
        atoms_.try_emplace({&atom, context.view, variables}, program_.atoms.size());
    if (added) program_.atoms.push_back({&atom, context.view, variables});
    if (atom.monotone) program_.variables[variables[0]].ranked = true;
    const SubformulaId test = add({.op = Operator::atom,
                                   .subject = known->second,
                                   .negated = context.negated,
                                   .free = std::move(variables)});
    if (!atom.compares) return test;
    program_.compares = true;
    return add(
        {.op = context.strong ? Operator::strong_next : Operator::weak_next, .operands = {test}});
  }

  VariableId in_scope(const Variable* variable) const {
    const auto bound = std::find_if(scope_.rbegin(), scope_.rend(), [&](VariableId id) {
      return program_.variables[id].variable == variable;
    });
    if (bound == scope_.rend()) {
      throw Refusal("ltl.unbound", "a bound value is used outside the body of its bind");
    }
    return *bound;
  }

  TagId tag_number(const std::string& name, TagId parent) {
    const auto [known, added] = tags_.try_emplace({name, parent}, program_.tags.size());
    if (added) program_.tags.push_back({name, parent});
    return known->second;
  }

  [[nodiscard]] bool refutable(const Subformula& rule) const {
    const auto can_fail = [&](SubformulaId operand) {
      return program_.subformulas[operand].refutable;
    };
    if (rule.op == Operator::truth) return false;
    if (rule.op == Operator::release) return can_fail(rule.operands[1]);
    return rule.op == Operator::conjunction
               ? std::any_of(rule.operands.begin(), rule.operands.end(), can_fail)
               : std::all_of(rule.operands.begin(), rule.operands.end(), can_fail);
  }

  SubformulaId add(Subformula rule) {
    rule.instant = rule.op < Operator::weak_next || rule.op > Operator::throughout;
    rule.may_demand = rule.count > 0 || rule.op == Operator::required_next;
    rule.insistent = rule.instant || rule.op == Operator::required_next || is_deadline(rule);
    rule.refutable = refutable(rule);
    for (const SubformulaId id : rule.operands) {
      const Subformula& operand = program_.subformulas[id];
      rule.instant = rule.instant && operand.instant;
      rule.may_demand = rule.may_demand || operand.may_demand;
      rule.insistent = rule.insistent && operand.insistent;
      rule.free.insert(rule.free.end(), operand.free.begin(), operand.free.end());
    }
    std::sort(rule.free.begin(), rule.free.end());
    rule.free.erase(std::unique(rule.free.begin(), rule.free.end()), rule.free.end());
    if (rule.op == Operator::bind) std::erase(rule.free, rule.subject);
    program_.subformulas.push_back(std::move(rule));
    return program_.subformulas.size() - 1;
  }

  Program& program_;
  std::vector<VariableId> scope_;
  std::map<std::tuple<const Atom*, ProjectionId, std::vector<VariableId>>, std::uint32_t> atoms_;
  std::map<std::pair<std::string, TagId>, TagId> tags_;
};

}  // namespace

Program compile(const Term& term) {
  Program program{.source = term};
  program.root = Compiler(program).rule_for(*term, {});
  return program;
}

}  // namespace plumbline::ltl
