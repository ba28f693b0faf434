// Chooses where a window begins, and which of its calls stay mandatory.

#include "search/window.hpp"

#include <algorithm>
#include <array>
#include <cassert>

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
constexpr std::array<Successor, 2> coarse_states = {{{0}, {1}}};

/// The last mandatory overwrite that returns before `end` and not before `begin`.
Deadline find_anchor(const Plan& whole, Deadline begin, Deadline end) {
  for (Deadline call = end; call-- > begin;) {
    const TimedCall& timed = (*whole.timeline)[call];
    if (!timed.optional && whole.kinds[timed.kind].overwrites) return call;
  }
  return no_deadline;
}

}  // namespace

void Window::cut(const Plan& whole, std::span<const Successor> all_states, Deadline first,
                 Deadline last, StateId focus) {
  const Timeline& calls = *whole.timeline;
  assert(first <= last && last < calls.size());
  plan_ = whole;
  plan_.timeline = &timeline_;

  // Calls that return before `begin` are dropped, and those in flight before `firm` are optional.
  Deadline begin = 0;
  Deadline firm = 0;
  const Deadline nearby = all_states.empty() ? 0 : first - std::min(first, last - first);
  const Deadline anchor = whole.starts.empty() ? no_deadline : find_anchor(whole, nearby, first);
  if (anchor != no_deadline) {
    begin = calls[anchor].from;
    firm = anchor + 1;
    any_state_ = {.state = whole.starts.front().state};
    plan_.starts = {&any_state_, 1};
  } else if (first > 0 && !all_states.empty()) {
    begin = firm = first;
    plan_.starts = all_states;
  }
  begins_with_whole_ = firm == 0;

  intervals_.clear();
  for (Deadline call = begin; call <= calls[last].reach; ++call) {
    const TimedCall& timed = calls[call];
    if (timed.from > last) continue;
    const bool loose = timed.optional || call > last || (timed.from < firm && call != anchor);
    intervals_.push_back({.invoked = timed.from,
                          .returned = std::min(call, last),
                          .call = timed.call,
                          .kind = timed.kind,
                          .role = loose ? Role::optional : Role::mandatory});
  }
  for (const OpenClass& open : calls.open_classes()) {
    for (const OpenCall& member : calls.members(open)) {
      if (member.from > last) break;
      intervals_.push_back({member.from, never, member.call, open.kind, Role::open});
    }
  }
  coarse_ = focus != no_state && coarsen(focus);
  timeline_.build(intervals_, plan_.kinds, *whole.techniques);
}

// Every run of the real model is a run of the two-state one, so what that refutes is refuted. Its
// few kinds make nearly all calls symmetric, so it refutes a stale or repeated value at any
// concurrency. It needs facts that describe every call in full.
bool Window::coarsen(StateId focus) {
  const auto described = [&](const Interval& call) {
    return described_in_full(plan_.kinds[call.kind]);
  };
  if (!std::ranges::all_of(intervals_, described)) return false;
  for (Interval& call : intervals_) {
    const Kind& kind = plan_.kinds[call.kind];
    const KindId needs = kind.overwrites ? 2 : kind.needs == focus ? 1 : 0;
    call.kind = 2 * needs + (kind.leaves == focus ? 1 : 0);
  }
  plan_.executor = &coarse_executor_.emplace(
      std::make_unique<DescribedMachine>(coarse_kinds, coarse_states, std::span<const KindId>()));
  plan_.executor->load({}, Fidelity::exact);
  plan_.kinds = coarse_kinds;
  plan_.starts = coarse_states;
  return true;
}

}  // namespace plumbline
