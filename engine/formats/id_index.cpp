// Builds and searches the index of operation ids.

#include "id_index.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace plumbline {
namespace {

/// No position is all ones, since there are at least twice as many slots as ids.
constexpr std::uint32_t free_id_slot = ~std::uint32_t{0};

std::uint64_t hash_of_id(const Uuid& id) { return XXH3_64bits(id.data(), id.size()); }

/// Sets `least` to `value` if that is less. Returns the greater of the two.
std::uint32_t keep_least(std::uint32_t& least, std::uint32_t value) {
  const std::atomic_ref shared(least);
  std::uint32_t held = shared.load(std::memory_order_relaxed);
  while (value < held && !shared.compare_exchange_weak(held, value, std::memory_order_relaxed)) {
  }
  return std::max(held, value);
}

}  // namespace

std::size_t IdIndex::bytes_for(std::size_t ids) {
  return std::bit_ceil(2 * ids + 1) * sizeof(std::uint32_t);
}

IdIndex::IdIndex(std::span<const Uuid> ids)
    : ids_(ids),
      slots_(bytes_for(ids.size()) / sizeof(std::uint32_t), free_id_slot),
      position_mask_(static_cast<std::uint32_t>(slots_.size() - 1)) {
  constexpr CallId grain = 1 << 14;
  const auto count = static_cast<CallId>(ids.size());
  if (count <= grain) {
    insert(0, count);
    return;
  }
  tbb::task_group_context context(tbb::task_group_context::isolated);
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(
        CallId{0}, count, grain, [&](CallId from) { insert(from, std::min(from + grain, count)); },
        context);
  });
}

/// Of two positions with one id, the slot keeps the earlier and the later is a repeat. So each
/// position but an id's first becomes a repeat, in whatever order they come.
void IdIndex::insert(CallId from, CallId to) {
  constexpr CallId prefetch_distance = 16;
  for (CallId position = from; position < to; ++position) {
    if (position + prefetch_distance < to) {
      __builtin_prefetch(&slots_[hash_of_id(ids_[position + prefetch_distance]) & position_mask_]);
    }
    const std::uint64_t hash = hash_of_id(ids_[position]);
    const std::uint32_t entry = (static_cast<std::uint32_t>(hash) & ~position_mask_) | position;
    for (std::size_t at = hash & position_mask_;; at = (at + 1) & position_mask_) {
      const std::atomic_ref slot(slots_[at]);
      std::uint32_t held = slot.load(std::memory_order_relaxed);
      if (held == free_id_slot &&
          slot.compare_exchange_strong(held, entry, std::memory_order_relaxed)) {
        break;
      }
      if ((held ^ entry) <= position_mask_ && ids_[held & position_mask_] == ids_[position]) {
        keep_least(first_repeat_, keep_least(slots_[at], entry) & position_mask_);
        break;
      }
    }
  }
}

CallId IdIndex::find(const Uuid& id) const {
  for (std::size_t at = hash_of_id(id) & position_mask_; slots_[at] != free_id_slot;
       at = (at + 1) & position_mask_) {
    if (ids_[slots_[at] & position_mask_] == id) return slots_[at] & position_mask_;
  }
  return no_call;
}

}  // namespace plumbline
