#pragma once

// The base of the built-in models' machines. Calls with the same effect share one kind, so a
// model's own code runs once for each distinct call and not once for each call.

#include <array>
#include <span>
#include <vector>

#include "interning/interner.hpp"
#include "model/builtin/builtin_model.hpp"

namespace plumbline::builtin {

using interning::Interner;
using interning::Triple;

/// What a request does, in a model's own numbers. Calls with equal actions are of one kind.
struct Action {
  Verb verb;
  std::uint32_t first = 0;
  std::uint32_t second = 0;
};

/// A read whose output is unknown: legal in every state, which it leaves as it is.
inline constexpr Action idle_action{Verb::read, no_state, no_state};

/// What a machine is turning to.
struct Load {
  std::span<const Entry> entries;
  std::span<const CallValues> requests;      ///< each distinct one once
  std::span<const std::uint32_t> requested;  ///< for each entry, the index of its request
  bool merged;
};

/// Numbers the kinds of a built-in model. The work for each call is one lookup; the model's own
/// code runs once for each distinct request.
class BuiltinMachine : public Machine {
 public:
  Numbering load(std::span<const Entry> entries, Fidelity fidelity, std::span<KindId> kinds) final;
  [[nodiscard]] std::span<const Kind> kinds() const final { return facts_; }
  void step(StateId state, KindId kind, Successors& out) override;
  std::string describe(StateId state) override;
  std::any save(StateId state) override;
  [[nodiscard]] std::size_t bytes() const final;

 protected:
  explicit BuiltinMachine(const BuiltinModel& model) : model_(&model) {}
  [[nodiscard]] Action action(KindId kind) const;

  /// Forgets all states, and learns what it needs from the calls as a whole.
  virtual void prepare(const Load& load) = 0;
  virtual Action action_of(CallValues request) = 0;
  /// These two are not asked about `idle_action`, nor the second about an action whose facts
  /// describe it in full.
  virtual Kind facts_of(Action action) = 0;
  virtual void apply(StateId /*state*/, Action /*action*/, Successors& /*out*/) {}
  [[nodiscard]] virtual std::size_t state_bytes() const = 0;

 private:
  const BuiltinModel* model_;
  Interner numbers_;  ///< of requests at first, and then of actions
  std::array<Triple, 64> gathered_;
  std::vector<CallValues> requests_;
  std::vector<KindId> kind_of_request_;
  std::vector<Kind> facts_;
};

}  // namespace plumbline::builtin
