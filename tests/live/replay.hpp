#pragma once

// Feeds a finished history to a live check, event by event.

#include <cstddef>
#include <cstdint>
#include <string>

#include <plumbline/checker.hpp>

namespace plumbline::testing {

struct Followed {
  Result result;
  std::size_t most_kept = 0;  ///< the most calls that it held at once
  std::size_t dropped = 0;
  std::string page;  ///< of a result that is no pass, for seed 1 and every eighth after it
};

/// The seed chooses the places at which the check is told of new events, or asked about them.
Followed follow(const Checker& checker, const History& history, std::size_t window,
                std::uint64_t seed = 1);

}  // namespace plumbline::testing
