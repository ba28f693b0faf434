#include "automaton.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <memory>
#include <optional>

namespace plumbline::ltl {
namespace {

/// Caching a step takes one replay for each question, so it is kept for residuals that come back,
/// are small, and have few valuations in practice.
constexpr std::uint32_t visits_before_caching = 2;
constexpr std::uint32_t largest_cached_residual = 4096;
constexpr std::size_t most_cached_registers = 32;
constexpr std::uint32_t most_stages_of_residual = 2048;
constexpr int most_cached_answers = 62;

/// The split of a step that has just been computed.
constexpr StateId latest_split = 0;

/// The conjuncts of a residual, each under its tags, by the newest captured value that they use.
void gather_conjuncts(Residuals& residuals, ResidualId id, std::map<std::uint32_t, IdList>& out) {
  const Residual& node = residuals[id];
  if (node.captures > 0 && node.kind == Residual::Kind::all) {
    for (const ResidualId operand : node.items) gather_conjuncts(residuals, operand, out);
  } else if (node.captures > 0 && node.kind == Residual::Kind::tag) {
    std::map<std::uint32_t, IdList> inner;
    gather_conjuncts(residuals, node.items[0], inner);
    for (const auto& [capture, conjuncts] : inner) {
      const ResidualId body = residuals.join(Residual::Kind::all, span_of(conjuncts));
      out[capture].push_back(residuals.tag(node.subject, body));
    }
  } else {
    out[node.captures].push_back(id);
  }
}

}  // namespace

class Automaton::Transitions final : public Machine {
 public:
  explicit Transitions(Automaton& automaton) : automaton_(automaton) {}

  Numbering load(std::span<const Entry> /*entries*/, Fidelity /*fidelity*/,
                 std::span<KindId> /*kinds*/) override {
    return Numbering::kept;
  }
  [[nodiscard]] std::span<const Kind> kinds() const override { return no_and_yes_; }
  void start(Successors& out) override { out.push_back({automaton_.start()}); }
  void step(StateId state, KindId kind, Successors& out) override {
    out.push_back({automaton_.successor(state, kind == 1)});
  }
  std::string describe(StateId state) override {
    std::string text;
    ltl::describe(automaton_.residuals_, automaton_.residual(state), text);
    return text;
  }
  [[nodiscard]] std::size_t bytes() const override { return automaton_.bytes(); }

 private:
  Automaton& automaton_;
  std::array<Kind, 2> no_and_yes_{};
};

Automaton::Automaton(const Program& program)
    : residuals_(program),
      progression_(residuals_),
      stages_{{.action = Stage::Action::split}},
      splits_(1),
      executor_(std::make_unique<Transitions>(*this)) {
  executor_.load({}, Fidelity::exact);
}

StateId Automaton::start() {
  return stage_of(residuals_.next(Operator::weak_next, residuals_.program().root, unstarted, {}));
}

StateId Automaton::adopt(const Automaton& other, StateId stage) {
  return stage_of(
      residuals_.copy(other.residuals_, other.residual(stage), [](RegisterId id) { return id; }));
}

StateId Automaton::add(const Stage& stage) {
  bytes_ += 2 * sizeof(Stage) + 64;
  stages_.push_back(stage);
  return stages_.size() - 1;
}

StateId Automaton::stage_of(ResidualId residual) {
  if (const auto known = by_residual_.find(residual); known != by_residual_.end()) {
    return known->second;
  }
  Origin origin{residual, register_uses(residuals_, residual)};
  origin.registers = origin.uses.ascending().size();
  bytes_ += sizeof(Origin) + 2 * origin.registers * sizeof(RegisterUses::Use);
  origins_.push_back(std::move(origin));
  return by_residual_[residual] = add({.validity = residuals_[residual].validity,
                                       .demands = residuals_[residual].demands,
                                       .detail = static_cast<std::uint32_t>(origins_.size() - 1)});
}

/// Steps the stage's residual on the answers that it already has, and then on `further`.
ResidualId Automaton::replay(const Stage& stage, const Oracle& further) {
  const Origin& from = origins_[stage.detail];
  int known = std::bit_width(stage.answers) - 1;
  const auto oracle = [&](const Question& question) {
    return known > 0 ? ((stage.answers >> --known) & 1) != 0 : further(question);
  };
  return progression_.step(from.residual, from.uses, std::ref(oracle));
}

StateId Automaton::compute(StateId stage, const Oracle& oracle) {
  const Stage here = stages_[stage];
  Origin& from = origins_[here.detail];
  std::optional<Question> first;
  const auto noting = [&](const Question& question) {
    if (!first) first = question;
    return oracle(question);
  };
  const ResidualId result = replay(here, std::ref(noting));
  if (!here.midway && ++from.visits >= visits_before_caching &&
      residuals_[from.residual].size <= largest_cached_residual &&
      from.registers <= most_cached_registers) {
    stages_[stage].action = first ? Stage::Action::ask : Stage::Action::proceed;
    stages_[stage].question = first.value_or(Question{});
  }
  return conclude(result, from.registers);
}

StateId Automaton::successor(StateId from, bool answer) {
  Stage stage{.midway = true,
              .detail = stages_[from].detail,
              .answers = 2 * stages_[from].answers + (answer ? 1 : 0)};
  const std::pair valuation{stage.detail, stage.answers};
  if (const auto known = by_valuation_.find(valuation); known != by_valuation_.end()) {
    return known->second;
  }
  Origin& origin = origins_[stage.detail];
  if (++origin.stages > most_stages_of_residual || stage.answers >> most_cached_answers != 0) {
    return by_valuation_[valuation] = add(stage);
  }
  const ResidualId result = replay(stage, [&](const Question& question) {
    if (stage.action != Stage::Action::ask) stage.question = question;
    stage.action = Stage::Action::ask;
    return false;
  });
  StateId to = stage.action == Stage::Action::ask ? add(stage) : conclude(result, origin.registers);
  if (to == latest_split) {
    to =
        add({.action = Stage::Action::split, .detail = static_cast<std::uint32_t>(splits_.size())});
    bytes_ += splits_.front().size() * sizeof(Part);
    splits_.push_back(std::vector(splits_.front()));
  }
  return by_valuation_[valuation] = to;
}

// Conjuncts on different captured values go their own ways, so that each is a small residual that
// repeats. Every part has its registers numbered from 0, in order of age.
StateId Automaton::conclude(ResidualId result, std::size_t registers) {
  if (registers == 0 && !residuals_[result].has_registers()) return stage_of(result);
  std::map<std::uint32_t, IdList> by_capture;
  gather_conjuncts(residuals_, result, by_capture);
  std::vector<Part>& parts = splits_.front();
  parts.clear();
  for (const auto& [capture, conjuncts] : by_capture) {
    const ResidualId part = residuals_.join(Residual::Kind::all, span_of(conjuncts));
    const IdList used = register_uses(residuals_, part).ascending();
    const auto rank = [&](RegisterId id) -> RegisterId {
      return std::lower_bound(used.begin(), used.end(), id) - used.begin();
    };
    parts.push_back({stage_of(residuals_.copy(residuals_, part, rank)), used});
  }
  const IdList& kept = parts.front().registers;
  const bool same_registers =
      parts.size() == 1 && registers > 0 && kept.size() == registers && kept.back() < new_clock;
  return same_registers ? parts.front().stage : latest_split;
}

}  // namespace plumbline::ltl
