#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <plumbline/history.hpp>

namespace plumbline::importing {

/// An instant of a log, exactly: a whole number as it stands, or a date and time as a count of
/// 10^-24 seconds with the top bit set.
__extension__ using LogInstant = unsigned __int128;

constexpr bool is_date_time(LogInstant instant) { return instant >> 127 != 0; }

/// Reads RFC 3339 with at most 24 digits of fraction and no leap second, and also `+0100`.
std::optional<LogInstant> parse_date_time(std::string_view text);

/// Sets the history's instants, within ess-history's 2^53-1 and in exactly the order of the given
/// ones, which are all of one sort. Says how they were changed, if they were.
std::optional<std::string> fit_instants(const Column<LogInstant>& invoked,
                                        const Column<LogInstant>& returned, History& history);

}  // namespace plumbline::importing
