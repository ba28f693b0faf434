#pragma once

// What the parsers of every Jepsen spelling make of a piece.

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <plumbline/detail/value_pool.hpp>

#include "io/piece_values.hpp"
#include "io/pieces.hpp"
#include "value/spelling.hpp"

namespace plumbline {

enum class EventType : std::uint8_t {
  invoke,
  ok,
  fail,
  info,
  stray,  ///< a line of history.txt that is no event
};
inline constexpr std::array<std::string_view, 4> event_type_names = {"invoke", "ok", "fail",
                                                                     "info"};

inline std::optional<EventType> event_type_named(std::string_view name) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < event_type_names.size(); ++i) {
    if (is_spelled(name, event_type_names[i])) return static_cast<EventType>(i);
  }
  return std::nullopt;
}

/// Keywords are held as strings, except within the value.
struct Event {
  ValueId process = absent;
  ValueId operation = absent;
  ValueId key = absent;
  /// An array of two items may turn out to be `[key value]`, so it is not interned as one.
  ValueId value = null_id;
  ValueId second = absent;  ///< if set, the value is `[value second]`
  std::uint32_t line = 0;   ///< from 0, within the piece
  EventType type = EventType::stray;

  void set_array(ValuePool& values, std::span<const ValueId> items) {
    if (items.size() == 2) {
      value = items[0];
      second = items[1];
    } else {
      value = values.intern_items(Value::Type::array, items);
    }
  }
};

/// The fields of an event that count, as bits.
enum EventField : std::uint8_t {
  other_field = 0,
  process_field = 1,
  type_field = 2,
  f_field = 4,
  value_field = 8,
  key_field = 16,
};

inline EventField event_field_named(std::string_view name) {
  if (is_spelled(name, "process")) return process_field;
  if (is_spelled(name, "type")) return type_field;
  if (is_spelled(name, "f")) return f_field;
  if (is_spelled(name, "value")) return value_field;
  return is_spelled(name, "key") ? key_field : other_field;
}

/// What is wrong with an event that has these fields; nullptr if nothing is.
inline const char* missing_event_field(unsigned fields) {
  if ((fields & type_field) == 0) return "this is not a Jepsen event: it has no `type`";
  if ((fields & process_field) == 0) return "the event has no `process`";
  return (fields & f_field) == 0 ? "the event has no `f`, the name of its operation" : nullptr;
}

[[noreturn, gnu::noinline]] inline void refuse_event_type(const char* at,
                                                          std::string_view spelling) {
  throw BadText(at, "the type of an event is invoke, ok, fail or info, not " + excerpt(spelling));
}

struct EventBatch {
  PieceValues values;
  std::vector<Event> events;

  void clear() {
    values.clear();
    events.clear();
  }
};

using EventCommit = std::function<void(const EventBatch&, const PieceStart&)>;

std::unique_ptr<PieceParser> make_json_event_parser(bool in_array, EventCommit commit);
/// `closer` is the bracket that ends the series, or zero.
std::unique_ptr<PieceParser> make_edn_event_parser(char closer, EventCommit commit);

/// Whether events stand behind the prefix of Jepsen's logger, among other lines, or bare.
enum class TextStyle : std::uint8_t { log, bare };
/// Nothing if no whole line of `text` is an event.
std::optional<TextStyle> text_style_of(std::string_view text);
std::unique_ptr<PieceParser> make_text_event_parser(TextStyle style, EventCommit commit);

}  // namespace plumbline
