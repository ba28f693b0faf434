#include "edn_event_parser.hpp"

namespace plumbline {
namespace {

/// Events as maps, tagged records or vectors.
class FormEventParser final : public EdnEventParser {
 public:
  FormEventParser(char closer, EventCommit commit)
      : EdnEventParser(std::move(commit)), closer_(closer) {}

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
    while (!edn_.take(closer)) edn_.read(nullptr, 1);
    return event;
  }

  [[gnu::flatten]] Event read_map(const char* start) {
    Event event;
    unsigned seen = 0;
    while (!edn_.take('}')) {
      EventField field = other_field;
      if (*edn_.at() == ':') {
        const std::string_view name = edn_.token();
        field = event_field_named(name.substr(1));
        if ((seen & field) != 0) refuse_repeated_key(start, name);
        seen |= field;
      } else {
        edn_.read(nullptr, 1);
      }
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
        case other_field:
          edn_.read(nullptr, 1);
      }
    }
    if (const char* missing = missing_event_field(seen)) throw BadText(start, missing);
    return event;
  }

  char closer_;
};

}  // namespace

std::unique_ptr<PieceParser> make_edn_event_parser(char closer, EventCommit commit) {
  return std::make_unique<FormEventParser>(closer, std::move(commit));
}

}  // namespace plumbline
