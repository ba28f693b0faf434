// Abridges texts without losing what matters in them, and cites calls.

#include "explain/words.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <plumbline/detail/as_value.hpp>

#include "value/spelling.hpp"

namespace plumbline::explaining {
namespace {

constexpr std::size_t mention_bytes = 90;

/// The bytes from `begin` to `end`, each moved back to the start of its character.
std::string_view characters(std::string_view text, std::size_t begin, std::size_t end) {
  begin = character_start(text, begin);
  return text.substr(begin, character_start(text, end) - begin);
}

/// Where a text shows what was seen, which may itself be abridged.
std::size_t place_of(const Difference& difference, std::string_view text) {
  std::string_view seen = difference.seen;
  if (seen.ends_with("...")) seen.remove_suffix(3);
  if (const std::size_t gap = seen.rfind("..."); gap != std::string_view::npos) {
    seen.remove_prefix(gap + 3);
  }
  const std::size_t answer = text.find(" -> ");
  const std::string key = difference.part.substr(difference.part.rfind(' ') + 1);
  for (const std::string& words : {fmt::format("{} {}", key, seen), std::string(seen)}) {
    const std::size_t place = text.find(words, answer != std::string_view::npos ? answer : 0);
    if (place != std::string_view::npos) return place + words.size() / 2;
  }
  return std::string_view::npos;
}

}  // namespace

std::string abridged(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  return fmt::format("{}...{}", characters(text, 0, most / 2 - 1),
                     characters(text, text.size() - most / 2 + 2, text.size()));
}

std::string abridged_around(std::string_view text, std::size_t place, std::size_t most) {
  if (text.size() <= most || place + most / 4 >= text.size()) return abridged(text, most);
  if (place < 2 * most / 3) return fmt::format("{}...", characters(text, 0, most - 3));
  return fmt::format("{}...{}...", characters(text, 0, most / 3),
                     characters(text, place - most / 4, place + most / 4));
}

std::string abridged_among(std::string_view text, std::span<const std::string> others,
                           std::span<const Difference> differences, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  for (const Difference& difference : differences) {
    const std::size_t place = place_of(difference, text);
    if (place != std::string_view::npos) return abridged_around(text, place, most);
  }
  std::size_t place = 0;
  for (const std::string& other : others) {
    if (other != text) place = std::max(place, common_prefix(text, other));
  }
  return place < most / 3 ? abridged(text, most) : abridged_around(text, place, most);
}

std::size_t common_prefix(std::string_view a, std::string_view b) {
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

std::string client_name(const History& history, ValueId client) {
  return typed::words_of(history.values.value(client));
}

CitedCall cite(const BoundModel& model, Entry entry) {
  const History& history = model.history();
  const bool answered = entry.role != Role::open;
  return {.call = entry.call,
          .role = entry.role,
          .place = history.place(entry.call),
          .client = client_name(history, history.client[entry.call]),
          .description = model.describe(entry.call, answered),
          .invoked = history.invoked[entry.call],
          .returned = answered ? history.returned[entry.call] : never};
}

std::string mention(const BoundModel& model, CallId call) {
  return mention(model, entry_of(model.history(), call));
}

std::string mention(const BoundModel& model, Entry entry, std::span<const Difference> differences) {
  std::string words = model.describe(entry.call, entry.role != Role::open);
  std::ranges::replace(words, '`', '\'');
  return fmt::format("`{}` ({})", abridged_among(words, {}, differences, mention_bytes),
                     model.history().place(entry.call));
}

}  // namespace plumbline::explaining
