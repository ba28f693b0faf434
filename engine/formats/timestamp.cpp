// Reads recorded times, and scales them to 64-bit instants.

#include "timestamp.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "numbers/date_time.hpp"
#include "numbers/decimal.hpp"

namespace plumbline {
namespace {

__extension__ using WideTime = __int128;

/// Instants stay within this, so that a skew can be added and any two subtracted.
constexpr std::int64_t widest_instant = std::int64_t{1} << 62;

/// The number whose digits are those of `whole` and `fraction`, times 10^`places`, rounded down.
WideTime shifted_digits(std::string_view whole, std::string_view fraction, int places) {
  WideTime number = 0;
  const auto length = static_cast<std::size_t>(std::max<long>(0, std::ssize(whole) + places));
  for (std::size_t at = 0; at < length; ++at) {
    const std::size_t after = at - whole.size();
    const char digit = at < whole.size()         ? whole[at]
                       : after < fraction.size() ? fraction[after]
                                                 : '0';
    number = 10 * number + (digit - '0');
  }
  return number;
}

}  // namespace

Timestamp read_timestamp(std::string_view text) {
  if (const auto whole = whole_number<std::int64_t>(text)) return {*whole};
  if (const std::optional<DateTime> date = read_date_time(text)) {
    return {date->seconds, static_cast<std::uint32_t>(shifted_digits("", date->fraction, 9))};
  }
  const std::optional<NumberParts> parts = split_number(text);
  if (text == "nil" || text == "null") return {};
  if (!parts) {
    const std::string in_utc = std::string(text) + 'Z';
    return read_date_time(in_utc) ? read_timestamp(in_utc) : unreadable_time;
  }
  const auto exponent = whole_number<std::int16_t>(parts->exponent.empty() ? "0" : parts->exponent);
  if (!exponent || std::ssize(parts->whole) + *exponent > 19) return unreadable_time;
  constexpr WideTime unit = 1'000'000'000;
  WideTime billionths = shifted_digits(parts->whole, parts->fraction, *exponent + 9);
  if (billionths / unit >= never) return unreadable_time;
  if (parts->negative) billionths = -billionths;
  const WideTime fraction = (billionths % unit + unit) % unit;
  return {static_cast<std::int64_t>((billionths - fraction) / unit),
          static_cast<std::uint32_t>(fraction)};
}

void TimeScale::include(Timestamp time) {
  while (time.billionths != 0 && time.billionths % step_ != 0) step_ /= 10;
  least_ = std::min(least_, time.whole);
  most_ = std::max(most_, time.whole);
}

Instant TimeScale::instant(Timestamp time) const {
  const WideTime per_unit = billion / step_;
  const bool fit = least_ * per_unit > -widest_instant && most_ * per_unit < widest_instant;
  const WideTime instant =
      (WideTime{time.whole} - (fit ? 0 : least_)) * per_unit + time.billionths / step_;
  if (fit || instant < widest_instant) return static_cast<Instant>(instant);
  throw Refusal("history.time-span",
                fmt::format("the times run from {} to {}, which is too far for their precision; "
                            "are they all in one unit?",
                            least_, most_));
}

void TimeScale::set_clock(History& history, std::optional<double> skew) const {
  history.clock = Clock{.per_unit = billion / step_};
  if (!skew) return;
  // Instants are whole, so a part of one makes no difference. The billionths are rounded first,
  // since a double holds 0.3 as a little less.
  const long double instants =
      std::floor(std::round(*skew * static_cast<long double>(billion)) / step_);
  history.allow_clock_skew(
      instants >= 0 && instants < widest_instant ? static_cast<Instant>(instants) : -1);
}

std::string spell_time(Instant instant, const Clock& clock) {
  if (clock.per_unit == 1) return std::to_string(instant);
  const std::string fraction = std::to_string(clock.per_unit + std::abs(instant % clock.per_unit));
  return fmt::format("{}{}.{}", instant < 0 ? "-" : "", std::abs(instant / clock.per_unit),
                     fraction.substr(1));
}

}  // namespace plumbline
