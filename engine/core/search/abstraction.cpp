#include "search/abstraction.hpp"

#include <algorithm>
#include <array>

#include "search/described_machine.hpp"

namespace plumbline {
namespace {

/// State 1 is the focus. Kind 2n+l leaves l, and needs n or, for n = 2, overwrites.
constexpr std::array<Kind, 6> coarse_kinds = {{
    {.read_only = true, .needs = 0, .leaves = 0},
    {.needs = 0, .leaves = 1},
    {.needs = 1, .leaves = 0},
    {.read_only = true, .needs = 1, .leaves = 1},
    {.overwrites = true, .leaves = 0},
    {.overwrites = true, .leaves = 1},
}};

}  // namespace

Abstraction::Abstraction()
    : executor_(
          std::make_unique<DescribedMachine>(coarse_kinds, states(), std::span<const KindId>())) {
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
