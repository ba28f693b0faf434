#include <doctest/doctest.h>

#include "cli/terminal.hpp"

namespace plumbline::testing {

TEST_CASE_FIXTURE(Terminal, "a batch reports every file in order, past a bad one") {
  const Ran ran = run(
      "mkdir -p d/a empty; cp good.edn d/b; cp bad.edn d/a/z; echo x > d/.hidden; mkfifo d/pipe; "
      "plumbline check --model register --format json good.edn missing d - empty < bad.edn");
  CHECK(ran.status == 2);
  std::string outcomes;
  for (const Value& report : ran.json_lines()) {
    outcomes +=
        report["history"].text() + " " + report["verdict"].text() + report["refused"].text() + "\n";
  }
  CHECK(outcomes ==
        "good.edn Linearizable\nmissing file.unreadable\nd/a/z Violation\nd/b Linearizable\n"
        "d/pipe file.unreadable\n- Violation\nempty file.unreadable\n");
  CHECK(has(ran.err, "missing was refused: "));
  CHECK(lines_of(ran.err).back() ==
        "7 histories: 2 Linearizable, 2 Violation, 0 Unknown, 3 refused; 1 file left out");
}

TEST_CASE_FIXTURE(Terminal, "a Jepsen store gives each run once, from its best file") {
  const Ran ran = run(R"(
      mkdir -p store/t/{1/independent/0,1/n1,2,3}; cd store
      cp ../bad.edn t/1/history.edn; cp ../good.edn t/1/independent/0/history.edn
      echo junk | tee t/1/{history.txt,results.edn,n1/db.log} t/3/test.jepsen > t/2/jepsen.log
      : > t/2/history.edn; printf '0\t:invoke\t:read\tnil\n0\t:ok\t:read\tnil\n' > t/2/history.txt
      ln -s t/1 latest; ln -s t/4 current; ln -s 1 t/latest; cd ..
      plumbline check --model register store/)");
  const std::vector<std::string> lines = lines_of(ran.out);
  REQUIRE(lines.size() == 4);
  CHECK(lines[0].starts_with("store/t/1/history.edn: Violation"));
  CHECK(lines[1].starts_with("store/t/2/history.txt: Linearizable"));
  CHECK(lines[2] == "store/t/3: refused, history.no-events");
  CHECK(lines[3].ends_with("1 refused; 10 files left out"));
  CHECK(has(run("plumbline check --model register store/latest").out, "shrunk history"));
  CHECK(has(run("plumbline check --model register store/t/3").err, "no history.edn"));
  CHECK(has(run("touch store/jepsen.log; plumbline check --model register store").out,
            "store/t/1/history.edn: Violation"));
}

TEST_CASE_FIXTURE(Terminal, "a batch exits with the first of 2, 1, 3 and 0") {
  generate("long.jsonl", {.calls = 3000, .clients = 8});
  const std::string check = "plumbline check --model cas-register --budget 100 ";
  CHECK(run(check + "good.edn good.edn").status == 0);
  CHECK(run(check + "long.jsonl good.edn").status == 3);
  CHECK(run(check + "long.jsonl bad.edn good.edn").status == 1);
  CHECK(run(check + "long.jsonl missing bad.edn").status == 2);
}

TEST_CASE_FIXTURE(Terminal, "a file's report in a batch is its report alone, on any threads") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    generate("d/" + std::to_string(100 + seed),
             {.seed = seed, .calls = 20U + seed * seed, .corruptions = seed % 3});
  }
  const std::string check = "plumbline check --model cas-register --format json ";
  const Ran batch = run(check + "--threads 1 d");
  CHECK(batch.status == 1);
  CHECK(run(check + "--threads 7 d").out == batch.out);
  REQUIRE(batch.json_lines().size() == 24);
  for (Value report : batch.json_lines()) {
    const Ran alone = run(check + report["history"].text());
    report.erase("history");
    CHECK(report == alone.json());
  }
}

TEST_CASE_FIXTURE(Terminal, "a neighbour that takes all the memory spoils no other file" *
                                doctest::skip(sanitized)) {
  generate_too_hard("hard.jsonl");
  generate("easy.jsonl", {.model = "fifo-queue", .calls = 30000, .values = 0});
  const Ran ran = run(
      "plumbline check --model fifo-queue --format json --threads 2 --memory-limit 32M --timeout 2 "
      "hard.jsonl $(yes easy.jsonl | head -20)");
  const std::vector<Value> reports = ran.json_lines();
  REQUIRE(reports.size() == 21);
  CHECK(reports[0]["verdict"] == Value("Unknown"));
  for (std::size_t i = 1; i < reports.size(); ++i) {
    CHECK(reports[i]["verdict"] == Value("Linearizable"));
  }
}

TEST_CASE_FIXTURE(Terminal, "every published Jepsen history gets its verdict" *
                                doctest::skip(no_published_files())) {
  const Ran ran = run("cd '" + published_path("jepsen") + R"('
      tail -n +2 expected.tsv | cut -f2 | sort -u | while read -r flags; do
        awk -F'\t' -v flags="$flags" '$2 == flags { print $1 }' expected.tsv |
          eval "xargs plumbline check --format json --allow-vacuous $flags /dev/null"  # which makes one file a batch
      done)");
  std::size_t checked = 0;
  const std::string expected = file_text(published_path("jepsen/expected.tsv"));
  for (const Value& report : ran.json_lines()) {
    const std::size_t row = expected.find("\n" + report["history"].text() + "\t");
    if (row == std::string::npos) continue;
    const std::size_t end = expected.find('\n', row + 1);
    INFO(report["history"].text());
    CHECK(expected.substr(0, end).ends_with("\t" + report["verdict"].text()));
    ++checked;
  }
  CHECK(checked == lines_of(expected).size() - 1);
}

}  // namespace plumbline::testing
