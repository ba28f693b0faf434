#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <plumbline/value.hpp>

namespace plumbline {

/// A value interned in a ValuePool. Within one pool, ids are equal exactly when the values are.
/// Ids below `small_integers` count up from 0 without gaps, so they can index a table.
using ValueId = std::uint32_t;

/// Stands where a history records nothing, which is not the same as recording null.
inline constexpr ValueId absent = 0;
inline constexpr ValueId null_id = 1;
inline constexpr ValueId false_id = 2;
inline constexpr ValueId true_id = 3;
/// The integer n, from 0 to 2^31-1, has the id `small_integers + n` in every pool and takes no
/// room.
inline constexpr ValueId small_integers = ValueId{1} << 31;

/// Holds each distinct name and value of a history once. Const members are safe from many threads.
/// Views and spans stay valid until the pool next changes.
class ValuePool {
 public:
  ValuePool();
  ValuePool(const ValuePool& other);
  ValuePool(ValuePool&& other) noexcept;
  ValuePool& operator=(const ValuePool& other);
  ValuePool& operator=(ValuePool&& other) noexcept;
  ~ValuePool();

  /// Spellings of one decimal, such as `1.50` and `15e-1`, become one.
  ValueId intern(const Value& value);
  ValueId intern_integer(std::int64_t whole) {
    return whole >= 0 && whole < small_integers ? small_integers + static_cast<ValueId>(whole)
                                                : intern_large(whole);
  }
  /// For a number, string, keyword or symbol, exactly as it is spelled.
  ValueId intern_text(Value::Type type, std::string_view text);
  ValueId intern_string(std::string_view text) { return intern_text(Value::Type::string, text); }
  /// For an array, set, map or object; the last two alternate key and value. A set is kept in the
  /// order of its ids, a map in that of its keys' ids, and an object in that of its names.
  ValueId intern_items(Value::Type type, std::span<const ValueId> items);
  /// Interns all of `other`. Element i of the result is our id for its id i.
  std::vector<ValueId> absorb(const ValuePool& other);
  /// Forgets every value, and keeps the room.
  void clear();

  /// The id of a value that is already here.
  [[nodiscard]] std::optional<ValueId> find(const Value& value) const;
  /// `absent` has the type null.
  [[nodiscard]] Value::Type type(ValueId id) const;
  /// Like those of Value, these give zero or nothing for another type.
  [[nodiscard]] std::int64_t integer(ValueId id) const;
  [[nodiscard]] std::string_view text(ValueId id) const;
  [[nodiscard]] std::span<const ValueId> items(ValueId id) const;
  /// Equal values come out the same from every pool, down to the order of a set or a map.
  [[nodiscard]] Value value(ValueId id) const;

  /// One more than the greatest id below `small_integers`.
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Store;
  ValueId intern_large(std::int64_t whole);

  std::unique_ptr<Store> store_;
};

}  // namespace plumbline
