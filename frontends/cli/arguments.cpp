// Converts the words that follow flags into counts, seconds and sizes.

#include <cctype>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "numbers/decimal.hpp"
#include "verb.hpp"

namespace plumbline::cli {
namespace {

/// Reads a positive number from the front of `text`, and leaves the rest there.
std::optional<double> take_positive(std::string_view& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || !std::isfinite(number) || number <= 0) return std::nullopt;
  text = {end, text.end()};
  return number;
}

/// The bytes in one `K`, `mb` or `GiB`.
std::optional<double> size_unit(std::string_view suffix) {
  std::string unit(suffix);
  for (char& letter : unit) letter = std::toupper(static_cast<unsigned char>(letter));
  if (unit.empty() || unit == "B") return 1;
  const std::size_t power = std::string_view("KMGT").find(unit.front());
  const std::string rest = unit.substr(1);
  if (power == std::string_view::npos || (!rest.empty() && rest != "B" && rest != "IB")) return {};
  return std::pow(1024.0, power + 1);
}

}  // namespace

Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void refuse_usage(const std::string& detail) { throw Refusal("usage", detail); }

Arguments::Words Arguments::words(std::string_view flag) const {
  const auto found = given_.find(flag);
  return found == given_.end() ? Words() : found->second;
}

std::optional<std::string> Arguments::text(std::string_view flag) const {
  if (!has(flag)) return std::nullopt;
  return words(flag).back();
}

std::optional<std::uint64_t> Arguments::count(std::string_view flag, std::uint64_t least,
                                              std::uint64_t most) const {
  const auto word = text(flag);
  if (!word) return std::nullopt;
  const auto number = whole_number<std::uint64_t>(*word);
  if (!number || *number < least || *number > most) {
    refuse_usage(
        fmt::format("{} takes a whole number from {} to {}, not `{}`", flag, least, most, *word));
  }
  return number;
}

std::optional<double> Arguments::seconds(std::string_view flag) const {
  const auto word = text(flag);
  if (!word) return std::nullopt;
  std::string_view rest = *word;
  const auto number = take_positive(rest);
  if (!number || !rest.empty()) {
    refuse_usage(fmt::format("{} takes a positive number of seconds, such as 30 or 0.5, not `{}`",
                             flag, *word));
  }
  return number;
}

std::optional<std::size_t> Arguments::bytes(std::string_view flag) const {
  const auto word = text(flag);
  if (!word) return std::nullopt;
  std::string_view rest = *word;
  const double number = take_positive(rest).value_or(0);
  const double size = number * size_unit(rest).value_or(0);
  if (size < 1 || size >= 0x1p63) {
    refuse_usage(fmt::format("{} takes a size such as 512M or 4G, not `{}`", flag, *word));
  }
  return static_cast<std::size_t>(size);
}

void Arguments::forbid_together(std::string_view flag, std::string_view other) const {
  if (has(flag) && has(other)) refuse_usage(fmt::format("give {} or {}, not both", flag, other));
}

}  // namespace plumbline::cli
