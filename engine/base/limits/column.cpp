// Takes large columns straight from the system.

#include <sys/mman.h>

#include <plumbline/detail/column.hpp>

namespace plumbline {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t least_mapped = huge_page / 2;

std::size_t in_huge_pages(std::size_t bytes) { return (bytes + huge_page - 1) & ~(huge_page - 1); }

}  // namespace

void* allocate_column(std::size_t bytes) {
  if (bytes < least_mapped) return ::operator new(bytes);
  const std::size_t length = in_huge_pages(bytes);
  void* block = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE  // Other systems use huge pages unasked, or have none.
  madvise(block, length, MADV_HUGEPAGE);
#endif
  return block;
}

void free_column(void* block, std::size_t bytes) noexcept {
  if (bytes < least_mapped) {
    ::operator delete(block);
  } else {
    munmap(block, in_huge_pages(bytes));
  }
}

}  // namespace plumbline
