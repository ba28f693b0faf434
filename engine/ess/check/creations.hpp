#pragma once

#include <unordered_map>
#include <vector>

#include <plumbline/detail/watch.hpp>
#include <plumbline/options.hpp>

#include "check/model.hpp"

namespace plumbline::ess {

/// The calls that may have changed a row without naming it, ascending.
std::vector<CallId> find_donors(const Model& model);

/// Whether a donor is an unanswered creation and nothing else, so that it can join any one subject.
bool is_lost_creation(const Model& model, CallId donor);

/// Gives the donors to the subjects that are a violation without them. Afterwards a partition is a
/// violation only if the history is one however the donors are shared out.
void place_donors(Model& model, const std::vector<CallId>& donors, const Options& options,
                  Watch& watch);

/// The rows that reads of an entity list, each with the return of the first read that does.
std::unordered_map<ValueId, Instant> listed_rows(const Model& model, Index entity);

/// Makes one partition of the donors and of every subject that one of them may have touched, going
/// by the subject's calls or by the reads of an entity.
void join_donors(Model& model, const std::vector<CallId>& donors, Index entity, Watch& watch);

}  // namespace plumbline::ess
