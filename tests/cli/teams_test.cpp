// What a team's CI needs of the command: files as they are stored, a model of its own, and reports
// that other tools read.

#include <filesystem>

#include <doctest/doctest.h>

#include "cli/terminal.hpp"

namespace plumbline::testing {

TEST_CASE_FIXTURE(Terminal, "gzip and zstd are read wherever a history, a log or a trace is") {
  generate("long", {.calls = 5000, .keys = 3, .corruptions = 2});
  const std::string check = "plumbline check --model cas-register ";
  const Ran plain = run(check + "long");
  const std::string import =
      "plumbline import-history --path corpus/library --adapter corpus/library-adapter.yaml --log ";
  const std::string ltl = "plumbline ltl --formula 'G (next.n >= n)' ";
  for (const std::string tool : {"gzip", "zstd"}) {
    CAPTURE(tool);
    const std::string pack = tool + " -c ";
    CHECK(run(pack + "long > z; " + check + "z").out == plain.out);
    CHECK(run("{ head -c 999 long | " + pack + "; tail -c +1000 long | " + pack + "; } > two; " +
              check + "two")
              .out == plain.out);
    CHECK(run("{ head -c 1 z; sleep 0.1; tail -c +2 z; } | " + check + "-").out == plain.out);
    CHECK(run(pack + "corpus/library-log.jsonl | " + import + "-").out ==
          run(import + "corpus/library-log.jsonl").out);
    CHECK(run(pack + "corpus/counter-trace.jsonl > t; " + ltl + "t").out ==
          run(ltl + "corpus/counter-trace.jsonl").out);
    CHECK(has(run("head -c -2 z | " + check + "-").err,
              "file.unreadable: the compressed file is cut off"));
    CHECK(has(run("{ cat z; echo junk; } | " + check + "-").err, "cannot be decompressed"));
  }
  CHECK(run(R"(printf '[0 :invoke :write "a\0"] [0 :ok :write nil]' | )" + check + "-").status ==
        0);
}

TEST_CASE_FIXTURE(Terminal, "without --model, a Jepsen file is told which models fit") {
  for (const std::string flags : {"", "--path corpus/library "}) {
    const Ran ran = run("plumbline check " + flags + "good.edn");
    CHECK(ran.status == 2);
    CHECK(lines_of(ran.err).size() == 1);
    CHECK(has(ran.err, "these fit its operations: register, cas-register"));
    CHECK_FALSE(has(ran.err, "queue"));
  }
}

TEST_CASE_FIXTURE(Terminal, "files are joined by time, and their shrunk history reads back") {
  const auto call = [](const std::string& f, const std::string& value, int from, int to) {
    const std::string rest = R"(","process":0,"f":")" + f + R"(","value":)" + value + R"(,"time":)";
    return R"({"type":"invoke)" + rest + std::to_string(from) + "}\n" + R"({"type":"ok)" + rest +
           std::to_string(to) + "}\n";
  };
  write("nodes/a", call("write", "1", 20, 30));
  write("nodes/b", call("read", "1", 0, 10));
  const std::string check = "plumbline check --model register --join ";
  CHECK(has(run(check + "nodes").out, "(line 1 of nodes/b)"));
  CHECK(run(check + "--clock-skew 9.5 nodes/*").status == 1);
  CHECK(run(check + "--clock-skew 10 nodes/*").status == 0);
  write("nodes/b", call("read", "1", 0, 10) + call("read", "null", 10, 12));
  CHECK(run(check + "--clock-skew 100 --shrunk small nodes").status == 1);
  CHECK(run(check + "--clock-skew 100 small").status == 1);
  CHECK(has(run("plumbline web --model register --join --clock-skew 100 --history nodes").out,
            "Violation"));
  CHECK(has(run(check + "nodes good.edn").err, "good.edn: line 1: the event has no `time`"));
  CHECK(run(check + "--clock-skew -1 nodes").status == 2);
}

TEST_CASE_FIXTURE(Terminal, "--out saves what a failing file needs, and loses nothing") {
  const std::string check = "plumbline check --model register ";
  CHECK(run("mkdir d; cp *.edn d; echo junk > d/junk; " + check + "--out o d").status == 2);
  CHECK(run("cd o; find . -type f | LC_ALL=C sort").out ==
        "./d/bad.edn.html\n./d/bad.edn.report.json\n./d/bad.edn.report.txt\n./d/"
        "bad.edn.shrunk.jsonl\n./d/junk.report.json\n");
  CHECK(file_text(path("o/d/bad.edn.report.txt")) == run(check + "bad.edn").out);
  CHECK(run(check + "o/d/bad.edn.shrunk.jsonl").status == 1);
  CHECK(run("cd d; " + check + "--out ../p ../bad.edn; test -f ../p/__/bad.edn.html").status == 0);

  CHECK(has(run(check + "--out d/o d").err, "lies within"));
  CHECK(has(run(check + "--out o d/bad.edn o/d/bad.edn.shrunk.jsonl").err, "would overwrite"));
  CHECK(
      has(run("cp bad.edn o/stdin.shrunk.jsonl; " + check + "--out o - < o/stdin.shrunk.jsonl").err,
          "would overwrite"));

  const std::string log = source_path("tests/cases/markup-ids");
  CHECK(run(check + "--out m --adapter " + log + ".yaml - < " + log + ".jsonl").status == 1);
  const std::string page = run("cat m/stdin*.html").out;
  CHECK(has(page, "&lt;b&gt;"));
  CHECK_FALSE(has(page, "</script>"));
  CHECK(run(check + "--out good.edn bad.edn").status == 2);
  const Ran kept = run("echo mine > bad.edn.html; " + check + "--out . bad.edn");
  CHECK(kept.status == 2);
  CHECK(has(kept.out, "Violation"));
  CHECK(file_text(path("bad.edn.html")) == "mine\n");
}

TEST_CASE_FIXTURE(Terminal, "JUnit has one test case for each history") {
  write("<&\x01\">", "[0 :invoke :read nil] [0 :ok :read \"]]><\\u0000\\uffff\"]");
  write("idle", "[0 :invoke :read nil]");
  const std::string summary =
      R"( | python3 -c 'import sys, xml.etree.ElementTree as x; s = x.parse(sys.stdin).getroot()
print(*(s.get(k) for k in ("tests", "failures", "errors")), *(c[0].tag for c in s))')";
  const std::string check = "plumbline check --model register --format junit ";
  CHECK(run(check + "good.edn '<'* idle missing" + summary).out ==
        "4 1 2 system-out failure error error\n");
  CHECK(run(check + "bad.edn" + summary).out == "1 1 0 failure\n");
  CHECK(run(check + "--budget x bad.edn" + summary).out == "1 0 1 error\n");
  CHECK(run(check + "good.edn bad.edn").status == 1);
}

TEST_CASE_FIXTURE(Terminal, "JSON has refusals, the failing subjects and the order of a pass") {
  const std::string check = "plumbline check --model register --format json ";
  CHECK(run(check + "missing").json()["refused"] == "file.unreadable");
  CHECK(run(check + "--no-such-flag good.edn").json()["refused"] == "usage");
  CHECK(run("plumbline ltl --format=json --formula 'G x' missing").json()["refused"] ==
        "file.unreadable");

  write("keys",
        "[0 :invoke :read [1 nil]] [0 :ok :read [1 5]] [0 :invoke :read [2 nil]] [0 :ok :read [2 "
        "nil]]"
        "[0 :invoke :read [3 nil]] [0 :ok :read [3 5]]");
  CHECK(run(check + "keys").json()["subjects_failing"] == 2);
  CHECK(has(run("plumbline check --model register keys").out, "\n2 of 3 subjects fail\n"));

  write("lucky",
        "[0 :invoke :read nil]\n[1 :invoke :write 1]\n[2 :invoke :write 2]\n[0 :ok :read 2]\n");
  CHECK(run(check + "lucky").json()["linearization"] == Value::array());
  const Value report = run(check + "--witness lucky").json();
  CHECK(report["linearization"] == Value::array({2, 0}));
  REQUIRE(report["relied_on"].items().size() == 1);
  CHECK(report["relied_on"].items()[0]["line"] == 3);
}

TEST_CASE_FIXTURE(Terminal, "a model of one's own has the whole command") {
  std::filesystem::copy_file(source_path("tools/example/stock.jsonl"), path("h"));
  const Ran ran = run("gzip -k h; stock check --shrunk small h.gz");
  CHECK(ran.status == 1);
  CHECK(has(ran.out, "model: stock"));
  CHECK(has(ran.out, "1 of 2 subjects fails"));
  const Value initial = run("stock check --format json h").json()["shrunk_initial"];
  CHECK(run("stock check small" + (initial.is_null() ? "" : " --initial " + to_json(initial)))
            .status == 1);
  CHECK(run("grep bolts h | stock check --initial 1 -").status == 0);
  CHECK(run("stock check --initial '[]' h").status == 2);
  CHECK(run("stock check --budget 0 h").status == 3);
  CHECK(run("head -1 h | stock check -").status == 3);
  CHECK(has(run("stock check h good.edn").err,
            "model.value: line 1: the model cannot parse the call `write"));
  CHECK(has(run("stock web --history h").out, "take 3"));
  CHECK_FALSE(has(run("stock check --help").out, "--model NAME"));
  const Ran merged =
      run("for k in 1 2 3; do stock check --format json --shard $k/3 h > $k.json; done; stock "
          "merge --format json ?.json");
  CHECK(merged.status == 1);
  CHECK(merged.json()["operations"] == 4);
  CHECK(merged.json()["subject_key"] == "bolts");
}

}  // namespace plumbline::testing
