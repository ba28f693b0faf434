// Parses Jepsen events that are EDN forms.

#include "edn_event_parser.hpp"

namespace plumbline {
namespace {

/// Events as maps, tagged records or vectors.
class FormEventParser final : public EdnEventParser {
 public:
  FormEventParser(char closer, EventSink sink) : EdnEventParser(std::move(sink)), closer_(closer) {}

  Parsed parse(Piece& piece) override {
    const std::string_view text = piece.text.view();
    batch_.clear();
    edn_.reset(text, piece.last);
    const char* start = text.data();
    try {
      while (edn_.more()) {
        start = edn_.at();
        if (closer_ != 0 && *start == closer_) return {std::size_t(start + 1 - text.data()), true};
        add(read_event(), piece, start);
        start = edn_.at();
      }
      return {text.size()};
    } catch (const Unfinished&) {
      if (!piece.last) return {std::size_t(start - text.data())};
    } catch (const BadText&) {
      // A token that the end of the file has cut short is no fault of its own.
      if (!piece.last || edn_.at() != text.data() + text.size() || text.ends_with('}')) throw;
    }
    throw BadText(start, "the event that starts here is cut off or lacks a closing bracket");
  }

 private:
  Event read_event() {
    const char* start = edn_.at();
    if (*start == '#') edn_.token();
    if (edn_.take('{')) return read_map(start);
    if (edn_.take('[')) return read_positional(']');
    if (edn_.take('(')) return read_positional(')');
    const std::string_view found = edn_.token();
    throw BadText(start, excerpt(found.empty() ? std::string_view(edn_.at(), 1) : found) +
                             " stands where an event should");
  }

  Event read_positional(char closer) {
    Event event = read_leading_columns();
    if (edn_.peek() != closer) read_value(event);
    if (edn_.peek() != closer) read_error(event);
    while (!edn_.take(closer)) edn_.read(nullptr, 1);
    return event;
  }

  [[gnu::flatten]] Event read_map(const char* start) {
    Event event;
    unsigned seen = 0;
    while (!edn_.take('}')) {
      const char* key = edn_.at();
      EventField field = take_usual_key();
      if (field == other_field && *key == ':') {
        field = event_field_named(edn_.token().substr(1));
      } else if (field == other_field) {
        edn_.read(nullptr, 1);
      }
      const std::string_view name(key, edn_.at());
      if ((seen & field & single_fields) != 0) refuse_repeated_key(start, name);
      seen |= field;
      switch (field) {
        case process_field:
          event.process = edn_.read_name(batch_.values);
          break;
        case type_field:
          event.type = read_type();
          break;
        case f_field:
          event.operation = edn_.read_name(batch_.values);
          break;
        case value_field:
          read_value(event);
          break;
        case key_field:
          event.key = edn_.read_name(batch_.values);
          break;
        case time_field:
          read_time(event);
          break;
        case error_field:
          read_error(event);
          break;
        case node_field:
          event.node = edn_.read_name(batch_.values);
          break;
        case nil_means_field:
          event.nil_means = nil_meaning(batch_.values.text(edn_.read_name(batch_.values)), start);
          break;
        default:
          if (field == other_field && (seen & value_field) == 0 && *key == ':') {
            note_other_field(event, batch_.values, name.substr(1));
          }
          edn_.read(nullptr, 1);
      }
    }
    finish_event(event, seen, start);
    return event;
  }

  EventField take_usual_key() {
    if (edn_.take_word(":process")) return process_field;
    if (edn_.take_word(":type")) return type_field;
    if (edn_.take_word(":value")) return value_field;
    if (edn_.take_word(":time")) return time_field;
    return edn_.take_word(":index") ? index_field : other_field;
  }

  void read_time(Event& event) {
    std::uint64_t whole = 0;
    if (edn_.take_whole(whole, 1)) {
      event.time = {static_cast<std::int64_t>(whole)};
    } else {
      event.time = read_other_time();
    }
  }

  /// A long or fractional number, or a date in a string, with or without `#inst`.
  [[gnu::noinline]] Timestamp read_other_time() {
    const char* start = edn_.at();
    edn_.read(nullptr, 1);
    std::string_view text(start, edn_.at());
    if (text.ends_with('"') || text.ends_with('N') || text.ends_with('M')) text.remove_suffix(1);
    return read_timestamp(text.substr(text.find('"') + 1));
  }

  [[gnu::noinline]] void read_error(Event& event) {
    edn_.peek();
    const char* start = edn_.at();
    edn_.read(nullptr, 1);
    event.error = definite_error({start, edn_.at()});
  }

  char closer_;
};

}  // namespace

std::unique_ptr<PieceParser> make_edn_event_parser(char closer, EventSink sink) {
  return std::make_unique<FormEventParser>(closer, std::move(sink));
}

}  // namespace plumbline
