#include "search/state_bound.hpp"

#include <algorithm>
#include <utility>

namespace plumbline {
namespace {

constexpr std::size_t most_bounded_states = 128;

}  // namespace

void StateBound::start(const Plan& plan) {
  plan_ = plan;
  links_.clear();
  after_links_.clear();
  gave_up_ = false;
  last_ = no_deadline;
}

bool StateBound::advance(Deadline deadline, std::uint64_t& steps, std::uint64_t limit) {
  while (!gave_up_) {
    if (steps >= limit) return false;
    const Deadline link = next_link(deadline);
    const Deadline last = link != no_deadline ? link : deadline - 1;
    if (last != last_) {
      const auto passed = std::partition_point(links_.begin(), links_.end(),
                                               [&](Link each) { return each.call < deadline; });
      begin_stretch(passed - links_.begin(), last);
    }
    for (; cell_ < states_.size() * kinds_.size() && !gave_up_; ++cell_, ++steps) {
      if (steps >= limit) return false;
      const StateId state = states_[cell_ / kinds_.size()].state;
      for (const Successor next : plan_.executor->step(state, kinds_[cell_ % kinds_.size()])) {
        reach(next.state);
      }
    }
    if (link == no_deadline) break;
    add_link(link, steps);
  }
  if (gave_up_) states_.clear();
  return true;
}

Deadline StateBound::next_link(Deadline before) const {
  const Timeline& calls = *plan_.timeline;
  const Deadline first = links_.empty() ? 0 : links_.back().call + 1;
  for (Deadline call = first; call < before; ++call) {
    if (!calls[call].optional && calls[call].from >= first) return call;
  }
  return no_deadline;
}

/// The stretch follows the first `links` of the chain, and has the calls invoked by `last`.
void StateBound::begin_stretch(std::size_t links, Deadline last) {
  const Timeline& calls = *plan_.timeline;
  last_ = last;
  cell_ = 0;
  states_.clear();
  if (links == 0) {
    for (const Successor start : plan_.starts) reach(start.state);
  } else {
    const std::uint32_t begin = links > 1 ? links_[links - 2].states_end : 0;
    for (std::uint32_t i = begin; i < links_[links - 1].states_end; ++i) reach(after_links_[i]);
  }
  kinds_.clear();
  const auto add = [&](KindId kind) {
    if (!plan_.kinds[kind].read_only) kinds_.push_back(kind);
  };
  const Deadline first = links == 0 ? 0 : calls[links_[links - 1].call].from;
  for (Deadline call = first; call <= calls[last].reach; ++call) {
    if (calls[call].from <= last) add(calls[call].kind);
  }
  for (const OpenClass& open : calls.open_classes()) {
    if (open.from > last) break;
    add(open.kind);
  }
}

void StateBound::add_link(Deadline call, std::uint64_t& steps) {
  const Successors before = std::exchange(states_, {});
  steps += before.size();
  for (const Successor state : before) {
    for (const Successor next : plan_.executor->step(state.state, (*plan_.timeline)[call].kind)) {
      reach(next.state);
    }
  }
  for (const Successor state : states_) after_links_.push_back(state.state);
  links_.push_back({call, static_cast<std::uint32_t>(after_links_.size())});
  last_ = no_deadline;
}

void StateBound::reach(StateId state) {
  const auto is_it = [&](Successor known) { return known.state == state; };
  if (gave_up_ || std::any_of(states_.begin(), states_.end(), is_it)) return;
  states_.push_back({.state = state});
  gave_up_ = states_.size() > most_bounded_states;
}

}  // namespace plumbline
