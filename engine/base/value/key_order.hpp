#pragma once

// The objects of a series mostly have their keys in one order. Knowing which key comes next, a
// reader takes it with one comparison, and need not look for its end or look up its name.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace plumbline {

/// Remembers which key of a JSON object last followed which. `Key` is a small number for each key
/// that a parser knows.
template <class Key>
class KeyOrder {
 public:
  /// The text that last came at some point of an object, from a brace or a comma to a colon.
  struct Guess {
    using Words = std::array<std::uint64_t, 2>;

    /// Whether padded text starts with it.
    [[nodiscard, gnu::always_inline]] bool starts(const char* text) const {
      std::uint64_t low = 0;
      std::uint64_t high = 0;
      std::memcpy(&low, text, sizeof low);
      std::memcpy(&high, text + sizeof low, sizeof high);
      return (low & mask[0]) == spelled[0] && (high & mask[1]) == spelled[1];
    }
    [[nodiscard]] std::string_view name(const char* text) const {
      return {text + bytes - name_bytes - 2, name_bytes};
    }

    Words spelled{1, 1};  ///< at first, what no text matches
    Words mask{};
    Guess* next = nullptr;
    std::size_t bytes = 0;
    std::uint32_t name_bytes = 0;
    Key key{};
  };

  KeyOrder() = default;
  KeyOrder(const KeyOrder&) = delete;
  KeyOrder& operator=(const KeyOrder&) = delete;

  Guess* first() { return &first_; }
  /// Takes the text that came in place of a guess, and returns the guess for the next key.
  Guess* correct(Guess& guess, std::string_view spelled, std::string_view name, Key key) {
    Guess* next = &after_[static_cast<std::size_t>(key) % after_.size()];
    const bool is_verbatim = name.data() + name.size() + 2 == spelled.data() + spelled.size();
    if (is_verbatim && spelled.size() <= sizeof guess.spelled) {
      guess = {{}, {}, next, spelled.size(), static_cast<std::uint32_t>(name.size()), key};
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

}  // namespace plumbline
