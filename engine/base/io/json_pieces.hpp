#pragma once

#include <cstdint>
#include <vector>

#include "io/piece_values.hpp"
#include "io/pieces.hpp"
#include "value/json_reader.hpp"

namespace plumbline {

/// Parses a piece of a series of JSON values: the items of an array, or one after another.
class JsonPieceParser : public PieceParser {
 public:
  enum class Numbers : std::uint8_t { by_value, as_spelled };
  enum class Elements : std::uint8_t { objects, any_values };

  JsonPieceParser(bool in_array, Numbers numbers, Elements elements = Elements::objects)
      : in_array_(in_array), numbers_(numbers), elements_(elements) {}
  Parsed parse(Piece& piece) override;

 protected:
  /// Forgets the elements that were read.
  virtual void clear() = 0;
  /// Reads the element that comes next, and keeps it unless it throws.
  virtual void read(Piece& piece) = 0;
  /// Forgets the last element that was kept. The next piece will start with it.
  virtual void drop_last() = 0;
  /// Is told of an element that is good JSON but that read() refused, or that is not an object. It
  /// may return only within an array; the rest of the piece is only checked to be JSON.
  virtual void misshapen(const BadText& fault) = 0;

  /// Reads the value that comes next, inside `depth` collections.
  [[gnu::always_inline]] ValueId intern(PieceValues& pool, int depth = 1) {
    std::uint64_t whole = 0;
    const char first = json_.peek();
    if (first == '"') return pool.intern_padded(json_.string());
    if (first <= '9' && json_.take_whole(whole))
      return pool.intern_integer(static_cast<std::int64_t>(whole));
    return json_.take_null() ? null_id : intern_other(pool, depth);
  }

  /// The same, for a place where an array of two integers is usual.
  [[gnu::always_inline]] ValueId intern_likely_pair(PieceValues& pool, int depth) {
    if (json_.peek() != '[') return intern(pool, depth);
    const JsonReader::Mark start = json_.mark();
    std::uint64_t first = 0;
    std::uint64_t second = 0;
    if (json_.take('[') && json_.take_whole(first) && json_.take(',') && json_.take_whole(second) &&
        json_.take(']')) {
      return pool.intern_pair(pool.intern_integer(static_cast<std::int64_t>(first)),
                              pool.intern_integer(static_cast<std::int64_t>(second)));
    }
    json_.rewind(start);
    return intern_other(pool, depth);
  }

  JsonReader json_;

 private:
  std::optional<BadText> read_element(Piece& piece);
  ValueId intern_other(PieceValues& pool, int depth);

  bool in_array_;
  Numbers numbers_;
  Elements elements_;
  std::vector<ValueId> items_;  ///< of the collections that intern() has open
};

}  // namespace plumbline
