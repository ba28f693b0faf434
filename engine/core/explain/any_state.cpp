// Derives a model with an unknown start from the facts of any model.
//
// Only the states that some loaded call needs can be named. One more state, `unnamed`, stands for
// all the others, and a run starts in any of them. From `unnamed`, a call that needs a state is
// illegal, one that leaves a known state leads there, and any other call may lead to `unnamed` or
// to any needed state. So every run of the real model, from whatever state, has a twin here, and
// all the facts stay true.
//
// For a counter, `read -> 5; add 1; read -> 5` fails from any state, since the first read names the
// total. Without it nothing is proven: `add 1` may lead from `unnamed` to 5.

#include "explain/any_state.hpp"

#include <algorithm>
#include <utility>

namespace plumbline::explaining {
namespace {

class AnyStateMachine final : public Machine {
 public:
  explicit AnyStateMachine(std::unique_ptr<Machine> real) : real_(std::move(real)) {}

  // A model merges states on the assumption that it knows how they began, so they stay exact here.
  Numbering load(std::span<const Entry> entries, Fidelity /*fidelity*/,
                 std::span<KindId> kinds) override {
    if (meter().watch() != nullptr) real_->meter().attach(*meter().watch());
    real_->load(entries, Fidelity::exact, kinds);
    const std::span<const Kind> facts = real_->kinds();
    std::vector<bool> listed;
    states_.assign(1, {unnamed});
    for (const KindId kind : kinds) {
      const StateId needed = facts[kind].needs;
      if (needed == no_state) continue;
      if (needed >= listed.size()) listed.resize(2 * std::size_t{needed} + 1);
      if (!listed[needed]) states_.push_back({needed});
      listed[needed] = true;
    }
    return Numbering::renewed;
  }

  [[nodiscard]] std::span<const Kind> kinds() const override { return real_->kinds(); }
  void start(Successors& out) override { out.insert(out.end(), states_.begin(), states_.end()); }

  void step(StateId state, KindId kind, Successors& out) override {
    if (state != unnamed) {
      real_->step(state, kind, out);
      return surcharge(real_->take_surcharge());
    }
    const Kind& facts = kinds()[kind];
    if (facts.needs != no_state) return;
    if (facts.leaves == no_state && !facts.read_only) return start(out);
    out.push_back({facts.leaves != no_state ? facts.leaves : unnamed});
  }
  bool may_explain(StateId state, KindId kind) override {
    return state == unnamed || real_->may_explain(state, kind);
  }

  std::string describe(StateId state) override {
    return state == unnamed ? "unknown" : real_->describe(state);
  }
  std::string objection(StateId state, KindId kind) override {
    return state == unnamed ? "" : real_->objection(state, kind);
  }
  [[nodiscard]] std::size_t bytes() const override {
    return real_->bytes() + states_.capacity() * sizeof(Successor);
  }

 private:
  static constexpr StateId unnamed = no_state - 2;

  std::unique_ptr<Machine> real_;
  Successors states_;
};

class AnyStateModel final : public BoundModel {
 public:
  explicit AnyStateModel(const BoundModel& real) : BoundModel(real.history()), real_(real) {}

  [[nodiscard]] std::string name() const override { return real_.name(); }
  [[nodiscard]] std::string initial() const override { return "any state"; }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return std::make_unique<AnyStateMachine>(real_.machine());
  }
  [[nodiscard]] std::string describe(CallId call, bool with_output) const override {
    return real_.describe(call, with_output);
  }
  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override {
    return real_.produces(source, observer);
  }

 private:
  const BoundModel& real_;
};

}  // namespace

std::shared_ptr<const BoundModel> from_any_state(const BoundModel& model) {
  if (std::unique_ptr<BoundModel> own = model.from_any_state()) return own;
  return std::make_shared<AnyStateModel>(model);
}

}  // namespace plumbline::explaining
