#pragma once

// Cells, guards and lists in words.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "cells/store.hpp"

namespace plumbline::cells {

/// Of a longer list, only the end is shown.
inline constexpr std::size_t most_elements_shown = 6;
/// A state lists only the cells that have changed. This stands for one that lists none.
inline constexpr std::string_view unchanged_state = "as at the start";

/// A key as the name of a member: text as it is, and any other value in EDN.
std::string key_text(const Value& key);
/// Such as `3`, `at least 3` or `3 elements`.
std::string range_words(const Store& store, CellId cell, Range range);
/// Such as `balance[2] to be at least 3`.
std::string guard_words(const Store& store, const Guard& guard);
/// Such as `[... 4 5]`, for elements that begin at `position`.
std::string list_words(const Store& store, CellId list, Datum position,
                       std::span<const Datum> elements);
/// Such as `log to have [4 5] at position 7`.
std::string elements_words(const Store& store, const Elements& elements);

}  // namespace plumbline::cells
