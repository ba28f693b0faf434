#pragma once

// What the readers of JSON and of EDN share.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>

#include <plumbline/detail/column.hpp>

namespace plumbline {

/// Text that a parser may overrun: `padding` zeros lie after it.
class PaddedText {
 public:
  static constexpr std::size_t padding = 64;

  PaddedText() { resize(0); }
  explicit PaddedText(std::string_view text) { assign(text); }
  [[nodiscard]] char* data() { return bytes_.data(); }
  [[nodiscard]] std::size_t size() const { return bytes_.size() - padding; }
  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size()}; }

  /// New bytes are left unset.
  void resize(std::size_t size);
  void append(std::string_view text);
  void assign(std::string_view text);

 private:
  Column<char> bytes_;
};

/// A fault at a place in the text that is being parsed.
class BadText : public std::runtime_error {
 public:
  BadText(const char* at, const std::string& fault) : std::runtime_error(fault), at_(at) {}
  [[nodiscard]] const char* at() const { return at_; }

 private:
  const char* at_;
};

/// The text ends inside a value.
class Unfinished : public std::runtime_error {
 public:
  Unfinished() : std::runtime_error("the text ends inside a value") {}
};

/// Throws BadText unless a collection may open at `at`, inside `depth` others.
void require_nesting(int depth, const char* at);

[[noreturn]] void refuse_repeated_key(const char* at, std::string_view name);

/// Like `==`, but compiled to a few loads when `known` is a constant.
[[gnu::always_inline]] inline bool is_spelled(std::string_view text, std::string_view known) {
  return text.size() == known.size() && std::memcmp(text.data(), known.data(), known.size()) == 0;
}

/// Reads the digits at `at` in padded text, eight at a time. Returns their end, or nullptr if there
/// are none, more than 15, or several that start with a zero.
[[gnu::always_inline]] inline const char* scan_digits(const char* at, std::uint64_t& whole) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  const auto digits_at = [](const char* place) {
    std::uint64_t word = 0;
    std::memcpy(&word, place, sizeof word);
    return word ^ each_byte * '0';
  };
  // A byte above 9 has its high bit set, before or after 0x76 is added.
  const auto count_of = [](std::uint64_t digits) {
    return std::countr_zero(((digits + each_byte * 0x76) | digits) & each_byte * 0x80) / 8;
  };
  // Joins neighbours into numbers of two digits, then four, then eight.
  const auto number_of = [](std::uint64_t digits) {
    digits = (digits * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
    digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
    return (digits * (std::uint64_t{10000} << 32 | 1)) >> 32;
  };
  const std::uint64_t first = digits_at(at);
  const int count = count_of(first);
  if (count == 0 || ((*at == '0') & (count > 1))) return nullptr;
  whole = number_of(first << (64 - 8 * count));
  if (count < 8) return at + count;

  const std::uint64_t second = digits_at(at + 8);
  const int more = count_of(second);
  if (more == 8) return nullptr;
  static constexpr std::uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
  whole = whole * tens[more] + number_of(second << 8 << (56 - 8 * more));
  return at + 8 + more;
}

}  // namespace plumbline
