#include <algorithm>
#include <array>
#include <filesystem>
#include <random>
#include <sstream>
#include <unordered_set>

#include <doctest/doctest.h>

#include <plumbline/formats.hpp>
#include <plumbline/refusal.hpp>

#include "check/model.hpp"
#include "recording.hpp"
#include "search/decide.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

using namespace ess;

std::vector<std::string> published_specifications() {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(published_path("ess/specs"))) {
    if (entry.is_directory()) paths.push_back(entry.path() / "ir.json");
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

void correct_runs_pass(const Specification& specification, int calls, unsigned seeds) {
  for (unsigned seed = 0; seed < scaled(seeds); ++seed) {
    const RunShape shape{
        .calls = calls, .lost = 0.15, .inputs = seed % 4 == 3, .reads = seed % 3 == 2};
    const History history = recorded(specification, random_run(specification, shape, seed));
    const Result result = checked(specification, history);
    CAPTURE(seed);
    CAPTURE(history_text(history));
    CAPTURE(result);
    CHECK(result.verdict == Verdict::linearizable);

    const auto analysis = std::make_shared<Analysis>(specification, history, false);
    const Model isolated(analysis, Approximation::isolated, Grouping(analysis->calls));
    Watch watch({});
    CHECK(decide_all(isolated, isolated.partitions(), {}, watch).verdict != Verdict::violation);
  }
}

/// The later part of a run by one client is that of a correct system in mid-life.
void runs_in_mid_life_are_no_violation(const Specification& specification) {
  for (unsigned seed = 0; seed < scaled(4); ++seed) {
    std::vector<Operation> run = random_run(
        specification, {.calls = 16, .clients = 1, .inputs = seed % 2 == 1, .reads = true}, seed);
    run.erase(run.begin(), run.begin() + 10);
    std::erase_if(run, [](const Operation& one) { return one.more.find("retry_of") != nullptr; });
    const History history = recorded(specification, run);
    const Result result = checked(specification, history, {.open_start = true}, {.budget = 10'000});
    CAPTURE(history_text(history));
    CAPTURE(result);
    CHECK(result.verdict != Verdict::violation);
  }
}

/// Ends a run by giving one of its answers again and again, where each rules the next out.
void repeated_answers_are_caught(const Specification& specification, int calls) {
  const System& system = specification.system();
  int planted = 0;
  for (unsigned seed = 0; seed < scaled(8); ++seed) {
    std::vector<Operation> run =
        random_run(specification, {.calls = calls, .inputs = seed % 2 == 1}, seed);
    const auto once = std::find_if(run.rbegin(), run.rend(), [&](const Operation& operation) {
      const Command& command = system.commands[index_of(system.commands, operation.command)];
      if (operation.outcome.empty() || operation.subject.empty()) return false;
      const RowEffect& effect =
          command.outcomes[index_of(command.outcomes, operation.outcome)].subject;
      return effect.effect == Effect::creates || effect.effect == Effect::deletes ||
             (effect.effect == Effect::moves && !effect.starts_from(effect.to));
    });
    if (once == run.rend()) continue;
    Operation again{once->command, once->subject, once->outcome, once->more};
    again.more.erase("retry_of");
    // Each unanswered call may undo the answer once.
    const std::size_t correct = run.size();
    const auto unanswered = std::count_if(run.begin(), run.end(),
                                          [](const Operation& one) { return one.outcome.empty(); });
    run.insert(run.end(), 2 + unanswered, again);
    const History history = recorded(specification, run);
    const Result result = checked(specification, history);
    CAPTURE(history_text(history));
    CAPTURE(result);
    REQUIRE(result.verdict == Verdict::violation);
    CHECK(result.explanation->failing.call >= correct);
    ++planted;
  }
  if (!scaled_down()) CHECK(planted > 0);
}

/// Plants rows that nothing made in each read, and moves each read of a row and each success on a
/// row to before all other calls.
void rows_from_nowhere_are_caught(const Specification& specification) {
  const System& system = specification.system();
  const auto check_fails = [&](const std::vector<Operation>& run, bool surely) {
    const History history = recorded(specification, run);
    const Result result = checked(specification, history, {}, {.budget = 10'000, .shrink = false});
    CAPTURE(history_text(history));
    CAPTURE(result);
    CHECK(result.verdict != Verdict::linearizable);
    if (surely) CHECK(result.verdict == Verdict::violation);
  };
  for (unsigned seed = 0; seed < scaled(6); ++seed) {
    const RunShape shape{
        .calls = 12, .lost = seed % 3 == 2 ? 0.2 : 0, .inputs = seed % 2 == 1, .reads = true};
    const std::vector<Operation> run = random_run(specification, shape, seed);
    const auto unanswered = std::count_if(run.begin(), run.end(),
                                          [](const Operation& one) { return one.outcome.empty(); });
    const Result correct = checked(specification, recorded(specification, run));
    for (CallId i = 0; i < run.size(); ++i) {
      std::vector<Operation> faulty = run;
      if (const Value* rows = run[i].more.find("rows")) {
        const auto is_it = [&](const UnjudgedRead& read) {
          return read.call == i && !read.reason.starts_with("before-");
        };
        if (std::any_of(correct.not_judged.begin(), correct.not_judged.end(), is_it)) continue;
        Value more = *rows;
        for (std::size_t ghost = 0; ghost <= run.size(); ++ghost)
          more.push("ghost " + std::to_string(ghost));
        faulty[i].more.put("rows", more);
        check_fails(faulty, unanswered == 0);
        if (rows->items().empty() || !system.preconditions.empty()) continue;
        faulty[i] = run[i];
        faulty[i].invoked = faulty[i].returned = 0;
        check_fails(faulty, true);
      } else if (const Index number = index_of(system.commands, run[i].command);
                 number != none && !run[i].outcome.empty()) {
        const Command& command = system.commands[number];
        const Effect effect =
            command.outcomes[index_of(command.outcomes, run[i].outcome)].subject.effect;
        if (effect == Effect::nothing || effect == Effect::creates || !system.preconditions.empty())
          continue;
        faulty[i].invoked = faulty[i].returned = 0;
        check_fails(faulty, true);
      }
    }
  }
}

TEST_CASE("the published histories have their verdicts" * doctest::skip(no_published_files())) {
  std::istringstream rows(file_text(published_path("ess/histories/expected.tsv")));
  int verdicts = 0;
  for (std::string row; std::getline(rows, row);) {
    std::string file;
    std::string path;
    std::string expected;
    std::istringstream(row) >> file >> path >> expected;
    if (path == "-" || file == "history") continue;
    const Specification specification = Specification::load(published_path("ess/" + path));
    std::string found;
    try {
      const History history =
          read_history(published_path("ess/" + file), {.spec_digest = specification.digest()});
      found = to_string(checked(specification, history).verdict);
    } catch (const Refusal& refusal) {
      found = refusal.code();
    }
    CHECK(found == expected);
    ++verdicts;
  }
  CHECK(verdicts == 3);
}

TEST_CASE("random runs of the published specifications" * doctest::skip(no_published_files())) {
  const std::vector<std::string> paths = published_specifications();
  CHECK(paths.size() == 18);
  for (const std::string& path : paths) {
    CAPTURE(path);
    const Specification specification = Specification::load(path);
    for (const Command& command : specification.system().commands) CHECK(command.unsupported == "");
    for (const View& view : specification.system().views) CHECK(view.unsupported == "");
    for (const Binding& binding : specification.system().bindings) CHECK(binding.unsupported == "");
    correct_runs_pass(specification, 20, 12);
    repeated_answers_are_caught(specification, 14);
    rows_from_nowhere_are_caught(specification);
    runs_in_mid_life_are_no_violation(specification);
  }
}

TEST_CASE("random runs of our own specifications") {
  for (const std::string name : {"library", "lockers", "dials", "chores"}) {
    CAPTURE(name);
    correct_runs_pass(own_specification(name), 14, 24);
    repeated_answers_are_caught(own_specification(name), 12);
  }
}

/// The document with one of its parts, chosen at random, removed or replaced by another.
Value damaged(const Value& part, const std::vector<Value>& others, std::mt19937& random) {
  const std::size_t size = part.items().size() + part.members().size();
  if (size == 0 || random() % 8 == 0) return others[random() % others.size()];
  const std::size_t i = random() % size;
  if (part.is(Value::Type::array)) {
    std::vector<Value> items(part.items().begin(), part.items().end());
    items[i] = damaged(items[i], others, random);
    return Value::array(items);
  }
  Value object = part;
  const Member& member = part.members()[i];
  object.put(member.name, damaged(member.value, others, random));
  if (random() % 16 == 0) object.erase(member.name);
  return object;
}

void list_parts(const Value& value, std::vector<Value>& parts) {
  parts.push_back(value);
  for (const Value& item : value.items()) list_parts(item, parts);
  for (const Member& member : value.members()) list_parts(member.value, parts);
}

TEST_CASE("a damaged ir.json is refused or executed") {
  std::mt19937 random(1);
  int refused = 0;
  int executed = 0;
  for (const std::string name : {"library", "lockers"}) {
    const Specification& whole = own_specification(name);
    std::vector<Value> parts;
    list_parts(whole.ir(), parts);
    for (unsigned round = 0; round < scaled(100); ++round) {
      const RunShape shape{.calls = 10, .lost = 0.1, .inputs = round % 2 == 0, .reads = true};
      const History history = recorded(whole, random_run(whole, shape, round));
      const std::string_view section =
          std::array{"commands", "commands", "types", "entities", "views", "bindings"}[round % 6];
      Value ir = whole.ir();
      ir.put(section, damaged(ir[section], parts, random));
      try {
        check(*make_checker(Specification::parse(to_json(ir))), history,
              {.budget = 1000, .shrink = false});
        ++executed;
      } catch (const Refusal&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 0);
  CHECK(executed > 0);
}

/// Every input of a command of dials.yaml.
std::vector<std::vector<Value>> every_input(const System& system, const Command& command,
                                            const std::string& subject) {
  const std::vector<Value> values = {nullptr, 0,   1,   2,    3,    "Low", "Mid", "High",
                                     "",      "a", "b", "aa", "ab", "ba",  "bb"};
  std::vector<std::vector<Value>> inputs(1);
  for (const Field& field : command.input) {
    std::vector<std::vector<Value>> longer;
    for (const Value& value : field.name == "id" ? std::vector<Value>{subject} : values) {
      if (!conform(system, field.type, value)) continue;
      for (const std::vector<Value>& input : inputs) longer.emplace_back(input).push_back(value);
    }
    inputs = std::move(longer);
  }
  return inputs;
}

/// The stores that a call with any input leads to.
std::vector<Store> stores_after(const System& system, const std::vector<Store>& stores,
                                const Operation& operation) {
  const Command& command = system.commands[index_of(system.commands, operation.command)];
  const Value identity = operation.subject;
  std::vector<Store> after;
  std::unordered_set<std::uint64_t> seen;
  for (const std::vector<Value>& input : every_input(system, command, operation.subject)) {
    for (const Store& store : stores) {
      for (const Step& step :
           execute(system, store, {.command = &command, .input = input, .identity = &identity})) {
        if (step.outcome == none || command.outcomes[step.outcome].name != operation.outcome)
          continue;
        Store next = store;
        next.commit(step.changes);
        Value rows = Value::array();
        for (const Row& row : next.rows(0)) rows.push(Value::array(row));
        if (seen.insert(rows.hash()).second) after.push_back(std::move(next));
      }
    }
  }
  return after;
}

TEST_CASE("unrecorded inputs give the verdict of trying every input") {
  const Specification& specification = own_specification("dials");
  const System& system = specification.system();
  std::mt19937 random(1);
  int verdicts[3] = {};
  for (unsigned round = 0; round < scaled(150); ++round) {
    const bool two_rows = round % 30 == 0;
    std::vector<Operation> run = {{"dial.Make", "x", "made"}};
    std::vector<Store> stores = stores_after(system, {Store(system)}, run[0]);
    while (!stores.empty() && run.size() < 12) {
      const Command& command = system.commands[random() % system.commands.size()];
      Operation next{command.name, two_rows && random() % 2 == 0 ? "y" : "x",
                     command.outcomes[random() % command.outcomes.size()].name};
      if (command.name == "dial.HoldAll") next.subject = "";
      if (command.name == "dial.Make" && (next.subject == "x" || stores.size() > 30)) continue;
      std::vector<Store> after = stores_after(system, stores, next);
      if (after.empty() && random() % 8 != 0) continue;
      run.push_back(next);
      stores = std::move(after);
    }
    const History history = recorded(specification, run);
    const Result result = checked(specification, history, {}, {.shrink = false});
    CAPTURE(history_text(history));
    CAPTURE(result);
    CHECK(result.verdict != (stores.empty() ? Verdict::linearizable : Verdict::violation));
    ++verdicts[static_cast<int>(result.verdict)];
  }
  CAPTURE(verdicts[2]);
  if (scaled_down()) return;
  CHECK(verdicts[0] > verdicts[2]);
  CHECK(verdicts[1] > verdicts[2]);
}

}  // namespace
}  // namespace plumbline::testing
