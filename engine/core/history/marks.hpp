#pragma once

// What a history knows about a call that did not succeed. A reader puts a mark in the call's
// output, where only the built-in models and the writers look for it. Each mark is a symbol whose
// spelling no file can give a value.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <plumbline/detail/value_pool.hpp>

namespace plumbline {

enum class Mark : std::uint8_t {
  none,
  key_missing,       ///< The call failed because it found no value under its key.
  mismatch,          ///< The call failed because it did not find the value that it expected.
  unknown_argument,  ///< An unanswered update has some argument other than nil.
  unknown_or_nil,    ///< An unanswered update has some argument, which may be nil.
};

inline constexpr std::array<std::string_view, 5> mark_spellings = {
    "", "error key-does-not-exist", "error precondition-failed", "an unknown value",
    "nil or an unknown value"};

inline ValueId intern_mark(ValuePool& pool, Mark mark) {
  return pool.intern_text(Value::Type::symbol, mark_spellings[static_cast<std::size_t>(mark)]);
}

constexpr bool is_error(Mark mark) { return mark == Mark::key_missing || mark == Mark::mismatch; }
constexpr bool is_unknown(Mark mark) { return mark >= Mark::unknown_argument; }

/// Recognises the marks of one pool by their ids.
class Marks {
 public:
  explicit Marks(const ValuePool& pool) {
    for (std::size_t i = 1; i < ids_.size(); ++i) {
      ids_[i] = pool.find(Value::symbol(std::string(mark_spellings[i]))).value_or(absent);
      any_ = any_ || ids_[i] != absent;
    }
  }

  [[nodiscard]] bool any() const { return any_; }
  [[nodiscard]] Mark of(ValueId id) const {
    for (std::size_t i = 1; any_ && id != absent && i < ids_.size(); ++i) {
      if (ids_[i] == id) return static_cast<Mark>(i);
    }
    return Mark::none;
  }

 private:
  std::array<ValueId, mark_spellings.size()> ids_{};
  bool any_ = false;
};

}  // namespace plumbline
