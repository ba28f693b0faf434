#include <filesystem>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/checker.hpp>
#include <plumbline/formats.hpp>
#include <plumbline/import.hpp>
#include <plumbline/refusal.hpp>

#include "support/paths.hpp"
#include "value/sha256.hpp"

namespace plumbline {
namespace {

namespace fs = std::filesystem;
using testing::file_text;

constexpr const char* adapter_text = R"(format: ess-history-adapter/1
fields:
  operation_id: {pointer: /id}
  client: {pointer: /who/1}
  command: {pointer: /do~1it}
  subject_key: {pointer: /on}
  invoked_at: {pointer: /from}
  returned_at: {pointer: /reply/to}
  outcome: {pointer: /reply/said}
  rows: {pointer: /reply/rows}
  input: {pointer: /with}
  retry_of: {pointer: /again}
  completion: {pointer: /status, values: {200: Returned, timeout: Indeterminate}}
)";

/// A line of an answered call, with some members replaced.
std::string line(const std::string& changes = "") {
  Value call = parse_json(R"({"who": [0, "ann"], "do/it": "Pay", "on": "s", "from": 1,
                              "status": 200, "reply": {"to": 2, "said": "paid"}, "noise": [{"a": 1.5}]})");
  const Value changed = parse_json("{" + changes + "}");
  for (const auto& [name, value] : changed.members()) call.put(name, value);
  return to_json(call) + "\n";
}

std::string timed(const std::string& from, const std::string& to) {
  return line(R"("from": )" + from + R"(, "reply": {"said": "paid", "to": )" + to + "}");
}

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

struct Importer : testing::ScratchDirectory {
  ImportJob job{.adapter = write("adapter.yaml", adapter_text),
                .spec_digest = std::string(64, 'a'),
                .spec_path = path("spec"),
                .views = {"Open"},
                .write = [this](std::string_view part) { document += part; },
                .report_gaps = [this](std::string_view lines) { gaps += lines; }};
  std::string document;
  std::string gaps;

  /// Whatever is imported must read back.
  History import(const std::string& log) {
    document.clear();
    gaps.clear();
    job.log = write("log", log);
    import_history(job);
    return parse_history(job.output ? file_text(*job.output) : document);
  }

  std::string refusal(const std::string& log) {
    try {
      import(log);
    } catch (const Refusal& refusal) {
      return refusal.code() + ": " + refusal.what();
    }
    return "imported";
  }
};

TEST_CASE_FIXTURE(Importer, "the document is ESS's, with ids made from the log's hash") {
  const std::string log =
      line(R"("id": "00000000-0000-4000-8000-00000000000a")") + "\n" +
      line(R"("who": [0, 7], "do/it": "Open")") +
      line(R"("who": [0, "7"], "reply": {"to": 2, "said": "read", "rows": ["s", 4]})");
  const History history = import(log);
  CHECK(document == to_json(parse_json(document), 2) + "\n");
  CHECK(history.ess->format == 1);
  CHECK(history.ess->clients == 3);
  CHECK(history.values.value(history.ess->detail(2)->rows) == Value::array({"s", "4"}));
  const Sha256Digest hash = sha256(log);
  CHECK(std::equal(hash.begin(), hash.begin() + 16, history.ess->history_id.begin()));
  Sha256Digest third = sha256(std::string(hash.begin(), hash.end()) + std::string(7, '\0') + '\3');
  third[6] = (third[6] & 0x0f) | 0x80;
  third[8] = (third[8] & 0x3f) | 0x80;
  CHECK(std::equal(third.begin(), third.begin() + 16, history.ess->operation_ids[1].begin()));
  CHECK(gaps == fmt::format("coverage-gap: line 3: `rows`: left out, so this read is not judged\n"
                            "coverage-gap: line 3: `operation_id`: generated as {}\n"
                            "coverage-gap: line 4: `operation_id`: generated as {}\n"
                            "coverage-gap: `seed`: 0, since a log has none\n",
                            to_string(history.ess->operation_ids[1]),
                            to_string(history.ess->operation_ids[2])));
}

TEST_CASE_FIXTURE(Importer, "logs that ESS refuses are imported") {
  const History history = import(
      line(
          R"("id": "req-1", "on": 9007199254740993, "status": "timeout", "with": {"b": 10.50, "a": [1.0]})") +
      line(R"("id": 2, "again": "req-1", "with": {"n": 9007199254740993})"));
  CHECK(history.call(0).key == "9007199254740993");
  CHECK(history.status[0] == Status::unanswered);
  CHECK(history.call(0).input == parse_json(R"({"a": [1], "b": 10.5})"));
  CHECK(history.input[1] == absent);
  CHECK(history.ess->detail(1)->retry_of == 0);
  CHECK(has(gaps, " from `req-1`\ncoverage-gap: line 1: `returned_at`: left out"));
  CHECK(has(gaps, "line 2: `input`: left out"));
}

TEST_CASE_FIXTURE(Importer, "instants keep their order exactly") {
  const auto instants = [&](const std::string& log) {
    const History history = import(log);
    return std::vector{history.invoked[0], history.returned[0], history.invoked[1],
                       history.returned[1]};
  };
  using Instants = std::vector<Instant>;
  CHECK(instants(timed("5", "9007199254740991") + timed("3", R"("4")")) ==
        Instants{5, 9007199254740991, 3, 4});
  CHECK(instants(timed("1767225600000000001", "1767225600000000002") +
                 timed("1767225600000000000", "1767225600000000001")) == Instants{1, 2, 0, 1});
  CHECK(instants(timed("1767225600.25", "1767225601") + timed("1767225600", "17672256005e-1")) ==
        Instants{250'000'000, 1'000'000'000, 0, 500'000'000});
  CHECK(instants(timed("0", "18446744073709551614") +
                 timed("18446744073709551614", "18446744073709551615")) == Instants{0, 1, 1, 2});
  CHECK(instants(timed(R"("2024-02-29T23:59:59.999999999Z")", R"("2024-03-01T01:00:00+01:00")") +
                 timed(R"("2024-02-29 19:00:00.0-0500")", R"("2024-03-01t00:00:01z")")) ==
        Instants{0, 1, 1, 1'000'000'001});
  CHECK(instants(timed(R"("2024-01-01T00:00:00Z")", R"("2024-01-01T00:00:00.0000000001Z")") +
                 timed(R"("2024-01-01T00:00:00.0000000002Z")", R"("2024-01-01T00:00:01Z")")) ==
        Instants{0, 1, 2, 3});
}

TEST_CASE_FIXTURE(Importer, "a log as people save it gives the same operations") {
  const std::string first = line(R"("id": "é\n")");
  const std::string second = line(R"("id": 2)");
  const auto operations = [&](const std::string& log) {
    import(log);
    return parse_json(document)["operations"];
  };
  const Value clean = operations(first + second);
  const auto bare = [](const std::string& text) { return text.substr(0, text.size() - 1); };
  CHECK(operations("\xef\xbb\xbf" + bare(first) + "\r\n \r\n\t" + bare(second)) == clean);
}

TEST_CASE_FIXTURE(Importer, "a refusal names the line") {
  const std::string cut = line().substr(0, 40);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[1]\n", "import.line-malformed: {}: line 2: the line is not"},
      {cut + "\n" + line(), "import.line-malformed: {}: line 2:"},
      {cut, "import.line-malformed: {}: line 2:"},
      {"\"open", "import.line-malformed: {}: line 2:"},
      {"{\"on\": \"\xff\"}\n", "import.line-malformed: {}: line 2: the text is not UTF-8"},
      {"{\n}\n", "import.line-malformed: {}: line 2: the object does not end"},
      {"{} {}\n", "import.line-malformed: {}: line 2: more follows"},
      {R"({"noise": tru})", "import.line-malformed: {}: line 2:"},
      {R"({"on": "a", "on": "b"})", "import.line-malformed: {}: line 2: a key on the way to `on`"},
      {line(R"("status": "200")"), "import.field-malformed: {}: line 2: `completion`"},
      {line(R"("do/it": "", "on": true)"), "import.field-malformed: {}: line 2: `command`"},
      {timed("-1.5", "2"), "import.field-malformed: {}: line 2: `invoked_at`"},
      {timed("-1", "2"), "import.field-malformed: {}: line 2: `invoked_at`"},
      {timed(R"("2023-02-29T00:00:00Z")", "2"),
       "import.field-malformed: {}: line 2: `invoked_at`, at"},
      {timed("1", R"("2024-01-01T00:00:00Z")"),
       "import.field-malformed: {}: line 2: `returned_at` is a date"},
      {line(R"("id": 1)") + "{}\n" + line(R"("id": 1)"),
       "import.duplicate-operation: {}: line 2, line 4 have"},
      {timed("2", "1"), "history.return-before-invoke: {}: line 2:"},
      {line(R"("again": 5)"), "history.retry-of-unknown: {}: line 2:"},
  };
  for (const auto& each : cases) {
    const std::string expected = fmt::format(fmt::runtime(each.second), path("log"));
    CHECK(refusal(line() + each.first).substr(0, expected.size()) == expected);
  }
  CHECK(refusal("\n").starts_with("history.no-clients"));
  CHECK(refusal(std::string("\xff\xfe{\0}\0", 6)).starts_with("import-history.log-unreadable"));
  CHECK(
      refusal(line(R"("id": "r", "on": null, "reply": {})") + line(R"("status": null, "who": [])"))
          .ends_with(
              "5 required fields are missing, and none is guessed; log them or mend the adapter:"
              "\n  line 1 (`r`): `subject_key`, at `/on`"
              "\n  line 1 (`r`): `returned_at`, at `/reply/to`"
              "\n  line 1 (`r`): `outcome`, at `/reply/said`"
              "\n  line 2: `client`, at `/who/1`"
              "\n  line 2: `completion`, at `/status`"));
}

TEST_CASE_FIXTURE(Importer, "a log of many pieces is read alike on any number of threads") {
  std::string log;
  for (int i = 0; i < 9000; ++i) {
    const std::string noise(i == 4000 ? 3'000'000 : 0, 'x');
    log +=
        line(fmt::format(R"("id": {}, "on": "é{}", "from": 0, "noise": "{}")", i, i % 97, noise));
  }
  with_threads(1, [&] { CHECK(import(log).size() == 9000); });
  const std::string alone = document;
  with_threads(5, [&] {
    const History history = import(log);
    CHECK(std::equal(history.ess->history_id.begin(), history.ess->history_id.end(),
                     sha256(log).begin()));
    CHECK((document == alone));
    CHECK(gaps.size() < 1000);
    CHECK(has(gaps, "`operation_id`: and on 8995 more lines"));
    CHECK(has(refusal(log + "oops\n" + log), "line 9001:"));
  });
}

TEST_CASE_FIXTURE(Importer, "no input is overwritten, and a failed import changes no file") {
  const std::string source = write("spec/domains/a.yaml", "kept");
  write("log", line());
  fs::create_hard_link(source, path("linked"));
  fs::create_hard_link(job.adapter, path("other.gaps.json"));
  fs::create_directory_symlink(path("spec"), path("alias"));
  for (const char* name :
       {"log", "adapter.yaml", "spec/new.json", "alias/domains/new.json", "linked", "other"}) {
    job.output = path(name);
    CHECK(refusal(line()).starts_with("import-history.output-overwrites-input"));
  }
  CHECK(file_text(source) == "kept");

  job.output = path("out/history.json");
  CHECK(refusal(line()).starts_with("import-history.output-unwritable"));
  write("out/history.json", "old");
  fs::create_directory(path("out/history.json.gaps.json"));
  CHECK(refusal(line()).starts_with("import-history.output-unwritable"));
  fs::remove(path("out/history.json.gaps.json"));
  CHECK(refusal("{}").starts_with("import.missing-fields"));
  const std::atomic<bool> cancelled = true;
  job.log = write("log", line());
  CHECK_THROWS_AS(import_history(job, {.cancel = &cancelled}), Interrupted);
  CHECK(file_text(*job.output) == "old");
  CHECK(std::distance(fs::directory_iterator(path("out")), {}) == 1);

  CHECK(import(line()).size() == 1);
  const std::string listed = file_text(path("out/history.json.gaps.json"));
  const Value parsed = parse_json(listed);
  CHECK(listed == to_json(parsed, 2) + "\n");
  CHECK(parsed.items()[0]["line"] == 1);
  CHECK(parsed.items()[1]["field"] == "seed");
  CHECK(parsed.items()[1]["line"].is_null());
}

}  // namespace
}  // namespace plumbline
