// Indexes the calls that need and that leave each state.

#include "search/producers.hpp"

#include <algorithm>
#include <numeric>

namespace plumbline {

template <class ForEach>
void Producers::Lists::build(std::size_t states, ForEach for_each) {
  starts.assign(states + 1, 0);
  for_each([&](StateId state, std::uint32_t /*number*/) { ++starts[state + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  numbers.resize(starts.back());
  cursors = starts;
  for_each([&](StateId state, std::uint32_t number) { numbers[cursors[state]++] = number; });
  cursors = starts;
}

std::span<const std::uint32_t> Producers::Lists::from(StateId state, std::uint32_t least) {
  std::uint32_t& cursor = cursors[state];
  while (cursor > starts[state] && numbers[cursor - 1] >= least) --cursor;
  while (cursor < starts[state + 1] && numbers[cursor] < least) ++cursor;
  return {numbers.data() + cursor, numbers.data() + starts[state + 1]};
}

void Producers::index(const Timeline& timeline, std::span<const Kind> kinds) {
  const std::span<const OpenClass> classes = timeline.open_classes();
  std::size_t states = 0;
  bool described = true;
  const auto survey = [&](const Kind& kind) {
    described &= kind.read_only || kind.leaves != no_state;
    if (kind.needs != no_state) states = std::max<std::size_t>(states, kind.needs + 1);
    if (kind.leaves != no_state) states = std::max<std::size_t>(states, kind.leaves + 1);
  };
  for (Deadline call = 0; call < timeline.size() && described; ++call) {
    survey(kinds[timeline[call].kind]);
  }
  for (const OpenClass& open : classes) survey(kinds[open.kind]);
  if (!described) return;

  timeline_ = &timeline;
  indexed_ = true;
  consumers_.build(states, [&](auto add) {
    for (Deadline call = 0; call < timeline.size(); ++call) {
      const Kind& kind = kinds[timeline[call].kind];
      if (kind.needs != no_state && !timeline[call].optional) add(kind.needs, call);
    }
  });
  producers_.build(states, [&](auto add) {
    for (Deadline call = 0; call < timeline.size(); ++call) {
      const Kind& kind = kinds[timeline[call].kind];
      if (!kind.read_only) add(kind.leaves, call);
    }
  });
  open_producers_.build(states, [&](auto add) {
    for (std::uint32_t open = 0; open < classes.size(); ++open) {
      const Kind& kind = kinds[classes[open].kind];
      if (!kind.read_only) add(kind.leaves, open);
    }
  });
}

// Only the first consumer is tested, and only if it is near: a distant one would end the search far
// from the call that is at fault.
Producers::Outlook Producers::after_leaving(StateId state, const Frontier& frontier,
                                            std::span<const std::uint32_t> used,
                                            std::uint64_t& effort) {
  const Timeline& calls = *timeline_;
  const Deadline deadline = frontier.deadline();
  if (std::size_t{state} + 1 >= consumers_.starts.size()) return Outlook::fine;
  ++effort;
  const std::span<const Deadline> consumers = consumers_.from(state, deadline);
  const auto first = std::find_if(consumers.begin(), consumers.end(),
                                  [&](Deadline call) { return frontier.unplaced(call); });
  if (first == consumers.end() || *first > calls[deadline].reach) return Outlook::fine;

  for (const Deadline producer : producers_.from(state, deadline)) {
    if (producer > calls[*first].reach) break;
    if (calls[producer].from <= *first && frontier.unplaced(producer)) return Outlook::fine;
  }
  Outlook outlook = Outlook::hopeless;
  for (const std::uint32_t index : open_producers_.from(state, 0)) {
    const OpenClass& open = calls.open_classes()[index];
    if (open.from > *first) break;
    if (calls.has_member(open, used[index], *first)) return Outlook::costly;
    outlook = Outlook::spent;
  }
  return outlook;
}

std::size_t Producers::bytes() const {
  return (consumers_.numbers.capacity() + producers_.numbers.capacity() +
          6 * consumers_.starts.capacity()) *
         sizeof(std::uint32_t);
}

}  // namespace plumbline
