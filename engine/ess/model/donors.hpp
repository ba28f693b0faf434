#pragma once

#include <vector>

#include <plumbline/options.hpp>
#include <plumbline/watch.hpp>

#include "ess/model/model.hpp"

namespace plumbline::ess {

/// The calls that may have changed a row without naming it, ascending.
std::vector<CallId> find_donors(const Model& model);

/// Whether a donor is an unanswered creation and nothing else, so that it can join any one subject.
bool is_lost_creation(const Model& model, CallId donor);

/// Gives the donors to the subjects that are a violation without them. Afterwards a partition is a
/// violation only if the history is one however the donors are shared out.
void place_donors(Model& model, const std::vector<CallId>& donors, const Options& options,
                  Watch& watch);

/// Makes one partition of the donors and of every subject that one of them may have touched.
void join_donors(Model& model, const std::vector<CallId>& donors, Watch& watch);

}  // namespace plumbline::ess
