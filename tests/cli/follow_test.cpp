// check --follow, on pipes and on files that are finished or still growing.

#include <doctest/doctest.h>

#include "cli/terminal.hpp"

namespace plumbline::testing {
namespace {

/// Runs the check on a pipe that descriptor 3 keeps open. Its process is $check.
const std::string on_open_pipe =
    "mkfifo pipe; set -m; timeout -s KILL 60 plumbline check --follow --model register ";
const std::string pipe_is_open = " pipe & check=$!; exec 3>pipe; ";

}  // namespace

TEST_CASE_FIXTURE(Terminal, "a violation ends a followed pipe that is still open") {
  const Ran ran = run(on_open_pipe + "--out pages --shrunk small.edn" + pipe_is_open +
                      "cat bad.edn >&3; wait $check");
  CHECK(ran.status == 1);
  CHECK(ran.out == run("plumbline check --model register bad.edn").out);
  CHECK(has(file_text(path("pages/pipe.html")), "Violation"));
  CHECK(run("plumbline check --model register small.edn").status == 1);
}

TEST_CASE_FIXTURE(Terminal, "Ctrl-C gives the verdict on what has come, less a cut-off event") {
  // Writing more than a pipe holds shows that the check has begun.
  const Ran ran = run(on_open_pipe + pipe_is_open + R"(cat good.edn >&3; yes '' | head -c 2M >&3
      printf '{:process 0 :type :inv' >&3; kill -INT $check; wait $check)");
  CHECK(ran.status == 0);
  CHECK(has(ran.out, "when the check was stopped"));
}

TEST_CASE_FIXTURE(Terminal, "a growing file is followed, and an old one is finished") {
  const Ran growing =
      run(R"(head -n 1 bad.edn >live.edn; exec 3>>live.edn; touch -d '1 hour ago' live.edn
      timeout -s KILL 60 plumbline check --follow --model register live.edn &
      sleep 0.3; tail -n +2 bad.edn >&3; wait $!)");
  CHECK(growing.status == 1);

  const std::string follow = "plumbline check --follow --model register ";
  CHECK(run("touch -d '1 hour ago' good.edn; " + follow + "good.edn").out ==
        run("plumbline check --model register good.edn").out);
  CHECK(run("gzip <bad.edn | " + follow + "-").status == 1);
  CHECK(has(run("head -c -9 good.edn | " + follow + "-").err, "history.malformed"));
  CHECK(has(run(": | " + follow + "-").err, "history.no-events"));
}

TEST_CASE_FIXTURE(Terminal, "a long file is followed to the same report on any threads") {
  generate("long.jsonl", {.calls = 6000, .keys = 5, .unanswered = 0.01});
  const std::string follow =
      "touch -d '1 hour ago' long.jsonl; "
      "plumbline check --follow --window 1000 --model cas-register --format json long.jsonl";
  const Ran ran = run(follow);
  CHECK(ran.status == 0);
  CHECK(ran.json()["operations"].integer() == 6000);
  CHECK(ran.out == run(follow + " --threads 1").out);
}

TEST_CASE_FIXTURE(Terminal,
                  "a call in flight is not judged before its completion says what it did") {
  const auto status = [&](const std::string& flags, const std::string& early,
                          const std::string& late) {
    write("early", early);
    write("late", late);
    return run("(cat early; sleep 0.4; cat late) | plumbline check --follow - " + flags).status;
  };
  const std::string read = "[1 :invoke :read nil] [1 :ok :read \"a\"]\n";
  CHECK(status("--model kv", "[0 :invoke :append nil]\n" + read, "[0 :ok :append \"a\"]\n") == 0);
  CHECK(status("--model register --answers argument", "[0 :invoke :write \"b\"]\n" + read,
               "[0 :ok :write \"a\"]\n") == 0);
  CHECK(status("--model register", "[0 :invoke :write \"a\"]\n" + read,
               "[0 :fail :write \"a\"]\n") == 1);
}

TEST_CASE_FIXTURE(Terminal, "a user's own command follows too") {
  const Ran ran = run(
      R"(yes '[0 :invoke :restock 2] [0 :ok :restock 2] [0 :invoke :take 1] [0 :ok :take true]' |
      head -n 5000 | stock check --follow --window 500 -)");
  CHECK(ran.status == 0);
  CHECK(has(ran.out, "10000 ok"));
}

TEST_CASE_FIXTURE(Terminal, "what cannot be followed is refused") {
  for (const std::string flags :
       {"--follow good.edn", "--follow --join good.edn", "--window 9 good.edn",
        "--follow --order time", "--follow --shard 1/2", "--follow --window 0"}) {
    INFO(flags);
    CHECK(has(run("plumbline check --model register bad.edn " + flags).err, "usage"));
  }
  CHECK(has(run("plumbline check --follow good.edn").err, "needs --model"));
  CHECK(has(run("plumbline check --follow --model register corpus/library-good.json").err,
            "ess-history"));
}

TEST_CASE_FIXTURE(Terminal, "every published history gets its verdict when it is followed" *
                                doctest::skip(no_published_files())) {
  for (const std::string corpus : {"jepsen", "transactions"}) {
    const Ran ran = run("cd '" + published_path(corpus) + R"('
        tail -n +2 expected.tsv | while IFS=$'\t' read -r file flags verdict; do
          eval "plumbline check --follow --allow-vacuous --no-shrink $flags - " < <(cat "$file") |
            grep -x "verdict: $verdict" || echo "$file differs" >&2
        done)");
    CHECK(!ran.out.empty());
    CHECK(ran.err == "");
  }
}

}  // namespace plumbline::testing
