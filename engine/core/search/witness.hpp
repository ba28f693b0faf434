#pragma once

// Joins the witnesses of partitions, which is possible because linearizability is local (Herlihy
// and Wing, 1990; for partitions of one object, Horn and Kroening, "Faster linearizability checking
// via P-compositionality", 2015).

#include <vector>

#include <plumbline/history.hpp>

namespace plumbline {

/// One order of all the calls that keeps each subject's order and real time.
std::vector<CallId> join_witnesses(const History& history, std::vector<std::vector<CallId>> orders);

}  // namespace plumbline
