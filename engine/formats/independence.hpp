#pragma once

#include <cstdint>

#include <plumbline/detail/value_pool.hpp>

namespace plumbline {

/// What an invocation shows about whether the values of its file are `[key value]` pairs.
enum class Wrapping : std::uint8_t { unclear, pairs, plain };

/// `second` is the second item of its value if that is an array of two, and otherwise `absent`.
Wrapping wrapping_shown_by(const ValuePool& values, ValueId operation, ValueId second);

}  // namespace plumbline
