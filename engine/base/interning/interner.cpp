#include "interning/interner.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace plumbline::interning {
namespace {

inline std::uint32_t hash_of_triple(const Triple& triple) {
  const std::uint64_t head = std::uint64_t{triple.second} << 32 | triple.first;
  return static_cast<std::uint32_t>(
      XXH3_64bits_withSeed(&head, sizeof head, std::uint64_t{triple.third} * 0x9E3779B1));
}

}  // namespace

[[gnu::always_inline]] inline std::uint32_t Interner::find_or_add(const Triple& triple) {
  const auto matches = [&](std::uint32_t held) { return triples_[held] == triple; };
  return index_.find_or_add(hash_of_triple(triple), size(), matches, [&] {
    if (triples_.size() == triples_.capacity()) triples_.reserve(index_.room());
    Triple& added = triples_.emplace_back();
    added.first = triple.first;
    added.second = triple.second;
    added.third = triple.third;
  });
}

std::uint32_t Interner::number(std::uint32_t first, std::uint32_t second, std::uint32_t third) {
  return find_or_add({first, second, third});
}

void Interner::number_all(std::span<const Triple> triples, std::uint32_t* numbers) {
  for (const Triple& triple : triples) *numbers++ = find_or_add(triple);
}

bool Interner::contains(std::uint32_t first, std::uint32_t second, std::uint32_t third) const {
  const Triple triple{first, second, third};
  const auto matches = [&](std::uint32_t held) { return triples_[held] == triple; };
  return index_.find(hash_of_triple(triple), matches) != HashIndex::none;
}

/// Most interners hold a few dozen triples and are cleared for each subject. A table is wiped only
/// if it is small or was well used; any other is given back.
void Interner::clear() {
  const std::size_t room = index_.room();
  if (room > 1024 || (room > 64 && room > 4 * triples_.size())) {
    *this = {};
  } else if (!triples_.empty()) {
    index_.clear();
    triples_.clear();
  }
}

}  // namespace plumbline::interning
