#pragma once

// The one reader of RFC 3339 dates and times.

#include <cstdint>
#include <optional>
#include <string_view>

namespace plumbline {

/// An instant, and how it was written, so that each format can refuse the forms that it lacks.
struct DateTime {
  std::int64_t seconds;       ///< since 1970 in UTC; a leap second counts as the one after it
  std::string_view fraction;  ///< the digits after the point
  char separator;             ///< between the date and the time: `T`, `t` or a space
  std::string_view zone;      ///< `Z`, `z`, `+01:00`, or ISO 8601's `+0100`
  bool leap_second;
};

/// Reads text such as `2026-03-01T09:30:00.25+01:00`. Gives nothing unless the day and time exist.
std::optional<DateTime> read_date_time(std::string_view text);

}  // namespace plumbline
