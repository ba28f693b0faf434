#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>

#include <plumbline/value.hpp>

#include "value/scanning.hpp"
#include "value/spelling.hpp"

namespace plumbline {

/// Remembers which key followed which, since the objects of a series mostly have one order. `Key`
/// is a small number for the keys that a parser knows.
template <class Key>
class KeyOrder {
 public:
  /// The key that last came at some point of an object.
  struct Guess {
    using Words = std::array<std::uint64_t, 2>;

    /// Whether padded text starts with the key, its quotes and its colon.
    [[nodiscard, gnu::always_inline]] bool starts(const char* text) const {
      Words found;
      std::memcpy(&found, text, sizeof found);
      return (((found[0] & mask[0]) ^ spelled[0]) | ((found[1] & mask[1]) ^ spelled[1])) == 0;
    }

    Words spelled{1, 1};  ///< at first, what no text matches
    Words mask{};
    Guess* next = nullptr;
    std::uint32_t length = 0;  ///< of the name
    Key key{};
  };

  KeyOrder() = default;
  KeyOrder(const KeyOrder&) = delete;
  KeyOrder& operator=(const KeyOrder&) = delete;

  Guess* first() { return &first_; }
  /// Takes the key that came in place of a guess, as it stands in the text up to its colon.
  Guess* correct(Guess& guess, std::string_view spelled, std::string_view name, Key key) {
    Guess* next = &after_[static_cast<std::size_t>(key) % after_.size()];
    if (spelled.size() == name.size() + 3 && spelled.size() <= sizeof guess.spelled) {
      guess = {{}, {}, next, static_cast<std::uint32_t>(name.size()), key};
      std::memcpy(&guess.spelled, spelled.data(), spelled.size());
      std::memset(&guess.mask, 0xff, spelled.size());
    }
    return next;
  }

 private:
  Guess first_;
  /// The size is a prime by which neither small numbers nor single bits collide.
  std::array<Guess, 19> after_;
};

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
      read_member(member_name());
    } while (take(','));
    expect('}', "a comma or `}`");
  }

  /// As members(), and gives `read_member` the key that `key_named` makes of each name as well.
  /// That is asked only where the order differs from the last.
  template <class Key, class KeyNamed, class ReadMember>
  void members(KeyOrder<Key>& order, const KeyNamed& key_named, const ReadMember& read_member) {
    expect('{', "an object");
    if (take('}')) return;
    auto* guess = order.first();
    do {
      const char* start = at();
      std::string_view name(start + 1, guess->length);
      Key key = guess->key;
      if (guess->starts(start)) [[likely]] {
        next_ += 2;
        guess = guess->next;
      } else {
        name = member_name();
        key = key_named(name);
        guess = order.correct(*guess, {start, last() + 1}, name, key);
      }
      read_member(key, name);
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
    if (!are_few_digits(at(), next_[1] - next_[0], whole)) {
      const char* end = scan_digits(at(), whole);
      if (end != text_ + next_[1] && (end == nullptr || !is_json_space(*end))) return false;
    }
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

  std::string_view member_name() {
    if (peek() != '"') refuse_missing("a key in double quotes");
    const std::string_view name = string();
    expect(':', "a colon");
    return name;
  }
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
