#pragma once

// Turns the reports of all shards of one history into the report of the whole.

#include <span>

#include <plumbline/value.hpp>

namespace plumbline {

/// The report of one history, from those of all its shares.
Value join_shares(std::span<const Value> reports);

}  // namespace plumbline
