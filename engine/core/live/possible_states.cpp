#include "live/possible_states.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>

#include "explain/weakening.hpp"
#include "live/tuning.hpp"
#include "search/problem.hpp"
#include "search/state_bound.hpp"

namespace plumbline::live {
namespace {

/// A superset of the states after some calls; empty if there are too many, or none is needed.
std::vector<std::any> states_after(Problem& problem, std::span<const Entry> entries) {
  problem.load(entries);
  const Plan plan = problem.plan();
  const auto names_a_state = [](const Kind& kind) {
    return kind.overwrites || kind.needs != no_state;
  };
  if (problem.timeline().size() == 0 || std::ranges::any_of(plan.kinds, names_a_state)) return {};
  StateBound bound;
  bound.start(plan);
  bound.aim(problem.timeline().size());
  std::uint64_t steps = 0;
  if (!bound.advance(steps, bounding_steps_a_call * (entries.size() + calls_around_cut))) return {};
  std::vector<std::any> states;
  for (const Successor possible : bound.states()) {
    states.push_back(plan.executor->machine().save(possible.state));
    if (!states.back().has_value()) return {};
  }
  return states;
}

}  // namespace

void carry_possible_states(Window& window, Past& past, Watch& watch) {
  if (!window.traits().may_lack_facts()) return;
  boost::unordered_flat_set<ValueId> behind;
  for (CallId call = 0; call < window.size(); ++call) {
    const SubjectPast* subject = past.find(window.subject[call]);
    if (subject != nullptr && subject->has_possible() &&
        subject->possible_at < subject->dropped_until) {
      behind.insert(window.subject[call]);
    }
  }
  std::vector<CallId> chosen;
  for (CallId call = 0; call < window.size() && !behind.empty(); ++call) {
    if (behind.contains(window.subject[call])) chosen.push_back(call);
  }
  if (chosen.empty()) return;

  const Bound bound = window.bind(std::move(chosen));
  BoundModel& model = *bound.model;
  const History& calls = model.history();
  const Partitions subjects = partition_by(calls, bound.view->subject_of);
  const Starts starts{past, bound.view->subject_of, subjects, Starts::From::possible_states};
  dynamic_cast<Resumable&>(model).resume(starts);
  Techniques exact = techniques_of(model);
  exact.merging = false;
  use_techniques(model, exact);
  Problem problem(model, watch);
  for (std::size_t p = 0; p < subjects.size(); ++p) {
    SubjectPast& subject = past.open(calls.values, subjects.keys[p]);
    const explaining::Entries between = explaining::window_between(
        calls, entries_of(calls, subjects[p]), subject.possible_at, subject.dropped_until - 1);
    subject.possible = states_after(problem, between);
    subject.possible_at = subject.dropped_until;
  }
}

}  // namespace plumbline::live
