#include "import/adapter.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include <plumbline/refusal.hpp>

#include "value/spelling.hpp"
#include "value/yaml.hpp"

namespace plumbline::importing {
namespace {

constexpr const char* adapter_malformed = "import.adapter-malformed";

class AdapterReader {
 public:
  explicit AdapterReader(const std::string& name) : name_(name) {}

  Adapter read(std::string_view text) {
    const Value document = parse(text);
    require_keys(document, "the adapter", {"format", "fields"}, 2);
    if (document["format"] != "ess-history-adapter/1") {
      refuse("format", "write `ess-history-adapter/1`");
    }
    const Value& fields = document["fields"];
    require_keys(fields, "fields",
                 {"operation_id", "client", "command", "subject_key", "invoked_at", "returned_at",
                  "outcome", "completion", "rows", "retry_of", "input"},
                 8);
    for (std::size_t field = 0; field < field_names.size(); ++field) {
      if (const Value* source = fields.find(field_names[field])) {
        read_source(static_cast<Field>(field), *source);
      }
    }
    return std::move(adapter_);
  }

 private:
  [[noreturn]] void refuse(const std::string& place, const std::string& fault) const {
    throw Refusal(adapter_malformed, name_ + ": " + place + ": " + fault);
  }

  /// What is not JSON after all may be a YAML flow mapping, and YAML's refusals have lines.
  Value parse(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    if (first != std::string_view::npos && text[first] == '{') {
      try {
        return parse_json(text);
      } catch (const Refusal&) {
        return parse_as_yaml(text);
      }
    }
    return parse_as_yaml(text);
  }

  Value parse_as_yaml(std::string_view text) {
    const YamlNode document = parse_yaml(text, {name_, adapter_malformed});
    if (document.value["fields"]["completion"]["values"].is(Value::Type::object)) {
      for (const YamlNode& word : document["fields"]["completion"]["values"].members()) {
        if (word.integer_key) integer_words_.insert(word.key);
      }
    }
    return document.value;
  }

  /// The first `required` of the keys must be there.
  void require_keys(const Value& mapping, const std::string& place,
                    std::initializer_list<std::string_view> keys, std::size_t required) const {
    std::string expected;
    for (const std::string_view key : keys)
      expected += (expected.empty() ? "" : ", ") + excerpt(key);
    if (!mapping.is(Value::Type::object)) refuse(place, "expected a mapping with " + expected);
    for (const Member& member : mapping.members()) {
      if (std::find(keys.begin(), keys.end(), member.name) != keys.end()) continue;
      refuse(place, "unknown field " + excerpt(member.name) + "; expected " + expected);
    }
    for (const std::string_view key : std::span(keys.begin(), required)) {
      if (mapping.find(key) == nullptr) refuse(place, "missing field " + excerpt(key));
    }
  }

  void read_source(Field field, const Value& source) {
    const std::string place = "fields." + std::string(field_names[field]);
    if (source == "absent") {
      if (field < retry_of) return;
      refuse("fields", "unknown field " + excerpt(field_names[field]) +
                           " to ESS; leave it out, or give it a pointer");
    }
    if (!source.is(Value::Type::object)) refuse(place, "write `absent` or `{pointer: /a/b}`");
    if (field == completion) {
      require_keys(source, place, {"pointer", "values"}, 2);
      read_words(source["values"], place + ".values");
    } else {
      require_keys(source, place, {"pointer"}, 1);
    }
    adapter_.pointers[field] = source["pointer"].text();
    add_pointer(field, place + ".pointer");
  }

  void read_words(const Value& words, const std::string& place) {
    if (!words.is(Value::Type::object)) refuse(place, "write such as `{ok: Returned}`");
    for (const auto& [word, meaning] : words.members()) {
      if (meaning != "Returned" && meaning != "Indeterminate") {
        refuse(place, "map " + excerpt(word) + " to `Returned` or `Indeterminate`");
      }
      adapter_.words.push_back({word, integer_words_.contains(word),
                                meaning == "Returned" ? Status::ok : Status::unanswered});
    }
  }

  void add_pointer(Field field, const std::string& place) {
    const std::string& pointer = adapter_.pointers[field];
    if (!pointer.starts_with('/')) refuse(place, "a JSON pointer is text that starts with `/`");
    std::vector<std::string> segments;
    for (std::size_t at = 0; at < pointer.size(); ++at) {
      if (pointer[at] == '/') {
        segments.emplace_back();
      } else if (pointer[at] != '~') {
        segments.back() += pointer[at];
      } else if (const char escaped = pointer[++at]; escaped == '0' || escaped == '1') {
        segments.back() += escaped == '0' ? '~' : '/';
      } else {
        refuse(place, "in a JSON pointer, write `~` as `~0` and `/` as `~1`");
      }
    }
    if (segments.size() >= max_nesting) refuse(place, "the pointer is deeper than a line may be");
    PointerTree* node = &adapter_.tree;
    for (const std::string& segment : segments) {
      const auto known =
          std::find_if(node->children.begin(), node->children.end(),
                       [&](const PointerTree& child) { return child.name == segment; });
      node = known != node->children.end() ? &*known
                                           : &node->children.emplace_back(PointerTree{segment});
    }
    node->fields |= set_of(field);
  }

  const std::string& name_;
  std::set<std::string> integer_words_;
  Adapter adapter_;
};

}  // namespace

Adapter parse_adapter(std::string_view text, const std::string& name) {
  return AdapterReader(name).read(text);
}

}  // namespace plumbline::importing
