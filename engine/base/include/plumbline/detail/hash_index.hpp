#pragma once

// The one hash table behind every interner: of values, of a model's states, and of small triples.

#include <cstddef>
#include <cstdint>

#include <plumbline/detail/column.hpp>

namespace plumbline {

/// Finds the number of an item by its hash. The owner keeps the items and numbers them from 0.
///
/// The table uses open addressing and is at most half full. While it is small it is at most a
/// quarter full, because a collision then costs a mispredicted branch, which is more than the rest
/// of a lookup.
class HashIndex {
 public:
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  /// Returns the number of the item for which `matches` holds, or `none`.
  template <class Matches>
  [[nodiscard]] std::uint32_t find(std::uint64_t hash, const Matches& matches) const {
    return slots_.empty() ? none : slots_[slot_for(hash, matches)].place - 1;
  }

  /// Returns the number of the item for which `matches` holds. If there is none, calls `add`, which
  /// must store the item under the number `count`, and returns that. Throws std::bad_alloc.
  template <class Matches, class Add>
  [[gnu::always_inline]] std::uint32_t find_or_add(std::uint64_t hash, std::uint32_t count,
                                                   const Matches& matches, const Add& add) {
    if (count >= room_) grow();
    Slot& slot = slots_[slot_for(hash, matches)];
    if (slot.place == 0) {
      add();
      slot = {static_cast<std::uint32_t>(hash), count + 1};
    }
    return slot.place - 1;
  }

  /// Forgets every item and keeps the room.
  void clear();
  /// How many items the table takes before it grows.
  [[nodiscard]] std::size_t room() const { return room_; }
  [[nodiscard]] std::size_t bytes() const { return slots_.size() * sizeof(Slot); }

  /// These two let many lookups wait for memory together. The first starts to load the slot for a
  /// hash. The second guesses the item from the slot alone, and may give a wrong one or `none`.
  /// Neither may be called before the first item is added.
  [[gnu::always_inline]] void prefetch(std::uint32_t hash) const {
    __builtin_prefetch(&slots_[hash & mask()]);
  }
  [[nodiscard]] std::uint32_t likely(std::uint32_t hash) const {
    const Slot first = slots_[hash & mask()];
    return (first.hash == hash ? first.place : slots_[(hash + 1) & mask()].place) - 1;
  }

 private:
  struct Slot {
    std::uint32_t hash;
    std::uint32_t place;  ///< one more than the item's number; 0 if the slot is free
  };

  [[nodiscard]] std::size_t mask() const { return slots_.size() - 1; }
  template <class Matches>
  [[nodiscard, gnu::always_inline]] std::size_t slot_for(std::uint64_t hash,
                                                         const Matches& matches) const {
    const auto low = static_cast<std::uint32_t>(hash);
    for (std::size_t at = low & mask();; at = (at + 1) & mask()) {
      const Slot slot = slots_[at];
      if (slot.place == 0 || (slot.hash == low && matches(slot.place - 1))) return at;
    }
  }
  void grow();

  Column<Slot> slots_;
  std::size_t room_ = 0;
};

/// Returns the xxHash of the bytes.
std::uint64_t hash_bytes(const void* bytes, std::size_t length, std::uint64_t seed);

}  // namespace plumbline
