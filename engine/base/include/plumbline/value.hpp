#pragma once

// The values that calls carry, and their text as JSON and as EDN.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace plumbline {

struct Member;

/// Holds any JSON or EDN value. Copies are cheap and independent: they share a body until one
/// changes. Const members are safe from many threads.
class Value {
 public:
  enum class Type : std::uint8_t {
    null,
    boolean,
    integer,  ///< a whole number within 64 signed bits
    number,   ///< any other number, held as its exact spelling
    string,
    keyword,  ///< EDN `:name`; the text has no colon
    symbol,   ///< any other EDN token, held as its spelling
    array,
    set,     ///< EDN; order does not count
    map,     ///< EDN, with keys of any type; items alternate key and value; order does not count
    object,  ///< JSON; members keep their order, which does not count for equality
  };

  Value() = default;
  // NOLINTBEGIN(google-explicit-constructor): literals convert, so that values read like JSON.
  Value(std::nullptr_t) {}
  template <std::integral T>
  Value(T whole)
      : type_(std::same_as<T, bool> ? Type::boolean : Type::integer),
        integer_(static_cast<std::int64_t>(whole)) {
    if constexpr (std::unsigned_integral<T> && sizeof(T) == sizeof integer_) {
      if (integer_ < 0) *this = number(std::to_string(whole));
    }
  }
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  // NOLINTEND(google-explicit-constructor)

  /// These make a value of the type that they name. The `spelling` of a number must be JSON's, and
  /// gives an integer if it is one, with no fraction or exponent. A set drops repeated items.
  static Value number(std::string spelling);
  static Value keyword(std::string name);
  static Value symbol(std::string spelling);
  static Value array(std::vector<Value> items = {});
  static Value set(std::vector<Value> items);
  static Value map(std::vector<Value> keys_and_values);
  static Value object();
  static Value object(std::vector<Member> members);

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] bool is(Type type) const { return type_ == type; }
  [[nodiscard]] bool is_null() const { return type_ == Type::null; }

  /// Each accessor gives false, zero or nothing for a value of another type.
  [[nodiscard]] bool boolean() const { return type_ == Type::boolean && integer_ != 0; }
  [[nodiscard]] std::int64_t integer() const { return type_ == Type::integer ? integer_ : 0; }
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] std::span<const Value> items() const;
  [[nodiscard]] std::span<const Member> members() const;

  /// Returns the member of an object, or nullptr. It takes time linear in the number of members.
  [[nodiscard]] const Value* find(std::string_view name) const;
  /// Returns the member of an object, or a null value.
  const Value& operator[](std::string_view name) const;

  /// Appends to an array. A null value first becomes an array.
  void push(Value item);
  /// Replaces the member of an object in its place, or adds it at the end. A null value first
  /// becomes an object.
  void put(std::string_view name, Value value);
  /// Removes the member of an object, if it has one of that name.
  void erase(std::string_view name);

  /// Equal values hash alike. `1`, `1.0`, `"1"` and `:1` all differ.
  [[nodiscard]] std::uint64_t hash() const;
  friend bool operator==(const Value& a, const Value& b);

 private:
  struct Body;
  Body& own_body();

  Type type_ = Type::null;
  std::int64_t integer_ = 0;
  std::shared_ptr<Body> body_;
};

struct Member {
  std::string name;
  Value value;
};

/// Reads one JSON document, after a byte-order mark if it has one. Numbers keep their spelling and
/// members their order. Throws Refusal (`json.malformed`) for bad syntax, a repeated key or nesting
/// deeper than 128.
Value parse_json(std::string_view text);

/// Writes JSON: compact, or indented by `indent` spaces a level. Only `"`, `\` and control
/// characters are escaped. Keywords and symbols become strings, and sets arrays.
std::string to_json(const Value& value, int indent = 0);
/// These append what to_json() gives for a value, or for a string with this text.
void append_json(std::string& out, const Value& value);
void append_json_string(std::string& out, std::string_view text);

/// Writes EDN, the way a Jepsen user would see the value.
std::string to_edn(const Value& value);

/// Returns the text with control characters and invalid UTF-8 written as escapes, which makes it
/// safe for a terminal.
std::string printable(std::string_view text);

}  // namespace plumbline
