#include "cells/path.hpp"

#include <plumbline/detail/column.hpp>
#include <plumbline/refusal.hpp>

namespace plumbline::cells {
namespace {

/// No part of a path needs more than the usual alignment.
class ColumnMemory final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    return allocate_column(bytes);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) override {
    free_column(block, bytes);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

}  // namespace

std::pmr::memory_resource* column_memory() {
  // It is never destroyed, since a static object may hold an arena.
  static auto* const memory = new ColumnMemory;
  return memory;
}

bool shows(const Path& path, const Elements& seen, Datum first, Datum length,
           std::span<const Datum> known) {
  const auto count_before = [&](Datum position) {
    return static_cast<std::size_t>(
        std::clamp<Datum>(position - seen.position, 0, std::ssize(seen.data)));
  };
  const std::size_t old = count_before(length);
  const std::span<const Datum> compared = seen.data.first(old).subspan(count_before(first));
  if (!compared.empty() &&
      !std::ranges::equal(
          compared, known.subspan(std::max<Datum>(seen.position - first, 0), compared.size()))) {
    return false;
  }
  if (old == seen.data.size()) return true;
  const Elements& own = *std::ranges::find(path.lists, seen.list, &Elements::list);
  const std::span<const Datum> added = seen.data.subspan(old);
  return std::ranges::equal(added, own.data.subspan(seen.position + old - length, added.size()));
}

Datum checked_sum(Datum a, Datum b) {
  Datum sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) {
    throw Refusal("model.value", "a number in the model's state does not fit in 64 bits");
  }
  return sum;
}

Range shifted(Range range, Datum offset) {
  if (range.known()) return Range::only(checked_sum(range.lo, offset));
  return {range.lo == least_datum ? least_datum : checked_sum(range.lo, offset),
          range.hi == greatest_datum ? greatest_datum : checked_sum(range.hi, offset)};
}

}  // namespace plumbline::cells
