// `(F a) U (F b)` nests one level deeper at every state, each level repeating the one above. But an
// operand of `all` matters only where its siblings hold, and an operand of `any` only where they
// do not, so inside it they can be replaced by constants. Validity is a chain, hence a distributive
// lattice, and so this keeps the validity on every continuation.
//
// A constant can decide the levels above it early, which silences their other operands. So a part
// is replaced only if no demand for a state can be lost by that. A tag can be.

#include <algorithm>
#include <vector>

#include "residuals.hpp"

namespace plumbline::ltl {
namespace {

/// Whether a rule can become definitely `truth` only once the rule `cause` has done so.
bool needs(const Program& program, SubformulaId id, SubformulaId cause, bool truth) {
  const Subformula& rule = program.subformulas[id];
  const auto operand_needs = [&](SubformulaId operand) {
    return needs(program, operand, cause, truth);
  };
  if (id == cause || rule.op == (truth ? Operator::falsity : Operator::truth)) return true;
  if (rule.op == (truth ? Operator::until : Operator::release)) {
    return operand_needs(rule.operands.back());
  }
  if (rule.op == (truth ? Operator::disjunction : Operator::conjunction)) {
    return std::all_of(rule.operands.begin(), rule.operands.end(), operand_needs);
  }
  return std::any_of(rule.operands.begin(), rule.operands.end(), operand_needs);
}

class Simplifier {
 public:
  explicit Simplifier(Residuals& residuals) : residuals_(residuals) {}

  ResidualId inside(ResidualId id) {
    const Residual& node = residuals_[id];
    if (!node.has_operands()) return id;
    if (node.kind == Residual::Kind::tag) {
      return residuals_.tag(node.subject, inside(settled(node.items[0])));
    }
    Level level{node.kind == Residual::Kind::all, node.items};
    levels_.push_back(&level);
    rewrite(level, &Simplifier::settled);
    const IdList siblings = level.operands;
    for (const ResidualId sibling : siblings) {
      assumed_[residuals_[sibling].shape].push_back({sibling, levels_.size() - 1});
    }
    rewrite(level, &Simplifier::inside);
    for (const ResidualId sibling : siblings) assumed_[residuals_[sibling].shape].pop_back();
    levels_.pop_back();
    return residuals_.join(node.kind, span_of(level.operands));
  }

 private:
  /// An `all` or an `any` on the way down to the part at hand.
  struct Level {
    bool all;
    IdList operands;
    std::size_t current = 0;
  };
  struct Assumption {
    ResidualId part;
    std::size_t level;
  };

  void rewrite(Level& level, ResidualId (Simplifier::*how)(ResidualId)) {
    for (level.current = 0; level.current < level.operands.size(); ++level.current) {
      level.operands[level.current] = (this->*how)(level.operands[level.current]);
    }
  }

  /// Many are alike only where clocks differ, and then the nearest are the likeliest to serve.
  [[nodiscard]] std::span<const Assumption> alike(ResidualId id) const {
    const auto found = assumed_.find(residuals_[id].shape);
    if (found == assumed_.end()) return {};
    return std::span(found->second).last(std::min<std::size_t>(found->second.size(), 8));
  }

  ResidualId settled(ResidualId id) {
    for (const auto& [part, level] : alike(id)) {
      const bool holds = levels_[level]->all;
      if (!(holds ? residuals_.entails(part, id) : residuals_.entails(id, part))) continue;
      // The constant makes a difference only while `part` is undecided.
      if (residuals_[part].insistent || (part == id && silences_nothing(level, holds))) {
        return holds ? Residuals::satisfied : Residuals::failed;
      }
    }
    return id;
  }

  /// Whether the levels below `top` lose no demand if the part at hand becomes `truth`.
  [[nodiscard]] bool silences_nothing(std::size_t top, bool truth) const {
    for (std::size_t depth = top + 1; depth < levels_.size(); ++depth) {
      const Level& level = *levels_[depth];
      for (std::size_t i = 0; i < level.operands.size() && level.all != truth; ++i) {
        const ResidualId operand = level.operands[i];
        if (i != level.current && residuals_[operand].may_demand && !stands_above(operand, depth) &&
            !is_decided_first(operand, truth)) {
          return false;
        }
      }
    }
    return true;
  }

  [[nodiscard]] bool stands_above(ResidualId id, std::size_t depth) const {
    const auto others = alike(id);
    return std::any_of(others.begin(), others.end(),
                       [&](Assumption other) { return other.part == id && other.level < depth; });
  }

  /// Whether the innermost level cannot become `truth` while `id` is undecided: another of its
  /// operands must become so too, and cannot, or waits for a state that also decides `id`.
  [[nodiscard]] bool is_decided_first(ResidualId id, bool truth) const {
    const Level& level = *levels_.back();
    const SubformulaId cause = deciding_test(id, truth);
    for (std::size_t i = 0; i < level.operands.size() && level.all == truth; ++i) {
      if (i != level.current && waits_for(level.operands[i], cause, truth)) return true;
    }
    return false;
  }

  /// A test of one state that decides `id` by being `truth`; no rule's number if none is known.
  [[nodiscard]] SubformulaId deciding_test(ResidualId id, bool truth) const {
    const auto& rules = residuals_.program().subformulas;
    const Residual& node = residuals_[id];
    if (node.kind == Residual::Kind::tag) return deciding_test(node.items[0], truth);
    if (node.kind != Residual::Kind::next || node.captures > 0) return rules.size();
    const Subformula& rule = rules[node.subject];
    const bool waits = rule.op == (truth ? Operator::until : Operator::release) ||
                       rule.op == (truth ? Operator::within : Operator::throughout);
    const auto instant = [&](SubformulaId operand) { return rules[operand].instant; };
    return waits && std::all_of(rule.operands.begin(), rule.operands.end(), instant)
               ? rule.operands.back()
               : rules.size();
  }

  [[nodiscard]] bool waits_for(ResidualId id, SubformulaId cause, bool truth) const {
    const Residual& node = residuals_[id];
    if (node.kind == Residual::Kind::next) {
      return needs(residuals_.program(), node.subject, cause, truth);
    }
    if (!node.has_operands()) return false;
    const auto waits = [&](ResidualId operand) { return waits_for(operand, cause, truth); };
    return node.kind == (truth ? Residual::Kind::any : Residual::Kind::all)
               ? std::all_of(node.items.begin(), node.items.end(), waits)
               : std::any_of(node.items.begin(), node.items.end(), waits);
  }

  Residuals& residuals_;
  std::vector<const Level*> levels_;
  boost::unordered_flat_map<std::uint64_t, std::vector<Assumption>> assumed_;
};

}  // namespace

ResidualId simplify_in_context(Residuals& residuals, ResidualId id) {
  return Simplifier(residuals).inside(id);
}

}  // namespace plumbline::ltl
