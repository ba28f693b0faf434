#include "import/adapter.hpp"

#include <doctest/doctest.h>

#include <plumbline/refusal.hpp>

#include "support/paths.hpp"

namespace plumbline::importing {
namespace {

/// Sets or, without a `value`, removes what `pointer` names.
Value edited(Value document, std::string_view pointer, const Value* value) {
  if (pointer.empty()) return *value;
  const std::size_t end = std::min(pointer.find('/', 1), pointer.size());
  const std::string_view key = pointer.substr(1, end - 1);
  if (end == pointer.size() && value == nullptr) {
    document.erase(key);
  } else {
    document.put(key, edited(document[key], pointer.substr(end), value));
  }
  return document;
}

std::string refusal_of(const std::string& text) {
  try {
    parse_adapter(text, "adapter");
    return {};
  } catch (const Refusal& refusal) {
    CHECK(refusal.code() == "import.adapter-malformed");
    return refusal.what();
  }
}

TEST_CASE("the published adapter documents are admitted and refused as ESS does" *
          doctest::skip(testing::no_published_files())) {
  const auto published = [](const std::string& name) {
    return testing::file_text(testing::published_path("ess/histories/recorded/" + name));
  };
  CHECK(refusal_of(published("adapter.yaml")).empty());
  const Value suite = parse_json(published("adapter-documents.json"));
  CHECK(suite["cases"].items().size() == 72);
  for (const Value& each : suite["cases"].items()) {
    CAPTURE(each["name"].text());
    Value document = suite["base"];
    for (const Value& edit : each["edits"].items()) {
      document = edited(document, edit["pointer"].text(), edit.find("value"));
    }
    for (const std::string start : {"", "# as YAML\n"}) {
      const std::string refusal = refusal_of(start + to_json(document));
      CHECK(refusal.empty() == each["admitted"].boolean());
      CHECK(refusal.find(each["at"].text()) != std::string::npos);
    }
  }
}

TEST_CASE("an adapter's words are each declared once, with no foreign tag") {
  const auto with_words = [](const std::string& words) {
    return refusal_of(
        "format: ess-history-adapter/1\nfields: {operation_id: absent, client: absent, command: "
        "absent, subject_key: absent, invoked_at: absent, returned_at: absent, outcome: absent,\n"
        "  completion: {pointer: /s, values: {" +
        words + "}}}");
  };
  CHECK(with_words("200: Returned, '504': Indeterminate").empty());
  CHECK(with_words("200: Returned, '200': Returned").find("line 3: the key `200` is repeated") !=
        std::string::npos);
  CHECK(with_words("ok: !mine Returned").find("`!mine`") != std::string::npos);
}

}  // namespace
}  // namespace plumbline::importing
