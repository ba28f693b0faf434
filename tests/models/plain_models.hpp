#pragma once

#include <optional>
#include <span>
#include <string>

#include <plumbline/detail/machine.hpp>

namespace plumbline::testing {

/// The definition of linearizability over each model's textbook definition, on whole histories of
/// up to 30 calls. It shares no code with the library's models, and takes a drain for atomic.
bool plainly_linearizable(const std::string& model, const History& history,
                          const std::optional<Value>& initial, std::span<const Entry> entries);

}  // namespace plumbline::testing
