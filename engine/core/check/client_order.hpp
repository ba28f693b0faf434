#pragma once

// Checks a history whose clients' clocks may differ, while keeping each client's own order.
//
// History::allow_clock_skew() widens every call, so two calls that one client made in turn may come
// to overlap. No choice of intervals can order just those two and leave both concurrent with the
// other clients' calls. So the order is kept as a list of pairs, and enforced by a model that wraps
// the real one. The search itself knows nothing of it.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <plumbline/checker.hpp>

namespace plumbline {

/// Two calls of one client, by their positions among some entries. The first is mandatory, and had
/// returned by that client's clock when the second was invoked.
struct ClientEdge {
  std::uint32_t before;
  std::uint32_t after;
};

/// Enough edges to imply each client's order, leaving out those that the instants already imply.
std::vector<ClientEdge> client_edges(const History& history, std::span<const Entry> entries,
                                     Meter& meter);

/// A call that `order` places too late for the instants or for `edges`, if there is one. Both are
/// given as positions among `entries`.
std::optional<std::uint32_t> misplaced_call(const History& history, std::span<const Entry> entries,
                                            std::span<const ClientEdge> edges,
                                            std::span<const std::uint32_t> order);

/// Decides some calls in `n log n` time if each needs at most one state and leaves a known one, and
/// no state that is needed can arise in two ways. That is a register with unique values.
std::optional<MonitorVerdict> decide_by_chains(const BoundModel& model,
                                               std::span<const Entry> entries,
                                               std::span<const ClientEdge> edges, Watch& watch);

/// Checks a history that has Clock::client_order, given the check that goes by instants alone.
Result check_in_client_order(const BoundModel& model, const Options& options, Watch& watch,
                             Result (*by_instants)(const BoundModel&, const Options&, Watch&));

}  // namespace plumbline
