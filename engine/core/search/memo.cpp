// Stores the memo's entries in bands of deadlines, and frees them band by band.

#include "search/memo.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <new>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace plumbline {
namespace {

/// Most bands hold a few entries, so tables and chunks start small and double.
constexpr std::size_t first_heads = 64;
/// A table is split at the size whose rehashing takes about a millisecond.
constexpr std::size_t most_heads_of_one_table = std::size_t{1} << 16;
constexpr std::size_t tables_of_large_band = 512;
constexpr std::size_t first_chunk_words = 120;
/// This is one huge page.
constexpr std::size_t largest_chunk_words = std::size_t{1} << 18;

}  // namespace

void Memo::reset(std::size_t key_words, std::size_t debt_words) {
  bands_.clear();
  first_band_ = 0;
  end_ = 0;
  key_words_ = key_words;
  entry_words_ = key_words + debt_words;
  bytes_ = 0;
}

Memo::Word Memo::hash_of(const Word* key) const {
  return XXH3_64bits(key, key_words_ * sizeof(Word));
}

Memo::Band& Memo::band_for(Deadline deadline) {
  const std::size_t index = deadline / band_width;
  if (index >= bands_.size()) bands_.resize(index + 1);
  first_band_ = std::min(first_band_, index);
  end_ = std::max(end_, deadline + 1);
  if (bands_[index].tables.empty()) bands_[index].tables.resize(1);
  return bands_[index];
}

Memo::Record** Memo::chain_with_room(Band& band, Word hash) {
  Table* table = &band.tables[table_for(band, hash)];
  if (2 * table->records >= table->heads.size()) {
    const std::size_t size = std::max(first_heads, 2 * table->heads.size());
    const std::vector<Record*> old = std::move(table->heads);
    if (band.tables.size() == 1 && size > most_heads_of_one_table) {
      band.tables.assign(tables_of_large_band, {std::vector<Record*>(size / tables_of_large_band)});
      table = &band.tables[table_for(band, hash)];
    } else {
      *table = {std::vector<Record*>(size)};
    }
    rehash(band, old);
    band.bytes += (size - old.size()) * sizeof(void*);
    bytes_ += (size - old.size()) * sizeof(void*);
  }
  assert(std::has_single_bit(table->heads.size()) && table == &band.tables[table_for(band, hash)]);
  ++table->records;
  return &table->heads[hash & (table->heads.size() - 1)];
}

void Memo::rehash(Band& band, const std::vector<Record*>& heads) {
  for (Record* record : heads) {
    while (record != nullptr) {
      Table& table = band.tables[table_for(band, record->hash)];
      ++table.records;
      Record*& head = table.heads[record->hash & (table.heads.size() - 1)];
      record = std::exchange(record->next, std::exchange(head, record));
    }
  }
}

Memo::Record* Memo::allocate(Band& band) {
  const std::size_t words = sizeof(Record) / sizeof(Word) + entry_words_;
  if (band.free_words < words) {
    const std::size_t doubled =
        band.chunks.empty() ? first_chunk_words : 2 * band.chunks.back().size();
    band.free_words = std::max(words, std::min(doubled, largest_chunk_words));
    band.chunks.emplace_back(band.free_words);
    band.bytes += band.free_words * sizeof(Word);
    bytes_ += band.free_words * sizeof(Word);
  }

  band.free_words -= words;
  return ::new (band.chunks.back().data() + band.free_words) Record;
}

Memo::Record* Memo::fill(Record* record, Record* next, Word hash, const Word* key) const {
  *record = {next, hash};
  std::copy_n(key, entry_words_, words_of(record));
  return record;
}

void Memo::forget(std::size_t band) {
  assert(band < bands_.size() && bands_[band].bytes <= bytes_);
  bytes_ -= bands_[band].bytes;
  bands_[band] = {};
}

void Memo::forget_beyond(Deadline distance, Deadline deadline) {
  const std::size_t end = (std::size_t{deadline} + distance) / band_width + 1;
  for (; bands_.size() > end; bands_.pop_back()) forget(bands_.size() - 1);
  end_ = std::min(end_, static_cast<Deadline>(bands_.size() * band_width));
  const std::size_t begin = (deadline - std::min(deadline, distance)) / band_width;
  for (; first_band_ < std::min(begin, bands_.size()); ++first_band_) forget(first_band_);
}

void Memo::forget_down_to(std::size_t bytes, Deadline deadline) {
  const std::size_t here = deadline / band_width;
  std::size_t low = first_band_;
  std::size_t high = bands_.size();
  while (bytes_ > bytes) {
    assert(low < high);
    const bool low_is_farther = low + high - 1 < 2 * here;
    forget(low_is_farther ? low++ : --high);
  }
}

}  // namespace plumbline
