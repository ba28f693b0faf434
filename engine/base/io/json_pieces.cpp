#include "io/json_pieces.hpp"

namespace plumbline {

/// An item of an array is whole only with the comma or the bracket after it.
Parsed JsonPieceParser::parse(Piece& piece) {
  const std::string_view text = piece.text.view();
  const auto offset = [&](const char* place) {
    return static_cast<std::size_t>(place - text.data());
  };
  clear();
  json_.reset(piece.text);
  const char* start = text.data();
  bool well_shaped = true;
  try {
    while (json_.more()) {
      start = json_.at();
      std::optional<BadText> fault;
      if (well_shaped) {
        fault = read_element(piece);
      } else {
        json_.skip(0);
      }
      const char* after = json_.at();
      if (in_array_ && *after != ',' && *after != ']') {
        if (well_shaped && !fault) drop_last();
        if (piece.last && !json_.more()) break;
        json_.refuse_missing("a comma or `]`");
      }
      if (fault) misshapen(*fault);
      well_shaped = well_shaped && !fault;
      if (in_array_ && json_.take(']')) return {offset(after + 1), true};
      if (in_array_) json_.take(',');
      start = json_.last() + 1;
    }
    return {text.size()};
  } catch (const Unfinished&) {
    if (!piece.last) return {offset(start)};
    while (is_json_space(*start)) ++start;
    throw BadText(start, "the value that starts here is cut off or lacks a closing bracket");
  }
}

/// Gives a fault of shape, and throws one of syntax.
std::optional<BadText> JsonPieceParser::read_element(Piece& piece) {
  const JsonReader::Mark start = json_.mark();
  try {
    if (json_.peek() != '{' && elements_ == Elements::objects) {
      throw BadText(json_.at(), "this is not a JSON object");
    }
    read(piece);
    return std::nullopt;
  } catch (const BadText& fault) {
    items_.clear();
    json_.rewind(start);
    json_.skip(0);
    return fault;
  } catch (const Unfinished&) {
    items_.clear();
    throw;
  }
}

ValueId JsonPieceParser::intern_other(PieceValues& pool, int depth) {
  const char* start = json_.at();
  if (*start != '[' && *start != '{') {
    const Value scalar = read_json_value(json_, depth);
    return scalar.is(Value::Type::number) && numbers_ == Numbers::as_spelled
               ? pool.intern_text(Value::Type::number, scalar.text())
               : pool.intern(scalar);
  }

  require_nesting(depth, start);
  const std::size_t outer = items_.size();
  if (*start == '[') {
    json_.items([&] { items_.push_back(intern(pool, depth + 1)); });
  } else {
    json_.members([&](std::string_view name) {
      items_.push_back(pool.intern_padded(name));
      items_.push_back(intern(pool, depth + 1));
    });
  }
  const ValueId id = pool.intern_items(*start == '[' ? Value::Type::array : Value::Type::object,
                                       std::span(items_).subspan(outer));
  items_.resize(outer);
  if (*start == '{') {
    const std::span<const ValueId> sorted = pool.items(id);
    for (std::size_t i = 2; i < sorted.size(); i += 2) {
      if (sorted[i] == sorted[i - 2]) refuse_repeated_key(start, pool.text(sorted[i]));
    }
  }
  return id;
}

}  // namespace plumbline
