#include "import/instants.hpp"

#include <algorithm>
#include <chrono>

#include "ess_scalars.hpp"
#include "value/spelling.hpp"

namespace plumbline::importing {
namespace {

constexpr LogInstant ticks_a_nanosecond = 1'000'000'000'000'000;
constexpr LogInstant ticks_a_second = ticks_a_nanosecond * 1'000'000'000;

bool has_shape(std::string_view text, std::string_view shape) {
  return std::equal(text.begin(), text.end(), shape.begin(), shape.end(), [](char c, char wanted) {
    return wanted == '0' ? is_decimal_digit(c) : wanted == '?' || c == wanted;
  });
}

int two_digits(std::string_view text, std::size_t at) {
  return (text[at] - '0') * 10 + (text[at + 1] - '0');
}

/// In minutes east of UTC.
std::optional<int> zone_offset(std::string_view zone) {
  if (zone == "Z" || zone == "z") return 0;
  if (!zone.starts_with('+') && !zone.starts_with('-')) return std::nullopt;
  if (!has_shape(zone, "?00:00") && !has_shape(zone, "?0000")) return std::nullopt;
  const int hours = two_digits(zone, 1);
  const int minutes = two_digits(zone, zone.size() - 2);
  if (hours > 23 || minutes > 59) return std::nullopt;
  return (zone[0] == '-' ? -1 : 1) * (hours * 60 + minutes);
}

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
  constexpr std::string_view shape = "0000-00-00?00:00:00";
  if (text.size() <= shape.size() || !has_shape(text.substr(0, shape.size()), shape) ||
      (text[10] != 'T' && text[10] != 't' && text[10] != ' ')) {
    return std::nullopt;
  }
  std::size_t at = shape.size();
  LogInstant fraction = 0;
  if (text[at] == '.') {
    // Two halves of twelve digits, since each fits a machine word.
    std::uint64_t halves[2] = {0, 0};
    const std::size_t first = ++at;
    for (std::size_t digit = 0; digit < 24; ++digit) {
      const bool written = at < text.size() && is_decimal_digit(text[at]);
      halves[digit / 12] = halves[digit / 12] * 10 + (written ? text[at++] - '0' : 0);
    }
    if (at == first) return std::nullopt;
    fraction = LogInstant{halves[0]} * 1'000'000'000'000 + halves[1];
  }
  using namespace std::chrono;
  const year_month_day date = year(two_digits(text, 0) * 100 + two_digits(text, 2)) /
                              two_digits(text, 5) / two_digits(text, 8);
  const std::optional<int> east = zone_offset(text.substr(at));
  const int hour = two_digits(text, 11);
  const int minute = two_digits(text, 14);
  const int second = two_digits(text, 17);
  if (!east || !date.ok() || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  const std::int64_t day = (sys_days(date) - sys_days(year(-1) / 1 / 1)).count();
  const auto whole =
      static_cast<std::uint64_t>(((day * 24 + hour) * 60 + minute - *east) * 60 + second);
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
