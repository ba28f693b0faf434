#include "explain/explain.hpp"

#include <algorithm>

#include "explain/reason.hpp"
#include "explain/sources.hpp"
#include "explain/weakening.hpp"
#include "explain/words.hpp"

namespace plumbline {
namespace {

using namespace explaining;

/// Building every state of a long queue costs many times what its monitor took, and it is shrunk by
/// its elements instead.
constexpr std::size_t longest_container_replay = 8192;

/// Open calls at the end of an order explain nothing.
void trim_order(const History& history, CallId failing, std::vector<CallId>& order) {
  while (!order.empty() && (history.status[order.back()] != Status::ok ||
                            std::pair{history.returned[order.back()], order.back()} >=
                                std::pair{history.returned[failing], failing})) {
    order.pop_back();
  }
}

/// Tells the reason again from the excerpt, so that it names only calls that the reader is shown.
void narrate_excerpt(const Evidence& evidence, const Excerpt& excerpt, Trials& trials,
                     Explanation& explanation) {
  const BoundModel& model = excerpt.restarted ? *excerpt.restarted : evidence.model;
  const CallId failing = evidence.failure.call;
  const Entries prefix = prefix_ending_in(model.history(), calls_of(excerpt.entries), failing);
  Decision before = trials.run(model, with_open(excerpt.entries, failing), true);
  std::vector<CallId>& order = before.order;
  // The order may go on with calls that were invoked too late to matter.
  order.erase(std::find_if(order.begin(), order.end(),
                           [&](CallId call) {
                             return model.history().invoked[call] >
                                    model.history().returned[failing];
                           }),
              order.end());
  trim_order(model.history(), failing, order);
  Replay replay(model, prefix, order, failing, trials.watch());
  if (!replay.complete() || (!replay.last_chance() && evidence.replay != nullptr)) return;
  explanation.conflict.reset();
  give_reason(model, replay, evidence.producers, explanation);
  const std::vector<std::string> states = possible_states(replay, failing);
  if (excerpt.restarted ||
      std::find_first_of(states.begin(), states.end(), explanation.states.begin(),
                         explanation.states.end()) == states.end()) {
    explanation.reason.insert(0, "In the shrunk history, ");
  }
}

void add_shrunk(const Evidence& evidence, const Options& options, Watch& watch, Result& result) {
  Trials trials(result, options, watch);
  const Excerpt excerpt = shrink(evidence, trials);
  Shrunk shrunk{.initial = excerpt.initial, .minimal = excerpt.minimal};
  for (const Entry entry : excerpt.entries) shrunk.calls.push_back(cite(evidence.model, entry));
  result.explanation->shrunk = std::move(shrunk);
  if (!excerpt.confirmed) {
    result.notes.emplace_back(
        "the shrunk history was tested against the calls near it, but not against all that were "
        "dropped");
  }
  const bool whole_prefix = excerpt.entries.size() >= evidence.prefix.size();
  if (whole_prefix && (evidence.replay != nullptr || !excerpt.minimal)) return;
  Trials last(result, options, watch);
  narrate_excerpt(evidence, excerpt, last, *result.explanation);
}

void explain_subject(const BoundModel& model, const Options& options, Watch& watch,
                     Result& result) {
  const History& history = model.history();
  Trials trials(result, options, watch);
  Failure failure = find_failure(model, result, trials);
  trim_order(history, failure.call, failure.order);

  Explanation& explanation = result.explanation.emplace();
  explanation.failing = cite(model, entry_of(history, failure.call));
  explanation.reason = "No order of the calls explains " + mention(model, failure.call) + ".";
  const Entries prefix = prefix_ending_in(history, result.subject_calls, failure.call);

  std::optional<Replay> replay;
  std::vector<CallId> producers;
  attempt([&] {
    const bool container = has_elements(model, prefix);
    if (failure.complete && (!container || prefix.size() <= longest_container_replay)) {
      replay.emplace(model, prefix, failure.order, failure.call, watch);
    }
    if (replay && !replay->complete()) replay.reset();
    if (container || !replay || !replay->last_chance()) {
      producers = producers_of(model, failure.call, result.subject_calls);
    }
    if (!replay) return;
    explanation.states = possible_states(*replay, failure.call);
    give_reason(model, *replay, producers, explanation);
  });
  const Evidence evidence{model,  result.subject_calls,        failure,
                          prefix, replay ? &*replay : nullptr, producers};
  attempt([&] { find_mistakes(evidence, trials, explanation.mistakes); });
  if (options.shrink) attempt([&] { add_shrunk(evidence, options, watch, result); });
  result.order = std::move(failure.order);
}

}  // namespace

void explain(const BoundModel& model, const Options& options, Watch& watch, Result& result) {
  if (result.subject_calls.empty()) return;
  attempt([&] { explain_subject(model, options, watch, result); });
}

}  // namespace plumbline
