#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <plumbline/value.hpp>

#include "value/scanning.hpp"
#include "value/spelling.hpp"

namespace plumbline {

/// Reads JSON values in order, validating all that it passes.
///
/// simdjson's first stage, which picks its kernel at run time, checks the UTF-8 and finds every
/// token; this walks that index. simdjson's own two ways of doing so would not serve: the DOM
/// passes numbers through a double, and On-Demand neither validates what it skips nor can stop at a
/// value that is cut off.
///
/// Members throw BadText for a fault, and Unfinished where the text ends inside a value.
class JsonReader {
 public:
  JsonReader();
  JsonReader(const JsonReader&) = delete;
  JsonReader& operator=(const JsonReader&) = delete;
  ~JsonReader();

  /// Starts on `text`, which must stay as it is.
  void reset(const PaddedText& text);

  /// Whether anything but white space is left.
  bool more() {
    if (next_ == end_ && !indexed_all_) run_out();
    return next_ != end_;
  }
  /// Where the next token starts, and its first byte. At the end, a zero.
  [[nodiscard]] const char* at() const { return text_ + *next_; }
  [[nodiscard]] char peek() const { return *at(); }
  /// Where the token that was read last starts.
  [[nodiscard]] const char* last() const { return text_ + next_[-1]; }

  using Mark = const std::uint32_t*;
  [[nodiscard]] Mark mark() const { return next_; }
  void rewind(Mark mark) { next_ = mark; }

  bool take(char punctuation) {
    if (peek() != punctuation) return false;
    ++next_;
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
    expect('{', "an object");
    if (take('}')) return;
    do {
      if (peek() != '"') refuse_missing("a key in double quotes");
      const std::string_view name = string();
      expect(':', "a colon");
      read_member(name);
    } while (take(','));
    expect('}', "a comma or `}`");
  }

  /// Reads the string that comes next. The view is padded, and valid until the next is read.
  std::string_view string() {
    const char* start = text_ + *next_++ + 1;
    const char* end = at() - 1;
    while (*end != '"') --end;
    return escapes_ ? unescaped({start, end}) : std::string_view(start, end);
  }
  /// Reads a plain integer of up to 15 digits, if that comes next.
  [[gnu::always_inline]] bool take_whole(std::uint64_t& whole) {
    const char* end = scan_digits(at(), whole);
    if (end != text_ + next_[1] && (end == nullptr || !is_json_space(*end))) return false;
    ++next_;
    return true;
  }
  /// Reads a literal such as `true`, if that comes next.
  [[gnu::always_inline]] bool take_word(std::string_view word) {
    if (peek() != word[0] || !is_spelled({at(), word.size()}, word)) return false;
    if (next_[1] != next_[0] + word.size() && !is_json_space(at()[word.size()])) return false;
    ++next_;
    return true;
  }
  bool take_null() { return take_word("null"); }
  /// Reads `null`, `true`, `false` or a number, as it is spelled.
  std::string_view literal();
  /// Reads the next token, whatever it is.
  std::string_view token();
  /// Reads a value inside `depth` collections. Repeated keys are not noticed.
  void skip(int depth) {
    std::uint64_t whole = 0;
    if (!take_whole(whole)) skip_other(depth);
  }

  [[noreturn]] void refuse_missing(const char* wanted);

 private:
  struct Kernels;

  bool index(std::string_view text);
  std::string_view unescaped(std::string_view content);
  void skip_other(int depth);
  [[noreturn]] void run_out() const;

  const char* text_ = nullptr;
  const std::uint32_t* next_ = nullptr;
  const std::uint32_t* end_ = nullptr;
  bool escapes_ = false;     ///< whether the text has a backslash at all
  bool indexed_all_ = true;  ///< false if the tokens end before a bad or unfinished string
  std::optional<BadText> lexical_fault_;
  std::unique_ptr<Kernels> kernels_;
};

/// Reads the value that comes next, inside `depth` collections.
Value read_json_value(JsonReader& json, int depth);

}  // namespace plumbline
