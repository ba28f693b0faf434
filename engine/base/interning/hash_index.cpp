// The parts of the hash index that need not be inlined.

#include <algorithm>
#include <cstring>
#include <new>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <plumbline/detail/hash_index.hpp>

namespace plumbline {

void HashIndex::clear() {
  if (!slots_.empty()) std::memset(slots_.data(), 0, bytes());
}

void HashIndex::grow() {
  constexpr std::size_t first_slots = 256;
  constexpr std::size_t most_sparse_slots = 4096;
  // Owners keep the highest numbers for meanings of their own, such as "no state".
  if (room_ >= none / 2) throw std::bad_alloc();
  const std::size_t sparseness = slots_.size() < most_sparse_slots ? 4 : 2;
  const std::size_t count = std::max(first_slots, slots_.size() * sparseness);
  Column<Slot> grown(count);
  std::memset(grown.data(), 0, count * sizeof(Slot));
  for (const Slot slot : slots_) {
    if (slot.place == 0) continue;
    std::size_t at = slot.hash & (count - 1);
    while (grown[at].place != 0) at = (at + 1) & (count - 1);
    grown[at] = slot;
  }
  slots_.swap(grown);
  room_ = count / sparseness;
}

std::uint64_t hash_bytes(const void* bytes, std::size_t length, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes, length, seed);
}

}  // namespace plumbline
