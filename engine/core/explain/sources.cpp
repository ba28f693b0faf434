#include "explain/sources.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "model/executor.hpp"

namespace plumbline::explaining {
namespace {

std::vector<CallId> enabling_calls(const BoundModel& model, CallId observer,
                                   std::span<const CallId> calls, Trials& trials) {
  Executor executor(model.machine(), trials.watch());
  KindId seen = 0;
  Successors starts;
  const auto load = [&](std::span<const CallId> some) {
    const auto kinds = executor.load(entries_of(model.history(), some), Fidelity::exact);
    seen = kinds[std::lower_bound(some.begin(), some.end(), observer) - some.begin()];
    starts.clear();
    executor.machine().start(starts);
    return kinds;
  };
  const auto allows = [&](const Successors& states) {
    return std::any_of(states.begin(), states.end(),
                       [&](Successor one) { return !executor.step(one.state, seen).empty(); });
  };
  // An answer that the initial state gives, such as an empty queue's, spares loading every call.
  load({&observer, 1});
  if (allows(starts)) return {};
  trials.charge(calls.size());
  const auto kinds = load(calls);
  std::vector<CallId> enabling;
  if (starts.empty() || allows(starts)) return enabling;
  Successors after;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const auto next = executor.step(starts.front().state, kinds[i]);
    after.assign(next.begin(), next.end());
    if (allows(after)) enabling.push_back(calls[i]);
  }
  return enabling;
}

}  // namespace

std::vector<CallId> producers_of(const BoundModel& model, CallId observer,
                                 std::span<const CallId> calls, Trials& trials) {
  const History& history = model.history();
  std::vector<CallId> all;
  if (model.produces(observer, observer).has_value()) {
    Meter meter(trials.watch());
    std::copy_if(calls.begin(), calls.end(), std::back_inserter(all), [&](CallId call) {
      meter.step();
      return call != observer && model.produces(call, observer).value_or(false);
    });
  } else {
    all = enabling_calls(model, observer, calls, trials);
  }

  std::map<std::pair<ValueId, ValueId>, CallId> latest;
  for (const CallId call : all) {
    if (history.invoked[call] > history.returned[observer]) continue;
    latest[{history.operation[call], history.input[call]}] = call;
  }
  if (latest.empty() && !all.empty()) return {all.front()};
  std::vector<CallId> producers;
  producers.reserve(latest.size());
  for (const auto& [request, call] : latest) producers.push_back(call);
  std::sort(producers.begin(), producers.end());
  return producers;
}

}  // namespace plumbline::explaining
