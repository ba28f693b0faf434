#pragma once

#include <cstddef>
#include <cstdint>

// The generators of ESS's explorers, so that a seed means the same here as there.
namespace plumbline::exploring {

/// Draws commands and inputs. Each member uses exactly one output.
class Mulberry32 {
 public:
  explicit Mulberry32(std::uint64_t seed) : state_(static_cast<std::uint32_t>(seed)) {}

  std::uint32_t next() {
    state_ += 0x6D2B79F5U;
    const std::uint32_t a = (state_ ^ (state_ >> 15)) * (state_ | 1);
    const std::uint32_t b = a ^ (a + (a ^ (a >> 7)) * (a | 61));
    return b ^ (b >> 14);
  }
  std::uint32_t below(std::size_t count) { return (std::uint64_t{next()} * count) >> 32; }
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + below(most - least + 1);
  }
  bool chance(double probability) { return next() < probability * 0x1p32; }
  template <class List>
  const auto& pick(const List& list) {
    return list[below(list.size())];
  }

 private:
  std::uint32_t state_;
};

/// Schedules concurrent clients.
class SplitMix64 {
 public:
  explicit SplitMix64(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31);
  }
  std::size_t below(std::size_t count) { return next() % count; }

 private:
  std::uint64_t state_;
};

}  // namespace plumbline::exploring
