#include "numbers/date_time.hpp"

#include <algorithm>
#include <chrono>

#include "numbers/decimal.hpp"

namespace plumbline {
namespace {

/// In the shape, `0` stands for any digit and `?` for any byte.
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

}  // namespace

std::optional<DateTime> read_date_time(std::string_view text) {
  constexpr std::string_view shape = "0000-00-00?00:00:00";
  if (!has_shape(text.substr(0, shape.size()), shape) ||
      (text[10] != 'T' && text[10] != 't' && text[10] != ' ')) {
    return std::nullopt;
  }
  std::string_view zone = text.substr(shape.size());
  std::string_view fraction;
  if (zone.starts_with('.')) {
    fraction = {zone.begin() + 1, std::find_if_not(zone.begin() + 1, zone.end(), is_decimal_digit)};
    if (fraction.empty()) return std::nullopt;
    zone.remove_prefix(1 + fraction.size());
  }
  const auto date = std::chrono::year(two_digits(text, 0) * 100 + two_digits(text, 2)) /
                    two_digits(text, 5) / two_digits(text, 8);
  const std::optional<int> east = zone_offset(zone);
  const int hour = two_digits(text, 11);
  const int minute = two_digits(text, 14);
  const int second = two_digits(text, 17);
  if (!east || !date.ok() || hour > 23 || minute > 59 || second > 60) return std::nullopt;
  const std::int64_t day = std::chrono::sys_days(date).time_since_epoch().count();
  return DateTime{.seconds = ((day * 24 + hour) * 60 + minute - *east) * 60 + second,
                  .fraction = fraction,
                  .separator = text[10],
                  .zone = zone,
                  .leap_second = second == 60};
}

}  // namespace plumbline
