#include "model/builtin/interner.hpp"

#include <new>

#include <boost/unordered/unordered_flat_map.hpp>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <plumbline/column.hpp>
#include <plumbline/machine.hpp>

namespace plumbline::builtin {
namespace {

struct TripleHash {
  using is_avalanching = void;
  std::size_t operator()(const Triple& triple) const { return XXH3_64bits(&triple, sizeof triple); }
};

constexpr std::size_t first_capacity = 48;
constexpr std::size_t most_buckets_kept = 4096;

}  // namespace

struct Interner::Table {
  boost::unordered_flat_map<Triple, std::uint32_t, TripleHash, std::equal_to<>,
                            ColumnAllocator<std::pair<const Triple, std::uint32_t>>>
      numbers{first_capacity};
};

Interner::Interner() : table_(std::make_unique<Table>()) { triples_.reserve(first_capacity); }
Interner::~Interner() = default;

std::uint32_t Interner::number(Triple triple) {
  const auto [place, is_new] = table_->numbers.try_emplace(triple, size());
  if (is_new) {
    if (size() == no_state) throw std::bad_alloc();
    triples_.push_back(triple);
  }
  return place->second;
}

bool Interner::contains(Triple triple) const { return table_->numbers.contains(triple); }

void Interner::clear() {
  if (triples_.empty()) return;
  if (table_->numbers.bucket_count() > most_buckets_kept) {
    table_ = std::make_unique<Table>();
    triples_ = std::vector<Triple>();
  } else {
    table_->numbers.clear();
    triples_.clear();
  }
}

std::size_t Interner::bytes() const {
  constexpr std::size_t bucket = sizeof(Triple) + sizeof(std::uint32_t) + 1;
  return table_->numbers.bucket_count() * bucket + triples_.capacity() * sizeof(Triple);
}

}  // namespace plumbline::builtin
