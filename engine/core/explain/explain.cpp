// The stages of an explanation, in order: the failing call, the reason, the mistakes of a harness,
// and the shrunk history.

#include "explain/explain.hpp"

#include <algorithm>

#include "explain/producers.hpp"
#include "explain/reason.hpp"
#include "explain/weakening.hpp"
#include "explain/words.hpp"

namespace plumbline {
namespace {

using namespace explaining;

/// Building every state of a long queue costs many times what its monitor took, and it is shrunk by
/// its elements instead.
constexpr std::size_t longest_container_replay = 8192;

/// No report shows the states of a longer shrunk history.
constexpr std::size_t most_states_worded = 400;

/// The lists of calls that an explanation holds at once take about this much.
constexpr std::size_t listed_bytes_a_call = 32;

/// Open calls at the end of an order explain nothing.
void trim_order(const History& history, CallId failing, std::vector<CallId>& order) {
  while (!order.empty() && (history.status[order.back()] != Status::ok ||
                            std::pair{history.returned[order.back()], order.back()} >=
                                std::pair{history.returned[failing], failing})) {
    order.pop_back();
  }
}

/// Tells the reason again from the counterexample, so that it names only calls that the reader is
/// shown.
void narrate_counterexample(const Evidence& evidence, const Counterexample& counterexample,
                            Trials& trials, Explanation& explanation) {
  const BoundModel& model = counterexample.restarted ? *counterexample.restarted : evidence.model;
  const CallId failing = evidence.failure.call;
  const Entries prefix =
      prefix_ending_in(model.history(), calls_of(counterexample.entries), failing);
  Decision before = trials.run(model, with_open(counterexample.entries, failing), true);
  std::vector<CallId>& order = before.order;
  // The order may go on with calls that were invoked too late to matter.
  order.erase(std::find_if(order.begin(), order.end(),
                           [&](CallId call) {
                             return model.history().invoked[call] >
                                    model.history().returned[failing];
                           }),
              order.end());
  trim_order(model.history(), failing, order);
  Replay replay(model, prefix, order, failing, trials);
  explanation.shrunk->order.assign(replay.order().begin(), replay.order().end());
  for (std::size_t p = 1; p <= std::min(replay.size(), most_states_worded); ++p) {
    explanation.shrunk->states.push_back(abridged(replay.machine().describe(replay.state(p)), 400));
  }
  if (!replay.complete() || (!replay.last_chance() && evidence.replay != nullptr)) return;
  explanation.conflict.reset();
  give_reason(model, replay, evidence.producers, explanation);
  const std::vector<std::string> states = possible_states(replay, failing);
  if (counterexample.restarted ||
      std::find_first_of(states.begin(), states.end(), explanation.states.begin(),
                         explanation.states.end()) == states.end()) {
    explanation.reason.insert(0, "In the shrunk history, ");
  }
}

void add_shrunk(const Evidence& evidence, Trials& trials, Result& result) {
  const Counterexample counterexample = shrink(evidence, trials);
  if (counterexample.entries.empty()) return;
  Shrunk shrunk{.initial = counterexample.initial, .minimal = counterexample.minimal};
  if (counterexample.restarted) shrunk.initial_words = counterexample.restarted->initial();
  for (const Entry entry : counterexample.entries)
    shrunk.calls.push_back(cite(evidence.model, entry));
  result.explanation->shrunk = std::move(shrunk);
  if (!counterexample.confirmed) {
    result.notes.emplace_back(
        "the shrunk history was tested against the calls near it, but not against all that were "
        "dropped");
  }
  const bool whole_prefix = counterexample.entries.size() >= evidence.prefix.size();
  if (whole_prefix && !counterexample.minimal) return;
  trials.within(evidence.allowance, [&] {
    narrate_counterexample(evidence, counterexample, trials, *result.explanation);
  });
}

void explain_subject(const BoundModel& model, const Options& options, Watch& watch,
                     Result& result) {
  const History& history = model.history();
  Meter lists(watch);
  lists.hold(listed_bytes_a_call * result.subject_calls.size());
  Trials trials(options, result.steps, watch);
  const Allowance allowance = stage_allowance(result);
  Failure failure = find_failure(model, result, trials);
  trim_order(history, failure.call, failure.order);

  Explanation& explanation = result.explanation.emplace();
  explanation.failing = cite(model, entry_of(history, failure.call));
  explanation.reason = "No order of the calls explains " + mention(model, failure.call) + ".";
  const Entries prefix = prefix_ending_in(history, result.subject_calls, failure.call);

  std::optional<Replay> replay;
  std::vector<CallId> producers;
  trials.within(allowance, [&] {
    const bool container = has_elements(model, prefix);
    if (failure.complete && (!container || prefix.size() <= longest_container_replay)) {
      replay.emplace(model, prefix, failure.order, failure.call, trials);
    }
    if (replay && !replay->complete()) replay.reset();
    if (container || !replay || !replay->last_chance()) {
      producers = producers_of(model, failure.call, result.subject_calls, trials);
    }
    if (!replay) return;
    explanation.states = possible_states(*replay, failure.call);
    give_reason(model, *replay, producers, explanation);
  });
  const Evidence evidence{model,    result.subject_calls,        failure,
                          prefix,   replay ? &*replay : nullptr, producers,
                          allowance};
  trials.within(allowance, [&] { find_mistakes(evidence, trials, explanation.mistakes); });
  if (options.shrink) attempt([&] { add_shrunk(evidence, trials, result); });
  result.order = std::move(failure.order);
}

}  // namespace

void explain(const BoundModel& model, const Options& options, Watch& watch, Result& result) {
  if (result.subject_calls.empty()) return;
  if (options.on_violation) options.on_violation();
  attempt([&] { explain_subject(model, options, watch, result); });
  result.window = {};
  if (!result.explanation || (options.shrink && !result.explanation->shrunk)) {
    result.notes.emplace_back("A limit was reached before the violation could be shrunk.");
  }
}

}  // namespace plumbline
