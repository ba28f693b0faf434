#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include <plumbline/value.hpp>

#include "value/key_order.hpp"
#include "value/scanning.hpp"
#include "value/spelling.hpp"

namespace plumbline {

/// Reads JSON values in order, validating all that it passes.
///
/// simdjson checks the UTF-8 of strings and decodes their escapes. Its own two parsers would not
/// serve: the DOM passes numbers through a double, and On-Demand neither validates what it skips
/// nor can stop at a value that is cut off. Both first index every token, which for a history's
/// short tokens takes about as long as all of this reader's work.
///
/// Members throw BadText for a fault, and Unfinished where the text ends inside a value.
class JsonReader {
 public:
  JsonReader();
  JsonReader(const JsonReader&) = delete;
  JsonReader& operator=(const JsonReader&) = delete;
  ~JsonReader();

  /// Starts on `text`, which must stay as it is.
  void reset(const PaddedText& text) {
    end_ = text.view().data() + text.size();
    move_to(text.view().data());
  }

  /// Whether anything but white space is left.
  [[nodiscard]] bool more() const { return at_ != end_; }
  /// Where the next token starts, and its first byte. At the end, a zero.
  [[nodiscard]] const char* at() const { return at_; }
  [[nodiscard]] char peek() const { return *at_; }
  /// The last byte of the token before that.
  [[nodiscard]] const char* last() const {
    const char* byte = at_ - 1;
    while (is_json_space(*byte)) --byte;
    return byte;
  }

  using Mark = const char*;
  [[nodiscard]] Mark mark() const { return at_; }
  void rewind(Mark mark) { at_ = mark; }

  bool take(char punctuation) {
    if (peek() != punctuation) return false;
    move_to(at_ + 1);
    return true;
  }
  void expect(char punctuation, const char* wanted) {
    if (!take(punctuation)) refuse_missing(wanted);
  }

  /// Calls `read_item` at each item of an array. It must read exactly that.
  template <class ReadItem>
  void items(const ReadItem& read_item) {
    expect('[', "an array");
    if (take(']')) return;
    do {
      read_item();
    } while (take(','));
    expect(']', "a comma or `]`");
  }
  /// Calls `read_member` with each name of an object, at its value.
  template <class ReadMember>
  void members(const ReadMember& read_member) {
    for (bool first = true; take_before_member(first); first = false) read_member(member_name());
  }
  /// As members(), and gives `read_member` the key that `key_named` makes of each name as well.
  /// That is asked only where the order differs from the last.
  template <class Key, class KeyNamed, class ReadMember>
  void members(KeyOrder<Key>& order, const KeyNamed& key_named, const ReadMember& read_member) {
    for (auto* guess = order.first();;) {
      const char* start = at_;
      std::string_view name;
      Key key = guess->key;
      if (guess->starts(start)) [[likely]] {
        name = guess->name(start);
        move_to(start + guess->bytes);
        guess = guess->next;
      } else {
        if (!take_before_member(guess == order.first())) return;
        name = member_name();
        key = key_named(name);
        guess = order.correct(*guess, {start, last() + 1}, name, key);
      }
      read_member(key, name);
    }
  }

  /// Reads the string that comes next. The view is padded, and valid until the next is read.
  [[gnu::always_inline]] std::string_view string() {
    const char* start = at_ + 1;
    const char* end = skip_plain<std::int8_t>(start);
    if (*end != '"') [[unlikely]]
      return other_string();
    move_to(end + 1);
    return {start, end};
  }
  /// Reads a string of `length` bytes, well within the padding, if one comes next and `accepts` it.
  /// That must refuse a quote, a backslash and all that is not printable ASCII.
  template <class Accepts>
  [[gnu::always_inline]] bool take_string(std::size_t length, const Accepts& accepts) {
    if (at_[0] != '"' || at_[length + 1] != '"' || !accepts({at_ + 1, length})) return false;
    move_to(at_ + length + 2);
    return true;
  }
  /// Reads a plain integer of up to 15 digits, if that comes next.
  [[gnu::always_inline]] bool take_whole(std::uint64_t& whole) {
    const char* end = scan_digits(at_, whole);
    if (end == nullptr || !ends_literal(*end)) return false;
    move_to(end);
    return true;
  }
  /// Reads a literal such as `true`, or a string with its quotes, if just that comes next.
  [[gnu::always_inline]] bool take_word(std::string_view word) {
    if (!is_spelled({at_, word.size()}, word)) return false;
    if (word[0] != '"' && !ends_literal(at_[word.size()])) return false;
    move_to(at_ + word.size());
    return true;
  }
  bool take_null() { return take_word("null"); }
  /// Reads `null`, `true`, `false` or a number, as it is spelled.
  std::string_view literal();
  /// Reads the next token, whatever it is. The escapes of a string are not checked.
  std::string_view token();
  /// Reads a value inside `depth` collections. Repeated keys are not noticed.
  void skip(int depth) {
    std::uint64_t whole = 0;
    if (!take_whole(whole)) skip_other(depth);
  }

  [[noreturn]] void refuse_missing(const char* wanted);

 private:
  struct Escapes;

  /// White space, punctuation, or the zero after the text.
  static bool ends_literal(char byte) {
    static constexpr auto table = [] {
      std::array<bool, 256> all{true};
      for (const unsigned char one : std::string_view(" \t\r\n,:[]{}")) all[one] = true;
      return all;
    }();
    return table[static_cast<unsigned char>(byte)];
  }

  /// Finds the next quote, backslash or control character, sixteen bytes at a time. If `Byte` is
  /// signed, it stops at any byte that is not ASCII as well.
  template <class Byte>
  [[gnu::always_inline]] static const char* skip_plain(const char* from) {
    using Bytes [[gnu::vector_size(16)]] = Byte;
    using Pairs [[gnu::vector_size(16)]] = std::uint16_t;
    using Nibbles [[gnu::vector_size(8)]] = std::uint8_t;
    for (;; from += sizeof(Bytes)) {
      Bytes bytes;
      std::memcpy(&bytes, from, sizeof bytes);
      const auto stops = std::bit_cast<Pairs>((bytes == '"') | (bytes == '\\') | (bytes < ' '));
      const auto nibbles =
          std::bit_cast<std::uint64_t>(__builtin_convertvector(stops >> 4, Nibbles));
      if (nibbles != 0) return from + std::countr_zero(nibbles) / 4;
    }
  }

  [[gnu::always_inline]] void move_to(const char* place) {
    while (static_cast<unsigned char>(*place) <= ' ' && is_json_space(*place)) ++place;
    at_ = place;
  }
  /// Takes a brace or a comma, and returns whether a member follows.
  [[gnu::always_inline]] bool take_before_member(bool first) {
    if (first) {
      expect('{', "an object");
      return !take('}');
    }
    if (take(',')) return true;
    expect('}', "a comma or `}`");
    return false;
  }
  [[gnu::always_inline]] std::string_view member_name() {
    if (peek() != '"') refuse_missing("a key in double quotes");
    const std::string_view name = string();
    expect(':', "a colon");
    return name;
  }

  std::string_view other_string();
  const char* after_string(const char* quote) const;
  void require_utf8(const char* from, const char* to) const;
  void skip_other(int depth);

  const char* at_ = nullptr;
  const char* end_ = nullptr;
  std::unique_ptr<Escapes> escapes_;  ///< is made for the first string that has any
};

/// Reads the value that comes next, inside `depth` collections.
Value read_json_value(JsonReader& json, int depth);

}  // namespace plumbline
