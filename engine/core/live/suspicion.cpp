#include "live/suspicion.hpp"

#include <span>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

namespace plumbline::live {
namespace {

void list_calls(const Window& window, std::span<Suspicion> suspicions) {
  boost::unordered_flat_map<ValueId, Suspicion*> by_subject;
  for (Suspicion& suspicion : suspicions) by_subject[suspicion.subject] = &suspicion;
  for (CallId call = 0; !suspicions.empty() && call < window.size(); ++call) {
    const auto found = by_subject.find(window.subject[call]);
    if (found != by_subject.end() && window.standing[call] != Standing::dropped) {
      found->second->calls.push_back(call);
    }
  }
}

}  // namespace

CallId call_at_fault(const Result& result) {
  if (result.explanation) return result.explanation->failing.call;
  return result.reach.deadline != no_call ? result.reach.deadline : result.subject_calls.back();
}

Suspicion suspicion_of(const Window& window, const View& view, const Result& result) {
  const CallId failing = call_at_fault(result);
  Suspicion suspicion{.subject = view.subject_of[failing], .failing = view.origin[failing]};
  list_calls(window, {&suspicion, 1});
  suspicion.evidence.push_back(suspicion.failing);
  for (const CallId call : result.order) suspicion.order.push_back(view.origin[call]);
  if (!result.explanation) return suspicion;
  suspicion.fails_first = result.explanation->certainty == Certainty::first;
  suspicion.mistakes = result.explanation->mistakes;
  const Shrunk shrunk = result.explanation->shrunk.value_or(Shrunk());
  for (const CitedCall& cited : shrunk.calls) {
    if (cited.role == Role::mandatory) suspicion.evidence.push_back(view.origin[cited.call]);
  }
  return suspicion;
}

std::vector<Suspicion> lost_subjects(const Window& window) {
  boost::unordered_flat_set<ValueId> listed;
  std::vector<Suspicion> suspicions;
  for (CallId call = 0; call < window.size(); ++call) {
    if (window.standing[call] == Standing::lost && listed.insert(window.subject[call]).second) {
      suspicions.push_back({.subject = window.subject[call]});
    }
  }
  list_calls(window, suspicions);
  return suspicions;
}

}  // namespace plumbline::live
