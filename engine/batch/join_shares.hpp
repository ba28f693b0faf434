#pragma once

#include <span>

#include <plumbline/value.hpp>

namespace plumbline {

/// The report of one history, from those of all its shares.
Value join_shares(std::span<const Value> reports);

}  // namespace plumbline
