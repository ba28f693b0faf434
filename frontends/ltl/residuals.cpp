#include "residuals.hpp"

#include <algorithm>
#include <utility>

#include <boost/container_hash/hash.hpp>

#include <plumbline/refusal.hpp>

namespace plumbline::ltl {
namespace {

constexpr std::uint32_t largest_residual = 1'000'000;
/// Beyond what the formula's own depth explains. Every level costs time at every state.
constexpr std::uint32_t most_repeated_levels = 512;
constexpr ResidualId dropped_operand = ~ResidualId{0};

bool same_but_for_clocks(const Residual& a, const Residual& b) {
  return a.kind == b.kind && a.strength == b.strength && a.subject == b.subject &&
         (a.has_operands() ? a.items.size() == b.items.size() : a.items == b.items);
}

void append_new(IdList& list, const IdList& more) {
  for (const std::uint32_t item : more) {
    if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(item);
  }
}

}  // namespace

Residuals::Residuals(const Program& program) : program_(&program) {
  intern({.kind = Residual::Kind::satisfied});
  intern({.kind = Residual::Kind::failed});
}

ResidualId Residuals::intern(Residual node) {
  std::size_t hash = boost::hash_range(node.items.begin(), node.items.end());
  boost::hash_combine(hash, (std::uint64_t{node.subject} << 32) | node.clock);
  boost::hash_combine(hash, static_cast<int>(node.kind) * 32 + static_cast<int>(node.strength));
  const auto same = [&](ResidualId id) {
    const Residual& other = nodes_[id];
    return same_but_for_clocks(node, other) && node.clock == other.clock &&
           node.items == other.items;
  };
  return index_.find_or_add(hash, nodes_.size(), same, [&] {
    derive(node);
    if (node.size > largest_residual ||
        node.depth > 4 * program_->source->depth + most_repeated_levels) {
      throw Refusal(
          "ltl.limit",
          "what remains of the formula has grown past 1000000 parts or 512 levels; shorten "
          "its nested deadlines, or put its binds directly under `always`");
    }
    bytes_ += sizeof(Residual) + 32 + node.items.size() * sizeof(ResidualId);
    nodes_.push_back(std::move(node));
  });
}

void Residuals::derive(Residual& node) const {
  std::size_t shape = static_cast<int>(node.kind) * 32 + static_cast<int>(node.strength);
  boost::hash_combine(shape, node.subject);
  if (node.has_operands()) {
    const bool any = node.kind == Residual::Kind::any;
    node.validity = any ? Validity::definitely_false : Validity::definitely_true;
    for (const ResidualId id : node.items) {
      const Residual& operand = nodes_[id];
      node.validity = any ? node.validity | operand.validity : node.validity & operand.validity;
      node.demands = node.demands || operand.demands;
      node.may_demand = node.may_demand || operand.may_demand;
      node.insistent = node.insistent && operand.insistent;
      const bool rival_clocks =
          node.has_clocks && operand.has_clocks && (node.has_deadlines || operand.has_deadlines);
      node.extremes_suffice = node.extremes_suffice && operand.extremes_suffice && !rival_clocks;
      node.has_clocks = node.has_clocks || operand.has_clocks;
      node.has_deadlines = node.has_deadlines || operand.has_deadlines;
      node.captures = std::max(node.captures, operand.captures);
      node.size = std::min(node.size + operand.size, largest_residual + 1);
      node.depth = std::max(node.depth, operand.depth + 1);
      boost::hash_combine(shape, operand.shape);
    }
  } else {
    boost::hash_range(shape, node.items.begin(), node.items.end());
  }
  node.shape = shape;
  if (node.kind == Residual::Kind::failed) node.validity = Validity::definitely_false;
  if (node.kind != Residual::Kind::next) return;

  node.validity =
      node.strength == Operator::strong_next ? Validity::probably_false : Validity::probably_true;
  node.demands = node.strength == Operator::required_next;
  node.has_clocks = node.clock < expired;
  const Subformula& rule = program_->subformulas[node.subject];
  node.may_demand = node.demands || rule.may_demand;
  node.insistent = node.demands && rule.insistent;
  node.has_deadlines = node.has_clocks && is_deadline(rule);
  node.extremes_suffice =
      !node.has_deadlines || !program_->subformulas[rule.operands[0]].may_demand;
  for (const RegisterId held : node.items) node.captures = std::max(node.captures, held + 1);
}

ResidualId Residuals::next(Operator strength, SubformulaId rule, RegisterId clock,
                           IdList variables) {
  return intern({.kind = Residual::Kind::next,
                 .strength = strength,
                 .subject = rule,
                 .clock = clock,
                 .items = std::move(variables)});
}

ResidualId Residuals::tag(TagId tag, ResidualId body) {
  if (body == satisfied) return satisfied;
  if (nodes_[body].kind == Residual::Kind::failed) {
    return merge_failures(intern({.kind = Residual::Kind::failed, .items = {tag}}), body);
  }
  return intern({.kind = Residual::Kind::tag, .subject = tag, .items = {body}});
}

ResidualId Residuals::merge_failures(ResidualId first, ResidualId second) {
  if (first == failed) return second;
  Residual merged{.kind = Residual::Kind::failed, .items = nodes_[first].items};
  append_new(merged.items, nodes_[second].items);
  return intern(std::move(merged));
}

ResidualId Residuals::join(Residual::Kind kind, std::span<const ResidualId> operands) {
  const bool all = kind == Residual::Kind::all;
  if (!all && std::find(operands.begin(), operands.end(), satisfied) != operands.end()) {
    return satisfied;
  }
  ++joins_;
  IdList kept;
  std::size_t failure_at = dropped_operand;
  std::size_t clocked = 0;
  const auto keep = [&](ResidualId id) {
    Residual& operand = nodes_[id];
    if (id == (all ? satisfied : failed) || std::exchange(operand.seen_in_join, joins_) == joins_) {
      return;
    }
    if (operand.kind == Residual::Kind::failed) {
      if (failure_at != dropped_operand) {
        kept[failure_at] = merge_failures(kept[failure_at], id);
        return;
      }
      failure_at = kept.size();
    }
    clocked += operand.has_clocks ? 1 : 0;
    kept.push_back(id);
  };
  for (const ResidualId id : operands) {
    if (nodes_[id].kind != kind) {
      keep(id);
      continue;
    }
    for (const ResidualId inner : nodes_[id].items) keep(inner);
  }
  if (all && failure_at != dropped_operand) return kept[failure_at];
  if (clocked > 1) drop_outrun_copies(kind, kept);
  if (kept.empty()) return all ? satisfied : failed;
  if (kept.size() == 1) return kept.front();
  return intern({.kind = kind, .items = std::move(kept)});
}

// Copies of one obligation that differ only in their clocks are decided together, and the
// strictest in an `all` (the laxest in an `any`) fixes the validity. If it is insistent it also
// fixes the demand, so it alone stays. Otherwise another copy may demand states for longer, and at
// most those between the two extremes go. Copies arrive in order of age.
void Residuals::drop_outrun_copies(Residual::Kind kind, IdList& operands) const {
  const auto covers = [&](ResidualId a, ResidualId b) {
    return kind == Residual::Kind::all ? entails(a, b) : entails(b, a);
  };
  struct Latest {
    ResidualId* last = nullptr;
    ResidualId* before = nullptr;
  };
  boost::unordered_flat_map<std::uint64_t, Latest> by_shape;
  for (ResidualId& copy : operands) {
    if (!nodes_[copy].has_clocks) continue;
    auto& [last, before] = by_shape[nodes_[copy].shape];
    bool last_goes = false;
    if (last != nullptr && nodes_[copy].insistent) {
      if (covers(*last, copy)) {
        copy = dropped_operand;
        continue;
      }
      last_goes = covers(copy, *last);
    } else if (before != nullptr && nodes_[copy].extremes_suffice) {
      last_goes = (covers(*before, *last) && covers(*last, copy)) ||
                  (covers(copy, *last) && covers(*last, *before));
    }
    if (last_goes) {
      *last = dropped_operand;
    } else {
      before = last;
    }
    last = &copy;
  }
  operands.erase(std::remove(operands.begin(), operands.end(), dropped_operand), operands.end());
}

bool Residuals::entails(ResidualId a, ResidualId b) const {
  if (a == b) return true;
  const Residual& x = nodes_[a];
  const Residual& y = nodes_[b];
  if (!x.has_clocks || !y.has_clocks || !same_but_for_clocks(x, y)) return false;
  if (x.has_operands()) {
    return std::equal(x.items.begin(), x.items.end(), y.items.begin(),
                      [&](ResidualId left, ResidualId right) { return entails(left, right); });
  }
  const Operator op = program_->subformulas[x.subject].op;
  const bool older_is_stricter = op == Operator::within || op == Operator::until;
  return older_is_stricter == (x.clock < y.clock);
}

ResidualId Residuals::copy(const Residuals& source, ResidualId id,
                           const std::function<RegisterId(RegisterId)>& renamed) {
  const Residual& from = source[id];
  if (&source == this && !from.has_registers()) return id;
  Residual node{.kind = from.kind,
                .strength = from.strength,
                .subject = from.subject,
                .clock = from.clock < expired ? renamed(from.clock) : from.clock,
                .items = from.items};
  for (std::uint32_t& item : node.items) {
    if (from.has_operands()) item = copy(source, item, renamed);
    if (from.kind == Residual::Kind::next) item = renamed(item);
  }
  return intern(std::move(node));
}

}  // namespace plumbline::ltl
