#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace plumbline::builtin {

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
  Interner();
  ~Interner();

  std::uint32_t number(Triple triple);
  [[nodiscard]] bool contains(Triple triple) const;
  Triple operator[](std::uint32_t number) const { return triples_[number]; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(triples_.size()); }
  /// Takes a time that does not depend on how much was once held.
  void clear();
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Table;
  std::unique_ptr<Table> table_;
  std::vector<Triple> triples_;
};

}  // namespace plumbline::builtin
