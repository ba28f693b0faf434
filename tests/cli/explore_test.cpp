#include <filesystem>

#include <doctest/doctest.h>

#include "terminal.hpp"

namespace plumbline::testing {
namespace {

const std::string explore_library = "plumbline explore --path corpus/library ";
const std::string python_library = " -- " + source_path("tools/targets/library.py");
const std::string sqlite_library = build_path("tools/targets/sqlite_target");

/// A target that starts a helper, shakes hands, begins a scenario and then does `fault`.
void write_faulty_target(Terminal& terminal, const std::string& fault) {
  terminal.write("target.sh", R"(sleep 300 & echo $$ $! >pids
read -r; echo '{"id":0,"ok":{"speaks":"ess-conformance-target/1"}}'
read -r; echo '{"id":1,"ok":null}'
read -r; touch asked
)" + fault + "\n");
}

/// A killed process may take a moment to go, and stays a zombie if nothing adopts it.
bool leaves_no_process(const Terminal& terminal) {
  return terminal
             .run(R"(for pid in $(cat pids); do for try in $(seq 100); do
                       grep -qs '^State:.[^Z]' /proc/$pid/status || continue 2; sleep 0.05
                     done; exit 1; done; test -s pids)")
             .status == 0;
}

TEST_CASE("explore passes the example target in each mode") {
  const Terminal terminal;
  const Ran alone = terminal.run(explore_library + "--seeds 5 --format json" + python_library);
  CHECK(alone.status == 0);
  CHECK(alone.json()["executed"] == 300);
  CHECK(terminal.run(explore_library + "--seeds 5 --format json --jobs 2" + python_library).out ==
        alone.out);
  const Ran concurrent = terminal.run(explore_library + "--seeds 20 --clients 3" + python_library);
  CHECK(concurrent.status == 0);
  CHECK(has(concurrent.out, "20 of 20 histories linearizable"));
  CHECK(has(concurrent.err, "answered every request in turn"));
}

TEST_CASE("explore finds a race of 0.2 ms in a threaded service, and behind plain adapters") {
  const Terminal terminal;
  const std::string service = " -- " + source_path("tests/explore/racy_library.py") + " ";
  for (const std::string racy : {"Borrow", "Return", "none"}) {
    const Ran threaded = terminal.run(explore_library + "--clients 3" + service + racy);
    CHECK_MESSAGE(threaded.status == (racy == "none" ? 0 : 1), racy, threaded.out, threaded.err);
    CHECK(has(threaded.out, "had the verdict Violation") == (racy != "none"));
    CHECK_FALSE(has(threaded.err, "in turn"));
  }
  for (const std::string racy : {"Borrow", "none"}) {
    const Ran adapters =
        terminal.run(explore_library + "--clients 3 --seeds 80 --target-processes 3" + service +
                     racy + " states.json");
    CHECK_MESSAGE(adapters.status == (racy == "none" ? 0 : 1), racy, adapters.out, adapters.err);
  }
}

TEST_CASE("explore fails on a formula, and on restarts that the target lacks") {
  const Terminal terminal;
  const Ran formula =
      terminal.run(explore_library + R"(--ltl 'G (state != "Lent")')" + python_library);
  CHECK(formula.status == 1);
  CHECK(has(formula.out, "library.lending.Borrow"));
  const Ran restarts =
      terminal.run(explore_library + "--seeds 3 --restart-every 9" + python_library);
  CHECK(restarts.status == 1);
  CHECK(has(restarts.out, "this target has no `restart`"));
}

TEST_CASE("explore refuses what makes no sense") {
  const Terminal terminal;
  const std::pair<std::string, std::string> cases[] = {
      {"--clients 2 --restart-every 3" + python_library, "--restart-every"},
      {"--inject" + python_library, "--clients"},
      {"--ltl 'G ('" + python_library, "ltl.syntax"},
      {"--seeds 2", "TARGET"},
      {"-- 'true; touch ran'", "target.not-started"}};
  for (const auto& [arguments, message] : cases) {
    const Ran ran = terminal.run(explore_library + arguments);
    CHECK(ran.status == 2);
    CHECK_MESSAGE(has(ran.err, message), ran.err);
  }
}

TEST_CASE("a target that breaks down gives its fault and leaves no process") {
  const std::pair<std::string, std::string> cases[] = {
      {"sleep 300", "target.timeout"},
      {"exit 7", "exited with status 7"},
      {"kill -9 $$", "killed by signal 9"},
      {"kill $!; exec >&-; sleep 300", "target.closed-stdout"},
      {"echo starting up; sleep 300", "target.not-json"},
      {R"(printf '{"id":2,"ok":"\xff"}\n'; sleep 300)", "target.not-json"},
      {R"(echo '{"id":9,"ok":null}'; sleep 300)", "target.wrong-id"},
      {R"(echo '{"id":2,"ok":{"outcome":"added"}}'; sleep 300)", "`outcome` must be an object"},
      {"cat /dev/zero", "target.line-too-long"}};
  for (const auto& [fault, message] : cases) {
    Terminal terminal;
    write_faulty_target(terminal, fault);
    const std::string timeout = message == "target.timeout" ? "2" : "30";
    const Ran ran =
        terminal.run(explore_library + "--target-timeout " + timeout + " -- bash target.sh");
    CHECK(ran.status == 2);
    CHECK_MESSAGE(has(ran.err, message), ran.err);
    CHECK(has(ran.err, "explore/seed-1, step 1: library.lending."));
    CHECK(leaves_no_process(terminal));
  }
}

TEST_CASE("a signal ends explore and its target") {
  for (const std::string signal : {"INT", "TERM", "HUP"}) {
    Terminal terminal;
    write_faulty_target(terminal, "sleep 300");
    const Ran ran = terminal.run("env --default-signal " + explore_library +
                                 "-- bash target.sh & for try in $(seq 500); do test -e asked && "
                                 "break; sleep 0.02; done; kill -" +
                                 signal + " $!; wait $!");
    CHECK(ran.status == 2);
    CHECK(has(ran.err, "explore.cancelled"));
    CHECK(leaves_no_process(terminal));
  }
}

TEST_CASE("only a restart shows that SQLite's target keeps its counter in memory" *
          doctest::skip(!std::filesystem::exists(sqlite_library))) {
  const Terminal terminal;
  const auto run = [&](const std::string& flags, const std::string& counter) {
    return terminal.run(explore_library + "--seeds 4 --format json " + flags + " -- " +
                        sqlite_library + " library.db " + counter);
  };
  CHECK(run("", "process-counter").status == 0);
  CHECK(run("--restart-every 10", "stored-counter").status == 0);
  const Ran faulty = run("--restart-every 10", "process-counter");
  CHECK(faulty.status == 1);
  const Value failure = faulty.json()["failure"];
  CHECK(failure["kind"] == "identity");
  REQUIRE(failure["trace"].items().size() == 3);
  CHECK(failure["trace"].items()[1] == "restart");
}

}  // namespace
}  // namespace plumbline::testing
