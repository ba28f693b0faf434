#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <plumbline/history.hpp>

namespace plumbline {

/// The independent parts of a history, one for each subject, in the order of their first calls.
struct Partitions {
  std::vector<ValueId> keys;
  std::vector<std::uint32_t> starts{0};  ///< partition p is calls[starts[p]] to calls[starts[p+1]]
  Column<CallId> calls;                  ///< ascending within a partition

  [[nodiscard]] std::size_t size() const { return keys.size(); }
  std::span<const CallId> operator[](std::size_t p) const {
    return {calls.data() + starts[p], calls.data() + starts[p + 1]};
  }
};

/// As a key given to partition_by(), leaves the call out of every partition.
inline constexpr ValueId left_out = small_integers - 1;

/// Groups the calls that did not fail by `keys`, which has one element a call.
Partitions partition_by(const History& history, std::span<const ValueId> keys);

/// The order in which subjects are preferred for a report: no key first, then integers by value,
/// then strings by their bytes, then other values by their EDN.
bool key_before(const ValuePool& values, ValueId a, ValueId b);

}  // namespace plumbline
