#include "import/instants.hpp"

#include <algorithm>

#include "ess_scalars.hpp"
#include "numbers/date_time.hpp"

namespace plumbline::importing {
namespace {

constexpr LogInstant ticks_a_nanosecond = 1'000'000'000'000'000;
constexpr LogInstant ticks_a_second = ticks_a_nanosecond * 1'000'000'000;

/// Calls `visit` with each instant that the document will hold, and its place there.
template <class Visit>
void for_each_instant(const Column<LogInstant>& invoked, const Column<LogInstant>& returned,
                      History& history, const Visit& visit) {
  for (std::size_t call = 0; call < history.size(); ++call) {
    visit(invoked[call], history.invoked[call]);
    if (history.status[call] == Status::ok) visit(returned[call], history.returned[call]);
  }
}

}  // namespace

std::optional<LogInstant> parse_date_time(std::string_view text) {
  constexpr std::size_t fraction_digits = 24;
  constexpr std::int64_t seconds_from_year_minus_one = std::int64_t{719'893} * 86'400;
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
  const auto each = [&](const auto& visit) { for_each_instant(invoked, returned, history, visit); };
  LogInstant least = ~LogInstant{0};
  LogInstant most = 0;
  each([&](LogInstant instant, Instant& written) {
    least = std::min(least, instant);
    most = std::max(most, instant);
    written = static_cast<Instant>(instant);
  });
  if (most <= max_ess_integer) return std::nullopt;

  const LogInstant unit = is_date_time(most) ? ticks_a_nanosecond : 1;
  bool exact = (most - least) / unit <= max_ess_integer;
  each([&](LogInstant instant, Instant& written) {
    const LogInstant count = (instant - least) / unit;
    exact = exact && count * unit == instant - least;
    written = static_cast<Instant>(count);
  });
  if (exact && is_date_time(most)) return "nanoseconds since the log's first instant";
  if (exact)
    return "less " + std::to_string(static_cast<std::uint64_t>(least)) +
           ", the log's first instant";

  Column<LogInstant> sorted;
  each([&](LogInstant instant, Instant&) { sorted.push_back(instant); });
  std::sort(sorted.begin(), sorted.end());
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  each([&](LogInstant instant, Instant& written) {
    written = std::lower_bound(sorted.begin(), sorted.end(), instant) - sorted.begin();
  });
  return "the rank of each instant among those of the log";
}

}  // namespace plumbline::importing
