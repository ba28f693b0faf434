#pragma once

// Remembers which keys and values dropped calls had, in far less room than they take themselves.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include <plumbline/detail/value_pool.hpp>

namespace plumbline::live {

/// A key or a value as a hash and the number that it ends in, so that `k-7` and `k-8` are
/// neighbours. Different spellings of one key, such as 7 and "7", have one name.
struct Name {
  std::uint64_t stem = 0;
  std::uint64_t number = 0;

  /// Sets the names within this one, such as a subject's cells, apart from all others.
  [[nodiscard]] std::uint64_t scope() const;
};

Name name_of(std::uint64_t scope, std::string_view text);
Name name_of(std::uint64_t scope, const ValuePool& pool, ValueId id);

/// A set that errs only by holding too much. Consecutive numbers take a bit each. Once it has
/// `most_blocks` runs of 64 numbers, it holds every name.
class NameSet {
 public:
  explicit NameSet(std::size_t most_blocks) : most_blocks_(most_blocks) {}

  void insert(Name name);
  [[nodiscard]] bool may_hold(Name name) const;
  [[nodiscard]] std::size_t bytes() const {
    return blocks_.bucket_count() * sizeof(decltype(blocks_)::value_type);
  }

 private:
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> blocks_;
  std::size_t most_blocks_;
  bool full_ = false;
};

}  // namespace plumbline::live
