#include "model/interning/interner.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <plumbline/detail/machine.hpp>

namespace plumbline::interning {
namespace {

constexpr std::size_t first_slots = 256;
constexpr std::size_t most_sparse_slots = 4096;

inline std::uint32_t hash_of_triple(const Triple& triple) {
  const std::uint64_t head = std::uint64_t{triple.second} << 32 | triple.first;
  return static_cast<std::uint32_t>(
      XXH3_64bits_withSeed(&head, sizeof head, std::uint64_t{triple.third} * 0x9E3779B1));
}

}  // namespace

inline std::size_t Interner::slot_for(const Triple& triple, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot slot = slots_[at];
    if (slot.place == 0 || (slot.hash == hash && triples_[slot.place - 1] == triple)) return at;
  }
}

[[gnu::always_inline]] inline std::uint32_t Interner::find_or_add(const Triple& triple) {
  if (triples_.size() == room_) grow();
  const std::uint32_t hash = hash_of_triple(triple);
  Slot& slot = slots_[slot_for(triple, hash)];
  if (slot.place == 0) {
    Triple& added = triples_.emplace_back();
    added.first = triple.first;
    added.second = triple.second;
    added.third = triple.third;
    slot = {hash, size()};
  }
  return slot.place - 1;
}

std::uint32_t Interner::number(std::uint32_t first, std::uint32_t second, std::uint32_t third) {
  return find_or_add({first, second, third});
}

void Interner::number_all(std::span<const Triple> triples, std::uint32_t* numbers) {
  for (const Triple& triple : triples) *numbers++ = find_or_add(triple);
}

bool Interner::contains(std::uint32_t first, std::uint32_t second, std::uint32_t third) const {
  const Triple triple{first, second, third};
  return !slots_.empty() && slots_[slot_for(triple, hash_of_triple(triple))].place != 0;
}

void Interner::grow() {
  if (room_ >= no_state / 2) throw std::bad_alloc();
  const bool sparse = slots_.size() < most_sparse_slots;
  const std::size_t count = std::max(first_slots, slots_.size() * (sparse ? 4 : 2));
  Column<Slot> grown(count);
  std::memset(grown.data(), 0, count * sizeof(Slot));
  for (const Slot slot : slots_) {
    if (slot.place == 0) continue;
    std::size_t at = slot.hash & (count - 1);
    while (grown[at].place != 0) at = (at + 1) & (count - 1);
    grown[at] = slot;
  }
  const std::size_t room = count / (sparse ? 4 : 2);
  triples_.reserve(room);
  slots_.swap(grown);
  room_ = room;
}

void Interner::clear() {
  if (slots_.size() > std::max(first_slots, 16 * triples_.size()) ||
      slots_.size() > most_sparse_slots) {
    *this = {};
  } else if (!triples_.empty()) {
    std::memset(slots_.data(), 0, slots_.size() * sizeof(Slot));
    triples_.clear();
  }
}

}  // namespace plumbline::interning
