#pragma once

// Parses a long series of elements (events, operations, lines) on all cores, a piece at a time.
//
// Where a piece ends is a guess, since a string or a nested value can look like a boundary. It is
// checked by induction. The first piece starts at a boundary. If a piece starts at one and its
// parser uses all of it as whole elements, the next starts at one too. If some is left over, what
// was made of the next piece is discarded, errors included, and the leftover is parsed together
// with it. So a wrong guess costs time and never changes a result.

#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/source.hpp"

namespace plumbline {

/// Counts the line breaks before places that are asked for in ascending order.
class LineCounter {
 public:
  explicit LineCounter(std::string_view text = "")
      : end_(text.data() + text.size()), next_(find_from(text.data())) {}

  std::size_t breaks_before(const char* place) {
    for (; next_ < place; next_ = find_from(next_ + 1)) ++breaks_;
    return breaks_;
  }

 private:
  [[nodiscard]] const char* find_from(const char* at) const {
    const void* found = std::memchr(at, '\n', end_ - at);
    return found != nullptr ? static_cast<const char*>(found) : end_;
  }

  const char* end_;
  const char* next_;
  std::size_t breaks_ = 0;
};

struct Piece {
  PaddedText text;
  bool last = false;  ///< of the file
  LineCounter lines;
};

struct Parsed {
  std::size_t bytes = 0;  ///< used as whole elements, with what separates them
  bool closed = false;    ///< whether those bytes end with the bracket around the series
};

/// Where a piece lies.
struct PieceStart {
  Position position;
  /// For the first of several pieces, the length of the file over its own; otherwise 0.
  double scale = 0;
};

/// Holds what it made of one piece. Several parse at once, but they commit one at a time, in order.
/// So commit() should leave all that it can to prepare() and complete().
class PieceParser {
 public:
  PieceParser() = default;
  PieceParser(const PieceParser&) = delete;
  PieceParser& operator=(const PieceParser&) = delete;
  virtual ~PieceParser() = default;

  /// Forgets the previous piece, and reads whole elements from the start of this one.
  /// Throws BadText for a fault that no further text could mend, which in the last
  /// piece includes an unfinished element.
  virtual Parsed parse(Piece& piece) = 0;
  /// Follows each parse(), even one that threw.
  virtual void prepare() {}
  /// Adds the elements that were read, up to any fault, to the result. An exception ends the
  /// reading and reaches the caller of read_pieces().
  virtual void commit(const PieceStart& start) = 0;
  /// Follows commit(), while other pieces are parsed and committed, unless the reading fails.
  virtual void complete() {}
  /// Is asked after each commit(). If not, the reading ends, and no later fault is reported.
  [[nodiscard]] virtual bool wants_more() const { return true; }
};

/// What becomes of the batch that a parser makes of each piece. The members are as in PieceParser.
template <class Batch>
struct PieceSink {
  std::function<void(Batch&)> prepare = [](Batch& /*batch*/) {};
  std::function<void(Batch&, const PieceStart&)> commit;
  std::function<void(Batch&)> complete = [](Batch& /*batch*/) {};
};

struct SeriesEnd {
  bool closed = false;
  Position position;     ///< just after the closing bracket, or at the end of the file
  bool stopped = false;  ///< by Source::stop, before the end of the text
  PaddedText rest;       ///< the text after the closing bracket
};

/// Reads the series that starts `source`. Most elements are expected to begin with `signature`,
/// which is empty if they are lines. Throws Refusal for the first fault in the order of the file.
SeriesEnd read_pieces(Source& source, const std::string& signature,
                      const std::function<std::unique_ptr<PieceParser>()>& make_parser);

/// Throws Refusal (`history.malformed`).
[[noreturn]] void refuse_text(Position position, const std::string& fault);

}  // namespace plumbline
