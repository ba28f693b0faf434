#pragma once

#include <span>

#include "check/model.hpp"
#include "check/views/views.hpp"
#include "search/decide.hpp"

namespace plumbline::ess {

/// Decides some calls of one partition together with the reads of some sightings, each read being a
/// call that must find its subjects as it says. See ViewRules::confirm.
Decision decide_with_sightings(const Model& model, std::span<const Entry> entries,
                               std::span<const Sighting> sightings, const Options& options,
                               Watch& watch);

}  // namespace plumbline::ess
