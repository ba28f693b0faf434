#include <map>
#include <random>
#include <tuple>

#include <doctest/doctest.h>
#include <fmt/format.h>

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
    CHECK(merged.json()["not_judged"] == whole.json()["not_judged"]);
    CHECK(merged.json()["reads_judged"] == whole.json()["reads_judged"]);
    // Sets and transactions may fall into finer parts within a share than within the whole.
    if (!has(arguments, "--model set") && !has(arguments, "multi")) {
      CHECK(merged.json()["partitions"] == whole.json()["partitions"]);
    }
  }
  return whole.status;
}

/// Clients of the bundled library, with lost answers, retried creations and reads of both views.
class LibraryRun {
 public:
  explicit LibraryRun(unsigned seed) : random_(seed), loses_answers_(seed % 2 == 1) {
    for (int step = 0; step < 24; ++step) {
      const unsigned choice = random_() % 6;
      if (choice < 2 || lent_.empty()) add_copy();
      if (choice == 2) read("OnLoan");
      if (choice > 2) lend_or_take_back();
    }
    for (int step = 0; step < 3; ++step) read("Catalogue");
  }

  /// Changes one answer, which some other order may still explain.
  void spoil() {
    Value& call = random_() % 3 == 0 ? calls_.back() : calls_[random_() % calls_.size()];
    if (const Value* rows = call.find("rows")) {
      std::vector<Value> items(rows->items().begin(), rows->items().end());
      if (items.empty() || random_() % 3 == 0) {
        items.emplace_back("copy-" + std::to_string(random_() % 16));
      } else {
        items.erase(items.begin() + random_() % items.size());
      }
      call.put("rows", Value::array(items));
    } else if (call["outcome"] == Value("again")) {
      call.put("outcome", "added");
      call.put("subject_key", "another copy");
    } else if (call["outcome"] == Value("lent")) {
      call.put("outcome", "unavailable");
    } else if (call["outcome"] == Value("added")) {
      call.put("subject_key", "another copy");
    }
  }

  [[nodiscard]] std::string document(const std::string& digest) const {
    return to_json(Value::object({{"format", "ess-history/1"},
                                  {"history_id", id(0)},
                                  {"spec_digest", digest},
                                  {"seed", 0},
                                  {"clients", 1},
                                  {"operations", Value::array(calls_)}}));
  }

 private:
  static std::string id(std::size_t n) { return fmt::format("00000000-0000-4000-8000-{:012}", n); }

  /// With no outcome, the call is unanswered.
  Value& record(const std::string& name, const std::string& subject, const std::string& outcome) {
    const std::size_t now = 10 * calls_.size();
    Value call = Value::object({{"operation_id", id(calls_.size())},
                                {"client", 0},
                                {"command", "library.lending." + name},
                                {"subject_key", subject},
                                {"invoked_at", now},
                                {"completion", outcome.empty() ? "Indeterminate" : "Returned"}});
    if (!outcome.empty()) {
      call.put("returned_at", now + 5);
      call.put("outcome", outcome);
    }
    return calls_.emplace_back(call);
  }

  bool is_lost() { return loses_answers_ && random_() % 6 == 0; }

  void add_copy() {
    const std::string copy = "copy-" + std::to_string(lent_.size());
    lent_[copy] = false;
    const bool lost = is_lost();
    const Value first = record("AddCopy", lost ? "" : copy, lost ? "" : "added")["operation_id"];
    if (random_() % 3 == 0) record("AddCopy", copy, "again").put("retry_of", first);
  }

  void lend_or_take_back() {
    auto& [copy, lent] = *std::next(lent_.begin(), random_() % lent_.size());
    record(lent ? "Return" : "Borrow", copy, is_lost() ? "" : lent ? "returned" : "lent");
    lent = !lent;
  }

  void read(const std::string& view) {
    Value rows = Value::array();
    for (const auto& [copy, lent] : lent_) {
      if (lent || view == "Catalogue") rows.push(copy);
    }
    record(view, "", "read").put("rows", rows);
  }

  std::mt19937 random_;
  bool loses_answers_;
  std::map<std::string, bool> lent_;
  std::vector<Value> calls_;
};

}  // namespace

TEST_CASE_FIXTURE(Terminal,
                  "ESS shards agree with the whole on reads, retries and lost creations") {
  const Ran digest = run(R"(cp -r corpus/library/ spec
      sed -i -e '/CopyAdded: {barcode/a\      - {name: again, external: a retry, replays: added}' \
        -e '/name: library.lending.AddCopy/a\    response: [{name: receipt, type: Uuid}]' spec/lending.yaml
      plumbline digest --path spec)");
  REQUIRE(digest.status == 0);
  unsigned violations = 0;
  unsigned spread = 0;
  const unsigned runs = scaled(32);
  for (unsigned seed = 0; seed < runs; ++seed) {
    LibraryRun library(seed);
    const bool spoilt = seed % 8 >= 2;
    if (spoilt) library.spoil();
    write("h", library.document(lines_of(digest.out).front()));
    INFO("seed ", seed);
    const int status = require_same_as_whole(*this, "--path spec --settle 1 h", 3);
    CHECK((spoilt || status == 0));
    violations += status == 1 ? 1 : 0;
    spread += parse_json(file_text(path("2.shard")))["operations"].integer() > 0 ? 1 : 0;
  }
  CHECK(violations >= runs / 4);
  CHECK(spread >= runs / 2);
}

TEST_CASE_FIXTURE(Terminal, "a history that arranges branches stays in one shard") {
  REQUIRE(run(R"(sed -e 's|ess-history/1|ess-history/3|' -e 's|"completion"|"arranged": [], &|' \
      corpus/library-bad.json > h)")
              .status == 0);
  CHECK(require_same_as_whole(*this, "--path corpus/library h", 2) == 1);
  CHECK(has(file_text(path("2.shard")), "shard 1 checks all of it"));
}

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

TEST_CASE_FIXTURE(Terminal, "shards read a string in --initial as the whole run does") {
  const auto call = [](const char* f, int key, const char* value) {
    return fmt::format(
        "{{:process 0 :type :invoke :f :{0} :key {1} :value {2}}}\n"
        "{{:process 0 :type :ok :f :{0} :key {1} :value {2}}}\n",
        f, key, value);
  };
  const std::string arguments = R"(--model register --initial '"a"' h)";
  for (int key = 1; key <= 4; ++key) {
    write("h", call("read", 0, ":a") + call("write", key, "\"a\""));
    CHECK(require_same_as_whole(*this, arguments, 3) == 1);
    write("h", call("read", 0, ":a") + call("write", key, ":a"));
    CHECK(require_same_as_whole(*this, arguments, 3) == 0);
  }
}

TEST_CASE_FIXTURE(Terminal, "the first undetermined subject decides between refusal and Unknown") {
  const std::string spec = "--path " + source_path("tests/ess/specs/lockers.yaml");
  const std::string digest = lines_of(run("plumbline digest " + spec).out).front();
  // The locker lacks a decision_time, and the key's replay a retry_of.
  for (const std::string locker : {"0", "00", "100", "8", "a", "b"}) {
    std::string calls;
    int n = 0;
    for (const auto& [command, subject, outcome] : {std::tuple("Rent", locker.c_str(), "rented"),
                                                    {"Visit", locker.c_str(), "expired"},
                                                    {"Cut", "77", "cut"},
                                                    {"Cut", "77", "again"}}) {
      ++n;
      calls += fmt::format(
          R"({0}{{"operation_id":"00000000-0000-4000-8000-{1:012}","client":0,"command":"gym.{2}",)"
          R"("subject_key":"{3}","invoked_at":{1}0,"completion":"Returned","returned_at":{1}5,)"
          R"("outcome":"{4}"}})",
          n > 1 ? "," : "", n, command, subject, outcome);
    }
    write("h", fmt::format(R"({{"format":"ess-history/1","spec_digest":"{}","seed":0,"clients":1,)"
                           R"("history_id":"00000000-0000-4000-8000-000000000000",)"
                           R"("operations":[{}]}})",
                           digest, calls));
    const int status = locker < "77" ? 2 : 3;
    CHECK(run("plumbline check " + spec + " h").status == status);
    CHECK(run(run_shards(spec + " h", 3) + "plumbline merge *.shard").status == status);
  }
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
