#include <algorithm>
#include <cctype>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/checker.hpp>
#include <plumbline/refusal.hpp>

#include "ess_scalars.hpp"
#include "reading.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

/// Its strings and its nested objects look like the boundaries between operations.
const std::string ess_sample =
    R"({"format":"ess-history/3","history_id":"00000000-0000-4000-8000-00000000000f",)"
    R"("spec_digest":"0123456789abcdef","seed":7,"clients":2,"operations":[)"
    R"({"operation_id":"00000000-0000-4000-8000-0000000000a1","client":0,"command":"Pay",)"
    R"("subject_key":"é},{\"operation_id\":]","invoked_at":10,"completion":"Indeterminate",)"
    R"("decision_time":"2024-02-29T00:00:00.5Z","input":{"a":[{},{"operation_id":1e+21}],"b":null}},)"
    R"({"operation_id":"00000000-0000-4000-8000-0000000000a2","client":1,"command":"View",)"
    R"("subject_key":"","invoked_at":20,"returned_at":21,"completion":"Returned","outcome":"read",)"
    R"("rows":["},{"]},)"
    R"({"operation_id":"00000000-0000-4000-8000-0000000000a3","client":0,"command":"Pay",)"
    R"("subject_key":"s","invoked_at":30,"returned_at":9007199254740991,"completion":"Returned",)"
    R"("outcome":"paid","retry_of":"00000000-0000-4000-8000-0000000000a1",)"
    R"("events":[{"event":"Paid","payload":{"n":0.5}},{"event":"Sent","payload":{}}],)"
    R"("arranged":[]}]})";

const ReadOptions ess_options{.spec_digest = "0123456789abcdef", .digest_hint = "A hint."};

Value reversed_keys(const Value& value) {
  std::vector<Member> members;
  for (const Member& member : value.members()) {
    members.insert(members.begin(), {member.name, reversed_keys(member.value)});
  }
  std::vector<Value> items;
  for (const Value& item : value.items()) items.push_back(reversed_keys(item));
  if (value.is(Value::Type::array)) return Value::array(items);
  return value.is(Value::Type::object) ? Value::object(members) : value;
}

/// Random ids; the operations in `repeats` take the id of the one 100 before them.
std::string large_document(unsigned calls, const std::vector<unsigned>& repeats = {}) {
  std::string text = ess_sample.substr(0, ess_sample.find('[') + 1);
  for (unsigned i = 0; i < calls; ++i) {
    const unsigned id = std::count(repeats.begin(), repeats.end(), i) > 0 ? i - 100 : i;
    text += fmt::format(
        R"({{"operation_id":"{:08x}-0000-4000-8000-0123456789ab","client":{},"command":"C{}",)"
        R"("subject_key":"s{}","invoked_at":{},"completion":"Indeterminate"}},)",
        id * 2654435761U, i % 2, i % 3, i * 7919 % 1000, i);
  }
  text.back() = ']';
  return text + "}";
}

TEST_CASE("an ess-history document is read, and written back byte for byte") {
  CHECK(outcome(ess_sample, ess_options) ==
        "0 Pay[\"é},{\\\"operation_id\\\":]\"] {\"a\" [{} {\"operation_id\" 1e+21}], \"b\" nil} -> "
        "? 10..\n"
        "1 View[\"\"] nil -> \"read\" 20..21\n"
        "0 Pay[\"s\"] nil -> \"paid\" 30..9007199254740991\n");
  const History history = parse_history(ess_sample);
  CHECK(history.ess->detail(2)->retry_of == 0);
  CHECK(history.input[1] == absent);
  CHECK(history.place(1) == "operation 00000000-0000-4000-8000-0000000000a2");
  CHECK(history_text(history) == ess_sample);
  CHECK(to_json(history_value(history)) == ess_sample);
}

TEST_CASE("an ess-history document means the same however it is laid out and cut") {
  const Value document = parse_json(ess_sample);
  const std::string layouts[] = {
      to_json(document, 2) + "\n", to_json(reversed_keys(document)),
      "\xef\xbb\xbf\r\n" + replaced(to_json(reversed_keys(document), 1), "\n", "\r\n\r\n"),
      replaced(replaced(ess_sample, "\"client\"", "\"cl\\u0069ent\" "), "\"operations\"",
               "\"\\u006fperations\""),
      replaced(ess_sample, R"("invoked_at":10)",
               R"("invoked_at":10,"returned_at":null,"outcome":null,"rows":null,"retry_of":null)")};
  for (const std::string& text : layouts) {
    for (std::size_t bytes = 1; bytes < text.size(); bytes += 1 + bytes / 16) {
      REQUIRE(history_text(read_in_pieces(text, ess_options, bytes)) == ess_sample);
    }
  }
  const std::string header = ess_sample.substr(0, ess_sample.find('['));
  CHECK(outcome(header + "[ ]}", ess_options).empty());
}

TEST_CASE("every truncation of an ess-history document is malformed") {
  for (std::size_t size = 0; size < ess_sample.size(); ++size) {
    const std::string got = outcome(ess_sample.substr(0, size), ess_options);
    REQUIRE_MESSAGE(got.starts_with("history.malformed"), size, " ", got);
  }
}

struct EssEdit {
  const char* from;
  const char* to;
  const char* refusal;
};

TEST_CASE("ESS's refusals come in ESS's order") {
  // Each edit is made on top of those before it, and so must win over them.
  const EssEdit edits[] = {
      {R"("retry_of":"00000000-0000)", R"("retry_of":"00000000-1000)", "retry-of-unknown|[2]"},
      {R"("retry_of":"00000000)", R"("retry_of":"A0000000)", "non-canonical-uuid|[2].retry_of"},
      {R"("outcome":"paid",)", "", "returned-without-outcome|[2]"},
      {"9007199254740991", "29", "return-before-invoke|[2]"},
      {R"("returned_at":29,)", "", "returned-without-return-instant|[2]"},
      {R"(a3","client":0)", R"(a3","client":2)", "client-out-of-range|[2]"},
      {R"("invoked_at":30)", R"("invoked_at":9007199254740992)",
       "integer-out-of-range|operations[2].invoked_at"},
      {R"(a3","client":2)", R"(a3","client":18446744073709551615)",
       "integer-out-of-range|operations[2].client"},
      {"00a3", "00A3", "non-canonical-uuid|[2].operation_id"},
      {"00A3", "00A2", "duplicate-operation|[2]|[1]"},
      {R"("invoked_at":10)", R"("invoked_at":10,"events":[])", "indeterminate-with-events|[0]"},
      {R"("invoked_at":10)", R"("invoked_at":10,"rows":[])", "indeterminate-with-rows|[0]"},
      {R"("invoked_at":10)", R"("invoked_at":10,"outcome":"x")", "indeterminate-with-outcome|[0]"},
      {R"("invoked_at":10)", R"("invoked_at":10,"returned_at":11)",
       "indeterminate-with-return-instant|[0]"},
      {R"("clients":2)", R"("clients":0)", "no-clients"},
      {"000f", "000F", "non-canonical-uuid|history_id"},
      {R"("clients":0)", R"("clients":9007199254740992)", "integer-out-of-range|`clients`"},
      {R"("seed":7)", R"("seed":18446744073709551615)", "integer-out-of-range|`seed`"},
      {"0123456789abcdef", "fedcba9876543210",
       "spec-digest-mismatch|0123456789abcdef|fedcba9876543210|A hint."},
      {R"("command":"View")", R"("command":"")", "malformed|operations[1]|`command`"},
      {"ess-history/3", "ess-history/9", "unsupported-format|ess-history/9"},
      {R"("arranged":[])", R"("arranged":[,])", "malformed|line 1|a value is missing"}};
  std::string text = ess_sample;
  for (const EssEdit& edit : edits) {
    text = replaced(text, edit.from, edit.to);
    const std::string got = outcome(text, ess_options);
    CHECK_MESSAGE(mentions(got, std::string("history.") + edit.refusal), got);
  }
}

TEST_CASE("a misshapen ess-history document is refused at its place") {
  const EssEdit edits[] = {
      {R"("invoked_at":20)", R"("invoked_at":20.0)", "[1]|`invoked_at`"},
      {R"("invoked_at":20)", R"("invoked_at":-1)", "[1]|`invoked_at`"},
      {R"("invoked_at":20)", R"("invoked_at":"20")", "[1]|`invoked_at`"},
      {R"("invoked_at":20)", R"("invoked_at":18446744073709551616)", "[1]|`invoked_at`"},
      {R"("invoked_at":20,)", "", "[1]|`invoked_at` is missing"},
      {R"("invoked_at":20)", R"("invoked_at":20,"invoked_at":20)", "[1]|repeated"},
      {R"("invoked_at":20)", R"("invoked_at":20,"colour":1)", "[1]|`colour`"},
      {R"("invoked_at":20)", R"("invoked_at":20,"input":null)", "[1]|`input`"},
      {R"("invoked_at":20)", R"("invoked_at":20,"decision_time":null)", "[1]|`decision_time`"},
      {"Indeterminate", "Lost", "[0]|`completion`"},
      {"00a2", "00g2", "[1]|`operation_id`"},
      {R"(["},{"])", "[1]", "[1]|`rows`"},
      {R"(,"payload":{}})", "}", "[2]|`events`"},
      {"1e+21", "1e21", "[0]|`1e21`"},
      {R"("n":0.5)", R"("n":9007199254740993)", "[2]|9007199254740993"},
      {R"("b":null)", R"("a":null)", "[0]|`a` is repeated"},
      {R"("arranged":[]})", R"("arranged":[]},[])", "[3]|object"},
      {R"("arranged":[]})", R"("arranged":[]},)", "a value is missing"},
      {"ess-history/3", "ess-history/2", "[0]|`input`|ess-history/3"},
      {R"("seed":7,)", "", "`seed` is missing"},
      {R"("seed":7)", R"("seed":7e0)", "`seed`"},
      {R"("seed":7)", R"("seed":7,"x":1)", "`x`"},
      {"[]}]}", R"([]}],"operations":[]})", "repeated"},
      {"[]}]}", "[]}\n]\n}\n{}", "line 4|text follows"},
      {"0123456789abcdef", "0123", "`spec_digest`"}};
  for (const EssEdit& edit : edits) {
    const std::string got = outcome(replaced(ess_sample, edit.from, edit.to), ess_options);
    CHECK_MESSAGE(mentions(got, std::string("history.malformed|") + edit.refusal), got);
  }
  CHECK(mentions(outcome("{}", ess_options), "history.unsupported-format"));
  CHECK(mentions(outcome("[]", ess_options), "history.malformed"));
  CHECK(mentions(outcome("{:process 0, :type :invoke, :f :read}", ess_options), "--model"));
  for (const auto& [from, to] : {std::pair(R"(a3","client":0)", R"(a3","client":1)"),
                                 std::pair(R"(a1","events)", R"(a3","events)")}) {
    CHECK(mentions(outcome(replaced(ess_sample, from, to)), "history.retry-of-unknown"));
  }
}

TEST_CASE("every byte of a UUID is checked") {
  const std::string text = "01234567-89ab-cdef-fedc-ba9876543210";
  Uuid id{};
  REQUIRE(read_uuid(text, id) == UuidSpelling::canonical);
  CHECK(to_string(id) == text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    for (int byte = 0; byte < 256; ++byte) {
      std::string changed = text;
      changed[at] = static_cast<char>(byte);
      const bool fits = text[at] == '-' ? byte == '-' : std::isxdigit(byte) != 0;
      REQUIRE(read_uuid(changed, id) == (!fits                     ? UuidSpelling::invalid
                                         : std::isupper(byte) != 0 ? UuidSpelling::upper_case
                                                                   : UuidSpelling::canonical));
    }
  }
}

TEST_CASE("numbers must be spelled as JavaScript spells them") {
  for (const char* number : {"0", "100", "-1.5", "1e+21", "1.5e-7", "0.000001", "123.456",
                             "100000000000000000000", "9007199254740992", "5e-324"}) {
    CHECK_MESSAGE(is_stringified_number(number), number);
  }
  for (const char* number :
       {"1.0", "-0", "1e21", "1e2", "0.0000001", "9007199254740993", "1e+400"}) {
    CHECK_MESSAGE(!is_stringified_number(number), number);
  }
}

TEST_CASE("a large document gives the same ids, and the same first repeat, on any threads") {
  const std::string text = large_document(40000);
  const std::string repeating = large_document(40000, {39000, 17000, 33000});
  std::optional<History> first;
  for (const unsigned threads : {1, 2, 7}) {
    with_threads(threads, [&] {
      const History history = parse_history(text);
      if (!first) first = history;
      CHECK((history.key == first->key && history.operation == first->operation));
      CHECK_THROWS_WITH(parse_history(repeating),
                        doctest::Contains("operations[17000] has the id"));
    });
  }
  CHECK((history_text(*first) == text));
}

TEST_CASE("operations that are left out are validated and take no values") {
  const ReadOptions options{
      .keep = [](const CallOutline& call) { return call.operation == "Pay"; }};
  const History history = parse_history(ess_sample, options);
  CHECK(history.size() == 2);
  CHECK(history.ess->detail(1)->retry_of == 0);
  CHECK(history.place(1) == "operation 00000000-0000-4000-8000-0000000000a3");
  CHECK_FALSE(history.values.find("read"));
  CHECK((history.call(0).input == parse_history(ess_sample).call(0).input));
  CHECK(mentions(outcome(replaced(ess_sample, "00a2", "00a1"), options), "duplicate-operation"));
  CHECK(mentions(outcome(replaced(ess_sample, "\"client\":1", "\"client\":2"), options),
                 "client-out"));
}

TEST_CASE("a part of an ess-history is written as a valid document") {
  const History history = parse_history(ess_sample);
  const Entry open_retry[] = {{2, Role::open}};
  const History alone = parse_history(history_text(history, open_retry));
  CHECK(listing(alone) == "0 Pay[\"s\"] nil -> ? 30..\n");
  CHECK(alone.ess->detail(0)->retry_of == no_call);
  CHECK(alone.ess->clients == 1);

  const Entry view[] = {{1, Role::mandatory}};
  const History read = parse_history(history_text(history, view));
  CHECK(listing(read) == "1 View[\"\"] nil -> \"read\" 20..21\n");
  CHECK(read.ess->format == 1);

  const Entry both[] = {{2, Role::optional}, {0, Role::open}};
  CHECK(parse_history(history_text(history, both)).ess->detail(1)->retry_of == 0);
}

TEST_CASE("published ess-history documents" * doctest::skip(no_published_files())) {
  const std::string directory = published_path("ess/histories/history2/");
  for (const char* name : {"written.json", "written-format1.json"}) {
    CHECK(history_text(read_history(directory + name)) == file_text(directory + name));
  }
  const std::string timed = file_text(directory + "written.json");
  CHECK(mentions(outcome(replaced(timed, "ess-history/2", "ess-history/1")), "history.malformed"));
  const Value vectors = parse_json(file_text(directory + "decision-time-vectors.json"));
  for (const char* kind : {"valid", "invalid"}) {
    REQUIRE_FALSE(vectors[kind].items().empty());
    for (const Value& time : vectors[kind].items()) {
      const std::string got = outcome(replaced(timed, "\"2000-06-01T00:00:00Z\"", to_json(time)));
      CHECK_MESSAGE(got.starts_with("history.malformed") == (kind[0] == 'i'), time.text());
    }
  }
}

}  // namespace
}  // namespace plumbline::testing
