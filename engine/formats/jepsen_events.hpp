#pragma once

// Jepsen events, as the parsers of every spelling hand them on, one piece of a file at a time.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <plumbline/detail/value_pool.hpp>

#include "history/marks.hpp"
#include "io/piece_values.hpp"
#include "io/pieces.hpp"
#include "jepsen_inner_calls.hpp"
#include "timestamp.hpp"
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

/// What an invocation's field `nil-means` says about its value, which is nil.
enum class NilMeans : std::uint8_t { unsaid, nil, unknown };

/// Keywords are held as strings, except within the value.
struct Event {
  Timestamp time;
  ValueId process = absent;
  ValueId operation = absent;  ///< `absent` if the event has no `f`
  ValueId key = absent;
  ValueId node = absent;
  /// An array of two items may turn out to be `[key value]`, so it is not interned as one.
  ValueId value = null_id;
  ValueId second = absent;       ///< if set, the value is `[value second]`
  std::uint32_t line = 0;        ///< from 0, within the piece
  ValueId other_field = absent;  ///< the name of a field that may have been meant as the value
  std::uint16_t file = 0;        ///< among those that are joined
  EventType type = EventType::stray;
  Mark error = Mark::none;
  NilMeans nil_means = NilMeans::unsaid;
  bool has_value = true;    ///< false for a map with no such field
  bool may_run_on = false;  ///< whether its line of text may end in the middle of an error

  void set_array(ValuePool& values, std::span<const ValueId> items) {
    if (items.size() == 2) {
      value = items[0];
      second = items[1];
    } else {
      value = values.intern_items(Value::Type::array, items);
    }
  }
};

/// The fields of an event, as bits. Only those up to `key_field` are refused if they are repeated.
enum EventField : std::uint16_t {
  other_field = 0,
  process_field = 1,
  type_field = 2,
  f_field = 4,
  value_field = 8,
  key_field = 16,
  time_field = 32,
  index_field = 64,
  error_field = 128,
  nil_means_field = 256,
  node_field = 512,
};
inline constexpr unsigned single_fields = 2 * key_field - 1;

inline EventField event_field_named(std::string_view name) {
  if (is_spelled(name, "process")) return process_field;
  if (is_spelled(name, "type")) return type_field;
  if (is_spelled(name, "f")) return f_field;
  if (is_spelled(name, "value")) return value_field;
  if (is_spelled(name, "time")) return time_field;
  if (is_spelled(name, "index")) return index_field;
  if (is_spelled(name, "key")) return key_field;
  if (is_spelled(name, "error")) return error_field;
  if (is_spelled(name, "node")) return node_field;
  return is_spelled(name, "nil-means") ? nil_means_field : other_field;
}

/// Completes an event that had these fields. Throws BadText if it lacks one that it needs.
inline void finish_event(Event& event, unsigned fields, const char* at) {
  if ((fields & type_field) == 0) throw BadText(at, "this is not a Jepsen event: it has no `type`");
  if ((fields & process_field) == 0) throw BadText(at, "the event has no `process`");
  event.has_value = (fields & value_field) != 0;
}

inline bool is_nemesis(const ValuePool& values, ValueId process) {
  return process < small_integers && values.text(process) == "nemesis";
}

/// Whether harnesses use this name for an argument or a result.
bool is_name_of_a_value(std::string_view field);
/// Remembers an unknown field of an event that has shown no value so far.
void note_other_field(Event& event, ValuePool& values, std::string_view name);
/// Which of Maelstrom's definite errors this is, given as it stands in EDN, JSON or a text column.
Mark definite_error(std::string_view text);
/// Reads the name that the field `nil-means` holds.
NilMeans nil_meaning(std::string_view name, const char* at);

[[noreturn, gnu::noinline]] inline void refuse_event_type(const char* at,
                                                          std::string_view spelling) {
  throw BadText(at, "the type of an event is invoke, ok, fail or info, not " + excerpt(spelling));
}

struct EventBatch {
  PieceValues values;
  std::vector<Event> events;
  InnerCalls inner;  ///< only JepsenCalls uses it

  void clear() {
    values.clear();
    events.clear();
  }
};

using EventSink = PieceSink<EventBatch>;

std::unique_ptr<PieceParser> make_json_event_parser(bool in_array, EventSink sink);
/// `closer` is the bracket that ends the series, or zero.
std::unique_ptr<PieceParser> make_edn_event_parser(char closer, EventSink sink);

/// Whether events stand behind the prefix of Jepsen's logger, among other lines, or bare.
enum class TextStyle : std::uint8_t { log, bare };
/// Nothing if no whole line of `text` is an event.
std::optional<TextStyle> text_style_of(std::string_view text);
std::unique_ptr<PieceParser> make_text_event_parser(TextStyle style, EventSink sink);

}  // namespace plumbline
