#include "search/window.hpp"

#include <algorithm>

namespace plumbline {
namespace {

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
  coarse_ = focus != no_state && Abstraction::coarsen(intervals_, whole.kinds, focus);
  if (coarse_) {
    plan_.executor = &abstraction_.executor();
    plan_.kinds = plan_.executor->kinds();
    plan_.starts = Abstraction::states();
  }
  timeline_.build(intervals_, plan_.kinds, *whole.techniques);
}

}  // namespace plumbline
