#pragma once

// Says what a target must answer to a request.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "plan.hpp"

namespace plumbline::exploring {

/// Why a request has no ordinary outcome that a target can be held to.
enum class Obstacle : std::uint8_t {
  no,
  ambiguous,     ///< several outcomes hold, or none does; external ones may still be arranged
  undetermined,  ///< a guard reads a value that the model lacks
  unknown,       ///< a guard is neither true nor false of the input
};

/// What a target can be held to for one request. The interpreter settles overlapping guards by
/// precedence; an implementation need not, so the explorer does not send such a request.
struct Expectation {
  Obstacle obstacle = Obstacle::no;
  std::string note;  ///< about the obstacle
  Index ordinary = none;
  std::vector<Index> externals;
};

Expectation expect(const Plan& plan, const CommandPlan& command, const ess::Store& store,
                   ess::Request request);

/// The row that an input names; empty if there is none.
std::span<const Value> addressed_row(const ess::Store& store, const ess::Address& address,
                                     std::span<const Value> input);

/// Whether the outcome acts on a row that does not exist.
bool lacks_subject(const ess::Store& store, const ess::Outcome& outcome,
                   std::span<const Value> input);

}  // namespace plumbline::exploring
