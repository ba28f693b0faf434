#pragma once

// A table by cell and value.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include <plumbline/detail/tracer.hpp>

namespace plumbline::cells {

/// A cell's neighbouring values are mostly used one after another, so they are put side by side.
/// The table takes the place of an entry from the high bits of its hash, and a tag from the low.
struct VersionHash {
  using is_avalanching = void;

  std::size_t operator()(const std::pair<CellId, Datum>& version) const {
    const auto value = static_cast<std::uint64_t>(version.second);
    std::uint64_t hash = ((value >> 2) + version.first * 0xD6E8FEB86659FD93ULL);
    hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15ULL;
    return (hash ^ hash >> 40) + (value & 3);
  }
};

template <class T>
using VersionMap =
    boost::unordered_flat_map<std::pair<CellId, Datum>, T, VersionHash, std::equal_to<>>;

}  // namespace plumbline::cells
