#include <doctest/doctest.h>

#include "cli/terminal.hpp"

namespace plumbline::testing {

TEST_CASE_FIXTURE(Terminal, "an unknown says which limit ended it, and how far it came") {
  generate_too_hard("hard.jsonl");
  const std::string check = "plumbline check --model fifo-queue hard.jsonl ";
  const Ran text = run(check + "--budget 5000");
  CHECK(text.status == 3);
  CHECK(has(text.out, "limit: budget; the budget of steps ran out, and this is not a pass\n"));
  CHECK(has(text.out, " in flight and 0 unanswered there\n"));

  const Value report = run(check + "--budget 5000 --format json").json();
  CHECK(report["limit"] == Value("budget"));
  CHECK(report["reach"]["in_flight"].integer() > 1);
  CHECK(run(check + "--timeout 0.2 --format json").json()["limit"] == Value("timeout"));
}

TEST_CASE_FIXTURE(Terminal, "the timeout and the memory limit hold while reading") {
  const Ran stalled =
      run("mkfifo pipe; timeout -s KILL 20 plumbline check --model register --timeout 0.1 pipe");
  CHECK(stalled.status == 3);
  CHECK(has(stalled.out, "limit: timeout"));
  CHECK(has(stalled.out, "not read to its end"));

  CHECK(run("(sleep 0.1; cat bad.edn > pipe) & plumbline check --model register pipe").status == 1);

  generate("long.jsonl", {.calls = 20000});
  const Ran starved = run("plumbline check --model cas-register --memory-limit 1M long.jsonl");
  CHECK(starved.status == 3);
  CHECK(has(starved.out, "limit: memory"));
}

TEST_CASE_FIXTURE(Terminal, "a memory limit is kept, and a ulimit gives a report" *
                                doctest::skip(sanitized)) {
  generate_too_hard("hard.jsonl");
  const std::string check = "plumbline check --model fifo-queue --timeout 1.5 hard.jsonl";
  const Ran limited = run(check + " --memory-limit 64M");
  CHECK(limited.status == 3);
  CHECK(limited.peak_kilobytes <= 64 * 1024 * 115 / 100);

  const Ran capped = run("ulimit -v 200000; " + check + " --threads 2");
  CHECK(capped.status == 3);
  CHECK(capped.out.starts_with("verdict: Unknown\n"));
}

TEST_CASE_FIXTURE(Terminal, "Ctrl-C prints what is known, and is not a pass") {
  generate_too_hard("hard.jsonl");
  generate("easy.jsonl", {.model = "fifo-queue"});
  // The first report shows that the handler is in place.
  const Ran ran = run(
      "plumbline check --model fifo-queue --format json --threads 1 easy.jsonl hard.jsonl "
      "easy.jsonl & until [[ -s .out || -s .err ]]; do sleep 0.01; done; kill -INT $! $!; wait $!");
  CHECK(ran.status == 3);
  const std::vector<Value> reports = ran.json_lines();
  REQUIRE(reports.size() == 3);
  CHECK(reports[0]["verdict"] == Value("Linearizable"));
  CHECK(reports[1]["limit"] == Value("cancelled"));
  CHECK(reports[2]["limit"] == Value("cancelled"));
}

TEST_CASE_FIXTURE(Terminal, "the progress bar is drawn on a terminal only") {
  const std::string slow =
      "mkfifo -m 600 $$.pipe; exec 3<>$$.pipe; "
      "plumbline check --model register --timeout 1.5 $$.pipe";
  write("slow", slow);
  const Ran ran = run("bash slow >/dev/null & script -qec 'bash slow' /dev/null; wait");
  CHECK(has(ran.out, "\r[ "));
  CHECK(has(ran.out, "\r\x1b[Kverdict: Unknown"));
  CHECK(ran.err.empty());
}

TEST_CASE_FIXTURE(Terminal, "a full disk and a closed pipe are errors") {
  for (const std::string command : {"check --model register good.edn", "--help",
                                    "check --model register good.edn good.edn good.edn"}) {
    for (const std::string output : {" >/dev/full", " >&3"}) {
      const Ran ran =
          run("rm -f pipe; mkfifo pipe; exec 4<>pipe 3>pipe 4<&-; plumbline " + command + output);
      INFO(command, output);
      CHECK(ran.status == 2);
      CHECK(ran.err.starts_with("output.unwritable: "));
    }
  }
}

}  // namespace plumbline::testing
