#include "import/log_lines.hpp"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "ess_scalars.hpp"
#include "value/json_reader.hpp"
#include "value/sha256.hpp"

namespace plumbline::importing {
namespace {

/// A field with a value of the wrong sort.
class BadField : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The value with its numbers as JSON.stringify spells them; nothing if that would change one.
std::optional<Value> with_stringified_numbers(const Value& value) {
  if (value.is(Value::Type::integer) || value.is(Value::Type::number)) {
    std::string spelling = to_json(value);
    if (spelling.find('.') != std::string::npos &&
        spelling.find_first_of("eE") == std::string::npos) {
      spelling.erase(spelling.find_last_not_of('0') + 1);
      if (spelling.ends_with('.')) spelling.pop_back();
    }
    if (spelling == "-0") return 0;
    if (!is_stringified_number(spelling)) return std::nullopt;
    return Value::number(std::move(spelling));
  }
  std::vector<Value> items;
  std::vector<Member> members;
  for (const Value& item : value.items()) {
    std::optional<Value> spelled = with_stringified_numbers(item);
    if (!spelled) return std::nullopt;
    items.push_back(std::move(*spelled));
  }
  for (const Member& member : value.members()) {
    std::optional<Value> spelled = with_stringified_numbers(member.value);
    if (!spelled) return std::nullopt;
    members.push_back({member.name, std::move(*spelled)});
  }
  if (!items.empty()) return Value::array(std::move(items));
  return members.empty() ? value : Value::object(std::move(members));
}

class LogParser final : public PieceParser {
 public:
  LogParser(const Adapter& adapter, LogCommit commit)
      : adapter_(adapter), commit_(std::move(commit)) {}

  void commit(const PieceStart& start) override { commit_(batch_, start); }

  Parsed parse(Piece& piece) override {
    const std::string_view text = piece.text.view();
    batch_.text = piece.last ? text : text.substr(0, text.rfind('\n') + 1);
    batch_.values.clear();
    batch_.lines.clear();
    batch_.bad.reset();
    json_.reset(piece.text);
    const char* const end = batch_.text.data() + batch_.text.size();
    const char* rest = text.data();
    const auto note = [&](std::string code, std::string fault) {
      while (is_json_space(*rest)) ++rest;
      if (rest >= end) return;
      piece.lines = LineCounter(text);
      batch_.bad = {piece.lines.breaks_before(rest), std::move(code), std::move(fault)};
    };
    try {
      for (; json_.more() && json_.at() < end; rest = json_.last() + 1) read_line(piece);
    } catch (const BadField& bad) {
      note("import.field-malformed", bad.what());
    } catch (const BadText& bad) {
      note("import.line-malformed", bad.what());
    } catch (const Unfinished&) {
      note("import.line-malformed", "the line is cut off, or lacks a closing bracket");
    }
    return {batch_.text.size()};
  }

 private:
  void read_line(Piece& piece) {
    const char* start = json_.at();
    if (*start != '{') throw BadText(start, "the line is not a JSON object");
    LogLine line{.breaks = static_cast<std::uint32_t>(piece.lines.breaks_before(start))};
    pointed_ = 0;
    follow(adapter_.tree, 0);
    if (piece.lines.breaks_before(json_.last()) != line.breaks) {
      throw BadText(start, "the object does not end on this line; write one call a line");
    }
    if (json_.peek() != '\0' && std::find(json_.last(), json_.at(), '\n') == json_.at()) {
      throw BadText(start, "more follows the object; write one call a line");
    }
    const JsonReader::Mark after = json_.mark();
    for (unsigned left = pointed_; left != 0; left &= left - 1) {
      field_ = static_cast<Field>(std::countr_zero(left));
      json_.rewind(marks_[field_]);
      if (json_.take_null()) continue;
      line.found |= set_of(field_);
      read_field(line);
    }
    json_.rewind(after);
    batch_.lines.push_back(line);
  }

  /// Passes over a value, and marks where the pointers below `node` lead.
  void follow(const PointerTree& node, int depth) {
    if ((pointed_ & node.fields) != 0) {
      throw BadText(json_.at(), "a key on the way to " + excerpt(node.name) + " is repeated");
    }
    pointed_ |= node.fields;
    for (unsigned left = node.fields; left != 0; left &= left - 1) {
      marks_[std::countr_zero(left)] = json_.mark();
    }
    const auto follow_child = [&](std::string_view name) {
      for (const PointerTree& child : node.children) {
        if (child.name == name) return follow(child, depth + 1);
      }
      json_.skip(depth + 1);
    };
    if (json_.peek() == '{' && !node.children.empty()) {
      json_.members(follow_child);
    } else if (json_.peek() == '[' && !node.children.empty()) {
      std::size_t index = 0;
      json_.items([&] { follow_child(std::to_string(index++)); });
    } else {
      json_.skip(depth);
    }
  }

  [[noreturn]] void refuse_field(std::string_view wanted) {
    json_.rewind(marks_[field_]);
    throw BadField(fmt::format("`{}`, at {}, is {} but must be {}", field_names[field_],
                               excerpt(adapter_.pointers[field_]),
                               excerpt(to_json(read_json_value(json_, 0))), wanted));
  }

  void read_field(LogLine& line) {
    switch (field_) {
      case operation_id:
        return read_id(line.id, line.correlation);
      case retry_of: {
        ValueId correlation = absent;
        return read_id(line.retry_of, correlation);
      }
      case client:
        line.client = read_client();
        return;
      case completion:
        line.status = read_status();
        return;
      case rows:
        line.rows = read_rows();
        return;
      case subject_key:
        line.subject = batch_.values.intern_padded(read_text("a string or a number"));
        return;
      case command:
      case outcome:
        (field_ == command ? line.command : line.outcome) = read_name(line);
        return;
      case invoked_at:
      case returned_at:
        (field_ == invoked_at ? line.invoked : line.returned) = read_instant();
        return;
      case input:
        if (json_.peek() != '{') refuse_field("an object");
        if (const auto spelled = with_stringified_numbers(read_json_value(json_, input_depth))) {
          line.input = batch_.values.intern(*spelled);
        }
    }
  }

  [[nodiscard]] bool at_number() const {
    return json_.peek() == '-' || is_decimal_digit(json_.peek());
  }

  /// A string, or the spelling of a number.
  std::string_view read_text(std::string_view wanted) {
    if (json_.peek() == '"') return json_.string();
    if (!at_number()) refuse_field(wanted);
    return json_.literal();
  }

  void read_id(Uuid& id, ValueId& correlation) {
    const std::string_view text = read_text("a string or a number");
    if (read_uuid(text, id) != UuidSpelling::invalid) return;
    if (text.empty()) refuse_field("an id; log null where there is none");
    correlation = batch_.values.intern_string(text);
    id = hashed_uuid(text);
  }

  ValueId read_client() {
    std::uint64_t whole = 0;
    if (json_.take_whole(whole))
      return batch_.values.intern_integer(static_cast<std::int64_t>(whole));
    if (at_number()) return batch_.values.intern(Value::number(std::string(json_.literal())));
    return batch_.values.intern_padded(read_text("a string or a number"));
  }

  Status read_status() {
    constexpr std::string_view wanted = "a word that the adapter maps, as a string or an integer";
    const bool integer = at_number();
    const std::string_view text = read_text(wanted);
    for (const CompletionWord& word : adapter_.words) {
      if (word.integer == integer && word.spelling == text) return word.status;
    }
    refuse_field(wanted);
  }

  ValueId read_rows() {
    constexpr std::string_view wanted = "an array of strings or numbers";
    if (json_.peek() != '[') refuse_field(wanted);
    rows_.clear();
    json_.items([&] { rows_.push_back(batch_.values.intern_padded(read_text(wanted))); });
    return batch_.values.intern_items(Value::Type::array, rows_);
  }

  /// The outcome of a call that never answered is not written, so it may be empty.
  ValueId read_name(const LogLine& line) {
    const bool unused = field_ == outcome && line.status != Status::ok;
    const bool string = json_.peek() == '"';
    const std::string_view text = string ? json_.string() : "";
    if (!string || (text.empty() && !unused)) refuse_field("a string that is not empty");
    return batch_.values.intern_padded(text);
  }

  LogInstant read_instant() {
    constexpr std::string_view wanted =
        "a whole number from 0 to 2^64-1, or RFC 3339 text such as \"2026-03-01T09:30:00.25Z\"";
    std::uint64_t whole = 0;
    if (json_.take_whole(whole)) return whole;
    const std::string_view text = read_text(wanted);
    if (const auto large = whole_number<std::uint64_t>(text)) return *large;
    if (const std::optional<LogInstant> instant = parse_date_time(text)) return *instant;
    refuse_field(wanted);
  }

  /// The collections around an input in the document.
  static constexpr int input_depth = 3;

  const Adapter& adapter_;
  LogCommit commit_;
  JsonReader json_;
  LogBatch batch_;
  FieldSet pointed_ = 0;
  std::array<JsonReader::Mark, field_names.size()> marks_{};
  Field field_ = operation_id;  ///< that is being read
  std::vector<ValueId> rows_;
};

}  // namespace

Uuid hashed_uuid(std::string_view bytes) {
  Uuid id;
  std::copy_n(sha256(bytes).begin(), id.size(), id.begin());
  id[6] = (id[6] & 0x0f) | 0x80;
  id[8] = (id[8] & 0x3f) | 0x80;
  return id;
}

std::unique_ptr<PieceParser> make_log_parser(const Adapter& adapter, LogCommit commit) {
  return std::make_unique<LogParser>(adapter, std::move(commit));
}

}  // namespace plumbline::importing
