#pragma once

// The spellings that ess-history fixes for its scalars.

#include <cstdint>
#include <optional>
#include <string_view>

#include <plumbline/history.hpp>

namespace plumbline {

inline constexpr std::uint64_t max_ess_integer = (std::uint64_t{1} << 53) - 1;

/// The number that a JSON token spells, if it is a plain integer within 64 unsigned bits.
std::optional<std::uint64_t> unsigned_of(std::string_view token);

enum class UuidSpelling : std::uint8_t { canonical, upper_case, invalid };

/// Sets `id` from 8-4-4-4-12 hexadecimal digits.
UuidSpelling read_uuid(std::string_view text, Uuid& id);

/// `YYYY-MM-DDTHH:MM:SS[.f]Z`, a real instant, with up to nine digits of fraction and no last zero.
bool is_decision_time(std::string_view text);

/// Whether a JSON number is spelled as `JSON.stringify` spells the nearest binary64.
bool is_stringified_number(std::string_view spelling);

}  // namespace plumbline
