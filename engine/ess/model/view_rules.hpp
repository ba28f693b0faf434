#pragma once

#include <cstdint>
#include <vector>

#include <plumbline/result.hpp>

#include "ess/model/model.hpp"
#include "ess/views/views.hpp"

namespace plumbline::ess {

/// What the judge of reads needs to know of a model whose donors have been placed.
ViewRules view_rules(const Model& model, const std::vector<CallId>& donors, std::uint64_t settle);

/// Whether a donor that the judge could not share out may explain the read that `result` faults.
bool donor_may_explain(const Model& model, const std::vector<CallId>& donors, const Result& result);

}  // namespace plumbline::ess
