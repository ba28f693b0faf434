#include "search/abstraction.hpp"

#include <algorithm>
#include <array>

namespace plumbline {
namespace {

/// State 1 is the focus. Kind 2n+l leaves l, and needs n or, for n = 2, overwrites.
class CoarseMachine final : public Machine {
 public:
  Numbering load(std::span<const Entry> /*entries*/, Fidelity /*fidelity*/,
                 std::span<KindId> /*kinds*/) override {
    return Numbering::kept;
  }
  [[nodiscard]] std::span<const Kind> kinds() const override { return kinds_; }
  void start(Successors& out) override {
    out.insert(out.end(), Abstraction::states().begin(), Abstraction::states().end());
  }
  void step(StateId state, KindId kind, Successors& out) override {
    if (kinds_[kind].overwrites || kinds_[kind].needs == state)
      out.push_back({kinds_[kind].leaves});
  }
  std::string describe(StateId state) override { return state == 1 ? "the focus" : "another"; }
  [[nodiscard]] std::size_t bytes() const override { return 0; }

 private:
  std::array<Kind, 6> kinds_ = {Kind::changing(0, 0), Kind::changing(0, 1), Kind::changing(1, 0),
                                Kind::changing(1, 1), Kind::writing(0),     Kind::writing(1)};
};

}  // namespace

Abstraction::Abstraction() : executor_(std::make_unique<CoarseMachine>()) {
  executor_.load({}, Fidelity::exact);
}

bool Abstraction::coarsen(std::span<Interval> intervals, std::span<const Kind> kinds,
                          StateId focus) {
  const auto described = [&](const Interval& call) { return described_in_full(kinds[call.kind]); };
  if (!std::all_of(intervals.begin(), intervals.end(), described)) return false;
  for (Interval& call : intervals) {
    const Kind& kind = kinds[call.kind];
    const KindId needs = kind.overwrites ? 2 : kind.needs == focus ? 1 : 0;
    call.kind = 2 * needs + (kind.leaves == focus ? 1 : 0);
  }
  return true;
}

std::span<const Successor> Abstraction::states() {
  static constexpr std::array<Successor, 2> both = {{{0}, {1}}};
  return both;
}

}  // namespace plumbline
