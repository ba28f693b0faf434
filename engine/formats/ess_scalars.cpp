// Tests the spellings of integers, UUIDs, instants and numbers in an ess-history document.

#include "ess_scalars.hpp"

#include <bit>
#include <charconv>
#include <cstring>
#include <string>

#include "numbers/date_time.hpp"
#include "numbers/decimal.hpp"

namespace plumbline {
namespace {

/// Sixteen hexadecimal digits, read at once.
class HexDigits {
 public:
  HexDigits(std::uint64_t first, std::uint64_t second)
      : bytes_(std::bit_cast<Bytes>(Words{first, second})) {}

  [[nodiscard]] bool are_valid() const {
    return !any(~((bytes_ - '0' < 10) | ((bytes_ | 0x20) - 'a' < 6)));
  }
  [[nodiscard]] bool have_upper_case() const { return any(bytes_ - 'A' < 6); }

  void store(std::uint8_t* eight_bytes) const {
    const auto pairs = std::bit_cast<Pairs>((bytes_ & 15) + (Bytes(bytes_ > '9') & 9));
    const auto joined = __builtin_convertvector(pairs << 4 | pairs >> 8, Half);
    std::memcpy(eight_bytes, &joined, sizeof joined);
  }

 private:
  using Bytes [[gnu::vector_size(16)]] = std::uint8_t;
  using Flags [[gnu::vector_size(16)]] = std::int8_t;
  using Pairs [[gnu::vector_size(16)]] = std::uint16_t;
  using Words [[gnu::vector_size(16)]] = std::uint64_t;
  using Half [[gnu::vector_size(8)]] = std::uint8_t;

  static bool any(Flags flags) {
    const auto words = std::bit_cast<Words>(flags);
    return (words[0] | words[1]) != 0;
  }

  Bytes bytes_;
};

}  // namespace

std::optional<std::uint64_t> unsigned_of(std::string_view token) {
  if (token.size() > 1 && token[0] == '0') return std::nullopt;
  return whole_number<std::uint64_t>(token);
}

UuidSpelling read_uuid(std::string_view text, Uuid& id) {
  if (text.size() != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' ||
      text[23] != '-') {
    return UuidSpelling::invalid;
  }
  const auto groups = [&](std::size_t first, std::size_t second) {
    std::uint32_t low = 0;
    std::uint32_t high = 0;
    std::memcpy(&low, &text[first], sizeof low);
    std::memcpy(&high, &text[second], sizeof high);
    return std::uint64_t{high} << 32 | low;
  };
  const HexDigits front(groups(0, 4), groups(9, 14));
  const HexDigits back(groups(19, 24), groups(28, 32));
  if (!front.are_valid() || !back.are_valid()) return UuidSpelling::invalid;
  front.store(id.data());
  back.store(id.data() + 8);
  return front.have_upper_case() || back.have_upper_case() ? UuidSpelling::upper_case
                                                           : UuidSpelling::canonical;
}

bool is_decision_time(std::string_view text) {
  const std::optional<DateTime> time = read_date_time(text);
  return time && time->separator == 'T' && time->zone == "Z" && !time->leap_second &&
         time->fraction.size() <= 9 && !time->fraction.ends_with('0');
}

bool is_stringified_number(std::string_view spelling) {
  if (spelling == "0") return true;
  if (spelling.starts_with('-')) spelling.remove_prefix(1);
  const double number = nearest_double(spelling).value_or(0);
  if (number == 0) return false;  // also when it is out of range

  // Both take the shortest digits that give the number back; JavaScript only places them otherwise.
  char buffer[32];
  const std::string_view shortest(
      buffer, std::to_chars(buffer, std::end(buffer), number, std::chars_format::scientific).ptr);
  std::string usual = usual_decimal(shortest);
  if (usual.ends_with(".0")) usual.resize(usual.size() - 2);
  return spelling == usual;
}

}  // namespace plumbline
