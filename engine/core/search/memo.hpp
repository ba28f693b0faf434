#pragma once

// The table of configurations that a search has been through (Lowe, "Testing for linearizability",
// 2017).

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "search/timeline.hpp"

namespace plumbline {

/// The configurations that a search has expanded. Each has a key, which must match in full, and
/// debts, by which one configuration can dominate another with the same key.
///
/// Forgetting costs time but never a verdict. Entries lie in bands of deadlines, so that a band
/// stays in cache while the search is near it and is freed whole.
class Memo {
 public:
  using Word = std::uint64_t;

  void reset(std::size_t key_words, std::size_t debt_words);

  /// False if there is certainly no entry for the deadline.
  [[nodiscard]] bool may_hold(Deadline deadline) const { return deadline < end_; }

  /// Whether `test` accepts the debts of some entry with this key.
  template <class Test>
  bool any_of(Deadline deadline, const Word* key, Test test) const {
    assert(may_hold(deadline));
    const Band& band = bands_[deadline / band_width];
    if (band.tables.empty()) return false;
    const Word hash = hash_of(key);
    const Table& table = band.tables[table_for(band, hash)];
    for (Record* record = table.heads[hash & (table.heads.size() - 1)]; record != nullptr;
         record = record->next) {
      if (matches(record, hash, key) && test(words_of(record) + key_words_)) return true;
    }
    return false;
  }

  /// Adds the key and the debts that follow it, in place of the entries that `superseded` accepts.
  template <class Test>
  void insert(Deadline deadline, const Word* key, Test superseded) {
    Band& band = band_for(deadline);
    const Word hash = hash_of(key);
    Record** const head = chain_with_room(band, hash);
    Record* reused = nullptr;
    for (Record** link = head; *link != nullptr;) {
      if (matches(*link, hash, key) && superseded(words_of(*link) + key_words_)) {
        reused = *link;
        *link = reused->next;
      } else {
        link = &(*link)->next;
      }
    }
    *head = fill(reused != nullptr ? reused : allocate(band), *head, hash, key);
  }

  /// Frees the bands that lie wholly more than `distance` from `deadline`.
  void forget_beyond(Deadline distance, Deadline deadline);
  /// Frees the bands farthest from `deadline` until at most `bytes` are held.
  void forget_down_to(std::size_t bytes, Deadline deadline);
  /// Depends only on what was inserted and forgotten since reset().
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  static constexpr Deadline band_width = 32;

  /// The key and the debts follow it.
  struct Record {
    Record* next;
    Word hash;
  };
  struct Table {
    std::vector<Record*> heads;
    std::size_t records = 0;
  };
  struct Band {
    /// One at first. A large band has many, so that no step has to rehash all of it.
    std::vector<Table> tables;
    std::vector<Column<Word>> chunks;
    std::size_t free_words = 0;
    std::size_t bytes = 0;
  };

  static Word* words_of(Record* record) { return reinterpret_cast<Word*>(record + 1); }
  bool matches(Record* record, Word hash, const Word* key) const {
    if (record->hash != hash) return false;
    for (std::size_t i = 0; i < key_words_; ++i) {
      if (words_of(record)[i] != key[i]) return false;
    }
    return true;
  }
  [[nodiscard]] Word hash_of(const Word* key) const;
  static std::size_t table_for(const Band& band, Word hash) {
    return (hash >> 48) & (band.tables.size() - 1);
  }
  Band& band_for(Deadline deadline);
  Record** chain_with_room(Band& band, Word hash);
  static void rehash(Band& band, const std::vector<Record*>& heads);
  Record* allocate(Band& band);
  Record* fill(Record* record, Record* next, Word hash, const Word* key) const;
  void forget(std::size_t band);

  std::vector<Band> bands_;
  std::size_t first_band_ = 0;  ///< those before it are empty
  Deadline end_ = 0;
  std::size_t key_words_ = 0;
  std::size_t entry_words_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace plumbline
