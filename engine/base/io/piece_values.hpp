#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <plumbline/detail/value_pool.hpp>

#include "value/scanning.hpp"

namespace plumbline {

/// The values of one piece. Names and subjects recur with lengths that no branch predictor can
/// follow, so a small cache that compares whole blocks stands before the pool.
class PieceValues : public ValuePool {
 public:
  /// `padded` must be followed by PaddedText::padding readable bytes.
  [[gnu::always_inline]] ValueId intern_padded(std::string_view padded) {
    if (padded.size() <= sizeof(Block)) return cached<1>(padded);
    return padded.size() <= most_bytes ? cached<most_blocks>(padded) : intern_string(padded);
  }

  /// An array of two items, as the value of a compare-and-set is.
  ValueId intern_pair(ValueId first, ValueId second) {
    const std::uint64_t both = std::uint64_t{first} << 32 | second;
    RecentPair& recent = pairs_[place_of(both)];
    if (recent.both != both || recent.generation != generation_) [[unlikely]]
      recent = {both, generation_, intern_items(Value::Type::array, std::array{first, second})};
    return recent.id;
  }

  void clear() {
    ValuePool::clear();
    generation_ += most_bytes + 1;
  }

 private:
  using Block [[gnu::vector_size(16)]] = std::uint64_t;
  static constexpr std::size_t most_blocks = 3;
  static constexpr std::size_t most_bytes = most_blocks * sizeof(Block);
  static constexpr int index_bits = 8;
  static_assert(most_bytes <= PaddedText::padding);

  struct Recent {
    std::array<Block, most_blocks> text;
    std::uint64_t stamp;  ///< the generation plus the length
    ValueId id;
  };

  struct RecentPair {
    std::uint64_t both;
    std::uint64_t generation;
    ValueId id;
  };

  static std::size_t place_of(std::uint64_t word) {
    return word * 0x9e3779b97f4a7c15 >> (64 - index_bits);
  }

  template <std::size_t blocks>
  [[gnu::always_inline]] ValueId cached(std::string_view padded) {
    Block folded = {};
#pragma GCC unroll 3
    for (std::size_t i = 0; i < blocks; ++i) folded += block(padded, i) << i;
    Recent& recent = recent_[place_of(folded[0] + 3 * folded[1])];
    Block unlike = {};
#pragma GCC unroll 3
    for (std::size_t i = 0; i < blocks; ++i) unlike |= block(padded, i) ^ recent.text[i];
    const std::uint64_t stamp = generation_ + padded.size();
    if ((unlike[0] | unlike[1] | (stamp ^ recent.stamp)) != 0) [[unlikely]] {
      for (std::size_t i = 0; i < blocks; ++i) recent.text[i] = block(padded, i);
      recent.stamp = stamp;
      recent.id = intern_string(padded);
    }
    return recent.id;
  }

  /// Sixteen bytes of the text, with zeros past its end.
  static Block block(std::string_view padded, std::size_t index) {
    static constexpr auto ones_then_zeros = [] {
      std::array<unsigned char, 2 * most_bytes> all{};
      for (std::size_t i = 0; i < most_bytes; ++i) all[i] = 0xff;
      return all;
    }();
    Block bytes;
    Block mask;
    std::memcpy(&bytes, padded.data() + index * sizeof bytes, sizeof bytes);
    std::memcpy(&mask, &ones_then_zeros[most_bytes - padded.size() + index * sizeof mask],
                sizeof mask);
    return bytes & mask;
  }

  std::array<Recent, 1 << index_bits> recent_{};
  std::array<RecentPair, 1 << index_bits> pairs_{};
  std::uint64_t generation_ = 1;
};

}  // namespace plumbline
