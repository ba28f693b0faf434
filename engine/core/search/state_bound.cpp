// Follows a chain of calls, and closes the set of states between its links.

#include "search/state_bound.hpp"

#include <algorithm>
#include <utility>

namespace plumbline {

void StateBound::start(const Plan& plan) {
  plan_ = plan;
  links_.clear();
  after_links_.clear();
  impasse_ = no_deadline;
  gave_up_ = false;
}

void StateBound::aim(Deadline deadline) {
  deadline_ = deadline;
  near_.clear();
  listed_ = 0;
  if (!gave_up_) begin_stretch();
}

bool StateBound::advance(std::uint64_t& steps, std::uint64_t limit) {
  while (!gave_up_ && impasse_ == no_deadline) {
    if (steps >= limit) return false;
    if (cell_ < states_.size() * kinds_.size()) {
      const StateId state = states_[cell_ / kinds_.size()].state;
      const KindId kind = kinds_[cell_++ % kinds_.size()];
      for (const Successor next : plan_.executor->step(state, kind)) reach(next.state);
      steps += 1 + plan_.executor->machine().take_surcharge();
    } else if (next_ != no_deadline) {
      add_link(steps);
      begin_stretch();
    } else {
      return true;
    }
  }
  states_.clear();
  return true;
}

Deadline StateBound::next_link() const {
  const Timeline& calls = *plan_.timeline;
  const Deadline first = links_.empty() ? 0 : links_.back().call + 1;
  for (Deadline call = first; call < deadline_; ++call) {
    if (!calls[call].optional && calls[call].from >= first) return call;
  }
  return no_deadline;
}

void StateBound::begin_stretch() {
  const auto is_passed = [&](Link link) { return link.call < deadline_; };
  const std::size_t passed = std::ranges::partition_point(links_, is_passed) - links_.begin();
  cell_ = 0;
  states_.clear();
  if (passed == 0) {
    for (const Successor start : plan_.starts) reach(start.state);
  } else {
    const std::uint32_t begin = passed > 1 ? links_[passed - 2].states_end : 0;
    for (std::uint32_t i = begin; i < links_[passed - 1].states_end; ++i) reach(after_links_[i]);
  }
  next_ = next_link();
  list_kinds(passed == 0 ? 0 : (*plan_.timeline)[links_[passed - 1].call].from,
             next_ != no_deadline ? next_ : deadline_ - 1);
}

/// Lists the calls that are in flight at any deadline from `first` to `last`. Neither of those
/// falls until the next aim().
void StateBound::list_kinds(Deadline first, Deadline last) {
  const Timeline& calls = *plan_.timeline;
  std::erase_if(near_, [&](Deadline call) { return call < first; });
  for (; listed_ <= last; ++listed_) {
    for (const Deadline call : calls.arrivals(listed_)) {
      if (call >= first && !plan_.kinds[calls[call].kind].read_only) near_.push_back(call);
    }
  }
  kinds_.clear();
  for (const Deadline call : near_) kinds_.push_back(calls[call].kind);
  for (const OpenClass& open : calls.open_classes()) {
    if (open.from > last) break;
    kinds_.push_back(open.kind);
  }
}

void StateBound::add_link(std::uint64_t& steps) {
  const Successors before = std::exchange(states_, {});
  for (const Successor state : before) {
    for (const Successor next : plan_.executor->step(state.state, (*plan_.timeline)[next_].kind)) {
      reach(next.state);
    }
  }
  steps += before.size() + plan_.executor->machine().take_surcharge();
  if (states_.empty()) impasse_ = next_;
  for (const Successor state : states_) after_links_.push_back(state.state);
  links_.push_back({next_, static_cast<std::uint32_t>(after_links_.size())});
}

void StateBound::reach(StateId state) {
  const auto is_it = [&](Successor known) { return known.state == state; };
  if (gave_up_ || std::any_of(states_.begin(), states_.end(), is_it)) return;
  states_.push_back({.state = state});
  gave_up_ = states_.size() > tuning::most_bounded_states;
}

}  // namespace plumbline
