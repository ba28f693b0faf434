// Asks the model about each call in turn.

#include "explain/producers.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace plumbline::explaining {

std::vector<CallId> producers_of(const BoundModel& model, CallId observer,
                                 std::span<const CallId> calls, Trials& trials) {
  if (!model.produces(observer, observer).has_value()) return {};
  const History& history = model.history();
  Meter meter(trials.watch());
  std::map<std::pair<ValueId, ValueId>, CallId> latest;
  CallId late = no_call;
  for (const CallId call : calls) {
    meter.step();
    if (call == observer || !model.produces(call, observer).value_or(false)) continue;
    if (history.invoked[call] <= history.returned[observer]) {
      latest[{history.operation[call], history.input[call]}] = call;
    } else if (late == no_call || history.invoked[call] < history.invoked[late]) {
      late = call;
    }
  }
  if (latest.empty() && late != no_call) return {late};
  std::vector<CallId> producers;
  producers.reserve(latest.size());
  for (const auto& [request, call] : latest) producers.push_back(call);
  std::ranges::sort(producers);
  return producers;
}

}  // namespace plumbline::explaining
