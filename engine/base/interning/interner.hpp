#pragma once

// Numbers for the states and the kinds of call of the built-in models.

#include <cstddef>
#include <cstdint>
#include <span>

#include <plumbline/detail/hash_index.hpp>

namespace plumbline::interning {

/// Three small numbers, which is all that a kind, a state or a node of a shared structure takes.
struct Triple {
  std::uint32_t first = 0;
  std::uint32_t second = 0;
  std::uint32_t third = 0;
  bool operator==(const Triple&) const = default;
};

/// Numbers distinct triples from 0, in the order in which they first come.
class Interner {
 public:
  std::uint32_t number(Triple triple) { return number(triple.first, triple.second, triple.third); }
  void number_all(std::span<const Triple> triples, std::uint32_t* numbers);
  [[nodiscard]] bool contains(Triple triple) const {
    return contains(triple.first, triple.second, triple.third);
  }

  Triple operator[](std::uint32_t number) const { return triples_[number]; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(triples_.size()); }
  /// Takes a time that does not depend on how much was once held.
  void clear();
  [[nodiscard]] std::size_t bytes() const {
    return index_.bytes() + triples_.capacity() * sizeof(Triple);
  }

 private:
  // Triples cross into these in registers. One passed whole goes through memory, where reading two
  // fields as one word stalls.
  std::uint32_t number(std::uint32_t first, std::uint32_t second, std::uint32_t third);
  [[nodiscard]] bool contains(std::uint32_t first, std::uint32_t second, std::uint32_t third) const;
  std::uint32_t find_or_add(const Triple& triple);

  HashIndex index_;
  Column<Triple> triples_;
};

}  // namespace plumbline::interning
