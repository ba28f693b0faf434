// Reads a trace file on the shared piece reader, and feeds its states to a monitor in order.

#include <algorithm>
#include <deque>

#include <fmt/format.h>

#include <plumbline/ltl/text.hpp>

#include "io/json_outline.hpp"
#include "text/parser.hpp"
#include "trace/row_parser.hpp"

namespace plumbline::ltl {
namespace {

/// A monitor, and what a report or a refusal needs to know of the states that it has read.
class TraceMonitor {
 public:
  explicit TraceMonitor(const RowFormula& formula)
      : monitor_(formula.term), width_(formula.expressions->fields().size()) {}

  [[nodiscard]] bool decided() const {
    return monitor_.states() > 0 && is_definite(monitor_.validity());
  }

  /// Reads the rows of the piece that lies at `start`.
  void take(const ParsedRows& piece, Position start) {
    std::span<Row> rows = piece.rows;
    if (!rows.empty() && start.byte + rows[0].offset < unread_byte_) rows = rows.subspan(1);
    for (Row& row : rows) row.line += start.line;
    const std::uint64_t before = monitor_.states();
    try {
      monitor_.read(rows.data(), sizeof(Row), rows.size(), &last_row_);
    } catch (const StateFault& fault) {
      note_latest(piece.text, rows.first(monitor_.states() - before));
      const bool earlier = fault.in_previous_state();
      refuse(fault.code(), (earlier ? previous_ : latest_).line, fault.what(), earlier ? 2 : 1);
    }
    note_latest(piece.text, rows.first(monitor_.states() - before));
    if (decided()) return;
    if (piece.fault) refuse_malformed(piece, start);
    if (rows.empty()) return;
    unread_byte_ = start.byte + rows.back().offset + 1;
    if (monitor_.compares()) keep_row(rows.back());
  }

  /// The state at fault lies `back` before the first one that is unread.
  [[noreturn]] void refuse(const std::string& code, std::size_t line, const std::string& fault,
                           std::uint64_t back = 0) const {
    throw Refusal(code,
                  fmt::format("line {} (step {}): {}", line, monitor_.states() - back, fault));
  }

  [[nodiscard]] Report report() const {
    Report report{monitor_.evaluation()};
    const std::uint64_t states = monitor_.states();
    if (states == 0 || is_true(monitor_.validity())) return report;
    report.failure = {.step = states - 1, .line = latest_.line, .state = shown(latest_)};
    if (states > 1) report.failure->previous = shown(previous_);
    return report;
  }

 private:
  struct Seen {
    std::string text;
    std::uint64_t line = 0;
  };

  /// A state with a repeated key that the formula does not read can be shown only as its text.
  static Value shown(const Seen& state) {
    try {
      return parse_json(state.text);
    } catch (const Refusal&) {
      return state.text;
    }
  }

  /// A state that lacks its closing bracket shows that only on a later line, so both are named.
  [[noreturn]] void refuse_malformed(const ParsedRows& piece, Position start) const {
    const auto line_of = [&](const char* at) { return start.after({piece.text.data(), at}).line; };
    const std::size_t line = line_of(piece.fault->at());
    const std::size_t first = piece.faulty_state != nullptr ? line_of(piece.faulty_state) : line;
    refuse("ltl.trace", first,
           piece.fault->what() + (line > first ? fmt::format(" (on line {})", line) : ""));
  }

  /// Remembers the last two of the states that were read.
  void note_latest(std::string_view text, std::span<const Row> read) {
    for (const Row& row : read.last(std::min<std::size_t>(read.size(), 2))) {
      std::swap(previous_, latest_);
      latest_.text = text.substr(0, json_value_end(text, row.offset)).substr(row.offset);
      latest_.line = row.line;
    }
  }

  void keep_row(const Row& row) {
    kept_.clear();
    last_fields_.clear();
    for (std::size_t i = 0; i < width_; ++i) {
      last_fields_.push_back(kept_.emplace_back(row.fields[i]).get());
    }
    last_row_.fields = last_fields_.data();
  }

  TermMonitor monitor_;
  std::size_t width_;
  std::size_t unread_byte_ = 0;  ///< a state that starts before this has been read
  Seen previous_;
  Seen latest_;
  std::deque<KeptDatum> kept_;
  std::vector<Datum> last_fields_;
  Row last_row_;
};

class MonitoredParser final : public RowParser {
 public:
  MonitoredParser(const Expressions& expressions, bool in_array, TraceMonitor& monitor)
      : RowParser(expressions, in_array), monitor_(monitor) {}

  void commit(const PieceStart& start) override { monitor_.take(parsed_, start.position); }
  [[nodiscard]] bool wants_more() const override { return !monitor_.decided(); }

 private:
  TraceMonitor& monitor_;
};

/// Passes over white space, and returns what follows; that is empty only at the end.
std::string_view next_text(Source& source) {
  do {
    source.skip(skip_json_space(source.ahead(), 0));
  } while (source.ahead().empty() && source.look_further());
  return source.ahead();
}

}  // namespace

Report check_trace(std::string_view formula, const std::string& path) {
  const RowFormula parsed = parse_over_rows(formula);
  const Expressions& expressions = *parsed.expressions;
  TraceMonitor monitor(parsed);
  InputFile file(path);
  Watch watch({});
  // A row takes room for every field, so a formula with many gets fewer rows at a time.
  Source source(file, watch, Source::Pace::as_it_arrives,
                Source::usual_piece_bytes / (1 + expressions.fields().size() / 16));
  const bool in_array = next_text(source).starts_with('[');
  source.skip(in_array ? 1 : 0);
  const std::string_view first = next_text(source);
  SeriesEnd end;
  if (in_array && first.starts_with(']')) {
    source.skip(1);
    end.rest.assign(next_text(source));
    end.position = source.start();
    end.closed = true;
  } else {
    try {
      end = read_pieces(source, first.starts_with('{') ? json_signature(first) : "", [&] {
        return std::make_unique<MonitoredParser>(expressions, in_array, monitor);
      });
    } catch (const Refusal& refusal) {
      if (refusal.code() != "history.too-large") throw;
      throw Refusal("ltl.trace", refusal.what());
    }
  }
  if (monitor.decided() || !in_array) return monitor.report();
  const std::string_view rest = end.rest.view();
  const std::size_t blanks = skip_json_space(rest, 0);
  if (end.closed && blanks == rest.size()) return monitor.report();
  monitor.refuse("ltl.trace", end.position.after(rest.substr(0, blanks)).line,
                 end.closed ? "text follows the array of states; if each line is a state that is "
                              "an array, put them all in one array"
                            : "the array of states is not closed; was the file cut short?");
}

}  // namespace plumbline::ltl
