#pragma once

// What the JSON report, the text and the page must agree on.

#include <cstddef>
#include <string_view>

#include <plumbline/result.hpp>

namespace plumbline {

/// How much of a list the text report shows, and so how much an abridged report keeps.
inline constexpr std::size_t shown_list_items = 3;
inline constexpr std::size_t shown_differences = 6;
inline constexpr std::size_t shown_shrunk_calls = 12;

/// What follows the words `failing call`, where less is proven of it than usual.
constexpr std::string_view doubt_phrase(Certainty certainty) {
  if (certainty == Certainty::guess) return " (only a guess)";
  return certainty == Certainty::fails ? " (perhaps not the first)" : "";
}

}  // namespace plumbline
