#pragma once

#include <vector>

#include "partition/calls.hpp"
#include "symbolic/transition.hpp"

namespace plumbline::ess {

/// Covers all that set effects, new keys, bindings, preconditions and calls without a subject can
/// do to a row, whatever their guards and filters say.
std::vector<Interference> find_interferences(const Calls& calls, const Relevance& relevance);

}  // namespace plumbline::ess
