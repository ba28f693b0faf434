#include "explain/words.hpp"

#include <fmt/core.h>

namespace plumbline::explaining {

std::string abridged(std::string_view text, std::size_t most) {
  if (text.size() <= most) return std::string(text);
  const auto boundary = [&](std::size_t at) {
    while (at > 0 && (static_cast<unsigned char>(text[at]) & 0xC0) == 0x80) --at;
    return at;
  };
  return fmt::format("{}...{}", text.substr(0, boundary(most / 2 - 1)),
                     text.substr(boundary(text.size() - most / 2 + 2)));
}

std::string client_name(const History& history, ValueId client) {
  const Value name = history.values.value(client);
  return name.is(Value::Type::string) ? name.text() : to_edn(name);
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
