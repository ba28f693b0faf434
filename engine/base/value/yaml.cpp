#include "value/yaml.hpp"

#include <algorithm>
#include <map>
#include <new>
#include <optional>
#include <set>
#include <utility>

#include <yaml.h>

#include <plumbline/refusal.hpp>

#include "value/spelling.hpp"

namespace plumbline {
namespace {

std::string_view yaml_chars(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

std::optional<Value> yaml_radix_integer(std::string_view digits, bool negative) {
  const int base = digits.starts_with("0x")   ? 16
                   : digits.starts_with("0o") ? 8
                   : digits.starts_with("0b") ? 2
                                              : 0;
  if (base == 0) return std::nullopt;
  const auto magnitude = whole_number<std::uint64_t>(digits.substr(2), base);
  if (!magnitude) return std::nullopt;
  return Value::number((negative ? "-" : "") + std::to_string(*magnitude));
}

/// YAML also allows `+1`, `.5` and `5.`. Digits after a leading zero are text.
std::optional<Value> yaml_number(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.empty() || text == "." || text[0] == '-') return std::nullopt;
  if (auto whole = yaml_radix_integer(text, negative)) return whole;
  std::string spelling(text);
  if (const std::size_t dot = spelling.find('.'); dot != std::string::npos) {
    if (dot > 0 && !is_decimal_digit(spelling[dot + 1])) spelling.insert(dot + 1, "0");
    if (dot == 0) spelling.insert(0, "0");
  }
  if (!is_json_number(spelling)) return std::nullopt;
  return Value::number((negative ? "-" : "") + spelling);
}

Value yaml_plain_scalar(std::string_view text) {
  if (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL") return {};
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  return yaml_number(text).value_or(text);
}

class YamlReader {
 public:
  YamlReader(std::string_view text, YamlSource source)
      : text_(text), source_(std::make_shared<const YamlSource>(std::move(source))) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    // libyaml asserts that its input is not null, which an empty view may be.
    const char* bytes = text.empty() ? "" : text.data();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(bytes),
                                 text.size());
  }
  YamlReader(const YamlReader&) = delete;
  YamlReader& operator=(const YamlReader&) = delete;
  ~YamlReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  YamlNode document() {
    advance();
    if (advance() == YAML_STREAM_END_EVENT) return here();
    advance();
    YamlNode root = node(0);
    advance();
    if (advance() != YAML_STREAM_END_EVENT) here().refuse("a second document begins; keep one");
    return root;
  }

 private:
  /// `weight` counts nodes, and a long text as several.
  struct Anchored {
    YamlNode node;
    std::size_t weight;
    int height;
  };

  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) != 0) return event_.type;
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    YamlNode place{.line = parser_.problem_mark.line + 1, .source = source_};
    if (parser_.error == YAML_READER_ERROR) {
      const std::string_view before = text_.substr(0, parser_.problem_offset);
      place.line = 1 + static_cast<std::size_t>(std::count(before.begin(), before.end(), '\n'));
    }
    std::string fault = std::string("not YAML: ") + parser_.problem;
    if (parser_.context != nullptr) {
      fault += std::string(" ") + parser_.context + " from line " +
               std::to_string(parser_.context_mark.line + 1);
    }
    place.refuse(fault);
  }

  [[nodiscard]] YamlNode here() const {
    return {.line = event_.start_mark.line + 1, .source = source_};
  }

  void reach_depth(int depth) {
    deepest_ = std::max(deepest_, depth);
    if (depth > max_nesting) here().refuse("nested deeper than " + std::to_string(max_nesting));
  }

  YamlNode node(int depth) {
    if (event_.type == YAML_ALIAS_EVENT) return alias(depth);
    const bool scalar = event_.type == YAML_SCALAR_EVENT;
    const bool list = event_.type == YAML_SEQUENCE_START_EVENT;
    const std::string anchor(yaml_chars(scalar ? event_.data.scalar.anchor
                                        : list ? event_.data.sequence_start.anchor
                                               : event_.data.mapping_start.anchor));
    const std::size_t weight_before = weight_++;
    const int deepest_before = std::exchange(deepest_, 0);
    reach_depth(depth);
    YamlNode read = scalar ? read_scalar() : list ? read_list(depth) : read_mapping(depth);
    if (!anchor.empty()) {
      repeat(weight_ - weight_before);
      anchors_.insert_or_assign(anchor, Anchored{read, weight_ - weight_before, deepest_ - depth});
    }
    deepest_ = std::max(deepest_, deepest_before);
    return read;
  }

  void repeat(std::size_t weight) {
    repeated_ += weight;
    if (repeated_ <= max_aliased_nodes) return;
    here().refuse("aliases repeat more than " + std::to_string(max_aliased_nodes) + " values");
  }

  YamlNode alias(int depth) {
    const std::string_view name = yaml_chars(event_.data.alias.anchor);
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) here().refuse("no anchor " + excerpt(name) + " comes before");
    repeat(found->second.weight);
    weight_ += found->second.weight;
    reach_depth(depth + found->second.height);
    return found->second.node;
  }

  void require_tag(const yaml_char_t* written, std::string_view fitting) const {
    const std::string_view tag = yaml_chars(written);
    if (tag.empty() || tag == "!" || tag == fitting) return;
    here().refuse("the tag " + excerpt(tag) + " is not the core schema's for this value");
  }

  YamlNode read_scalar() {
    const auto& scalar = event_.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const std::string_view tag = yaml_chars(scalar.tag);
    const bool quoted =
        tag.empty() ? scalar.style != YAML_PLAIN_SCALAR_STYLE : tag == "!" || tag == YAML_STR_TAG;
    weight_ += text.size() / 256;
    YamlNode read = here();
    read.value = quoted ? Value(text) : yaml_plain_scalar(text);
    const bool whole = read.value.is(Value::Type::integer) && tag != YAML_FLOAT_TAG;
    require_tag(scalar.tag, read.value.is_null()                  ? YAML_NULL_TAG
                            : read.value.is(Value::Type::boolean) ? YAML_BOOL_TAG
                            : read.value.is(Value::Type::string)  ? YAML_STR_TAG
                            : whole                               ? YAML_INT_TAG
                                                                  : YAML_FLOAT_TAG);
    return read;
  }

  YamlNode read_list(int depth) {
    require_tag(event_.data.sequence_start.tag, YAML_SEQ_TAG);
    YamlNode list = here();
    list.value = Value::array();
    while (advance() != YAML_SEQUENCE_END_EVENT) {
      list.value.push(list.children.emplace_back(node(depth + 1)).value);
    }
    return list;
  }

  YamlNode read_mapping(int depth) {
    require_tag(event_.data.mapping_start.tag, YAML_MAP_TAG);
    YamlNode mapping = here();
    std::vector<Member> members;
    std::set<std::string> keys;
    while (advance() != YAML_MAPPING_END_EVENT) {
      const YamlNode key = node(depth + 1);
      if (key.value.is(Value::Type::array) || key.value.is(Value::Type::object)) {
        key.refuse("a key must be text");
      }
      const std::string name =
          key.value.is(Value::Type::string) ? key.value.text() : to_json(key.value);
      if (!keys.insert(name).second) key.refuse("the key " + excerpt(name) + " is repeated");
      advance();
      YamlNode& member = mapping.children.emplace_back(node(depth + 1));
      member.key = name;
      member.integer_key = key.value.is(Value::Type::integer);
      member.line = key.line;
      if (member.value.is(Value::Type::array)) {
        for (YamlNode& item : member.children) item.key = name.substr(0, 64);
      }
      members.push_back({name, member.value});
    }
    mapping.value = Value::object(std::move(members));
    return mapping;
  }

  std::string_view text_;
  std::shared_ptr<const YamlSource> source_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Anchored, std::less<>> anchors_;
  std::size_t weight_ = 0;
  std::size_t repeated_ = 0;
  int deepest_ = 0;
};

void require_yaml_type(const YamlNode& node, Value::Type type, std::string_view in_words) {
  if (node.value.is(type)) return;
  node.refuse("expected " + std::string(in_words) + ", found " + excerpt(to_json(node.value)));
}

}  // namespace

YamlNode parse_yaml(std::string_view text, YamlSource source) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return YamlReader(text, std::move(source)).document();
}

const std::string& YamlNode::text() const {
  require_yaml_type(*this, Value::Type::string, "text");
  return value.text();
}

bool YamlNode::boolean() const {
  require_yaml_type(*this, Value::Type::boolean, "true or false");
  return value.boolean();
}

std::int64_t YamlNode::integer() const {
  require_yaml_type(*this, Value::Type::integer, "a whole number");
  return value.integer();
}

std::span<const YamlNode> YamlNode::items() const {
  require_yaml_type(*this, Value::Type::array, "a list");
  return children;
}

std::span<const YamlNode> YamlNode::members() const {
  require_yaml_type(*this, Value::Type::object, "a mapping");
  return children;
}

const YamlNode* YamlNode::find(std::string_view name) const {
  for (const YamlNode& member : members()) {
    if (member.key == name && !member.value.is_null()) return &member;
  }
  return nullptr;
}

const YamlNode& YamlNode::operator[](std::string_view name) const {
  const YamlNode* member = find(name);
  if (member == nullptr) refuse("add the key " + excerpt(name));
  return *member;
}

Value YamlNode::text_at(std::string_view name) const {
  const YamlNode* member = find(name);
  return member == nullptr ? Value() : Value(member->text());
}

bool YamlNode::flag_at(std::string_view name) const {
  const YamlNode* member = find(name);
  return member != nullptr && member->boolean();
}

std::span<const YamlNode> YamlNode::items_at(std::string_view name) const {
  const YamlNode* member = find(name);
  return member == nullptr ? std::span<const YamlNode>() : member->items();
}

std::span<const YamlNode> YamlNode::members_at(std::string_view name) const {
  const YamlNode* member = find(name);
  return member == nullptr ? std::span<const YamlNode>() : member->members();
}

void YamlNode::refuse(const std::string& fault) const {
  throw Refusal(source->code, source->name + ", line " + std::to_string(line) +
                                  (key.empty() ? "" : ", " + excerpt(key)) + ": " + fault);
}

}  // namespace plumbline
