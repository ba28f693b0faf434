#include "trace/row_parser.hpp"

#include <algorithm>
#include <utility>

namespace plumbline::ltl {
namespace {

/// Keys are short, and a call of memcmp would cost more than the comparison.
bool same_key(std::string_view a, std::string_view b) {
  return a.size() == b.size() && std::mismatch(a.begin(), a.end(), b.begin()).first == a.end();
}

bool opens_collection(char byte) { return byte == '{' || byte == '['; }

}  // namespace

RowParser::PathTree& RowParser::PathTree::branch(const PathStep& step) {
  only_value = false;
  const auto* member = std::get_if<std::string>(&step);
  PathTree added = member != nullptr ? PathTree{.name = *member}
                                     : PathTree{.place = std::get<std::size_t>(step)};
  std::vector<PathTree>& branches = member != nullptr ? members : items;
  for (PathTree& known : branches) {
    if (known.name == added.name && known.place == added.place) return known;
  }
  return branches.emplace_back(std::move(added));
}

RowParser::RowParser(const Expressions& expressions, bool in_array)
    : JsonPieceParser(in_array, Numbers::as_spelled, Elements::any_values),
      expressions_(expressions),
      width_(expressions.fields().size()) {
  for (std::uint32_t number = 0; number < width_; ++number) {
    PathTree* node = &paths_;
    for (const PathStep& step : expressions.fields()[number].path) node = &node->branch(step);
    if (expressions.fields()[number].reading == Field::Reading::value) {
      node->value = number;
    } else {
      node->measures.push_back(number);
      node->only_value = false;
    }
  }
}

void RowParser::clear() {
  rows_.clear();
  values_.clear();
}

Parsed RowParser::parse(Piece& piece) {
  parsed_ = {.text = piece.text.view()};
  try {
    const Parsed used = JsonPieceParser::parse(piece);
    finish_rows();
    return used;
  } catch (const BadText& fault) {
    parsed_.fault = fault;
    finish_rows();
    throw;
  }
}

void RowParser::finish_rows() {
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    rows_[i].fields = fields_.data() + i * width_;
    expressions_.try_ahead(rows_[i], i > 0 ? &rows_[i - 1] : nullptr);
  }
  parsed_.rows = rows_;
}

/// The commonest types are written in place.
[[gnu::always_inline]] inline void RowParser::read_scalar(Datum& datum) {
  const char first = json_.peek();
  if (std::uint64_t whole = 0; json_.take_word("true") || json_.take_word("false")) {
    datum.truth = first == 't';
    datum.type = Datum::Type::boolean;
  } else if (json_.take_whole(whole)) {
    datum.whole = whole;
    datum.type = Datum::Type::whole;
  } else {
    read_other_scalar(datum);
  }
}

void RowParser::read_other_scalar(Datum& datum) {
  const char* start = json_.at();
  if (*start != '"') {
    datum = json_.take_null() ? Datum{} : Datum::of_number(json_.literal());
    return;
  }
  // A string with an escape is not a view of the piece, and would not last.
  const std::string_view text = json_.string();
  datum = text.data() == start + 1 ? Datum::of_text(text) : Datum::of(values_.emplace_back(text));
}

/// Reads an object inside `depth` collections, and returns how many members it has.
[[gnu::always_inline]] inline std::size_t RowParser::read_members(PathTree& node, int depth,
                                                                  Datum* fields) {
  const char* start = json_.at();
  std::size_t size = 0;
  json_.members([&](std::string_view name) {
    ++size;
    for (PathTree& member : node.members) {
      if (!same_key(name, member.name)) continue;
      if (std::exchange(member.last_seen, states_) == states_) refuse_repeated_key(start, name);
      return member.only_value && !opens_collection(json_.peek())
                 ? read_scalar(fields[*member.value])
                 : extract(member, depth + 1, fields);
    }
    if (!json_.take_word("true") && !json_.take_word("false")) json_.skip(depth + 1);
  });
  return size;
}

/// Reads the value that comes next, and fills in the fields at `node` and below it.
void RowParser::extract(PathTree& node, int depth, Datum* fields) {
  const char* start = json_.at();
  Datum found{};
  std::size_t size = 0;
  if (!opens_collection(*start)) {
    read_scalar(found);
  } else {
    require_nesting(depth, start);
    const JsonReader::Mark mark = json_.mark();
    if (node.value) found = Datum::of(values_.emplace_back(read_json_value(json_, depth)));
    if (!node.value || !node.only_value) json_.rewind(mark);
    if (json_.at() == start && *start == '{') {
      size = read_members(node, depth, fields);
    } else if (json_.at() == start) {
      json_.items([&] {
        const auto item = std::find_if(node.items.begin(), node.items.end(),
                                       [&](const PathTree& one) { return one.place == size; });
        item != node.items.end() ? extract(*item, depth + 1, fields) : json_.skip(depth + 1);
        ++size;
      });
    }
  }
  if (node.value) fields[*node.value] = found;
  for (const std::uint32_t number : node.measures) {
    const Field& field = expressions_.fields()[number];
    const bool counted = opens_collection(*start) && field.reading == Field::Reading::length;
    fields[number] = counted ? Datum::of_whole(size) : field.from(found);
  }
}

void RowParser::read(Piece& piece) {
  const std::size_t used = rows_.size() * width_;
  if (fields_.size() < used + width_) fields_.resize(2 * (used + width_), Datum{});
  Datum* fields = fields_.data() + used;
  for (std::size_t i = 0; i < width_; ++i) fields[i] = expressions_.absent()[i];
  ++states_;

  const std::string_view text = parsed_.text;
  const char* start = parsed_.faulty_state = json_.at();
  if (*start == '{' && !paths_.value && paths_.measures.empty()) {
    read_members(paths_, 0, fields);
  } else {
    extract(paths_, 0, fields);
    // More digits may follow a number that ends the piece.
    const bool ends_piece = json_.at() == text.data() + text.size();
    if (ends_piece && !piece.last && is_decimal_digit(text.back())) throw Unfinished();
  }
  parsed_.faulty_state = nullptr;
  rows_.push_back({.offset = static_cast<std::size_t>(start - text.data()),
                   .line = piece.lines.breaks_before(start)});
}

}  // namespace plumbline::ltl
