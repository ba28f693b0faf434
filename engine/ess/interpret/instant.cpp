#include <chrono>
#include <cstdint>
#include <string>

#include <fmt/format.h>

#include "interpret/values.hpp"
#include "numbers/arithmetic.hpp"
#include "numbers/date_time.hpp"

namespace plumbline::ess {

std::optional<Value> parse_instant(std::string_view text) {
  const std::optional<DateTime> time = read_date_time(text);
  const bool zone_lacks_colon = time && time->zone.size() == 5;
  if (!time || time->separator == ' ' || zone_lacks_colon) return std::nullopt;
  if (time->fraction.empty()) return time->seconds;
  const auto fraction = parse_number(std::string("0.").append(time->fraction));
  if (!fraction) return std::nullopt;
  return add(time->seconds, *fraction);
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
