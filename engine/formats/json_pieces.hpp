#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <plumbline/value_pool.hpp>

#include "formats/pieces.hpp"
#include "value/on_demand.hpp"

namespace plumbline {

/// Parses a piece of a series of JSON objects: the items of an array, or one after another.
///
/// simdjson is first given the whole piece. If that fails in any way, the piece is read again an
/// object at a time, which tells a wrong boundary from a fault and finds the fault's place.
class JsonPieceParser : public PieceParser {
 public:
  explicit JsonPieceParser(bool in_array);
  Parsed parse(Piece& piece) final;

 protected:
  /// Forgets the objects that were read.
  virtual void clear() = 0;
  /// Must visit every member and read or skip its value. Throws BadJson or simdjson_error.
  virtual void read(ondemand::object object, const char* start, Piece& piece) = 0;
  /// Is told of an element that is good JSON but that read() refused, or that is not an object. If
  /// it returns, the rest of the piece is only checked to be JSON.
  virtual void misshapen(const char* start, const std::string& fault) = 0;

  /// Views stay valid until the next object.
  std::string_view name_of(ondemand::field& field) const {
    if (escapes_) return field.unescaped_key();
    const char* end = field.value().raw_json_token().data() - 2;
    while (*end != '"') --end;
    return {field.key().raw(), end};
  }
  std::string_view text_of(ondemand::value& value) const {
    if (escapes_) return value.get_string();
    const std::string_view token = json_token(value);
    const char* start = ondemand::raw_json_string(value.get_raw_json_string()).raw();
    return {start, token.size() - 2};
  }
  static char first_byte(ondemand::value& value) { return *value.raw_json_token().data(); }

  /// Validates a value, and interns it unless `pool` is null.
  ValueId intern(ondemand::value& value, ValuePool* pool, int depth = 1) {
    std::int64_t whole = 0;
    if (is_decimal_digit(first_byte(value)) && !value.get_int64().get(whole)) {
      return pool != nullptr ? pool->intern_integer(whole) : absent;
    }
    return intern_other(value, pool, depth);
  }

 private:
  ValueId intern_other(ondemand::value& value, ValuePool* pool, int depth);
  std::optional<Parsed> parse_array_at_once(Piece& piece);
  std::optional<Parsed> parse_sequence_at_once(Piece& piece);
  Parsed parse_one_by_one(Piece& piece);
  void parse_one(std::string_view element, Piece& piece);
  void make_room(std::size_t bytes);

  bool in_array_;
  bool escapes_ = false;      ///< whether the piece has a backslash; if not, no string is copied
  bool syntax_only_ = false;  ///< after misshapen() has returned
  ondemand::parser parser_;
  std::vector<ValueId> items_;  ///< of the collections that intern() has open
};

}  // namespace plumbline
