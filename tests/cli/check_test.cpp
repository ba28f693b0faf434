#include <doctest/doctest.h>

#include "cli/terminal.hpp"

namespace plumbline::testing {

TEST_CASE_FIXTURE(Terminal, "the bundled example passes and fails, under both spellings") {
  const Ran good = run("plumbline check --path corpus/library corpus/library-good.json");
  CHECK(good.status == 0);
  CHECK(good.out.starts_with("verdict: Linearizable\n"));
  CHECK(good.err.empty());

  const Ran bad = run("plumbline check --path corpus/library corpus/library-bad.json");
  CHECK(bad.status == 1);
  CHECK(bad.out.starts_with("verdict: Violation\n"));
  CHECK(run("cd corpus/library; plumbline check-history --history ../library-bad.json").out ==
        bad.out);
}

TEST_CASE_FIXTURE(Terminal, "digest prints what the bundled histories carry") {
  const Value history = parse_json(file_text(path("corpus/library-good.json")));
  CHECK(run("plumbline digest --path corpus/library").out == history["spec_digest"].text() + "\n");
}

TEST_CASE_FIXTURE(Terminal, "a JSON report starts with ESS's keys and names calls by their ids") {
  const Value report =
      run("plumbline check --format json --path corpus/library corpus/library-bad.json").json();
  std::string keys;
  for (const Member& member : report.members()) keys += member.name + " ";
  CHECK(keys.starts_with(
      "verdict budget steps operations partitions subject_key linearization not_judged shrunk "));
  CHECK(report["budget"] == Value(1000000));
  CHECK(report["shrunk"]["format"].text().starts_with("ess-history/"));

  const std::string history = file_text(path("corpus/library-bad.json"));
  REQUIRE(!report["linearization"].items().empty());
  for (const Value& id : report["linearization"].items()) CHECK(has(history, to_json(id)));
  CHECK(has(history, to_json(report["failing"]["operation_id"])));
}

TEST_CASE_FIXTURE(Terminal, "a report gives the counts, the model and the failing call's place") {
  const Ran text = run("plumbline check --model register --initial 5 - < bad.edn");
  CHECK(text.status == 1);
  CHECK(has(text.out, "model: register, initial state 5\n"));
  CHECK(has(text.out, "calls: 3 ok, 1 failed, 1 unanswered\n"));
  CHECK(has(text.out, "failing call: client 1, read -> 1 (line"));

  const Value report = run("plumbline check --model register --format json bad.edn").json();
  CHECK(report["calls"] == parse_json(R"({"ok":3,"failed":1,"unanswered":1})"));
  CHECK(report["budget"].is_null());
  CHECK(report["failing"]["line"] == Value(9));
  CHECK(report["failing"]["returned_line"] == Value(10));
  CHECK(report["linearization"] == parse_json("[0,6]"));
  CHECK(!report["reason"].text().empty());
  CHECK(report["shrunk"].is(Value::Type::array));
}

TEST_CASE_FIXTURE(Terminal, "a pass with no calls says so") {
  write("calm.edn", "{:process :nemesis, :type :info, :f :start, :value nil}\n");
  const Ran ran = run("plumbline check --model register --allow-vacuous calm.edn");
  CHECK(ran.status == 0);
  CHECK(has(ran.out, "no calls"));
  CHECK(has(run("plumbline check --model register calm.edn good.edn | head -1").out,
            "Unknown, no call succeeded"));
}

TEST_CASE_FIXTURE(Terminal, "a long history's report fits a screen, the same on any threads") {
  generate("long.jsonl", {.calls = 20000, .clients = 6, .keys = 9, .corruptions = 20});
  const std::string check = "plumbline check --model cas-register long.jsonl ";
  const Ran text = run(check);
  CHECK(text.status == 1);
  CHECK(lines_of(text.out).size() <= 40);
  for (const std::string flags : {"--format json", "--format json --budget 300"}) {
    const std::string alone = run(check + flags + " --threads 1").out;
    CHECK(has(alone, "\"verdict\""));
    CHECK(run(check + flags + " --threads 2").out == alone);
    CHECK(run(check + flags + " --threads 7").out == alone);
  }
}

TEST_CASE_FIXTURE(Terminal, "control characters in values and file names stay text") {
  write("a\x1b[2J\n.jsonl",
        R"({"process":0,"type":"invoke","f":"get","key":"\u001b[2J\nverdict: x","value":null}
{"process":0,"type":"ok","f":"get","key":"\u001b[2J\nverdict: x","value":"\u001b]0;\u0007"})");
  for (const std::string files : {"a*.jsonl", "a*.jsonl a*.jsonl $'b\\e[2J'"}) {
    const Ran ran = run("plumbline check --model kv " + files);
    CHECK(has(ran.out, "Violation"));
    CHECK((ran.out + ran.err).find_first_of("\x1b\x07") == std::string::npos);
    CHECK(!has(ran.out, "\nverdict: x"));
  }
}

TEST_CASE_FIXTURE(Terminal, "--shrunk writes a violation that check reads") {
  CHECK(run("plumbline check --path corpus/library corpus/library-bad.json --shrunk s").status ==
        1);
  CHECK(run("plumbline check --path corpus/library s").status == 1);
  CHECK(run("plumbline check --model register bad.edn --shrunk t").status == 1);
  CHECK(run("plumbline check --model register t").status == 1);
  CHECK(run("plumbline check --model register good.edn --shrunk u && test ! -e u").status == 0);
  CHECK(run("plumbline check --model register bad.edn --shrunk no/such/place").status == 2);

  const Value unshrunk =
      run("plumbline check --model register bad.edn --no-shrink --format json").json();
  CHECK(unshrunk.find("failing") != nullptr);
  CHECK(unshrunk.find("shrunk") == nullptr);
}

TEST_CASE_FIXTURE(Terminal, "--shrunk never replaces the history") {
  const std::string before = file_text(path("bad.edn"));
  CHECK(run("ln bad.edn link; plumbline check --model register bad.edn --shrunk link").status == 2);
  CHECK(run("plumbline check --model register - --shrunk bad.edn < bad.edn").status == 2);
  CHECK(file_text(path("bad.edn")) == before);
}

TEST_CASE_FIXTURE(Terminal, "--stats is the last line of stderr, and leaves the report alone") {
  for (const std::string files : {"bad.edn", "--format json good.edn missing bad.edn"}) {
    const Ran ran = run("plumbline check --model register --stats " + files);
    CHECK(ran.out == run("plumbline check --model register " + files).out);
    const Value stats = parse_json(lines_of(ran.err).back());
    for (const char* key : {"read_seconds", "search_seconds", "shrink_seconds"}) {
      CHECK(stats[key].is(Value::Type::number));
    }
  }
}

TEST_CASE_FIXTURE(Terminal, "bad usage and bad input exit 2 with a message, and print no report") {
  write("empty", "");
  write("cut.edn", "{:process 0, :type :invoke, :f :read, :value nil}\n{:process 0, :ty");
  const std::pair<std::string, std::string> cases[] = {
      {"", "no verb"},
      {"chek good.edn", "`chek` is not a verb"},
      {"check --model register", "needs HISTORY"},
      {"check good.edn", "--model"},
      {"check --model regster good.edn", "cas-register"},
      {"check --model register --path corpus/library good.edn", "not both"},
      {"check --model register --frobnicate good.edn", "--frobnicate"},
      {"check --model register --format yaml good.edn", "text, json or junit"},
      {"check --model register --budget -1 good.edn", "--budget takes"},
      {"check --model register --budget 18446744073709551616 good.edn", "--budget takes"},
      {"check --model register --threads 0 good.edn", "--threads takes"},
      {"check --model register --timeout 5m good.edn", "--timeout takes"},
      {"check --model register --timeout nan good.edn", "--timeout takes"},
      {"check --model register --memory-limit 4X good.edn", "--memory-limit takes"},
      {"check --model register --initial nil good.edn", "--initial takes JSON"},
      {"check --model register --independent --no-independent good.edn", "not both"},
      {"check --model register --shard 0/2 good.edn", "--shard takes"},
      {"check --model register --shard 3/2 good.edn", "--shard takes"},
      {"check --model register --shard 1/ good.edn", "--shard takes"},
      {"check --model register --shard 1/2 -", "is a stream"},
      {"check --model register --shrunk s good.edn bad.edn", "one history"},
      {"check --model register - -", "only once"},
      {"check --path corpus/library --initial 0 good.edn", "built-in model"},
      {"check --path corpus/library good.edn", "good.edn was refused: history."},
      {"check --model register missing", "missing was refused: file.unreadable"},
      {"check --model register empty", "empty was refused"},
      {"check --model register cut.edn", "line 2"},
      {"check --model mutex good.edn", "line 1"},
  };
  for (const auto& [arguments, message] : cases) {
    const Ran ran = run("plumbline " + arguments);
    INFO("plumbline ", arguments, " said ", ran.err);
    CHECK(ran.status == 2);
    CHECK(ran.out.empty());
    CHECK(has(ran.err, message));
  }
}

TEST_CASE_FIXTURE(Terminal, "every verb's help has an example") {
  const Ran verbs = run("plumbline --help | sed -n '/^Verbs:/,/^$/s/^  \\([a-z-]\\+\\) .*/\\1/p'");
  REQUIRE(lines_of(verbs.out).size() >= 4);
  for (const std::string& verb : lines_of(verbs.out)) {
    const Ran help = run("plumbline " + verb + " --help");
    CHECK(help.status == 0);
    CHECK(has(help.out.substr(help.out.find("Example:")), "plumbline " + verb + " "));
  }
}

TEST_CASE_FIXTURE(Terminal, "the manual's transcripts are what the program prints") {
  const std::vector<std::string> page = lines_of(file_text(source_path("docs/command-line.md")));
  int transcripts = 0;
  for (std::size_t at = 0; at < page.size(); ++at) {
    if (!page[at].starts_with("$ ")) continue;
    std::string expected;
    for (std::size_t next = at + 1; page[next] != "```" && !page[next].starts_with("$ "); ++next) {
      expected += page[next] + "\n";
    }
    // The count of steps moves whenever the search is tuned.
    const std::string without_steps = " | sed -E 's/in [0-9]+ steps/in N steps/'";
    write("expected", expected);
    CHECK(run(page[at].substr(2) + " 2>&1" + without_steps).out ==
          run("cat expected" + without_steps).out);
    ++transcripts;
  }
  CHECK(transcripts >= 2);
}

}  // namespace plumbline::testing
