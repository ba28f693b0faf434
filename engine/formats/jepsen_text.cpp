// Parses Jepsen events that are columns of text: history.txt, and the log of a test run.

#include <algorithm>
#include <cctype>

#include "edn_event_parser.hpp"

namespace plumbline {
namespace {

/// Takes the first line off `text`. A carriage return ends one too.
std::string_view take_text_line(std::string_view& text) {
  constexpr std::size_t stride = 256;  // so that a file with no line feed takes linear time
  std::size_t end = 0;
  for (bool found = false; !found && end < text.size();) {
    const std::string_view part = text.substr(end, stride);
    const std::string_view to_feed = part.substr(0, part.find('\n'));
    const std::size_t length = std::min(to_feed.size(), to_feed.find('\r'));
    found = length < part.size();
    end += length;
  }
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return line;
}

std::string_view without_indent(std::string_view line) {
  while (!line.empty() && (line[0] == ' ' || line[0] == '\t')) line.remove_prefix(1);
  return line;
}

std::string_view take_column(std::string_view& line) {
  std::size_t end = 0;
  while (end < line.size() && line[end] != ' ' && line[end] != '\t') ++end;
  const std::string_view column = line.substr(0, end);
  line = without_indent(line.substr(end));
  return column;
}

/// What the logger of events wrote on this line, if it did.
std::optional<std::string_view> logged_message(std::string_view line) {
  for (const std::string_view logger : {"jepsen.util", "jepsen.print"}) {
    const std::size_t at = line.find(logger);
    if (at == std::string_view::npos) continue;
    std::string_view message = line.substr(at + logger.size());
    if (message.starts_with(':')) message.remove_prefix(1);
    if (message.starts_with(" - ")) message.remove_prefix(2);
    if (message.starts_with(' ') || message.starts_with('\t')) return without_indent(message);
  }
  return std::nullopt;
}

enum class Likeness : std::uint8_t {
  none,
  number,         ///< a line of only digits, which may be the start of an event that is cut off
  damaged_event,  ///< a number and then most of a type
  event,
};

Likeness likeness_of(std::string_view columns) {
  // Most lines are a number, a tab and one of two types. The text is padded, so it may be overrun.
  std::uint64_t number = 0;
  if (const char* end = columns.empty() ? nullptr : scan_digits(columns.data(), number);
      end != nullptr && end < columns.end()) {
    const std::string_view rest(end, columns.end());
    if (rest.starts_with("\t:invoke\t") || rest.starts_with("\t:ok\t")) return Likeness::event;
  }
  const std::string_view process = take_column(columns);
  const std::string_view type = take_column(columns);
  if (type.starts_with(':') && event_type_named(type.substr(1))) return Likeness::event;
  if (process.empty() || !std::ranges::all_of(process, is_decimal_digit)) return Likeness::none;
  if (type.empty()) return Likeness::number;
  const bool cut = type[0] == ':' && columns.empty() &&
                   std::ranges::any_of(event_type_names, [&](std::string_view name) {
                     return name.starts_with(type.substr(1));
                   });
  const bool misspelled = (type[0] == ':' || event_type_named(type)) && columns.starts_with(':');
  return cut || misspelled ? Likeness::damaged_event : Likeness::none;
}

/// The logger of events also logs prose, in which the second word may happen to be `:ok`.
Likeness likeness_of_message(std::string_view message) {
  const bool named = !message.empty() && std::isalpha(static_cast<unsigned char>(message[0])) != 0;
  const Likeness likeness = likeness_of(message);
  if (!named || likeness != Likeness::event) return likeness;
  take_column(message);
  take_column(message);
  return message.starts_with(':') ? likeness : Likeness::none;
}

bool is_logged_event(std::string_view line) {
  const std::optional<std::string_view> message = logged_message(line);
  return message && likeness_of_message(*message) == Likeness::event;
}

class TextEventParser final : public EdnEventParser {
 public:
  TextEventParser(TextStyle style, EventSink sink)
      : EdnEventParser(std::move(sink)), style_(style) {}

  Parsed parse(Piece& piece) override {
    std::string_view text = piece.text.view();
    if (!piece.last) text = text.substr(0, text.find_last_of("\r\n") + 1);
    const Parsed parsed{text.size()};
    batch_.clear();
    while (!text.empty()) read_line(without_indent(take_text_line(text)), piece);
    return parsed;
  }

 private:
  void read_line(std::string_view line, Piece& piece) {
    const bool ends_file = line.end() == piece.text.view().end();
    const auto is_event = [&](Likeness likeness) {
      return likeness > Likeness::number || (likeness == Likeness::number && ends_file);
    };
    if (style_ == TextStyle::log) {
      const std::optional<std::string_view> message = logged_message(line);
      if (message && is_event(likeness_of_message(*message))) {
        add(read_columns(*message, ends_file), piece, line.data());
      }
    } else if (line.empty() || line[0] == ';') {
      return;
    } else if (is_event(likeness_of(line))) {
      add(read_columns(line, ends_file), piece, line.data());
    } else if (is_logged_event(line)) {
      throw BadText(line.data(), "events with and without a log prefix are mixed; keep one kind");
    } else {
      add(Event(), piece, line.data());
    }
  }

  [[gnu::flatten]] Event read_columns(std::string_view columns, bool ends_file) {
    edn_.reset(columns, true);
    try {
      Event event = read_leading_columns();
      edn_.peek();
      if (event.type == EventType::invoke || event.type == EventType::ok) {
        read_value(event);
        require_end_of_value(columns);
        event.may_run_on = !without_indent(rest_of(columns)).empty();
      } else {
        event.may_run_on = true;
        read_remark(event, columns, ends_file);
      }
      return event;
    } catch (const Unfinished&) {
      throw BadText(columns.data(),
                    "the event is cut off: its line needs a process, a type, a function and a "
                    "whole value");
    }
  }

  [[nodiscard]] std::string_view rest_of(std::string_view columns) const {
    return columns.substr(edn_.at() - columns.data());
  }

  /// Where tabs part the columns, more text before the next one means that the value is not EDN.
  void require_end_of_value(std::string_view columns) {
    const std::string_view rest = rest_of(columns);
    if (rest.empty() ||
        columns.substr(0, columns.size() - rest.size()).find('\t') == std::string_view::npos)
      return;
    const std::string_view more = without_indent(rest.substr(0, rest.find_first_of("\t;")));
    if (!more.empty()) throw BadText(more.data(), excerpt(more) + " follows the event's value");
  }

  /// The value of `fail` or `info` may be any text. A nemesis's is then kept as a string, and a
  /// client's is taken as nil. Only at the end of the file does an unfinished one show a cut.
  [[gnu::noinline]] void read_remark(Event& event, std::string_view columns, bool ends_file) {
    const std::string_view rest = rest_of(columns);
    try {
      read_value(event);
      require_end_of_value(columns);
      event.error = definite_error(without_indent(rest_of(columns)));
      return;
    } catch (const Unfinished&) {
      if (ends_file) throw;
    } catch (const BadText&) {
      event.second = absent;
    }
    event.value = event.process < small_integers ? batch_.values.intern_string(rest) : null_id;
  }

  TextStyle style_;
};

}  // namespace

/// A log of a failed test repeats events without the prefix, so one prefixed event decides.
std::optional<TextStyle> text_style_of(std::string_view text) {
  const bool names_logger = text.find("jepsen.") != std::string_view::npos;
  std::optional<TextStyle> style;
  while (!text.empty() && (names_logger || !style)) {
    const std::string_view line = without_indent(take_text_line(text));
    if (likeness_of(line) == Likeness::event) {
      style = TextStyle::bare;
    } else if (is_logged_event(line)) {
      return TextStyle::log;
    }
  }
  return style;
}

std::unique_ptr<PieceParser> make_text_event_parser(TextStyle style, EventSink sink) {
  return std::make_unique<TextEventParser>(style, std::move(sink));
}

}  // namespace plumbline
