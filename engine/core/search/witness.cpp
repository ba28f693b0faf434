// Sorts the calls of all partitions by a moment at which each can take effect.

#include "search/witness.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <tbb/parallel_sort.h>
#include <tbb/task_arena.h>

namespace plumbline {

// Each call takes effect at the latest invocation among itself and those before it in its order.
// That instant lies within its interval, so sorting by it keeps real time.
std::vector<CallId> join_witnesses(const History& history,
                                   std::vector<std::vector<CallId>> orders) {
  if (orders.size() == 1) return std::move(orders.front());
  struct Point {
    Instant at;
    std::uint32_t rank;
    CallId call;
  };
  Column<Point> points;
  points.reserve(orders.empty() ? 0 : history.size());
  for (const std::vector<CallId>& order : orders) {
    Instant at = std::numeric_limits<Instant>::min();
    for (const CallId call : order) {
      at = std::max(at, history.invoked[call]);
      points.push_back({at, static_cast<std::uint32_t>(points.size()), call});
    }
  }
  if (points.empty()) return {};
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_sort(points, [](const Point& a, const Point& b) {
      return a.at != b.at ? a.at < b.at : a.rank < b.rank;
    });
  });
  std::vector<CallId> joined;
  joined.reserve(points.size());
  for (const Point& point : points) joined.push_back(point.call);
  return joined;
}

}  // namespace plumbline
