// Finds the calls that observe the present state, and asks the machine about them.

#include "search/lookahead.hpp"

#include <algorithm>

#include "search/search.hpp"

namespace plumbline {
namespace {

Deadline lookahead_span(const Timeline& timeline) {
  return static_cast<Deadline>(tuning::lookahead_span(timeline.slots()));
}

}  // namespace

bool Lookahead::hopeless(const Plan& plan, const Frontier& frontier, StateId state,
                         std::uint64_t& effort) {
  const Timeline& calls = *plan.timeline;
  sources_.resize(calls.size());
  const Deadline deadline = frontier.deadline();
  const Deadline end = std::min(calls.size(), deadline + lookahead_span(calls));
  unsigned tested = 0;
  for (Deadline observer = deadline; observer < end && tested < tuning::observers_tested;
       ++observer) {
    const TimedCall& call = calls[observer];
    if (!plan.kinds[call.kind].selective || call.optional || !frontier.unplaced(observer)) continue;
    ++effort;
    Sources& sources = sources_[observer];
    if (!sources.known) sources = find_sources(plan, observer, effort);
    if (deadline < sources.others_end) continue;
    if (sources.last != no_deadline && frontier.unplaced(sources.last)) continue;
    if (!plan.executor->machine().may_explain(state, call.kind)) return true;
    ++tested;
  }
  return false;
}

// Overwrites that returned more than a span before the observer are placed by the time it is
// tested.
Lookahead::Sources Lookahead::find_sources(const Plan& plan, Deadline observer,
                                           std::uint64_t& effort) {
  const Timeline& calls = *plan.timeline;
  const auto is_source = [&](KindId kind, Deadline from) {
    const Kind& facts = plan.kinds[kind];
    if (!facts.overwrites || from > observer) return false;
    ++effort;
    return facts.leaves == no_state ||
           plan.executor->machine().may_explain(facts.leaves, calls[observer].kind);
  };
  Sources sources{.known = true};
  for (const OpenClass& open : calls.open_classes()) {
    if (is_source(open.kind, open.from)) {
      sources.others_end = no_deadline;
      return sources;
    }
  }
  const Deadline first = observer - std::min(observer, lookahead_span(calls));
  effort += (calls[observer].reach - first) / 8;
  for (Deadline call = calls[observer].reach + 1; call-- > first;) {
    if (!is_source(calls[call].kind, calls[call].from)) continue;
    if (sources.last != no_deadline) {
      sources.others_end = call + 1;
      break;
    }
    sources.last = call;
  }
  return sources;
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
