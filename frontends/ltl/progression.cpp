#include "progression.hpp"

#include <algorithm>
#include <utility>

namespace plumbline::ltl {
namespace {

template <class List>
void sort_without_repeats(List& list) {
  std::sort(list.begin(), list.end());
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

void add_register_uses(const Residuals& residuals, ResidualId id, RegisterUses& uses) {
  const Residual& node = residuals[id];
  if (!node.has_registers()) return;
  if (node.has_operands()) {
    for (const ResidualId operand : node.items) add_register_uses(residuals, operand, uses);
    return;
  }
  const Subformula& rule = residuals.program().subformulas[node.subject];
  if (node.has_clocks) uses.clocks.push_back({node.clock, rule.count});
  for (std::size_t i = 0; i < node.items.size(); ++i) {
    uses.captures.push_back({node.items[i], rule.free[i]});
  }
}

}  // namespace

RegisterUses register_uses(const Residuals& residuals, ResidualId id) {
  RegisterUses uses;
  add_register_uses(residuals, id, uses);
  sort_without_repeats(uses.clocks);
  sort_without_repeats(uses.captures);
  return uses;
}

IdList RegisterUses::ascending() const {
  IdList ids;
  for (const Use& use : clocks) ids.push_back(use.id);
  for (const Use& use : captures) ids.push_back(use.id);
  sort_without_repeats(ids);
  return ids;
}

Progression::Progression(Residuals& residuals)
    : residuals_(residuals),
      program_(residuals.program()),
      register_of_(program_.variables.size()),
      answers_(program_.atoms.size()) {}

ResidualId Progression::step(ResidualId id, const RegisterUses& uses, const Oracle& oracle) {
  uses_ = &uses;
  oracle_ = &oracle;
  ++steps_;
  const ResidualId result = step_residual(id);
  // One unrolling adds at most two levels for each of the formula's. More comes of repetition.
  const bool repeats = residuals_[result].depth > 2 * program_.source->depth;
  return repeats ? simplify_in_context(residuals_, result) : result;
}

ResidualId Progression::step_residual(ResidualId id) {
  const Residual& node = residuals_[id];
  switch (node.kind) {
    case Residual::Kind::satisfied:
    case Residual::Kind::failed:
      return id;
    case Residual::Kind::next:
      for (std::size_t i = 0; i < node.items.size(); ++i) {
        register_of_[program_.subformulas[node.subject].free[i]] = node.items[i];
      }
      return step_rule(node.subject, node.clock);
    case Residual::Kind::tag:
      return residuals_.tag(node.subject, step_residual(node.items[0]));
    default:
      break;
  }
  IdList stepped;
  for (const ResidualId operand : node.items) {
    stepped.push_back(step_residual(operand));
    if (node.kind == Residual::Kind::any && stepped.back() == Residuals::satisfied) break;
  }
  return residuals_.join(node.kind, span_of(stepped));
}

ResidualId Progression::step_rule(SubformulaId id, RegisterId clock) {
  const Subformula& rule = program_.subformulas[id];
  switch (rule.op) {
    case Operator::truth:
      return Residuals::satisfied;
    case Operator::falsity:
      return Residuals::failed;
    case Operator::atom:
      return holds(rule.subject) != rule.negated ? Residuals::satisfied : Residuals::failed;
    case Operator::weak_next:
    case Operator::strong_next:
    case Operator::required_next:
      return next(rule.op, rule.operands[0], unstarted);
    case Operator::tag:
      return residuals_.tag(rule.subject, step_rule(rule.operands[0]));
    case Operator::bind:
      register_of_[rule.subject] = capture(rule.subject);
      return step_rule(rule.operands[0]);
    case Operator::conjunction:
    case Operator::disjunction:
      break;
    default:
      return step_counted(id, clock);
  }
  // A conjunction reads on after a failure, so that every failing tag and every error is reported.
  const bool all = rule.op == Operator::conjunction;
  IdList stepped;
  for (const SubformulaId operand : rule.operands) {
    stepped.push_back(step_rule(operand));
    if (!all && stepped.back() == Residuals::satisfied) break;
    if (all && rule.guarded && residuals_[stepped.back()].kind == Residual::Kind::failed) break;
  }
  return residuals_.join(all ? Residual::Kind::all : Residual::Kind::any, span_of(stepped));
}

// until is `goal | (hold & later)` and release `hold & (releaser | later)`. A deadline is the same
// without the middle operand.
ResidualId Progression::step_counted(SubformulaId id, RegisterId clock) {
  const Subformula& rule = program_.subformulas[id];
  const bool awaits = rule.op == Operator::until || rule.op == Operator::within;
  const auto outer = awaits ? Residual::Kind::any : Residual::Kind::all;
  const auto inner = awaits ? Residual::Kind::all : Residual::Kind::any;
  const auto decides = [&](Residual::Kind kind, ResidualId operand) {
    return residuals_[operand].kind ==
           (kind == Residual::Kind::any ? Residual::Kind::satisfied : Residual::Kind::failed);
  };
  const ResidualId now = step_rule(rule.operands.back());
  if (decides(outer, now)) return now;
  if (rule.operands.size() == 1) return both(outer, now, postpone(id, clock));
  const ResidualId meanwhile = step_rule(rule.operands.front());
  return both(outer, now,
              decides(inner, meanwhile) ? meanwhile : both(inner, meanwhile, postpone(id, clock)));
}

ResidualId Progression::postpone(SubformulaId id, RegisterId clock) {
  const Subformula& rule = program_.subformulas[id];
  if (rule.count > 0 && clock == unstarted) return next(Operator::required_next, id, new_clock);
  if (clock < expired && !(*oracle_)({Question::Kind::elapsed, rule.count, {clock}})) {
    return next(Operator::required_next, id, clock);
  }
  if (rule.op == Operator::within) return Residuals::failed;
  if (rule.op == Operator::throughout) return Residuals::satisfied;
  return next(rule.op == Operator::until ? Operator::strong_next : Operator::weak_next, id,
              rule.count > 0 ? expired : unstarted);
}

ResidualId Progression::next(Operator strength, SubformulaId id, RegisterId clock) {
  IdList variables;
  for (const VariableId variable : program_.subformulas[id].free) {
    variables.push_back(register_of_[variable]);
  }
  return residuals_.next(strength, id, clock, std::move(variables));
}

ResidualId Progression::both(Residual::Kind kind, ResidualId first, ResidualId second) {
  const ResidualId neutral = kind == Residual::Kind::all ? Residuals::satisfied : Residuals::failed;
  if (first == neutral) return second;
  return residuals_.join(kind, std::array{first, second});
}

bool Progression::holds(std::uint32_t atom) {
  const std::vector<VariableId>& variables = program_.atoms[atom].variables;
  if (variables.empty()) {
    Answer& answer = answers_[atom];
    if (answer.step != steps_) answer = {steps_, (*oracle_)({Question::Kind::atom, atom})};
    return answer.holds;
  }
  Question question{Question::Kind::bound_atom, atom};
  for (std::size_t i = 0; i < variables.size(); ++i) {
    question.registers[i] = register_of_[variables[i]];
  }
  return (*oracle_)(question);
}

// An equal value shares its register, so that the obligations on it are equal and merge.
RegisterId Progression::capture(VariableId variable) {
  for (const auto& [id, held] : uses_->captures) {
    if (held == variable && (*oracle_)({Question::Kind::recaptured, variable, {id}})) return id;
  }
  return new_capture(variable);
}

}  // namespace plumbline::ltl
