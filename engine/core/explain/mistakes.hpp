#pragma once

// The usual mistakes of a harness that alone explain a violation.

#include <string>
#include <vector>

#include "explain/shrink.hpp"

namespace plumbline::explaining {

/// Throws Interrupted, after appending those found so far.
void find_mistakes(const Evidence& evidence, Trials& trials, std::vector<std::string>& mistakes);

}  // namespace plumbline::explaining
