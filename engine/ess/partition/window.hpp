#pragma once

// The calls that bear on a few rows, for a search in which all other rows may hold anything.

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "partition/calls.hpp"

namespace plumbline::ess {

/// An entity and an identity.
using TrackedRow = std::pair<Index, Value>;

/// Returns, in ascending order, the calls that name one of the rows or refer to it, and every other
/// call that may have changed one of them by the time those had returned, or by `until`. Bindings
/// and preconditions are not allowed for.
std::vector<CallId> calls_around(const Calls& calls, const Relevance& relevance,
                                 std::span<const TrackedRow> rows, std::optional<Instant> until);

}  // namespace plumbline::ess
