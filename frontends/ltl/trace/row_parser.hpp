#pragma once

// Turns a piece of a JSON trace into Rows, which hold only the fields that a formula reads.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/json_pieces.hpp"
#include "text/expressions.hpp"

namespace plumbline::ltl {

/// What was made of one piece. It is valid until its parser reads the next.
struct ParsedRows {
  std::string_view text;
  /// The states before any fault, with their lines counted from 0. Their tests have been tried.
  std::span<Row> rows;
  /// Text that is not JSON, and the start of the state that holds it.
  std::optional<BadText> fault;
  const char* faulty_state = nullptr;
};

/// Several of these work at once, each on a piece of its own.
class RowParser : public JsonPieceParser {
 public:
  RowParser(const Expressions& expressions, bool in_array);
  Parsed parse(Piece& piece) final;

 protected:
  ParsedRows parsed_;

 private:
  /// The paths of a formula's fields, with their common beginnings joined.
  struct PathTree {
    std::string name;
    std::size_t place = 0;
    std::optional<std::uint32_t> value;   ///< the field that is the value here
    std::vector<std::uint32_t> measures;  ///< the fields that are its length or its presence
    std::vector<PathTree> members;
    std::vector<PathTree> items;
    bool only_value = true;       ///< it has no measures, members or items
    std::uint64_t last_seen = 0;  ///< the number of the last state that had it

    PathTree& branch(const PathStep& step);
  };

  void clear() final;
  void read(Piece& piece) final;
  /// An item of an array is kept although its comma is still to come, so that a pipe gets its
  /// verdict at once. Whoever takes the rows passes over it when the next piece repeats it.
  void drop_last() final {}
  void misshapen(const BadText& fault) final { throw fault; }

  void finish_rows();
  void read_scalar(Datum& datum);
  void read_other_scalar(Datum& datum);
  std::size_t read_members(PathTree& node, int depth, Datum* fields);
  void extract(PathTree& node, int depth, Datum* fields);

  const Expressions& expressions_;
  std::size_t width_;
  PathTree paths_;
  std::uint64_t states_ = 0;
  std::vector<Row> rows_;
  std::vector<Datum> fields_;  ///< `width_` for each row
  std::deque<Value> values_;   ///< what the fields point to, unless that is the text itself
};

}  // namespace plumbline::ltl
