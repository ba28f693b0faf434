#pragma once

// The instants of a log, and how they become those of a history without changing their order.

#include <optional>
#include <string>
#include <string_view>

#include <plumbline/history.hpp>

namespace plumbline::importing {

/// An instant of a log. It is a whole number as it stands; or a date and time as a count of 10^-24
/// seconds, with the top bit set; or a number with a fraction in billionths, with the next bit set.
__extension__ using LogInstant = unsigned __int128;

inline constexpr LogInstant fractional_bit = LogInstant{1} << 126;
inline constexpr LogInstant billionths_a_unit = 1'000'000'000;

constexpr bool is_date_time(LogInstant instant) { return instant >> 127 != 0; }
constexpr bool is_fractional(LogInstant instant) { return instant >> 126 == 1; }

/// Makes whole numbers and those with a fraction comparable. A date is left as it is.
constexpr LogInstant in_billionths(LogInstant instant) {
  if (is_date_time(instant)) return instant;
  return is_fractional(instant) ? instant - fractional_bit : instant * billionths_a_unit;
}

/// Reads a number from 0 up that is not a plain integer, to nine decimal places.
std::optional<LogInstant> parse_fractional(std::string_view text);

/// Reads RFC 3339 with at most 24 digits of fraction and no leap second, and also `+0100`.
std::optional<LogInstant> parse_date_time(std::string_view text);

/// Sets the history's instants, within ess-history's 2^53-1 and in exactly the order of the given
/// ones, which are all dates or all numbers. Says how they were changed, if they were.
std::optional<std::string> fit_instants(const Column<LogInstant>& invoked,
                                        const Column<LogInstant>& returned, History& history);

/// Sets the instants and the clock of a history that is not for ESS.
void scale_instants(const Column<LogInstant>& invoked, const Column<LogInstant>& returned,
                    std::optional<double> skew, History& history);

}  // namespace plumbline::importing
