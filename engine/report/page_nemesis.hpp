#pragma once

// The faults of a run, as the page draws them.

#include <string>
#include <vector>

#include <plumbline/history.hpp>

namespace plumbline::page {

/// A stretch of time in which one fault was in force.
struct Band {
  Instant begin;
  Instant end;  ///< `never` if nothing ended it
  ValueId operation;
  ValueId value;  ///< the last that its events gave
};

/// The nemesis events as bands that do not overlap, in order. A fault lasts until an event whose
/// name says that it mends things, or until another fault begins.
std::vector<Band> nemesis_bands(const History& history);

/// The name of a fault, with its value if it has one.
std::string fault_words(const History& history, const Band& band);

}  // namespace plumbline::page
