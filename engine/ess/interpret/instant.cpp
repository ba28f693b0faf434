#include <chrono>
#include <cstdint>
#include <string>

#include <fmt/core.h>

#include "interpret/number.hpp"
#include "interpret/values.hpp"

namespace plumbline::ess {
namespace {

/// Whether `text` has a digit wherever `pattern` has `0`, and is the same elsewhere.
bool has_shape(std::string_view text, std::string_view pattern) {
  if (text.size() != pattern.size()) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool digit = text[i] >= '0' && text[i] <= '9';
    if (pattern[i] == '0' ? !digit : text[i] != pattern[i]) return false;
  }
  return true;
}

int two_digits(std::string_view text, std::size_t at) {
  return (text[at] - '0') * 10 + (text[at + 1] - '0');
}

/// `Z` or `+01:30` as seconds ahead of UTC.
std::optional<int> parse_zone(std::string_view zone) {
  if (zone == "Z" || zone == "z") return 0;
  if (!has_shape(zone, "+00:00") && !has_shape(zone, "-00:00")) return std::nullopt;
  if (two_digits(zone, 1) > 23 || two_digits(zone, 4) > 59) return std::nullopt;
  return (two_digits(zone, 1) * 3600 + two_digits(zone, 4) * 60) * (zone[0] == '-' ? -1 : 1);
}

}  // namespace

std::optional<Value> parse_instant(std::string_view text) {
  using namespace std::chrono;
  if (text.size() < 20 || !has_shape(text.substr(0, 10), "0000-00-00") ||
      (text[10] != 'T' && text[10] != 't') || !has_shape(text.substr(11, 8), "00:00:00")) {
    return std::nullopt;
  }
  const year_month_day date = year(two_digits(text, 0) * 100 + two_digits(text, 2)) /
                              two_digits(text, 5) / two_digits(text, 8);
  const int hour = two_digits(text, 11);
  const int minute = two_digits(text, 14);
  const int second = two_digits(text, 17);
  const std::size_t zone_at = text[19] == '.' ? text.find_first_not_of("0123456789", 20) : 19;
  if (!date.ok() || hour > 23 || minute > 59 || second > 60 || zone_at > text.size()) {
    return std::nullopt;
  }
  const std::optional<int> zone = parse_zone(text.substr(zone_at));
  if (!zone) return std::nullopt;
  const std::int64_t whole = std::int64_t{sys_days(date).time_since_epoch().count()} * 86400 +
                             hour * 3600 + minute * 60 + second - *zone;
  if (zone_at == 19) return whole;
  const auto fraction = parse_number(std::string("0").append(text.substr(19, zone_at - 19)));
  if (!fraction) return std::nullopt;
  return add(whole, *fraction);
}

std::string format_instant(const Value& seconds) {
  namespace chrono = std::chrono;
  const Value whole = round_down(seconds);
  const chrono::sys_seconds instant{chrono::seconds(whole.integer())};
  const auto day = chrono::floor<chrono::days>(instant);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss time(instant - day);
  const std::string fraction = add(seconds, negate(whole)).text();
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     time.hours().count(), time.minutes().count(), time.seconds().count(),
                     fraction.empty() ? "" : fraction.substr(1));
}

}  // namespace plumbline::ess
