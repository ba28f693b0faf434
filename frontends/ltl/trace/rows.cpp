#include "rows.hpp"

#include <algorithm>
#include <deque>

#include <simdjson.h>

namespace plumbline::ltl {
namespace {

namespace dom = simdjson::dom;

static_assert(Chunk::padding >= simdjson::SIMDJSON_PADDING);
constexpr std::size_t deepest_state = 128;

/// The paths of a formula's fields, with their common beginnings joined.
struct PathTree {
  std::string name;
  std::size_t place = 0;
  std::optional<std::uint32_t> value;   ///< the field that is the value here
  std::vector<std::uint32_t> measures;  ///< those that are its length or its presence
  std::vector<PathTree> members;
  std::vector<PathTree> items;
  bool only_value = true;  ///< it has no measures, members or items
  std::uint64_t last_seen = 0;

  PathTree& branch(const PathStep& step) {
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
};

/// Keys are short, and a call of memcmp would cost more than the comparison.
bool same_key(std::string_view a, std::string_view b) {
  return a.size() == b.size() && std::mismatch(a.begin(), a.end(), b.begin()).first == a.end();
}

Value value_of(dom::element element) {
  switch (element.type()) {
    case dom::element_type::ARRAY: {
      std::vector<Value> items;
      for (const dom::element item : dom::array(element)) items.push_back(value_of(item));
      return Value::array(std::move(items));
    }
    case dom::element_type::OBJECT: {
      std::vector<Member> members;
      for (const auto [name, item] : dom::object(element)) {
        members.push_back({std::string(name), value_of(item)});
      }
      return Value::object(std::move(members));
    }
    case dom::element_type::INT64:
      return std::int64_t(element);
    case dom::element_type::STRING:
      return std::string_view(element);
    case dom::element_type::BOOL:
      return bool(element);
    case dom::element_type::NULL_VALUE:
      return {};
    default:
      return Value::number(simdjson::minify(element));
  }
}

}  // namespace

/// Copies the fields out of parsed states.
class RowParser::Extractor {
 public:
  explicit Extractor(const Expressions& expressions)
      : expressions_(expressions), width_(expressions.fields().size()) {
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
    if (parser.allocate(0, deepest_state) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  void begin(std::size_t text_size) {
    used_ = 0;
    values_.clear();
    texts_.clear();
    texts_.reserve(2 * text_size);  // a state may be tried twice, and no text may move
  }

  /// False, adding nothing, if a key that the formula reads is repeated.
  bool add(dom::element state) {
    Datum* row = make_room();
    for (std::size_t i = 0; i < width_; ++i) row[i] = expressions_.absent()[i];
    ++states_;
    if (!extract(paths_, state, row)) return false;
    used_ += width_;
    return true;
  }

  void add(Value state) {
    std::vector<Datum> row;
    expressions_.read_fields(values_.emplace_back(std::move(state)), row);
    std::copy(row.begin(), row.end(), make_room());
    used_ += width_;
  }

  [[nodiscard]] const Datum* fields_of(std::size_t row) const {
    return fields_.data() + row * width_;
  }

  dom::parser parser;

 private:
  Datum* make_room() {
    if (fields_.size() < used_ + width_) fields_.resize(2 * (used_ + width_), Datum{});
    return fields_.data() + used_;
  }

  bool extract(PathTree& node, dom::element element, Datum* row) {
    if (node.value) store(element, row[*node.value]);
    for (const std::uint32_t number : node.measures) row[number] = measure(number, element);
    if (dom::object object; !node.members.empty() && element.get(object) == simdjson::SUCCESS) {
      for (auto at = object.begin(), end = object.end(); at != end; ++at) {
        const std::string_view key = at.key();
        for (PathTree& member : node.members) {
          if (!same_key(key, member.name)) continue;
          if (std::exchange(member.last_seen, states_) == states_) return false;
          if (member.only_value) {
            store(at.value(), row[*member.value]);
          } else if (!extract(member, at.value(), row)) {
            return false;
          }
          break;
        }
      }
    }
    for (PathTree& item : node.items) {
      dom::element found;
      if (element.at(item.place).get(found) != simdjson::SUCCESS) continue;
      if (!extract(item, found, row)) return false;
    }
    return true;
  }

  /// The commonest types are written in place, and without a branch on the value.
  [[gnu::always_inline]] void store(dom::element element, Datum& field) {
    const dom::element_type type = element.type();
    if (type == dom::element_type::BOOL) {
      field.truth = element.get_bool().value_unsafe();
      field.type = Datum::Type::boolean;
    } else if (type == dom::element_type::INT64) {
      field.whole = element.get_int64().value_unsafe();
      field.type = Datum::Type::whole;
    } else {
      field = datum_of(element);
    }
  }

  Datum measure(std::uint32_t number, dom::element element) {
    if (expressions_.fields()[number].reading == Field::Reading::presence) {
      return Datum::of_truth(true);
    }
    if (element.is_array()) return Datum::of_whole(size_of(dom::array(element)));
    if (element.is_object()) return Datum::of_whole(size_of(dom::object(element)));
    return length_of(element.is_string() ? Datum::of_text(std::string_view(element)) : Datum{});
  }

  /// simdjson's own count stops at 0xFFFFFF.
  template <class Composite>
  static std::size_t size_of(Composite composite) {
    if (composite.size() < 0xFFFFFF) return composite.size();
    std::size_t size = 0;
    for (auto at = composite.begin(); at != composite.end(); ++at) ++size;
    return size;
  }

  Datum datum_of(dom::element element) {
    switch (element.type()) {
      case dom::element_type::NULL_VALUE:
        return {};
      case dom::element_type::UINT64:
        return Datum::of_whole(std::uint64_t(element));
      case dom::element_type::DOUBLE:
        return Datum::of_real(double(element));
      case dom::element_type::STRING: {
        const std::size_t start = texts_.size();
        return Datum::of_text(
            std::string_view(texts_.append(std::string_view(element))).substr(start));
      }
      default:
        return Datum::of(values_.emplace_back(value_of(element)));
    }
  }

  const Expressions& expressions_;
  std::size_t width_;
  PathTree paths_;
  std::uint64_t states_ = 0;
  std::vector<Datum> fields_;
  std::size_t used_ = 0;
  std::string texts_;
  std::deque<Value> values_;
};

RowParser::RowParser(const Expressions& expressions)
    : expressions_(expressions), extractor_(std::make_unique<Extractor>(expressions)) {}
RowParser::~RowParser() = default;

std::string_view state_text(std::string_view text, std::size_t start) {
  return text.substr(0, end_of_value(text, start)).substr(start);
}

// A stream of simdjson drops a last document that is cut short without a word, and copies the rest
// of its text for each scalar. So it is trusted only for the objects that it gives.
std::size_t RowParser::parse_objects(std::string_view text) {
  dom::document_stream stream;
  if (extractor_->parser.parse_many(text.data(), text.size(), text.size()).get(stream) ==
      simdjson::SUCCESS) {
    for (auto at = stream.begin(); at != stream.end(); ++at) {
      dom::element state;
      if ((*at).get(state) != simdjson::SUCCESS || !state.is_object()) break;
      if (!extractor_->add(state)) break;
      starts_.push_back(at.current_index());
    }
  }
  return starts_.empty() ? 0 : starts_.back() + state_text(text, starts_.back()).size();
}

// parse_json() reads the numbers that simdjson cannot hold, and words what is wrong with the rest.
void RowParser::parse_one_by_one(std::string_view text, std::size_t at) {
  while ((at = skip_blanks(text, at)) < text.size()) {
    const std::string_view one = state_text(text, at);
    dom::element state;
    if (extractor_->parser.parse(one.data(), one.size(), false).get(state) != simdjson::SUCCESS ||
        !extractor_->add(state)) {
      try {
        extractor_->add(parse_json(one));
      } catch (const Refusal& refusal) {
        malformed_ = {at, refusal.what()};
        return;
      }
    }
    starts_.push_back(at);
    at += one.size();
  }
}

void RowParser::parse(const Chunk& chunk) {
  starts_.clear();
  malformed_.reset();
  extractor_->begin(chunk.size);
  parse_one_by_one(chunk.text(), parse_objects(chunk.text()));
  rows_.resize(starts_.size());
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    rows_[i] = {extractor_->fields_of(i)};
    expressions_.try_ahead(rows_[i], i > 0 ? &rows_[i - 1] : nullptr);
  }
}

}  // namespace plumbline::ltl
