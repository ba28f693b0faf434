// Abridges texts and cites calls.

#include "explain/words.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <plumbline/detail/as_value.hpp>

#include "value/spelling.hpp"

namespace plumbline::explaining {

std::string abridged(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  return fmt::format("{}...{}", text.substr(0, character_start(text, most / 2 - 1)),
                     text.substr(character_start(text, text.size() - most / 2 + 2)));
}

std::string around(std::string_view text, std::size_t place) {
  const std::size_t begin = character_start(text, place - std::min<std::size_t>(place, 10));
  const std::size_t end = character_start(text, place + 16);
  return fmt::format("`{}{}{}`", begin > 0 ? "..." : "", text.substr(begin, end - begin),
                     end < text.size() ? "..." : "");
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
  return fmt::format("`{}` ({})", abridged(model.describe(call, true)),
                     model.history().place(call));
}

}  // namespace plumbline::explaining
