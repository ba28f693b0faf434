#pragma once

// A reader of EDN, the notation in which Jepsen saves its histories.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/piece_values.hpp"
#include "value/scanning.hpp"

namespace plumbline {

/// Reads EDN forms, and what else Clojure prints, into a ValuePool. Members throw BadText for a
/// fault, and Unfinished where the text ends inside a form.
///
/// A list is read as an array. A tagged form, a ratio, a character and the like become symbols.
/// Forms that are equal in Clojure get one id, however an instant, a UUID or a map is spelled.
class EdnReader {
 public:
  /// `text` is padded, or a line of text that is. Unless it is `whole`, it may end inside a token
  /// or a comment, which then count as unfinished.
  void reset(std::string_view text, bool whole) {
    at_ = text.data();
    end_ = at_ + text.size();
    whole_ = whole;
    items_.clear();
  }
  [[nodiscard]] const char* at() const { return at_; }

  /// Passes over white space, commas, comments, metadata and `#_` forms. Returns whether anything
  /// follows.
  bool more(int depth = 0) {
    while (kind(*at_) == Kind::space && at_ < end_) ++at_;
    if (*at_ == ';' || *at_ == '#' || *at_ == '^') [[unlikely]]
      skip_ignored(depth);
    return at_ < end_;
  }
  /// The first byte of what follows.
  char peek(int depth = 0) {
    if (!more(depth)) throw Unfinished();
    return *at_;
  }
  /// Consumes `byte` if that is what follows.
  bool take(char byte, int depth = 0) {
    const bool found = peek(depth) == byte;
    at_ += found ? 1 : 0;
    return found;
  }
  /// Consumes `word` if that is the token at hand. For a constant word this takes a few loads,
  /// where token() goes byte by byte.
  [[gnu::always_inline]] bool take_word(std::string_view word) {
    const char* end = at_ + word.size();
    if (!is_spelled({at_, end}, word) || kind(*end) == Kind::token || end >= end_) return false;
    at_ = end;
    return true;
  }
  /// Consumes the bytes up to the next space, bracket, quote or comment.
  std::string_view token() {
    const char* start = at_;
    const char* end = start;
    while (kind(*end) == Kind::token) ++end;
    at_ = end;
    if (end == end_ && !whole_) throw Unfinished();
    return {start, end};
  }

  /// Reads a plain integer of up to 15 digits, if that comes next.
  bool take_whole(std::uint64_t& whole, int depth) {
    peek(depth);
    const char* end = scan_digits(at_, whole);
    if (end == nullptr || kind(*end) == Kind::token || end == end_) return false;
    at_ = end;
    return true;
  }
  /// Reads one form, and interns it unless `pool` is null.
  ValueId read(ValuePool* pool, int depth) {
    std::uint64_t whole = 0;
    if (!take_whole(whole, depth)) return read_other(pool, depth);
    return pool != nullptr ? pool->intern_integer(static_cast<std::int64_t>(whole)) : absent;
  }
  /// Reads a keyword as the string of its name, and any other form as it is.
  ValueId read_name(PieceValues& pool) {
    return peek() == ':' ? pool.intern_padded(token().substr(1)) : read(&pool, 1);
  }

 private:
  enum class Kind : std::uint8_t { token, space, delimiter };
  static constexpr std::array<Kind, 256> kinds = [] {
    std::array<Kind, 256> all{};
    for (int control = 0; control < ' '; ++control) all[control] = Kind::delimiter;
    for (const unsigned char c : std::string_view("()[]{}\";")) all[c] = Kind::delimiter;
    for (const unsigned char c : std::string_view(" \t\r\n\f,")) all[c] = Kind::space;
    return all;
  }();
  static Kind kind(char byte) { return kinds[static_cast<unsigned char>(byte)]; }

  void skip_ignored(int depth);
  ValueId read_other(ValuePool* pool, int depth);
  ValueId read_items(ValuePool* pool, int depth, Value::Type type, char closer);
  ValueId read_dispatch(ValuePool* pool, int depth);
  std::string_view read_quoted();
  std::string_view unescape(std::string_view quoted);

  const char* at_ = nullptr;
  const char* end_ = nullptr;
  bool whole_ = true;
  std::vector<ValueId> items_;  ///< of the collections that are open
  std::string unescaped_;
};

}  // namespace plumbline
