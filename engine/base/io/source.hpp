#pragma once

// The text that the piece reader cuts up.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include <plumbline/detail/watch.hpp>
#include <plumbline/files.hpp>

#include "value/scanning.hpp"

namespace plumbline {

/// The most bytes in one event, operation or log line, and in the text before or after them.
inline constexpr std::size_t max_element_bytes = std::size_t{64} << 20;

/// A place in a file.
struct Position {
  std::size_t line = 1;
  std::size_t byte = 0;

  /// The place that `text` leads to from here.
  [[nodiscard]] Position after(std::string_view text) const;
};

/// Text from a file or from memory, with as much look-ahead as is asked for.
/// Unless it is live(), what it gives depends on the text alone, not on how a pipe delivers it.
class Source {
 public:
  /// Small enough that a piece and its index stay in a core's own cache.
  static constexpr std::size_t usual_piece_bytes = std::size_t{128} << 10;

  /// Whether to wait until a pipe has filled a piece, or to hand on its text as it arrives.
  enum class Pace : std::uint8_t { whole_pieces, as_it_arrives };

  Source(InputFile& file, Watch& watch, Pace pace = Pace::whole_pieces,
         std::size_t piece_bytes = usual_piece_bytes);
  Source(std::string_view text, Watch& watch, std::size_t piece_bytes = usual_piece_bytes);

  /// The next bytes, followed by a zero.
  [[nodiscard]] std::string_view ahead() const { return ahead_.view().substr(taken_); }
  /// Makes ahead() longer, unless it holds all that is left or `max_element_bytes`.
  /// Throws Interrupted if that would pass the memory limit.
  bool look_further();
  /// Whether ahead() holds all that is left.
  [[nodiscard]] bool sees_end() const { return ended_; }
  /// Passes over the start of ahead(), before any of it has been taken.
  void skip(std::size_t bytes);
  /// Where skip() has led.
  [[nodiscard]] Position start() const { return start_; }

  /// Whether this is a pipe that is read as it arrives. Where a member would wait for the bytes
  /// that it wants, it then returns once some have come: at once if it wants a piece or less, and
  /// otherwise when the pipe rests.
  [[nodiscard]] bool live() const { return live_; }

  /// A live source is read in bursts of about a quarter of a second, which also end when the pipe
  /// rests. This is called after each, when all that has been taken is committed.
  std::function<void()> between_bursts;
  /// Once this is set, a live source gets one more burst, and any unfinished element is left
  /// unread.
  const std::atomic<bool>* stop = nullptr;
  [[nodiscard]] bool stopping() const { return stop != nullptr && *stop; }

  /// Moves text to the end of `piece` until that holds `size` bytes or none is left. A live source
  /// gives what has arrived, and returns false if it waited for more in vain.
  bool take(PaddedText& piece, std::size_t size);
  /// Bytes of a piece that are still in the file.
  struct Gap {
    std::size_t start = 0;  ///< in the piece
    std::size_t bytes = 0;
    std::size_t offset = 0;  ///< in the file
  };
  /// As take(), but may leave a gap before the last `tail` bytes, for another thread to fill.
  [[nodiscard]] Gap take_with_gap(PaddedText& piece, std::size_t size, std::size_t tail);
  /// Leaves the gap empty. It is safe from many threads, beside any other member.
  void fill(PaddedText& piece, Gap& gap) const;
  /// Returns the end of what was last taken.
  void put_back(std::string_view text);
  [[nodiscard]] bool exhausted() const { return ended_ && ahead().empty(); }

  /// The length of the whole text; 0 if that is unknown.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t piece_bytes() const { return piece_bytes_; }
  [[nodiscard]] Watch& watch() const { return watch_; }

 private:
  void read_head();
  void read_more(PaddedText& into, std::size_t bytes, bool may_give_none = false);

  InputFile* file_ = nullptr;
  std::string_view memory_;
  Watch& watch_;
  std::size_t size_;
  std::size_t piece_bytes_ = usual_piece_bytes;
  bool live_ = false;
  PaddedText ahead_;
  MemoryCharge charge_{watch_.memory()};  ///< for what look_further() has read
  std::size_t taken_ = 0;                 ///< of `ahead_`
  bool ended_ = false;
  Position start_;
};

}  // namespace plumbline
