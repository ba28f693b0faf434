#include "formats/json_pieces.hpp"

#include <algorithm>
#include <utility>

#include "formats/json_outline.hpp"

namespace plumbline {
namespace {

static_assert(PaddedText::padding >= simdjson::SIMDJSON_PADDING + 2);

/// Changes a byte for as long as it lives.
class PatchedByte {
 public:
  PatchedByte(char& place, char with) : place_(place), was_(std::exchange(place, with)) {}
  PatchedByte(const PatchedByte&) = delete;
  PatchedByte& operator=(const PatchedByte&) = delete;
  ~PatchedByte() { place_ = was_; }

 private:
  char& place_;
  char was_;
};

/// What `work` found wrong, if anything.
template <class Work>
std::optional<std::string> json_fault_of(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const simdjson::simdjson_error& error) {
    return json_fault(error.error());
  } catch (const BadJson& error) {
    return error.what();
  }
}

}  // namespace

JsonPieceParser::JsonPieceParser(bool in_array) : in_array_(in_array) {
#ifdef SIMDJSON_THREADS_ENABLED
  parser_.threaded = false;
#endif
}

Parsed JsonPieceParser::parse(Piece& piece) {
  escapes_ = piece.text.view().find('\\') != std::string_view::npos;
  syntax_only_ = false;
  make_room(piece.text.size() + 1);
  clear();
  items_.clear();
  std::optional<Parsed> parsed;
  json_fault_of(
      [&] { parsed = in_array_ ? parse_array_at_once(piece) : parse_sequence_at_once(piece); });
  if (parsed) return *parsed;
  clear();
  piece.lines = LineCounter(piece.text.view());
  return parse_one_by_one(piece);
}

void JsonPieceParser::make_room(std::size_t bytes) {
  // A stream reallocates unless its batch is exactly the capacity, which has a least size.
  bytes += 64;
  if (bytes > parser_.capacity() && parser_.allocate(bytes + bytes / 8)) throw std::bad_alloc();
}

/// The piece `a, b,` is read as `[a, b]`, and so is the last one, `a, b] ...`.
std::optional<Parsed> JsonPieceParser::parse_array_at_once(Piece& piece) {
  const std::string_view text = piece.text.view();
  const std::size_t end = piece.last ? text.rfind(']') : text.find_last_not_of(" \t\r\n");
  if (end == std::string_view::npos || (!piece.last && text[end] != ',')) return std::nullopt;
  char* start = piece.text.data();
  start[-1] = '[';
  const PatchedByte bracket(start[end], ']');
  // On-Demand looks at the byte after a document whose brackets do not balance.
  const PatchedByte stop(start[end + 1], '\0');
  ondemand::document document =
      parser_.iterate(start - 1, end + 2, end + 2 + simdjson::SIMDJSON_PADDING);
  bool any = false;
  for (ondemand::value value : document.get_array()) {
    const char* at = value.raw_json_token().data();
    read(value.get_object(), at, piece);
    any = true;
  }
  require_json_end(document);
  if (!any) return std::nullopt;
  return Parsed{piece.last ? end + 1 : text.size(), piece.last};
}

std::optional<Parsed> JsonPieceParser::parse_sequence_at_once(Piece& piece) {
  const std::string_view text = piece.text.view();
  const std::size_t end = text.find_last_not_of(" \t\r\n");
  if (end == std::string_view::npos || text[end] != '}') return std::nullopt;
  ondemand::document_stream stream =
      parser_.iterate_many(text.data(), text.size(), parser_.capacity());
  bool any = false;
  for (auto each = stream.begin(); each != stream.end(); ++each) {
    ondemand::document_reference document = *each;
    read(document.get_object(), text.data() + each.current_index(), piece);
    any = true;
  }
  // A stream drops an unfinished last document in silence.
  if (!any || stream.truncated_bytes() != 0) return std::nullopt;
  return Parsed{text.size()};
}

Parsed JsonPieceParser::parse_one_by_one(Piece& piece) {
  const std::string_view text = piece.text.view();
  for (std::size_t at = skip_json_space(text, 0);; at = skip_json_space(text, at)) {
    if (at == text.size()) return {at};
    const std::size_t end = json_value_end(text, at);
    const std::size_t next = in_array_ ? skip_json_space(text, end) : end;
    if (end == std::string_view::npos || (in_array_ && next == text.size())) {
      if (!piece.last) return {at};
      if (end != std::string_view::npos) return {text.size()};
      throw BadText(&text[at], "the value that starts here is cut off or lacks a closing bracket");
    }
    parse_one(text.substr(at, end - at), piece);
    at = next;
    if (!in_array_) continue;
    if (text[at] == ']') return {at + 1, true};
    if (text[at] != ',') throw BadText(&text[at], "not JSON: a comma or `]` is missing");
    ++at;
  }
}

void JsonPieceParser::parse_one(std::string_view element, Piece& piece) {
  // Inside an array, a scalar is a value like any other.
  char* start = piece.text.data() + (element.data() - piece.text.data());
  piece.lines.breaks_before(start);
  const auto visit = [&](const auto& use) {
    return json_fault_of([&] {
      const PatchedByte open(start[-1], '[');
      const PatchedByte close(start[element.size()], ']');
      const PatchedByte stop(start[element.size() + 1], '\0');
      const std::size_t size = element.size() + 2;
      ondemand::document document =
          parser_.iterate(start - 1, size, size + simdjson::SIMDJSON_PADDING);
      for (ondemand::value value : document.get_array()) use(value);
      require_json_end(document);
    });
  };
  items_.clear();
  if (element.starts_with(']')) throw BadText(start, "not JSON: a value is missing before `]`");
  if (const auto fault = visit([&](ondemand::value& value) { intern(value, nullptr, 0); })) {
    throw BadText(start, *fault);
  }
  if (syntax_only_) return;
  const auto fault = visit([&](ondemand::value& value) {
    if (*start != '{') throw BadJson(excerpt(element) + " is not an object");
    read(value.get_object(), start, piece);
  });
  if (fault) misshapen(start, *fault);
  syntax_only_ = fault.has_value();
}

ValueId JsonPieceParser::intern_other(ondemand::value& value, ValuePool* pool, int depth) {
  const char first = first_byte(value);
  if (first == '"') {
    const std::string_view text = text_of(value);
    return pool != nullptr ? pool->intern_string(text) : absent;
  }
  if (first != '[' && first != '{') {
    const std::string_view token = json_token(value);
    const Value::Type type = json_literal_type(token);
    if (type != Value::Type::number)
      return first == 'n' ? null_id : first == 't' ? true_id : false_id;
    return pool != nullptr ? pool->intern(Value::number(std::string(token))) : absent;
  }

  require_json_depth(depth);
  const std::size_t outer = items_.size();
  if (first == '[') {
    for (ondemand::value item : value.get_array()) items_.push_back(intern(item, pool, depth + 1));
  } else {
    for (ondemand::field field : value.get_object()) {
      const std::string_view name = name_of(field);
      items_.push_back(pool != nullptr ? pool->intern_string(name) : absent);
      items_.push_back(intern(field.value(), pool, depth + 1));
    }
  }
  const Value::Type type = first == '[' ? Value::Type::array : Value::Type::object;
  const ValueId id =
      pool != nullptr ? pool->intern_items(type, std::span(items_).subspan(outer)) : absent;
  items_.resize(outer);
  if (pool != nullptr && type == Value::Type::object) {
    const std::span<const ValueId> sorted = pool->items(id);
    for (std::size_t i = 2; i < sorted.size(); i += 2) {
      if (sorted[i] == sorted[i - 2]) refuse_repeated_key(pool->text(sorted[i]));
    }
  }
  return id;
}

}  // namespace plumbline
