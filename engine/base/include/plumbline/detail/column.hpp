#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace plumbline {

/// Large blocks come straight from the system, on huge pages where it has them, and go back to it
/// when freed. Throws std::bad_alloc.
void* allocate_column(std::size_t bytes);
void free_column(void* block, std::size_t bytes) noexcept;

template <class T>
struct ColumnAllocator {
  using value_type = T;

  ColumnAllocator() = default;
  template <class U>
  explicit ColumnAllocator(const ColumnAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_column(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) noexcept { free_column(block, count * sizeof(T)); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const ColumnAllocator&) const = default;
};

/// A vector for one number a call. resize(n) leaves new elements uninitialised, so that several
/// threads can fill them and untouched memory costs nothing.
template <class T>
using Column = std::vector<T, ColumnAllocator<T>>;

}  // namespace plumbline
