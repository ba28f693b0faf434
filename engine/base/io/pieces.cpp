#include "io/pieces.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <plumbline/refusal.hpp>

namespace plumbline {
namespace {

constexpr std::size_t no_boundary = 0;
/// How far a piece grows in search of a boundary, in usual sizes.
constexpr std::size_t most_pieces_joined = 16;
constexpr std::chrono::milliseconds longest_burst{250};
/// A live source is read so far ahead, since committing a piece may take as long as a check does.
constexpr int most_pieces_ahead = 96;
/// A piece is cut by looking at this much of its end, so that any thread can read the rest.
constexpr std::size_t tail_bytes = 2048;
/// Each takes up to half a MiB.
constexpr int most_pieces_in_flight = 128;

std::size_t last_line_starting_with(std::string_view text, std::string_view signature) {
  constexpr std::size_t nowhere = std::string_view::npos;
  // A search forwards is much the faster, and many files are one line.
  if (text.find('\n') == nowhere) return no_boundary;
  for (std::size_t end = text.size(); (end = text.substr(0, end).rfind('\n')) != nowhere;) {
    if (signature.empty()) return end + 1;
    const std::size_t start = text.find_first_not_of(" \t,", end + 1);
    if (start != std::string_view::npos && text.substr(start).starts_with(signature)) return start;
  }
  return no_boundary;
}

std::size_t last_after_closing_bracket(std::string_view text, std::string_view signature) {
  for (std::size_t start = text.size();
       (start = text.substr(0, start).rfind(signature[0])) != std::string_view::npos;) {
    if (!text.substr(start).starts_with(signature)) continue;
    const std::size_t before = text.substr(0, start).find_last_not_of(" \t\r\n,");
    if (before == std::string_view::npos) break;
    if (text[before] == '}' || text[before] == ']') return start;
  }
  return no_boundary;
}

/// Where one of the last elements of `text` probably starts.
std::size_t guess_boundary(std::string_view text, std::string_view signature) {
  const std::size_t line = last_line_starting_with(text, signature);
  return line != no_boundary || signature.empty() ? line
                                                  : last_after_closing_bracket(text, signature);
}

/// A piece on its way from the file to the result.
struct PieceInFlight {
  Piece piece;
  Source::Gap gap;
  std::unique_ptr<PieceParser> parser;
  Parsed parsed;
  std::size_t line_breaks = 0;  ///< in the parsed bytes
  std::optional<BadText> fault;
  /// Whether it starts at a guessed boundary. If not, parsing it alone is most likely wasted.
  bool promising = true;
  bool accepted = false;  ///< whether its own parser was committed

  void parse() {
    fault.reset();
    piece.lines = LineCounter(piece.text.view());
    try {
      parsed = parser->parse(piece);
      line_breaks = piece.lines.breaks_before(piece.text.data() + parsed.bytes);
    } catch (const BadText& bad) {
      fault = bad;
    }
    parser->prepare();
  }
};

class SeriesReader {
 public:
  SeriesReader(Source& source, std::string_view signature,
               const std::function<std::unique_ptr<PieceParser>()>& make_parser)
      : source_(source),
        signature_(signature),
        make_parser_(make_parser),
        end_{.position = source.start()},
        charge_(source.watch().memory()) {}

  /// The first pieces are read on the calling thread, so a small file never wakes the pool.
  SeriesEnd read() {
    if (source_.live()) return read_as_it_arrives();
    const bool small = source_.size() <= 4 * source_.piece_bytes();
    for (int count = 0; small && count < 6; ++count) {
      PieceInFlight* next = cut();
      if (next == nullptr) break;
      parse(*next);
      commit(*next);
      complete(*next);
    }
    if (!cut_last_ && wanted_) tbb::this_task_arena::isolate([&] { run_pipeline(); });
    return std::move(end_);
  }

 private:
  SeriesEnd read_as_it_arrives() {
    while (!cut_last_ && wanted_) {
      const bool last_burst = source_.stopping();
      burst_ends_ = std::chrono::steady_clock::now() + longest_burst;
      tbb::this_task_arena::isolate([&] { run_pipeline(); });
      // A long element is otherwise parsed again only once its text has doubled.
      if (std::exchange(retry_bytes_, 0) > 0 && wanted_ && !cut_last_) join_to_leftover(Piece());
      if (last_burst) break;
      if (!cut_last_ && wanted_ && source_.between_bursts) source_.between_bursts();
    }
    end_.stopped = source_.stopping();
    return std::move(end_);
  }

  void run_pipeline() {
    using tbb::filter_mode;
    const auto cut_stage = [&](tbb::flow_control& flow) {
      PieceInFlight* next = cut();
      if (next == nullptr) flow.stop();
      return next;
    };
    const auto parse_stage = [&](PieceInFlight* next) {
      parse(*next);
      return next;
    };
    const auto commit_stage = [&](PieceInFlight* next) {
      commit(*next);
      return next;
    };
    const auto complete_stage = [&](PieceInFlight* next) { complete(*next); };
    // Cancelling the caller's task group must not end the pipeline as if the file had ended.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    const bool ahead = source_.live() && source_.watch().memory().has_room(std::size_t{256} << 20);
    tbb::parallel_pipeline(
        ahead ? most_pieces_ahead
              : std::min(2 * tbb::this_task_arena::max_concurrency() + 4, most_pieces_in_flight),
        tbb::make_filter<void, PieceInFlight*>(filter_mode::serial_in_order, cut_stage) &
            tbb::make_filter<PieceInFlight*, PieceInFlight*>(filter_mode::parallel, parse_stage) &
            tbb::make_filter<PieceInFlight*, PieceInFlight*>(filter_mode::serial_in_order,
                                                             commit_stage) &
            tbb::make_filter<PieceInFlight*, void>(filter_mode::parallel, complete_stage),
        context);
  }

  [[nodiscard]] std::unique_ptr<PieceInFlight> make_piece() const {
    auto made = std::make_unique<PieceInFlight>();
    made->parser = make_parser_();
    return made;
  }

  PieceInFlight& borrow() {
    const std::lock_guard lock(idle_mutex_);
    if (idle_.empty()) idle_.push_back(all_.emplace_back(make_piece()).get());
    PieceInFlight& borrowed = *idle_.back();
    idle_.pop_back();
    return borrowed;
  }

  PieceInFlight* cut() {
    if (cut_last_ || !wanted_) return nullptr;
    if (source_.live()) return cut_what_arrived();
    PieceInFlight& next = borrow();
    PaddedText& text = next.piece.text;
    text.resize(0);
    next.promising = std::exchange(at_boundary_, false);
    const std::size_t longest = (next.promising ? most_pieces_joined : 1) * source_.piece_bytes();
    for (std::size_t size = source_.piece_bytes(); size <= longest; size *= 2) {
      next.gap = source_.take_with_gap(text, size, tail_bytes);
      if (source_.exhausted()) break;
      const std::size_t boundary = find_boundary(next);
      if (boundary == no_boundary) continue;
      source_.put_back(text.view().substr(boundary));
      text.resize(boundary);
      at_boundary_ = true;
      break;
    }
    next.piece.last = cut_last_ = source_.exhausted();
    return &next;
  }

  /// Null once the burst is over. When the pipe rests, nothing is held back for the next piece.
  PieceInFlight* cut_what_arrived() {
    if (std::chrono::steady_clock::now() >= burst_ends_) return nullptr;
    PieceInFlight& next = borrow();
    PaddedText& text = next.piece.text;
    text.resize(0);
    const bool flowing = source_.take(text, source_.piece_bytes());
    if (!flowing) burst_ends_ = {};
    cut_last_ = source_.exhausted();
    next.piece.last = cut_last_ && !source_.stopping();
    next.promising = at_boundary_;
    if (text.size() > 0) at_boundary_ = text.view().ends_with('\n');
    const std::size_t boundary =
        flowing && !cut_last_ && !at_boundary_ ? find_boundary(next) : no_boundary;
    if (boundary != no_boundary) {
      source_.put_back(text.view().substr(boundary));
      text.resize(boundary);
      at_boundary_ = true;
    }
    return &next;
  }

  /// Goes from the surest sign to the weakest, and leaves no gap unless it finds one in the tail.
  std::size_t find_boundary(PieceInFlight& next) {
    const std::string_view text = next.piece.text.view();
    const std::size_t tail = text.size() - std::min(text.size(), tail_bytes);
    // The gap lies before the tail, unless the file has ended.
    std::size_t boundary = guess_boundary(text.substr(tail), signature_);
    if (boundary != no_boundary) return tail + boundary;
    source_.fill(next.piece.text, next.gap);
    boundary = guess_boundary(text, signature_);
    return boundary != no_boundary ? boundary : guess_boundary(text, signature_.substr(0, 1));
  }

  void parse(PieceInFlight& next) const {
    source_.fill(next.piece.text, next.gap);
    if (next.promising) next.parse();
  }

  void commit(PieceInFlight& next) {
    next.accepted = wanted_ && !end_.closed && leftover_.size() == 0 && next.promising;
    if (next.accepted) {
      accept(next);
    } else if (wanted_ && end_.closed) {
      keep_rest(next.piece.text.view());
    } else if (wanted_) {
      join_to_leftover(next.piece);
    }
  }

  void complete(PieceInFlight& next) {
    if (next.accepted) next.parser->complete();
    const std::lock_guard lock(idle_mutex_);
    idle_.push_back(&next);
  }

  /// Parses only once the text has doubled, so that a long element takes linear time. One parser
  /// does all of this, since each keeps buffers as large as the longest text that it has met.
  void join_to_leftover(const Piece& piece) {
    // Two copies of the text, its values, and the growing list of a collection's items.
    constexpr std::size_t bytes_a_byte = 12;
    leftover_.append(piece.text.view());
    if (!charge_.set(bytes_a_byte * leftover_.size())) throw Interrupted(Limit::memory);
    if (leftover_.size() < retry_bytes_ && !piece.last) return;
    if (!joined_) joined_ = make_piece();
    joined_->piece.text = std::exchange(leftover_, PaddedText());
    joined_->piece.last = piece.last;
    joined_->parse();
    accept(*joined_);
    joined_->parser->complete();
    if (joined_->piece.text.size() > most_pieces_joined * Source::usual_piece_bytes)
      joined_.reset();
    charge_.set(leftover_.size());
  }

  void accept(PieceInFlight& next) {
    const std::string_view text = next.piece.text.view();
    const bool first_of_many = end_.position.byte == source_.start().byte && !next.piece.last;
    const auto whole = static_cast<double>(source_.size());
    next.parser->commit({end_.position, first_of_many ? whole / text.size() : 0});
    wanted_ = next.parser->wants_more();
    if (!wanted_) return;
    if (next.fault) {
      refuse_text(end_.position.after({text.data(), next.fault->at()}), next.fault->what());
    }
    end_.position.line += next.line_breaks;
    end_.position.byte += next.parsed.bytes;
    end_.closed = next.parsed.closed;

    const std::string_view unused = text.substr(next.parsed.bytes);
    if (end_.closed) return keep_rest(unused);
    if (unused.size() > max_element_bytes) refuse_length("an event, operation or line");
    leftover_.assign(unused);
    retry_bytes_ = next.parsed.bytes > 0 ? 0 : std::min(2 * unused.size(), max_element_bytes + 1);
  }

  void keep_rest(std::string_view text) {
    end_.rest.append(text);
    if (end_.rest.size() > max_element_bytes) refuse_length("the text after the closing bracket");
  }

  [[noreturn]] void refuse_length(std::string_view what) const {
    throw Refusal("history.too-large",
                  fmt::format("line {}: {} is longer than the limit of {} MiB; is a quote or a "
                              "bracket missing?",
                              end_.position.line, what, max_element_bytes >> 20));
  }

  // Only the cutting stage changes these.
  Source& source_;
  std::string_view signature_;
  const std::function<std::unique_ptr<PieceParser>()>& make_parser_;
  bool cut_last_ = false;
  bool at_boundary_ = true;
  std::chrono::steady_clock::time_point burst_ends_;

  // Only the committing stage uses these.
  SeriesEnd end_;
  PaddedText leftover_;
  std::unique_ptr<PieceInFlight> joined_;
  std::size_t retry_bytes_ = 0;
  MemoryCharge charge_;

  std::atomic<bool> wanted_ = true;
  std::mutex idle_mutex_;
  std::vector<std::unique_ptr<PieceInFlight>> all_;
  std::vector<PieceInFlight*> idle_;
};

}  // namespace

SeriesEnd read_pieces(Source& source, const std::string& signature,
                      const std::function<std::unique_ptr<PieceParser>()>& make_parser) {
  return SeriesReader(source, signature, make_parser).read();
}

void refuse_text(Position position, const std::string& fault) {
  throw Refusal("history.malformed",
                fmt::format("line {} (byte {}): {}", position.line, position.byte + 1, fault));
}

}  // namespace plumbline
