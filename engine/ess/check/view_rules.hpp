#pragma once

#include <cstdint>
#include <vector>

#include <plumbline/result.hpp>

#include "check/model.hpp"
#include "check/views/views.hpp"

namespace plumbline::ess {

/// What the judge of reads needs to know of a model whose donors have been placed.
ViewRules view_rules(const Model& model, const std::vector<CallId>& donors, std::uint64_t settle);

/// The entity of the read that `result` faults, if a donor that the judge could not share out may
/// explain that read; otherwise `none`.
Index entity_open_to_donors(const Model& model, const std::vector<CallId>& donors,
                            const Result& result);

}  // namespace plumbline::ess
