// Fills in the transition table a cell at a time, and reads the facts off it.

#include "search/tabulation.hpp"

#include <algorithm>

namespace plumbline {
namespace {

/// The states that facts name index tables. Machines keep the greatest numbers for special states,
/// such as an unknown one.
bool can_be_named(StateId state) { return state < no_state / 2; }

}  // namespace

bool Tabulation::advance(Executor& executor, const Timeline& timeline,
                         std::span<const Successor> starts, std::uint64_t effort) {
  if (phase_ == Phase::fresh) begin(executor.kinds(), timeline, starts);
  for (const std::uint64_t began = steps_; phase_ == Phase::running && steps_ - began < effort;
       ++cell_) {
    const std::size_t cells = states_.size() * evidence_.size();
    if (states_.size() > tuning::most_tabulated_states || cells > tuning::most_tabulated_cells) {
      phase_ = Phase::too_large;
    } else if (cell_ == cells) {
      phase_ = Phase::complete;
      return conclude(executor.kinds());
    } else {
      const StateId state = states_[cell_ / evidence_.size()].state;
      Evidence& evidence = evidence_[cell_ % evidence_.size()];
      observe(evidence, state, executor.step(state, evidence.kind));
      steps_ += 1 + executor.machine().take_surcharge();
    }
  }
  return false;
}

void Tabulation::begin(std::span<const Kind> declared, const Timeline& timeline,
                       std::span<const Successor> starts) {
  evidence_.clear();
  states_.clear();
  sorted_states_.clear();
  cell_ = 0;
  std::vector<bool> listed(declared.size());
  bool overwrites = false;
  bool described = true;
  const auto list = [&](KindId kind) {
    if (listed[kind]) return;
    listed[kind] = true;
    evidence_.push_back({.kind = kind});
    overwrites |= declared[kind].overwrites;
    described &= described_in_full(declared[kind]);
  };
  for (Deadline call = 0; call < timeline.size(); ++call) list(timeline[call].kind);
  for (const OpenClass& open : timeline.open_classes()) list(open.kind);
  for (const Successor& start : starts) reach(start.state);
  // Such a model has said what a table would, and its overwrites can begin a window.
  const bool needless = overwrites && (described || timeline.has_selective_calls());
  // Where most of many calls are unlike any other, their answers show that the states are many too.
  const bool diverse =
      evidence_.size() > std::max<std::size_t>(tuning::most_tabulated_states, timeline.size() / 2);
  phase_ = needless ? Phase::needless : diverse ? Phase::too_large : Phase::running;
}

void Tabulation::reach(StateId state) {
  const auto place = std::lower_bound(sorted_states_.begin(), sorted_states_.end(), state);
  if (place != sorted_states_.end() && *place == state) return;
  sorted_states_.insert(place, state);
  states_.push_back({.state = state});
}

void Tabulation::observe(Evidence& evidence, StateId state, std::span<const Successor> successors) {
  if (successors.empty()) return;
  ++evidence.legal_states;
  evidence.legal_in = state;
  for (const Successor& successor : successors) {
    if (evidence.successor == no_state) evidence.successor = successor.state;
    evidence.one_successor &= successor.state == evidence.successor;
    evidence.changes_state |= successor.state != state;
    evidence.certain &= successor.certain;
    if (successor.state != state) reach(successor.state);
  }
}

bool Tabulation::conclude(std::span<const Kind> declared) {
  kinds_.assign(declared.begin(), declared.end());
  bool learned = false;
  for (const Evidence& evidence : evidence_) {
    Kind& kind = kinds_[evidence.kind];
    const Kind before = kind;
    kind.read_only |= !evidence.changes_state;
    kind.always_legal |= evidence.legal_states == states_.size() && evidence.certain;
    if (evidence.legal_states > 0 && evidence.one_successor && evidence.certain &&
        can_be_named(evidence.successor)) {
      kind.leaves = evidence.successor;
      kind.overwrites |= evidence.legal_states == states_.size();
      if (evidence.legal_states == 1 && can_be_named(evidence.legal_in))
        kind.needs = evidence.legal_in;
    }
    learned |= kind.read_only != before.read_only || kind.overwrites != before.overwrites ||
               kind.needs != before.needs;
  }
  return learned;
}

}  // namespace plumbline
