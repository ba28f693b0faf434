#pragma once

#include <span>
#include <string>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/result.hpp>

namespace plumbline::testing {

/// The definition of linearizability, tried in full on the model's exact machine with none of its
/// facts. For up to about 20 calls of one partition. Unknown if only possible steps explain them.
Verdict brute_force(const BoundModel& model, std::span<const Entry> entries);
/// The same for every partition of the model's history.
Verdict brute_force(const BoundModel& model);

/// What is wrong with `order` as a witness for `entries`, or an empty string. A partial order may
/// leave out mandatory calls, but none that precedes one of its own.
std::string fault_in_order(const BoundModel& model, std::span<const Entry> entries,
                           std::span<const CallId> order, bool partial = false);
/// The same for the witness of a whole history.
std::string fault_in_witness(const BoundModel& model, std::span<const CallId> order);

}  // namespace plumbline::testing
