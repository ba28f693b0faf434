#include <doctest/doctest.h>
#include <fmt/core.h>

#include "cli/terminal.hpp"

namespace plumbline::testing {
namespace {

/// A command that leaves the report of each shard in `<k>.shard`.
std::string run_shards(const std::string& arguments, int count) {
  return fmt::format(
      "rm -f *.shard; for k in $(seq {1}); do "
      "plumbline check --format json --shard $k/{1} {0} > $k.shard 2>/dev/null; done; ",
      arguments, count);
}

/// Returns the exit status, on which the merged run and the whole one agree.
int require_same_as_whole(const Terminal& terminal, const std::string& arguments, int count) {
  const Ran whole = terminal.run("plumbline check --format json " + arguments);
  const Ran merged =
      terminal.run(run_shards(arguments, count) + "plumbline merge --format json *.shard");
  INFO(arguments, "\nwhole: ", whole.out, whole.err, "\nmerged: ", merged.out, merged.err);
  REQUIRE(merged.status == whole.status);
  if (whole.status == 2) {
    CHECK(merged.err == whole.err);
    return whole.status;
  }
  for (const char* key : {"verdict", "operations", "calls", "model", "initial"}) {
    CHECK(merged.json()[key] == whole.json()[key]);
  }
  if (whole.status == 0) {
    for (const char* key : {"partitions", "not_judged", "reads_judged"}) {
      CHECK(merged.json()[key] == whole.json()[key]);
    }
  }
  return whole.status;
}

}  // namespace

TEST_CASE_FIXTURE(Terminal, "the shards of a Jepsen history merge into the whole run's verdict") {
  int violations = 0;
  for (const std::string model : {"cas-register", "kv", "multi-register", "set"}) {
    for (unsigned seed = 0; seed < 4; ++seed) {
      generate("h", {.model = model,
                     .seed = seed,
                     .calls = 60,
                     .keys = seed == 0 ? 1U : 12U,
                     .unanswered = 0.1,
                     .corruptions = seed % 2 * 4});
      violations += require_same_as_whole(*this, "--no-independent h --model " + model, 3);
    }
  }
  CHECK(violations >= 3);
  CHECK(require_same_as_whole(*this, "--model mutex good.edn", 2) == 2);
  CHECK(require_same_as_whole(*this, "--model mutex missing", 2) == 2);
}

TEST_CASE_FIXTURE(Terminal, "keys and groups of transactions are spread over the shards") {
  std::string keyed;
  std::string transactions;
  for (int key = 0; key < 40; ++key) {
    for (const char* type : {"invoke", "ok"}) {
      keyed += fmt::format("{{:process 0 :type :{} :f :put :key \"{}\" :value \"a\"}}\n", type,
                           std::string(key, 'k'));
      transactions += fmt::format("{{:process 0 :type :{} :f :txn :value [[:w {} 1] [:w {} 1]]}}\n",
                                  type, key / 2, 100 + key);
    }
  }
  write("keyed", keyed);
  write("transactions", transactions);
  for (const char* arguments : {"--model kv keyed", "--model multi-register transactions"}) {
    CHECK(require_same_as_whole(*this, arguments, 2) == 0);
    const Value first = parse_json(file_text(path("1.shard")));
    CHECK(first["operations"].integer() >= 8);
    CHECK(first["operations"].integer() <= 32);
  }
}

TEST_CASE_FIXTURE(Terminal, "the shards of a batch merge into the whole run's output") {
  const std::string arguments = "--model register good.edn missing bad.edn good.edn good.edn";
  for (const int count : {1, 2, 7}) {
    CHECK(run(run_shards(arguments, count)).err.empty());
    for (const std::string format : {"--format text ", "--format json "}) {
      const Ran whole = run("plumbline check " + format + arguments);
      const Ran merged = run("cat $(ls -r *.shard) | plumbline merge " + format + "-");
      CHECK(merged.status == 2);
      CHECK(merged.out == whole.out);
      CHECK(merged.err == whole.err);
    }
  }
}

TEST_CASE_FIXTURE(Terminal, "merge refuses a missing, cut, repeated or foreign shard") {
  const std::string check = "plumbline check --format json --model register ";
  const std::string alone = "good.edn";
  const std::string batch = "good.edn good.edn good.edn good.edn";
  for (const std::string& input : {alone, batch}) {
    REQUIRE(run(run_shards("--model register " + input, 2) + "plumbline merge *.shard").status ==
            0);
    const std::pair<std::string, std::string> second_reports[] = {
        {"true", "merge.missing-shard: shard 2 of 2"},
        {"head -1 2.shard", "merge.missing-shard"},
        {"head -c -5 2.shard", "merge.missing-shard"},
        {"cat 2.shard 1.shard", "merge.repeated-shard"},
        {check + "--shard 2/3 " + input, "another number of shards"},
        {check + "--shard 2/2 --initial 1 " + input, "other model flags"},
        {check + "--shard 2/2 " +
             (input == alone ? "bad.edn" : "bad.edn bad.edn good.edn good.edn"),
         "other input"},
        {check + input, "merge.malformed"},
        {"plumbline check --model register --shard 2/2 " + input, "--format json"},
        {"sed s/Linearizable/Fine/ 2.shard", "merge.malformed"},
    };
    for (const auto& [command, message] : second_reports) {
      const Ran ran = run(command + " > second 2>/dev/null; plumbline merge 1.shard second");
      INFO(command, " gave ", ran.err);
      CHECK(ran.status == 2);
      CHECK(ran.out.empty());
      CHECK(has(ran.err, message));
    }
  }
}

TEST_CASE_FIXTURE(Terminal, "under GNU parallel, a killed worker is missed and then run again") {
  generate("history.edn", {.model = "kv", .calls = 400, .keys = 20, .corruptions = 10});
  // The manual's recipe, with a program in front of ours that kills worker 3 the first time.
  write("bin/plumbline",
        "#!/bin/bash\nPATH=${PATH#*:}\necho \"$*\" >> started\n"
        "if [[ $* == *3/8* ]] && mkdir killed; then kill -KILL $$; fi\n"
        "exec plumbline \"$@\"\n");
  const std::string recipe =
      "sed -n '/^seq 8 | parallel/,/^plumbline merge/p' '" + source_path("docs/command-line.md") +
      "' > recipe; chmod +x bin/*; HOME=$PWD PATH=$PWD/bin:$PATH bash recipe";
  const Ran first = run(recipe);
  CHECK(first.status == 2);
  CHECK(has(first.err, "shard 3 of 8 has no report"));

  const Ran second = run(recipe);
  CHECK(second.status == 1);
  CHECK(second.out.starts_with("verdict: Violation\n"));
  CHECK(run("grep -c shard.[1-8]/8 started").out == "9\n");
}

}  // namespace plumbline::testing
