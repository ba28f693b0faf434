#pragma once

// A model made from facts alone, for the two-state abstraction and for inferred facts.

#include <algorithm>
#include <span>
#include <string>

#include <plumbline/detail/machine.hpp>

namespace plumbline {

/// A machine that is nothing but its facts, which must describe each kind in full or else make it
/// read-only and legal everywhere. It is for one set of calls, whose kinds are given beforehand.
class DescribedMachine final : public Machine {
 public:
  /// The spans must outlive it.
  DescribedMachine(std::span<const Kind> kinds, std::span<const Successor> starts,
                   std::span<const KindId> loaded)
      : kinds_(kinds), starts_(starts), loaded_(loaded) {}

  Numbering load(std::span<const Entry> /*entries*/, Fidelity /*fidelity*/,
                 std::span<KindId> kinds) override {
    std::copy(loaded_.begin(), loaded_.end(), kinds.begin());
    return Numbering::kept;
  }
  [[nodiscard]] std::span<const Kind> kinds() const override { return kinds_; }
  void start(Successors& out) override { out.insert(out.end(), starts_.begin(), starts_.end()); }
  void step(StateId state, KindId kind, Successors& out) override {
    const Kind& facts = kinds_[kind];
    if (facts.needs != no_state && facts.needs != state) return;
    out.push_back({facts.read_only ? state : facts.leaves});
  }
  std::string describe(StateId state) override { return std::to_string(state); }
  [[nodiscard]] std::size_t bytes() const override { return 0; }

 private:
  std::span<const Kind> kinds_;
  std::span<const Successor> starts_;
  std::span<const KindId> loaded_;
};

}  // namespace plumbline
