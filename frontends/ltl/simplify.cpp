// `(F a) U (F b)` nests one level deeper at every state, each level repeating the one above. But an
// operand of `all` matters only where its siblings hold, and an operand of `any` only where they
// do not, so inside it they can be replaced by constants. Validity is a chain, hence a distributive
// lattice, and so this keeps the validity on every continuation. It can drop a tag or a demand of a
// part that no longer affects the verdict.

#include <algorithm>
#include <vector>

#include "residuals.hpp"

namespace plumbline::ltl {
namespace {

class Simplifier {
 public:
  explicit Simplifier(Residuals& residuals) : residuals_(residuals) {}

  ResidualId inside(ResidualId id) {
    const Residual& node = residuals_[id];
    if (!node.has_operands()) return id;
    IdList operands = node.items;
    for (ResidualId& operand : operands) operand = settled(operand);
    if (node.kind == Residual::Kind::tag) return residuals_.tag(node.subject, inside(operands[0]));

    const IdList siblings = operands;
    for (const ResidualId sibling : siblings) {
      assumed_[residuals_[sibling].shape].push_back({sibling, node.kind == Residual::Kind::all});
    }
    for (ResidualId& operand : operands) operand = inside(operand);
    for (const ResidualId sibling : siblings) assumed_[residuals_[sibling].shape].pop_back();
    return residuals_.join(node.kind, span_of(operands));
  }

 private:
  struct Assumption {
    ResidualId part;
    bool holds;
  };

  [[nodiscard]] ResidualId settled(ResidualId id) const {
    const auto alike = assumed_.find(residuals_[id].shape);
    if (alike == assumed_.end()) return id;
    // Many are alike only where clocks differ, and then the nearest are the likeliest to settle it.
    const std::span<const Assumption> all(alike->second);
    for (const auto& [part, holds] : all.last(std::min<std::size_t>(all.size(), 8))) {
      if (holds && residuals_.entails(part, id)) return Residuals::satisfied;
      if (!holds && residuals_.entails(id, part)) return Residuals::failed;
    }
    return id;
  }

  Residuals& residuals_;
  boost::unordered_flat_map<std::uint64_t, std::vector<Assumption>> assumed_;
};

}  // namespace

ResidualId simplify_in_context(Residuals& residuals, ResidualId id) {
  return Simplifier(residuals).inside(id);
}

}  // namespace plumbline::ltl
