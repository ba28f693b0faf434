// Follows an adapter's pointers through one record, and converts what they find.

#include "import/log_record.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "ess_scalars.hpp"
#include "json_skipping.hpp"
#include "numbers/decimal.hpp"
#include "value/sha256.hpp"

namespace plumbline::importing {
namespace {

constexpr FieldSet fields_of_a_response =
    set_of(completion) | set_of(returned_at) | set_of(outcome) | set_of(output) | set_of(rows);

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

/// Whether a path fits a route such as `/books/{subject_key}/loans/{n}`, in which each pair of
/// braces stands for one segment. The path's query does not count.
bool fits_route(std::string_view route, std::string_view path, std::string_view& subject) {
  path = path.substr(0, path.find('?'));
  subject = {};
  for (std::size_t open = route.find('{'); open != std::string_view::npos; open = route.find('{')) {
    const std::size_t close = route.find('}', open);
    if (close == std::string_view::npos || !path.starts_with(route.substr(0, open))) return false;
    const std::string_view segment = path.substr(open, path.find('/', open) - open);
    if (segment.empty()) return false;
    if (route.substr(open, close - open) == "{subject_key") subject = segment;
    path.remove_prefix(open + segment.size());
    route.remove_prefix(close + 1);
  }
  return route == path;
}

std::string percent_decoded(std::string_view segment) {
  std::string text;
  for (std::size_t at = 0; at < segment.size(); ++at) {
    const bool escape = segment[at] == '%' && at + 2 < segment.size();
    const auto byte =
        escape ? whole_number<std::uint8_t>(segment.substr(at + 1, 2), 16) : std::nullopt;
    text += byte ? static_cast<char>(*byte) : segment[at];
    at += byte ? 2 : 0;
  }
  return text;
}

}  // namespace

RecordReader::RecordReader(const Adapter& adapter, LogTarget target, JsonReader& json,
                           PieceValues& values)
    : adapter_(adapter), target_(target), json_(json), values_(values), marks_(adapter.slots) {
  const FieldSet unused = target == LogTarget::model
                              ? set_of(outcome) | set_of(rows) | set_of(retry_of)
                              : set_of(output);
  wanted_ = adapter.mentioned & ~unused;
  keys_are_text_ = target != LogTarget::model ||
                   std::ranges::any_of(adapter.variants[0][command].words, [](const Word& word) {
                     return word.spelling.find("{subject_key}") != std::string::npos;
                   });
}

void RecordReader::locate() {
  std::ranges::fill(marks_, nullptr);
  follow(adapter_.tree, 0);
}

void RecordReader::follow(const PointerTree& node, int depth) {
  if (node.slot != no_slot && std::exchange(marks_[node.slot], json_.mark()) != nullptr) {
    throw BadText(json_.at(), "a key on the way to " + excerpt(node.name) + " is repeated");
  }
  const auto follow_child = [&](std::string_view name) {
    for (const PointerTree& child : node.children) {
      if (child.name == name) return follow(child, depth + 1);
    }
    skip_unused(json_, depth + 1);
  };
  if (json_.peek() == '{' && !node.children.empty()) {
    json_.members(follow_child);
  } else if (json_.peek() == '[' && !node.children.empty()) {
    std::size_t index = 0;
    json_.items([&] { follow_child(std::to_string(index++)); });
  } else {
    skip_unused(json_, depth);
  }
}

void RecordReader::read(std::uint32_t line_number, std::vector<LogLine>& lines) {
  const JsonReader::Mark after = json_.mark();
  LogLine line{.line = line_number};
  read_fields(set_of(line_kind), line);
  if (adapter_.has(line_kind) && !line.has(line_kind)) {
    throw BadField("`line`, at " + excerpt(source_->pointer) +
                   ", is missing; say what that means with `missing`");
  }
  const bool split = line.kind != LineKind::call;
  if (line.kind == LineKind::response) {
    read_fields(set_of(operation_id) | set_of(completion) | set_of(returned_at), line);
    for (std::size_t variant = 0; variant < adapter_.variants.size(); ++variant) {
      line.variant = static_cast<std::uint16_t>(variant);
      read_fields(fields_by_command & ~set_of(input), lines.emplace_back(line));
    }
  } else {
    // The command comes first, since it says where the other fields lie. ESS has its own order.
    const FieldSet first = adapter_.as_ess ? 0 : set_of(command);
    if (line.kind != LineKind::ignored)
      read_fields(first | (split ? set_of(operation_id) : 0), line);
    if (line.kind != LineKind::ignored) {
      read_fields(
          ~(first | set_of(line_kind) | (split ? fields_of_a_response | set_of(operation_id) : 0)),
          line);
    }
    lines.push_back(line);
  }
  json_.rewind(after);
}

void RecordReader::read_fields(FieldSet fields, LogLine& line) {
  for (unsigned left = fields & wanted_; left != 0; left &= left - 1) {
    field_ = static_cast<Field>(std::countr_zero(left));
    source_ = &adapter_.variants[line.variant][field_];
    if (line.has(field_)) continue;
    if (std::ranges::any_of(source_->slots, [&](Slot slot) { return go_to(slot); })) {
      try {
        read_field(line);
      } catch (const BadField&) {
        // The response may be to another command. If it is to this one, the field is missing.
        if (line.kind != LineKind::response || adapter_.commands.empty() ||
            (set_of(field_) & fields_by_command) == 0)
          throw;
        continue;
      }
    } else if (source_->missing) {
      take_word(*source_->missing, line);
    } else {
      continue;
    }
    line.found |= set_of(field_);
  }
}

bool RecordReader::go_to(Slot slot) {
  if (marks_[slot] == nullptr) return false;
  json_.rewind(marks_[slot]);
  return !json_.take_null();
}

void RecordReader::refuse_field(std::string_view wanted) {
  std::string found;
  for (const Slot slot : source_->slots) {
    if (go_to(slot)) found += (found.empty() ? "" : " ") + to_json(read_json_value(json_, 0));
  }
  throw BadField(fmt::format("`{}`, at {}, is {} but must be {}", field_names[field_],
                             excerpt(source_->pointer), excerpt(found), wanted));
}

void RecordReader::read_field(LogLine& line) {
  constexpr std::string_view scalar = "a string or a number";
  switch (field_) {
    case operation_id:
      return read_id(line.id, &line);
    case retry_of:
      return read_id(line.retry_of, nullptr);
    case client:
      if (json_.peek() != '"' && !at_number()) refuse_field(scalar);
      line.client = read_value();
      return;
    case subject_key:
      line.subject = keys_are_text_ ? values_.intern_padded(read_text(scalar)) : read_value();
      return;
    case rows:
      line.rows = read_rows();
      return;
    case invoked_at:
    case returned_at:
      (field_ == invoked_at ? line.invoked : line.returned) = read_instant();
      return;
    case output:
      line.output = read_values();
      return;
    case input:
      if (target_ == LogTarget::model) {
        line.input = read_values();
        return;
      }
      if (json_.peek() != '{' || source_->list) refuse_field("an object");
      // In the document, three collections lie around an input.
      if (const auto spelled = with_stringified_numbers(read_json_value(json_, 3))) {
        line.input = values_.intern(*spelled);
      }
      return;
    default:
      read_word(line);
  }
}

bool RecordReader::at_number() const {
  return json_.peek() == '-' || is_decimal_digit(json_.peek());
}

/// A string, or the spelling of a number.
std::string_view RecordReader::read_text(std::string_view wanted) {
  if (json_.peek() == '"') return json_.string();
  if (!at_number()) refuse_field(wanted);
  return json_.literal();
}

/// Reads a command, an outcome, a completion or a kind of line.
void RecordReader::read_word(LogLine& line) {
  const bool mapped = !source_->words.empty() || field_ == completion;
  const std::string_view wanted = mapped ? "a word that the adapter maps, as a string or an integer"
                                         : "a string that is not empty";
  const bool string = json_.peek() == '"';
  std::string_view text;
  if (source_->list) {
    joined_.clear();
    for (const Slot slot : source_->slots) {
      if (go_to(slot)) joined_.append(joined_.empty() ? "" : " ").append(read_text(wanted));
    }
    text = joined_;
  } else if (mapped && !adapter_.as_ess && !string) {
    // An object or an array has no spelling, so only `*` can map it.
    text = json_.peek() == '{' || json_.peek() == '[' ? "*" : json_.literal();
  } else {
    text = read_text(wanted);
  }
  if (mapped) text = translate(text, !string, line);
  // The outcome of a call that never answered is not written, so it may be empty.
  const bool unused = field_ == outcome && line.has(completion) && line.status != Status::ok;
  const bool fits = !text.empty() && (mapped || string);
  if (!fits && !(unused && (mapped || string))) refuse_field(wanted);
  take_word(text, line);
}

/// The meaning of a word; empty if it has none. A route may also give the line its subject.
std::string_view RecordReader::translate(std::string_view text, bool integer, LogLine& line) {
  for (const Word& word : source_->words) {
    if (word.spelling == text && (word.integer == integer || !adapter_.as_ess)) return word.meaning;
  }
  if (adapter_.as_ess) return {};
  for (const Word& word : source_->words) {
    std::string_view subject;
    if (field_ != command || !fits_route(word.spelling, text, subject)) continue;
    if (!subject.empty()) {
      line.subject = values_.intern_string(percent_decoded(subject));
      line.found |= set_of(subject_key);
    }
    return word.meaning;
  }
  const auto other = std::ranges::find(source_->words, "*", &Word::spelling);
  return other != source_->words.end() ? std::string_view(other->meaning) : "";
}

void RecordReader::take_word(std::string_view word, LogLine& line) {
  if (field_ == completion) {
    line.status = word == "Returned" ? Status::ok
                  : word == "Failed" ? Status::failed
                                     : Status::unanswered;
  } else if (field_ == outcome) {
    line.output = values_.intern_string(word);
  } else if (word == ignored_word && !adapter_.as_ess) {
    line.kind = LineKind::ignored;
  } else if (field_ == line_kind) {
    line.kind = word == "Request" ? LineKind::request : LineKind::response;
  } else {
    line.command = values_.intern_string(word);
    const auto own = std::ranges::find(adapter_.commands, word);
    if (own != adapter_.commands.end())
      line.variant = static_cast<std::uint16_t>(own - adapter_.commands.begin() + 1);
  }
}

void RecordReader::read_id(Uuid& id, LogLine* named) {
  std::uint64_t whole = 0;
  if (target_ == LogTarget::model && named->kind == LineKind::call && json_.take_whole(whole)) {
    named->name = values_.intern_integer(static_cast<std::int64_t>(whole));
    return;
  }
  const std::string_view text = read_text("a string or a number");
  if (text.empty()) refuse_field("an id; log null where there is none");
  const bool hashed = target_ != LogTarget::model && read_uuid(text, id) == UuidSpelling::invalid;
  if (hashed) id = hashed_uuid(text);
  if (named == nullptr) return;
  named->hashed = hashed;
  if (hashed || target_ != LogTarget::ess_document || named->kind != LineKind::call) {
    named->name = values_.intern_string(text);
  }
}

ValueId RecordReader::read_value(int depth) {
  std::uint64_t whole = 0;
  if (json_.peek() == '"') return values_.intern_padded(json_.string());
  if (json_.take_whole(whole)) return values_.intern_integer(static_cast<std::int64_t>(whole));
  if (json_.peek() != '[') return values_.intern(read_json_value(json_, depth));
  const std::size_t outer = items_.size();
  json_.items([&] { items_.push_back(read_value(depth + 1)); });
  const ValueId array = values_.intern_items(Value::Type::array, std::span(items_).subspan(outer));
  items_.resize(outer);
  return array;
}

/// The value at a pointer, or the array of those at a list of pointers.
ValueId RecordReader::read_values() {
  items_.clear();
  if (!source_->list) return read_value();
  for (const Slot slot : source_->slots) items_.push_back(go_to(slot) ? read_value() : null_id);
  return values_.intern_items(Value::Type::array, items_);
}

ValueId RecordReader::read_rows() {
  const std::string_view wanted =
      source_->each.empty() ? "an array of strings or numbers"
                            : "an array of objects, each with a string or a number at `each`";
  if (json_.peek() != '[') refuse_field(wanted);
  items_.clear();
  json_.items([&] {
    if (source_->each.empty()) return items_.push_back(values_.intern_padded(read_text(wanted)));
    const Value row = read_json_value(json_, 1);
    const Value* identity = &row;
    for (const std::string& key : source_->each) identity = &(*identity)[key];
    const bool number = identity->is(Value::Type::integer) || identity->is(Value::Type::number);
    if (!number && !identity->is(Value::Type::string)) refuse_field(wanted);
    items_.push_back(values_.intern_string(number ? to_json(*identity) : identity->text()));
  });
  return values_.intern_items(Value::Type::array, items_);
}

LogInstant RecordReader::read_instant() {
  constexpr std::string_view wanted =
      "a number from 0 to 2^64-1, or RFC 3339 text such as \"2026-03-01T09:30:00.25Z\"";
  std::uint64_t whole = 0;
  if (json_.take_whole(whole)) return whole;
  const std::string_view text = read_text(wanted);
  if (const auto large = whole_number<std::uint64_t>(text)) return *large;
  if (const std::optional<LogInstant> instant = parse_date_time(text)) return *instant;
  if (const std::optional<LogInstant> instant = parse_fractional(text)) return *instant;
  refuse_field(wanted);
}

Uuid hashed_uuid(std::string_view bytes) {
  Uuid id;
  std::copy_n(sha256(bytes).begin(), id.size(), id.begin());
  id[6] = (id[6] & 0x0f) | 0x80;
  id[8] = (id[8] & 0x3f) | 0x80;
  return id;
}

}  // namespace plumbline::importing
