// Tells from an operation and its value whether that value is a [key value] pair.

#include "independence.hpp"

#include <algorithm>

namespace plumbline {

Wrapping wrapping_shown_by(const ValuePool& values, std::string_view operation, ValueId first,
                           ValueId second) {
  // No test has nil for a key, but some read a versioned register with [nil nil].
  if (second == absent || first <= null_id) return Wrapping::plain;
  // These take no argument, so what stands beside the nil can only be a key.
  constexpr std::string_view bare[] = {"read",    "get",    "dequeue", "pop",  "acquire",
                                       "release", "delete", "peek",    "drain"};
  if (second == null_id &&
      std::find(std::begin(bare), std::end(bare), operation) != std::end(bare)) {
    return Wrapping::pairs;
  }
  // Behind a key, these would have `[old new]` or an array of micro-operations.
  const auto is_array = [&](ValueId id) { return values.type(id) == Value::Type::array; };
  const std::span<const ValueId> items = values.items(second);
  if (operation == "cas" && (!is_array(second) || items.size() != 2)) return Wrapping::plain;
  if (operation == "txn" &&
      (!is_array(second) || !std::all_of(items.begin(), items.end(), is_array))) {
    return Wrapping::plain;
  }
  return Wrapping::unclear;
}

}  // namespace plumbline
