#define XXH_INLINE_ALL
#include <new>

#include <xxhash.h>

#include <plumbline/detail/interned.hpp>
#include <plumbline/detail/machine.hpp>

namespace plumbline::typed {

std::uint64_t hash_bytes(const void* bytes, std::size_t length, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes, length, seed);
}

void HashIndex::grow() {
  constexpr std::size_t least_slots = 32;
  if (slots_.size() > no_state) throw std::bad_alloc();
  std::vector<Slot> larger(std::max(least_slots, 2 * slots_.size()));
  const std::size_t mask = larger.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.number == vacant) continue;
    std::size_t at = slot.tag & mask;
    while (larger[at].number != vacant) at = (at + 1) & mask;
    larger[at] = slot;
  }
  slots_ = std::move(larger);
}

}  // namespace plumbline::typed
