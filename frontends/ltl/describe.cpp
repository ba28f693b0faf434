// A residual as its reader sees it: the tags to blame, and the formula that remains.

#include <algorithm>
#include <string>

#include "residuals.hpp"

namespace plumbline::ltl {
namespace {

constexpr std::size_t longest_description = 400;

const char* spelling(Operator op) {
  switch (op) {
    case Operator::truth:
      return "true";
    case Operator::falsity:
      return "false";
    case Operator::conjunction:
      return " & ";
    case Operator::disjunction:
      return " | ";
    case Operator::weak_next:
      return "X ";
    case Operator::strong_next:
      return "X[!] ";
    case Operator::required_next:
      return "required_next ";
    case Operator::until:
      return " U ";
    case Operator::release:
      return " R ";
    case Operator::within:
      return "within ";
    case Operator::throughout:
      return "throughout ";
    case Operator::bind:
      return "bind ";
    default:
      return "";
  }
}

template <class Operands, class Describe>
void describe_between(const Operands& operands, Operator op, std::string& text, Describe one) {
  text += '(';
  for (std::size_t i = 0; i < operands.size() && text.size() < longest_description; ++i) {
    if (i > 0) text += spelling(op);
    one(operands[i]);
  }
  text += text.size() < longest_description ? ")" : "...)";
}

void describe_rule(const Program& program, SubformulaId id, std::string& text) {
  const Subformula& rule = program.subformulas[id];
  if (rule.op == Operator::atom) {
    const std::string& name = program.atoms[rule.subject].atom->name;
    text += rule.negated ? "!{" : "{";
    text += (name.empty() ? "atom " + std::to_string(rule.subject) : name) + "}";
    return;
  }
  const auto operand = [&](SubformulaId part) { describe_rule(program, part, text); };
  if (rule.operands.size() > 1) {
    describe_between(rule.operands, rule.op, text, operand);
    return;
  }
  text += rule.op == Operator::tag ? program.tags[rule.subject].name + ": " : spelling(rule.op);
  if (!rule.operands.empty()) operand(rule.operands[0]);
}

}  // namespace

void collect_tags(const Residuals& residuals, ResidualId id, std::vector<TagId>& tags) {
  const Residual& node = residuals[id];
  if (is_true(node.validity)) return;
  const auto blame = [&](TagId tag) {
    if (std::find(tags.begin(), tags.end(), tag) == tags.end()) tags.push_back(tag);
  };
  if (node.kind == Residual::Kind::tag) blame(node.subject);
  for (const std::uint32_t item : node.items) {
    if (node.kind == Residual::Kind::failed) blame(item);
    if (node.has_operands()) collect_tags(residuals, item, tags);
  }
}

std::string trail_of(const Program& program, const std::vector<TagId>& tags) {
  std::string trail;
  for (const TagId tag : tags) {
    const auto is_inside = [&](TagId other) { return program.tags[other].parent == tag; };
    if (std::any_of(tags.begin(), tags.end(), is_inside)) continue;
    std::string chain;
    for (TagId at = tag; at != no_tag; at = program.tags[at].parent) {
      chain.insert(0, program.tags[at].name + (at == tag ? "" : " > "));
    }
    trail += (trail.empty() ? "" : ", ") + chain;
  }
  return trail;
}

void describe(const Residuals& residuals, ResidualId id, std::string& text) {
  const Residual& node = residuals[id];
  const auto operand = [&](ResidualId part) { describe(residuals, part, text); };
  switch (node.kind) {
    case Residual::Kind::satisfied:
      text += "true";
      return;
    case Residual::Kind::failed:
      text += "false";
      return;
    case Residual::Kind::next:
      text += spelling(node.strength);
      return describe_rule(residuals.program(), node.subject, text);
    case Residual::Kind::all:
      return describe_between(node.items, Operator::conjunction, text, operand);
    case Residual::Kind::any:
      return describe_between(node.items, Operator::disjunction, text, operand);
    case Residual::Kind::tag:
      text += residuals.program().tags[node.subject].name + ": ";
      return operand(node.items[0]);
  }
}

}  // namespace plumbline::ltl
