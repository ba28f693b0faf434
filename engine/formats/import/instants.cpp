// Reads dates and fractions in a log, and fits its instants into 53 or 64 bits.

#include "import/instants.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ess_scalars.hpp"
#include "numbers/date_time.hpp"
#include "numbers/decimal.hpp"
#include "timestamp.hpp"

namespace plumbline::importing {
namespace {

constexpr LogInstant ticks_a_nanosecond = 1'000'000'000'000'000;
constexpr LogInstant ticks_a_second = ticks_a_nanosecond * 1'000'000'000;

constexpr std::int64_t seconds_from_year_minus_one = std::int64_t{719'893} * 86'400;

Timestamp timestamp_of(LogInstant instant) {
  if (instant < fractional_bit)
    return {static_cast<std::int64_t>(std::min<LogInstant>(instant, never))};
  const bool date = is_date_time(instant);
  const LogInstant billionths = instant % fractional_bit / (date ? ticks_a_nanosecond : 1);
  return {static_cast<std::int64_t>(billionths / billionths_a_unit) -
              (date ? seconds_from_year_minus_one : 0),
          static_cast<std::uint32_t>(billionths % billionths_a_unit)};
}

/// Calls `visit` with each instant that the history will hold, and its place there.
template <class Visit>
void for_each_instant(const Column<LogInstant>& invoked, const Column<LogInstant>& returned,
                      History& history, const Visit& visit) {
  for (std::size_t call = 0; call < history.size(); ++call) {
    visit(invoked[call], history.invoked[call]);
    if (history.status[call] != Status::unanswered) visit(returned[call], history.returned[call]);
  }
}

}  // namespace

std::optional<LogInstant> parse_fractional(std::string_view text) {
  const Timestamp time = is_decimal(text) ? read_timestamp(text) : Timestamp();
  if (time.whole < 0) return std::nullopt;
  return (time.whole * billionths_a_unit + time.billionths) | fractional_bit;
}

std::optional<LogInstant> parse_date_time(std::string_view text) {
  constexpr std::size_t fraction_digits = 24;
  const std::optional<DateTime> time = read_date_time(text);
  if (!time || time->leap_second || time->fraction.size() > fraction_digits) return std::nullopt;
  // Two halves of twelve digits, since each fits a machine word.
  std::uint64_t halves[2] = {0, 0};
  for (std::size_t at = 0; at < fraction_digits; ++at) {
    halves[at / 12] =
        halves[at / 12] * 10 + (at < time->fraction.size() ? time->fraction[at] - '0' : 0);
  }
  const auto whole = static_cast<std::uint64_t>(time->seconds + seconds_from_year_minus_one);
  const LogInstant fraction = LogInstant{halves[0]} * 1'000'000'000'000 + halves[1];
  return (whole * ticks_a_second + fraction) | LogInstant{1} << 127;
}

std::optional<std::string> fit_instants(const Column<LogInstant>& invoked,
                                        const Column<LogInstant>& returned, History& history) {
  const bool fractions =
      std::ranges::any_of(invoked, is_fractional) || std::ranges::any_of(returned, is_fractional);
  const auto each = [&](const auto& visit) {
    for_each_instant(invoked, returned, history, [&](LogInstant instant, Instant& written) {
      visit(fractions ? in_billionths(instant) : instant, written);
    });
  };
  LogInstant least = ~LogInstant{0};
  LogInstant most = 0;
  each([&](LogInstant instant, Instant& written) {
    least = std::min(least, instant);
    most = std::max(most, instant);
    written = static_cast<Instant>(instant);
  });
  const std::string scaled = fractions ? "in billionths of the log's unit" : "";
  if (most <= max_ess_integer) return fractions ? std::optional(scaled) : std::nullopt;

  const LogInstant unit = is_date_time(most) ? ticks_a_nanosecond : 1;
  bool exact = (most - least) / unit <= max_ess_integer;
  each([&](LogInstant instant, Instant& written) {
    const LogInstant count = (instant - least) / unit;
    exact = exact && count * unit == instant - least;
    written = static_cast<Instant>(count);
  });
  if (exact && is_date_time(most)) return "nanoseconds since the log's first instant";
  if (exact)
    return fmt::format("{}{}less {}, the log's first instant", scaled, fractions ? ", " : "",
                       least);

  Column<LogInstant> sorted;
  each([&](LogInstant instant, Instant&) { sorted.push_back(instant); });
  std::sort(sorted.begin(), sorted.end());
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  each([&](LogInstant instant, Instant& written) {
    written = std::lower_bound(sorted.begin(), sorted.end(), instant) - sorted.begin();
  });
  return "the rank of each instant among those of the log";
}

void scale_instants(const Column<LogInstant>& invoked, const Column<LogInstant>& returned,
                    std::optional<double> skew, History& history) {
  TimeScale scale;
  for_each_instant(invoked, returned, history,
                   [&](LogInstant instant, Instant&) { scale.include(timestamp_of(instant)); });
  for_each_instant(invoked, returned, history, [&](LogInstant instant, Instant& written) {
    written = scale.instant(timestamp_of(instant));
  });
  scale.set_clock(history, skew);
}

}  // namespace plumbline::importing
