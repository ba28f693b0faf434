#pragma once

// The times that Jepsen events and call records carry, and the instants that they become.

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <plumbline/history.hpp>

namespace plumbline {

/// A time in its file's own unit, or in seconds for a date. It is exact to nine decimal places.
struct Timestamp {
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::min();

  std::int64_t whole = none;
  std::uint32_t billionths = 0;

  [[nodiscard]] bool known() const { return whole != none; }
  auto operator<=>(const Timestamp&) const = default;
};

/// A time that is not known(), although the file gives something for it.
inline constexpr Timestamp unreadable_time{Timestamp::none, 1};

/// Reads a number, or an RFC 3339 date and time, which is in UTC if it has no zone. `nil` and
/// `null` give no time, and any other text gives `unreadable_time`.
Timestamp read_timestamp(std::string_view text);

/// Turns times into instants that have the same order and proportional distances.
class TimeScale {
 public:
  /// Every time must be included before any is converted.
  void include(Timestamp time);
  /// Throws Refusal if the times are too far apart for 64 bits.
  [[nodiscard]] Instant instant(Timestamp time) const;
  /// Gives a history whose instants came from this scale its clock, and widens its calls by `skew`.
  void set_clock(History& history, std::optional<double> skew) const;

 private:
  static constexpr std::uint32_t billion = 1'000'000'000;

  std::uint32_t step_ = billion;  ///< the billionths in one instant, a power of ten
  std::int64_t least_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t most_ = std::numeric_limits<std::int64_t>::min();
};

/// An instant as a JSON number in the unit of the recorded times.
std::string spell_time(Instant instant, const Clock& clock);

}  // namespace plumbline
