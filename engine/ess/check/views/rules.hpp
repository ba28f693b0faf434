#pragma once

// Tells the judge of view reads what an ESS specification says of its views and commands.

#include <cstdint>
#include <memory>

#include "check/model.hpp"
#include "check/views/views.hpp"

namespace plumbline::ess {

/// What the judge of reads needs to know of a model whose unnamed writers have been placed.
ViewRules view_rules(const std::shared_ptr<const Analysis>& analysis, const Model& model,
                     std::uint64_t settle);

}  // namespace plumbline::ess
