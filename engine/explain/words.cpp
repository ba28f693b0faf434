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

CitedCall cite(const BoundModel& model, Entry entry) {
  const History& history = model.history();
  const bool answered = entry.role != Role::open;
  const Value client = history.values.value(history.client[entry.call]);
  return {.call = entry.call,
          .role = entry.role,
          .place = history.place(entry.call),
          .client = client.is(Value::Type::string) ? client.text() : to_edn(client),
          .description = model.describe(entry.call, answered),
          .invoked = history.invoked[entry.call],
          .returned = answered ? history.returned[entry.call] : never};
}

std::string mention(const BoundModel& model, CallId call) {
  return fmt::format("`{}` ({})", abridged(model.describe(call, true)),
                     model.history().place(call));
}

}  // namespace plumbline::explaining
