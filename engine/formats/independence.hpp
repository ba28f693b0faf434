#pragma once

// Jepsen's independent tests wrap each value as [key value], which a file spells like any other
// vector of two. The invocations often show which is meant.

#include <cstdint>
#include <string_view>

#include <plumbline/detail/value_pool.hpp>

namespace plumbline {

/// What an invocation shows about whether the values of its file are `[key value]` pairs.
enum class Wrapping : std::uint8_t { unclear, pairs, plain };

/// `first` and `second` are the items of its value if that is an array of two. Otherwise `second`
/// is `absent`.
Wrapping wrapping_shown_by(const ValuePool& values, std::string_view operation, ValueId first,
                           ValueId second);

}  // namespace plumbline
