// Reads and validates an adapter file.

#include "import/adapter.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include <plumbline/files.hpp>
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
    adapter_.as_ess = document["format"] != "log-adapter/1";
    const Value& fields = document["fields"];
    if (adapter_.as_ess) {
      require_keys(document, "the adapter", {"format", "fields"}, 2);
      if (document["format"] != "ess-history-adapter/1") {
        refuse("format", "write `log-adapter/1`, or ESS's `ess-history-adapter/1`");
      }
      require_keys(fields, "fields",
                   {"operation_id", "client", "command", "subject_key", "invoked_at", "returned_at",
                    "outcome", "completion", "rows", "retry_of", "input"},
                   8);
    } else {
      require_keys(document, "the adapter", {"format", "fields", "commands"}, 2);
      require_keys(fields, "fields",
                   {"command", "invoked_at", "returned_at", "operation_id", "client", "subject_key",
                    "input", "output", "outcome", "completion", "rows", "retry_of", "line"},
                   3);
    }
    read_sources(fields, "fields");
    if (adapter_.has(line_kind) && !adapter_.has(operation_id)) {
      refuse("fields.line",
             "a request and its response are joined by `operation_id`; give that too");
    }
    const Value& commands = document["commands"];
    if (!commands.is_null() && !commands.is(Value::Type::object)) {
      refuse("commands", "write a mapping from each command to its own fields");
    }
    constexpr std::size_t most_commands = 1000;
    if (commands.members().size() > most_commands) refuse("commands", "it may list at most 1,000");
    for (const auto& [name, own] : commands.members()) {
      require_keys(own, "commands." + name, {"subject_key", "input", "output", "outcome", "rows"},
                   0);
      adapter_.commands.push_back(name);
      adapter_.variants.push_back(adapter_.variants.front());
      read_sources(own, "commands." + name);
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

  /// Fills the last variant.
  void read_sources(const Value& fields, const std::string& place) {
    for (std::size_t index = 0; index < field_names.size(); ++index) {
      const auto field = static_cast<Field>(index);
      const Value* given = fields.find(field_names[field]);
      if (given == nullptr) continue;
      adapter_.mentioned |= set_of(field);
      if (*given == "absent" && adapter_.as_ess && field >= retry_of) {
        refuse(place, "unknown field " + excerpt(field_names[field]) +
                          " to ESS; leave it out, or give it a pointer");
      }
      adapter_.variants.back()[field] =
          *given == "absent"
              ? FieldSource()
              : read_source(field, *given, place + "." + std::string(field_names[field]));
    }
  }

  FieldSource read_source(Field field, Value given, const std::string& place) {
    if (!adapter_.as_ess && !given.is(Value::Type::object))
      given = Value::object({{"pointer", given}});
    if (!given.is(Value::Type::object)) refuse(place, "write `absent` or `{pointer: /a/b}`");
    if (adapter_.as_ess && field == completion) {
      require_keys(given, place, {"pointer", "values"}, 2);
    } else if (field == completion || field == line_kind) {
      require_keys(given, place, {"pointer", "values", "missing"}, 2);
    } else if (!adapter_.as_ess && (field == command || field == outcome)) {
      require_keys(given, place, {"pointer", "values", "missing"}, 1);
    } else if (!adapter_.as_ess && field == rows) {
      require_keys(given, place, {"pointer", "each"}, 1);
    } else {
      require_keys(given, place, {"pointer"}, 1);
    }
    FieldSource source;
    if (const Value* words = given.find("values")) {
      if (!words->is(Value::Type::object))
        refuse(place + ".values", "write such as `{ok: Returned}`");
      for (const auto& [word, meaning] : words->members()) {
        source.words.push_back({word, integer_words_.contains(word),
                                read_meaning(field, word, meaning, place + ".values")});
      }
    }
    if (const Value* missing = given.find("missing"))
      source.missing = read_meaning(field, "missing", *missing, place);
    if (const Value* each = given.find("each")) source.each = segments_of(*each, place + ".each");

    const Value& pointers = given["pointer"];
    source.list = pointers.is(Value::Type::array) && !pointers.items().empty() &&
                  !adapter_.as_ess && (field == command || field == input || field == output);
    for (const Value& pointer : source.list ? pointers.items() : std::span(&pointers, 1)) {
      source.slots.push_back(slot_of(segments_of(pointer, place + ".pointer")));
      source.pointer += (source.pointer.empty() ? "" : " ") + pointer.text();
    }
    return source;
  }

  [[nodiscard]] std::string read_meaning(Field field, const std::string& word, const Value& meaning,
                                         const std::string& place) const {
    const auto require = [&](bool fits, const char* wanted) {
      if (!fits) refuse(place, "map " + excerpt(word) + " to " + wanted);
    };
    const bool ends = meaning == "Returned" || meaning == "Indeterminate";
    if (field == completion && adapter_.as_ess) require(ends, "`Returned` or `Indeterminate`");
    if (field == completion)
      require(ends || meaning == "Failed", "`Returned`, `Failed` or `Indeterminate`");
    if (field == line_kind) {
      require(meaning == "Request" || meaning == "Response" || meaning == ignored_word,
              "`Request`, `Response` or `Ignored`");
    }
    require(meaning.is(Value::Type::string) && !meaning.text().empty(), "a name");
    return meaning.text();
  }

  [[nodiscard]] std::vector<std::string> segments_of(const Value& given,
                                                     const std::string& place) const {
    const std::string& pointer = given.text();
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
    return segments;
  }

  Slot slot_of(const std::vector<std::string>& segments) {
    PointerTree* node = &adapter_.tree;
    for (const std::string& segment : segments) {
      const auto known = std::ranges::find(node->children, segment, &PointerTree::name);
      node = known != node->children.end() ? &*known
                                           : &node->children.emplace_back(PointerTree{segment});
    }
    if (node->slot == no_slot) node->slot = static_cast<Slot>(adapter_.slots++);
    return node->slot;
  }

  const std::string& name_;
  std::set<std::string> integer_words_;
  Adapter adapter_;
};

}  // namespace

Adapter parse_adapter(std::string_view text, const std::string& name) {
  return AdapterReader(name).read(text);
}

Adapter load_adapter(const std::string& path) {
  constexpr std::size_t most_bytes = std::size_t{1} << 20;
  std::string text;
  try {
    text = read_file(path, most_bytes);
  } catch (const Refusal& refusal) {
    throw Refusal("import-history.adapter-unreadable", refusal.what());
  }
  return parse_adapter(text, path);
}

}  // namespace plumbline::importing
