// Recognises how a Jepsen history is spelled, and reads it.

#include <algorithm>

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "edn.hpp"
#include "io/json_outline.hpp"
#include "jepsen_calls.hpp"
#include "jepsen_timed.hpp"
#include "readers.hpp"

namespace plumbline {
namespace {

struct JepsenLayout {
  enum class Notation : std::uint8_t { edn, json, text };
  Notation notation = Notation::text;
  char closer = 0;        ///< of the brackets around all events, if there are any
  std::size_t first = 0;  ///< the offset of the first event
  std::string signature;
};

bool starts_positional_event(EdnReader edn) {
  if (!edn.take('[') && !edn.take('(')) return false;
  edn.peek();
  if (edn.token().empty() || edn.peek() != ':') return false;
  return event_type_named(edn.token().substr(1)).has_value();
}

/// Throws Unfinished if `text` is too short to tell.
JepsenLayout jepsen_layout_of(std::string_view text, bool whole) {
  using Notation = JepsenLayout::Notation;
  EdnReader edn;
  edn.reset(text, whole);
  JepsenLayout layout{Notation::edn};
  const char opener = edn.peek();
  if ((opener == '[' || opener == '(') && !starts_positional_event(edn)) {
    edn.take(opener);
    layout.closer = opener == '[' ? ']' : ')';
  }
  const char first = edn.peek();
  const char* start = edn.at();
  layout.first = start - text.data();
  if (first == layout.closer && first != 0) return layout;
  if (first == '[' || first == '(') {
    layout.signature = first;
    return layout;
  }
  if (first == '#') edn.token();
  if (!edn.take('{')) return {};
  if (edn.peek() == '"' && first == '{' && layout.closer != ')') {
    layout.notation = Notation::json;
    layout.signature = json_signature(text.substr(layout.first));
  } else {
    edn.token();
    layout.signature.assign(start, std::min<std::size_t>(edn.at() - start, 256));
  }
  return layout;
}

JepsenLayout jepsen_layout_of(Source& source) {
  while (true) {
    try {
      return jepsen_layout_of(source.ahead(), source.sees_end());
    } catch (const Unfinished&) {
      // The parser of forms will say where the text ends.
      if (!source.look_further()) return {JepsenLayout::Notation::edn, 0, 0, "{"};
    } catch (const BadText&) {
      return {};
    }
  }
}

void read_text_events(Source& source, const EventSink& sink) {
  std::optional<TextStyle> style = text_style_of(source.ahead());
  while (!style && source.look_further()) style = text_style_of(source.ahead());
  if (!style) {
    source.skip(skip_json_space(source.ahead(), 0));
    const std::string_view line = source.ahead().substr(0, source.ahead().find_first_of("\r\n"));
    refuse_for_no_events(fmt::format(
        "line {}: {} does not start a history, and no log line {}holds an event",
        source.start().line, excerpt(line), source.sees_end() ? "" : "near the start "));
  }
  read_pieces(source, "", [&] { return make_text_event_parser(*style, sink); });
}

void require_closed(const SeriesEnd& end, char closer) {
  if (!end.closed) {
    refuse_text(end.position, fmt::format("the file is cut off before its closing `{}`", closer));
  }
  EdnReader edn;
  const std::string_view rest = end.rest.view();
  edn.reset(rest, true);
  const char* fault = rest.data();
  try {
    if (!edn.more()) return;
    fault = edn.at();
  } catch (const Unfinished&) {
    fault = edn.at();
  } catch (const BadText& bad) {
    fault = bad.at();
  }
  refuse_text(end.position.after({rest.data(), fault}),
              fmt::format("text follows the closing `{}`; a file holds one history", closer));
}

void read_events_into(TimedEvents& events, Source& source) {
  read_events(source, {.commit = [&](const EventBatch& batch, const PieceStart& start) {
                events.add(batch, start);
              }});
}

void require_order_by_time(const ReadOptions& options) {
  if (options.order != Order::file) return;
  throw Refusal("history.order",
                "joined files and a clock skew need the order of time, not --order file");
}

}  // namespace

void read_events(Source& source, const EventSink& sink) {
  const JepsenLayout layout = jepsen_layout_of(source);
  if (layout.notation == JepsenLayout::Notation::text) return read_text_events(source, sink);
  source.skip(layout.first);
  const SeriesEnd end = read_pieces(source, layout.signature, [&] {
    return layout.notation == JepsenLayout::Notation::json
               ? make_json_event_parser(layout.closer != 0, sink)
               : make_edn_event_parser(layout.closer, sink);
  });
  if (layout.closer != 0 && !end.stopped) require_closed(end, layout.closer);
}

History read_jepsen_history(Source& source, const ReadOptions& options) {
  if (options.order != Order::time && !options.clock_skew) {
    JepsenCalls calls(options, source.watch());
    read_events(source, calls.sink());
    return calls.finish();
  }
  require_order_by_time(options);
  TimedEvents events(source.watch());
  read_events_into(events, source);
  return events.finish(options);
}

History read_joined_jepsen(std::span<const std::string> paths, const ReadOptions& options,
                           Watch& watch) {
  require_order_by_time(options);
  TimedEvents events(watch);
  for_each_source(paths, watch, [&](const std::string& path, Source& source) {
    events.begin_file(path);
    read_events_into(events, source);
  });
  return events.finish(options);
}

}  // namespace plumbline
