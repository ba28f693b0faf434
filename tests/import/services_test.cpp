// Logs as Porcupine's users and services write them, read through log-adapter/1.

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <plumbline/builtin.hpp>
#include <plumbline/ess.hpp>
#include <plumbline/formats.hpp>
#include <plumbline/import.hpp>
#include <plumbline/refusal.hpp>
#include <plumbline/report.hpp>

#include "support/paths.hpp"

namespace plumbline {
namespace {

const std::string porcupine_adapter = R"(format: log-adapter/1
fields:
  operation_id: /Id
  client: /ClientId
  command: {pointer: /Input/Op, values: {0: get, 1: put, 2: cas, 9: Ignored}}
  subject_key: /Input/Key
  input: /Input/Value
  output: /Output/Value
  invoked_at: /Call
  returned_at: /Return
  completion: {pointer: /Output/Err, values: {true: Indeterminate, busy: Failed}, missing: Returned}
commands:
  cas: {input: [/Input/Old, /Input/Value]}
)";

std::string record(int id, const std::string& input, const std::string& output,
                   const std::string& call, const std::string& end) {
  return fmt::format(
      R"({{"Id":{},"ClientId":"c{}","Input":{{"Key":"k",{}}},"Output":{{{}}},"Call":{},"Return":{}}})",
      id, id % 2, input, output, call, end);
}

const std::vector<std::string> porcupine_records = {
    record(1, R"("Op":1,"Value":"a")", R"("Value":"")", "1", "2"),
    record(2, R"("Op":2,"Old":"a","Value":"b")", R"("Err":true)", "2.5", "3"),
    record(3, R"("Op":9)", "", "3", "4"),
    record(4, R"("Op":1,"Value":"z")", R"("Err":"busy")", "3", "4"),
    record(5, R"("Op":1,"Value":"y")", "", "3", "9223372036854775807"),
    record(6, R"("Op":0)", R"("Value":"b")", "5", "6")};

const std::string http_adapter = R"(format: log-adapter/1
fields:
  line: {pointer: /event, values: {request: Request, response: Response, "*": Ignored}}
  operation_id: /rid
  client: /user
  invoked_at: /ts
  returned_at: /ts
  command:
    pointer: [/method, /path]
    values:
      POST /copies: library.lending.AddCopy
      POST /copies/{subject_key}/loans: library.lending.Borrow
      GET /health: Ignored
  completion: {pointer: /status, values: {504: Indeterminate, 429: Failed, "*": Returned}}
  outcome: /body/outcome
  rows: {pointer: /body/items, each: /copy/barcode}
commands:
  library.lending.AddCopy:
    subject_key: /body/barcode
    outcome: {pointer: /status, values: {201: added}}
)";
const std::string http_requests = R"({"event":"start"}
{"event":"request","rid":"r1","user":"ann","ts":1767225600.1,"method":"POST","path":"/copies"}
{"event":"request","rid":"r2","user":"lb","ts":1767225600.2,"method":"GET","path":"/health?x=1"}
{"event":"request","rid":"r3","user":"ann","ts":1767225601,"method":"POST","path":"/copies/a%201/loans"}
{"event":"request","rid":"r4","user":"bob","ts":1767225601,"method":"POST","path":"/copies/a%201/loans"}
{"event":"request","rid":"r5","user":"bob","ts":1767225602,"method":"POST","path":"/copies/a%201/loans"}
{"event":"request","rid":"r6","user":"cy","ts":1767225609,"method":"POST","path":"/copies"}
)";
const std::string http_responses = R"({"event":"response","rid":"r2","ts":1767225600.3,"status":200}
{"event":"response","rid":"r1","ts":1767225600.4,"status":201,"body":{"barcode":"a 1"}}
{"event":"response","rid":"r4","ts":1767225601.25,"status":429}
{"event":"response","rid":"r3","ts":1767225601.5,"status":200,"body":{"outcome":"lent"}}
{"event":"response","rid":"r5","ts":1767225602.5,"status":200,"body":{"outcome":"lent"}}
)";

struct Logs : testing::ScratchDirectory {
  ReadOptions through(const std::string& adapter) {
    return {.adapter = write("adapter.yaml", adapter)};
  }

  static std::string refusal(const std::string& log, const ReadOptions& options) {
    try {
      parse_history(log, options);
    } catch (const Refusal& refused) {
      return refused.code() + ": " + refused.what();
    }
    return "read";
  }
};

std::string with(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST_CASE_FIXTURE(Logs, "call records, as lines or as an array, are any model's history") {
  const std::string lines = fmt::format("{}\n", fmt::join(porcupine_records, "\n"));
  const std::string array = fmt::format("[{}]", fmt::join(porcupine_records, ","));
  const ReadOptions options = through(porcupine_adapter);
  const auto kv = builtin_checker("kv");
  for (const std::string& log : {lines, array, to_json(parse_json(array), 2)}) {
    const History history = parse_history(log, options);
    REQUIRE(history.size() == 5);
    CHECK(history.call(1).input == Value::array({"a", "b"}));
    CHECK(history.status == Column<Status>{Status::ok, Status::unanswered, Status::failed,
                                           Status::unanswered, Status::ok});
    CHECK(history.invoked == Column<Instant>{10, 25, 30, 30, 50});
    CHECK(history.place(4).starts_with("request 6, line "));
    CHECK(check(*kv, history));
  }
  const std::string stale = with(lines, R"({"Value":"b"})", R"({"Value":"z"})");
  const Result result = check(*kv, parse_history(stale, options));
  CHECK(result.explanation->failing.place == "request 6, line 6");
  CHECK(result.explanation->failing.client.find("c0") != std::string::npos);

  import_history({.log = write("log", stale), .adapter = *options.adapter, .output = path("out")});
  CHECK(check(*kv, read_history(path("out"))).verdict == Verdict::violation);
  CHECK(parse_json(testing::file_text(path("out.gaps.json"))).items().size() == 1);

  const std::pair<std::string, std::string> faults[] = {
      {lines + lines, "import.duplicate-operation: line 1, line 7"},
      {with(lines, R"("Op":0)", R"("Op":7)"), "import.field-malformed: line 6: `command`"},
      {with(lines, R"("Key":"k","Op":0)", R"("Op":0)"), "import.missing-fields: 1 required"},
      {with(lines, R"("Return":6)", R"("Return":4.5)"), "history.return-before-invoke: line 6"},
      {array.substr(0, array.size() - 1), "history.malformed: line 1"},
      {array + "[]", "history.malformed: line 1"},
      {"[ ]", "history.no-clients"}};
  for (const auto& [log, expected] : faults)
    CHECK(refusal(log, options).substr(0, expected.size()) == expected);
  CHECK(refusal(lines, through(with(porcupine_adapter, "/Output/Value", "/Out")))
            .find("no record has `output`") != std::string::npos);
  CHECK(refusal(lines, through(with(porcupine_adapter, "output:", "#")))
            .starts_with("import.adapter-malformed"));
}

TEST_CASE_FIXTURE(Logs, "requests and responses are joined across files, and keep their names") {
  const auto library = ess::Specification::load(testing::source_path("corpus/library"));
  ReadOptions options = through(http_adapter);
  options.spec_digest = library.digest();
  const std::string paths[] = {write("out.log", http_responses), write("in.log", http_requests)};
  const History history = read_joined(paths, options);
  REQUIRE(history.size() == 4);
  CHECK(history.call(0).key == "a 1");
  CHECK(history.call(1).key == "a 1");
  CHECK(history.status[3] == Status::unanswered);
  const Result result = check(*ess::make_checker(library), history);
  REQUIRE(result.verdict == Verdict::violation);
  CHECK(result.explanation->failing.place == "request r5, line 6 of " + paths[1]);
  CHECK(result.explanation->failing.client.find("bob") != std::string::npos);
  const std::vector<Entry> shrunk = entries_of(*result.explanation->shrunk);
  CHECK_FALSE(check(*ess::make_checker(library), parse_history(history_text(history, shrunk))));

  import_history({.log = paths[0],
                  .adapter = *options.adapter,
                  .output = path("history.json"),
                  .spec_digest = library.digest(),
                  .more_logs = {paths[1]}});
  CHECK(read_history(path("history.json")).returned == history.returned);

  const std::string whole = http_requests + http_responses;
  const History listed = parse_history(
      with(whole, R"("outcome":"lent")", R"("outcome":"read","items":[{"copy":{"barcode":7}}])"),
      options);
  CHECK(listed.values.value(listed.ess->detail(1)->rows) == Value::array({"7"}));
  CHECK(refusal(http_responses, options).starts_with("import.unmatched-line: line 1: no request"));
  CHECK(refusal(whole + http_responses, options).starts_with("import.unmatched-line: line 13"));
  CHECK(refusal(whole + http_requests, options).starts_with("import.unmatched-line: line 14"));
  CHECK(refusal(with(whole, "/health", "/ready"), options)
            .starts_with("import.field-malformed: line 3: `command`"));
}

}  // namespace
}  // namespace plumbline
