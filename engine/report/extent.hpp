#pragma once

// What the JSON and the text report must agree on.

#include <cstddef>

namespace plumbline {

/// How much of a list the text report shows, and so how much an abridged report keeps.
inline constexpr std::size_t shown_list_items = 3;
inline constexpr std::size_t shown_shrunk_calls = 12;

}  // namespace plumbline
