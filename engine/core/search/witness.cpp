// Sorts the calls of all partitions by a moment at which each can take effect.

#include "search/witness.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace plumbline {

// Each call takes effect at the latest invocation among itself and those before it in its order.
// That instant lies within its interval, so sorting by it keeps real time.
std::vector<CallId> join_witnesses(const History& history,
                                   std::vector<std::vector<CallId>> orders) {
  if (orders.empty()) return {};
  if (orders.size() == 1) return std::move(orders.front());
  // The ranks of the invocations, which are usually the ids of the calls.
  Column<CallId> rank(history.size());
  std::iota(rank.begin(), rank.end(), 0);
  if (!std::ranges::is_sorted(history.invoked)) {
    Column<CallId> calls = rank;
    std::ranges::stable_sort(calls, {}, [&](CallId call) { return history.invoked[call]; });
    for (CallId place = 0; place < calls.size(); ++place) rank[calls[place]] = place;
  }
  const auto for_each_moment = [&](auto visit) {
    for (const std::vector<CallId>& order : orders) {
      CallId latest = 0;
      for (const CallId call : order) visit(latest = std::max(latest, rank[call]), call);
    }
  };
  std::vector<CallId> places(history.size() + 1);
  for_each_moment([&](CallId moment, CallId /*call*/) { ++places[moment + 1]; });
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<CallId> joined(places.back());
  for_each_moment([&](CallId moment, CallId call) { joined[places[moment]++] = call; });
  return joined;
}

}  // namespace plumbline
