#pragma once

#include <vector>

#include <plumbline/history.hpp>

namespace plumbline {

/// One order of all the calls that keeps each subject's order and real time.
std::vector<CallId> join_witnesses(const History& history, std::vector<std::vector<CallId>> orders);

}  // namespace plumbline
