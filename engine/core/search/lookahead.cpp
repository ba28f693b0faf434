// Finds the calls that observe the present state, and asks the machine about them.

#include "search/lookahead.hpp"

#include <algorithm>

#include "search/search.hpp"

namespace plumbline {
namespace {

Deadline lookahead_span(const Timeline& timeline) {
  return static_cast<Deadline>(tuning::lookahead_span(timeline.slots()));
}

bool is_observer(const Plan& plan, const Frontier& frontier, Deadline call) {
  const TimedCall& timed = (*plan.timeline)[call];
  return plan.kinds[timed.kind].selective && !timed.optional && frontier.unplaced(call);
}

bool may_explain(const Plan& plan, StateId state, Deadline observer) {
  return plan.executor->machine().may_explain(state, (*plan.timeline)[observer].kind);
}

}  // namespace

bool Lookahead::hopeless(const Plan& plan, const Frontier& frontier, StateId state,
                         bool after_open_call, std::uint64_t& effort) {
  const Timeline& calls = *plan.timeline;
  const Deadline end = std::min(calls.size(), frontier.deadline() + lookahead_span(calls));
  Deadline observer = frontier.deadline();
  for (unsigned tested = 0; observer < end && tested < tuning::observers_tested; ++observer) {
    if (!is_observer(plan, frontier, observer)) continue;
    ++effort;
    if (has_source(plan, frontier, observer, effort)) continue;
    if (!may_explain(plan, state, observer)) {
      if (remembers_) blame(observer);
      return true;
    }
    ++tested;
  }
  for (std::size_t i = culprits_.size(); i-- > 0;) {
    if (culprits_[i] >= observer && rejects(plan, frontier, state, culprits_[i], effort)) {
      blame(culprits_[i]);
      return true;
    }
    if (!after_open_call) break;
  }
  return false;
}

bool Lookahead::rejects(const Plan& plan, const Frontier& frontier, StateId state,
                        Deadline observer, std::uint64_t& effort) {
  if (!is_observer(plan, frontier, observer)) return false;
  ++effort;
  return !may_explain(plan, state, observer) && !has_source(plan, frontier, observer, effort);
}

void Lookahead::blame(Deadline observer) {
  const auto known = std::find(culprits_.rbegin(), culprits_.rend(), observer);
  if (known != culprits_.rend()) {
    std::rotate(culprits_.rbegin(), known, known + 1);
    return;
  }
  if (culprits_.size() == tuning::most_culprits) culprits_.erase(culprits_.begin());
  culprits_.push_back(observer);
}

// It may answer true for a source that is placed already. The calls are scanned backwards from the
// observer, once, and only as far as an answer needs: those before the deadline are all placed.
bool Lookahead::has_source(const Plan& plan, const Frontier& frontier, Deadline observer,
                           std::uint64_t& effort) {
  const Timeline& calls = *plan.timeline;
  const auto is_source = [&](KindId kind, Deadline from) {
    const Kind& facts = plan.kinds[kind];
    if (!facts.overwrites || from > observer) return false;
    ++effort;
    return facts.leaves == no_state || may_explain(plan, facts.leaves, observer);
  };
  sources_.resize(calls.size());
  Sources& sources = sources_[observer];
  if (sources.scanned == no_deadline) {
    sources.scanned = calls[observer].reach + 1;
    const auto is_open_source = [&](const OpenClass& open) {
      return is_source(open.kind, open.from);
    };
    if (std::ranges::any_of(calls.open_classes(), is_open_source)) sources.others_end = no_deadline;
  }
  while (frontier.deadline() >= sources.others_end &&
         (sources.last == no_deadline || !frontier.unplaced(sources.last))) {
    if (sources.others_end > 0 || sources.scanned <= frontier.deadline()) return false;
    const Deadline call = --sources.scanned;
    effort += call % 8 == 0 ? 1 : 0;
    if (!is_source(calls[call].kind, calls[call].from)) continue;
    if (sources.last == no_deadline) {
      sources.last = call;
    } else {
      sources.others_end = call + 1;
    }
  }
  return true;
}

bool Observers::may_observe(const Plan& plan, const Frontier& frontier, StateId state,
                            std::uint64_t& effort) {
  if (!listed_) list(plan, frontier, effort);
  if (!complete_) return true;
  if (state == unobserved_) return false;
  for (const KindId kind : kinds_) {
    ++effort;
    if (plan.executor->machine().may_explain(state, kind)) return true;
  }
  unobserved_ = state;
  return false;
}

// A mandatory overwrite that is not invoked yet ends the present block by its own deadline, so only
// calls invoked by then can be in that block.
void Observers::list(const Plan& plan, const Frontier& frontier, std::uint64_t& effort) {
  const Timeline& calls = *plan.timeline;
  listed_ = true;
  complete_ = false;
  unobserved_ = no_state;
  kinds_.clear();
  if (!plan.techniques->unobserved_moves || !plan.techniques->lazy_overwrites) return;
  const Deadline deadline = frontier.deadline();
  Deadline ends_by = calls.size() - 1;
  Deadline call = deadline;
  for (; call <= calls[ends_by].reach; ++call) {
    const TimedCall& timed = calls[call];
    if (call < ends_by && call - deadline > lookahead_span(calls)) return;
    if (timed.effect == Effect::overwrite) {
      if (!timed.optional && timed.from > deadline) ends_by = std::min(ends_by, call);
    } else if (!timed.optional && !plan.kinds[timed.kind].always_legal && timed.from <= ends_by &&
               frontier.unplaced(call)) {
      if (!plan.kinds[timed.kind].selective) return;
      kinds_.push_back(timed.kind);
    }
  }
  effort += (call - deadline) / 4;
  complete_ = true;
}

}  // namespace plumbline
