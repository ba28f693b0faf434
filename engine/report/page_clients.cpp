// After a call with no answer, Jepsen retires the process, and its worker goes on under that number
// plus the number of workers. Other harnesses take the next unused number.

#include <algorithm>
#include <map>
#include <tuple>

#include "page_figure.hpp"

namespace plumbline::page {
namespace {

constexpr ValueId most_workers = 4096;

/// A client's first and last calls.
struct Career {
  CallId first;
  CallId last;
};
using Careers = std::map<ValueId, Career>;

Careers careers_of(const History& history) {
  Careers careers;
  for (CallId call = 0; call < history.size(); ++call) {
    Career& career = careers.try_emplace(history.client[call], Career{call, call}).first->second;
    if (history.invoked[call] < history.invoked[career.first]) career.first = call;
    if (history.invoked[call] >= history.invoked[career.last]) career.last = call;
  }
  return careers;
}

/// When the client gave up on its last call; `never` if it did not.
Instant retirement(const History& history, Career career) {
  return history.status[career.last] == Status::unanswered ? history.returned[career.last] : never;
}

/// The number of workers, if the processes are numbered as Jepsen does it; otherwise 0.
ValueId jepsen_workers(const History& history, const Careers& careers) {
  if (careers.empty() || careers.begin()->first < small_integers) return 0;
  for (ValueId workers = 1; workers <= most_workers; ++workers) {
    const auto follows_on = [&](const auto& client) {
      const auto before = careers.find(client.first - workers);
      return before != careers.end() &&
             retirement(history, before->second) <= history.invoked[client.second.first];
    };
    const auto later = careers.lower_bound(small_integers + workers);
    if (later == careers.end()) break;
    if (std::all_of(later, careers.end(), follows_on)) return workers;
  }
  return 0;
}

/// Each new client takes the lane that has been free the longest.
void hand_lanes_on(const History& history, const Careers& careers, Lanes& lanes) {
  std::vector<CallId> first_calls;
  for (const auto& [client, career] : careers) first_calls.push_back(career.first);
  std::sort(first_calls.begin(), first_calls.end(), [&](CallId a, CallId b) {
    return std::pair{history.invoked[a], a} < std::pair{history.invoked[b], b};
  });
  std::multimap<Instant, ValueId> free_from;
  for (const CallId call : first_calls) {
    const ValueId client = history.client[call];
    ValueId lane = client;
    if (!free_from.empty() && free_from.begin()->first < history.invoked[call]) {
      lane = free_from.begin()->second;
      free_from.erase(free_from.begin());
    }
    lanes.first_client[client] = lane;
    free_from.emplace(retirement(history, careers.at(client)), lane);
  }
}

}  // namespace

bool lane_before(const History& history, ValueId a, ValueId b) {
  const auto rank = [&](ValueId client) {
    return std::tuple{history.values.type(client) != Value::Type::integer,
                      history.values.integer(client), client};
  };
  return rank(a) < rank(b);
}

Lanes assign_lanes(const History& history) {
  Lanes lanes;
  const Careers careers = careers_of(history);
  if (history.ess) {
    for (const auto& [client, career] : careers) lanes.first_client[client] = client;
    lanes.count = history.ess->clients;
    for (ValueId client = 0; client < std::min(lanes.count, most_idle_lanes); ++client) {
      lanes.first_clients.push_back(small_integers + client);
    }
    return lanes;
  }
  if (const ValueId workers = jepsen_workers(history, careers); workers > 0) {
    for (const auto& [client, career] : careers) {
      lanes.first_client[client] = small_integers + (client - small_integers) % workers;
    }
  } else {
    hand_lanes_on(history, careers, lanes);
  }
  for (const auto& [client, career] : careers) {
    if (lanes.first_client[client] == client) lanes.first_clients.push_back(client);
  }
  lanes.count = lanes.first_clients.size();
  return lanes;
}

}  // namespace plumbline::page
