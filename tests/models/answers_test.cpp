// Holds the models to a plain definition on what completions can say: previous values, totals,
// definite errors, unknown arguments, empty strings, peeks and drains that overlap. The histories
// are drawn at random as text, so the reader and the writer are tested with them.

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/builtin.hpp>
#include <plumbline/formats.hpp>
#include <plumbline/report.hpp>

#include "support/brute_force.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

struct DrawnCall {
  std::string f;
  Value input;
  Value output;
  std::string end = "ok";  ///< or `info`, or the name of an error
  int invoked = 0;
  int returned = 0;
};

struct Drawn {
  std::string model;
  AnswerKind answers = AnswerKind::acknowledgement;
  std::vector<Value> values;  ///< that calls find
  std::vector<DrawnCall> calls;
  std::string text;
};

DrawnCall draw_call(const Drawn& drawn, std::mt19937& random) {
  const auto pick = [&](const auto& items) { return items[random() % items.size()]; };
  using Names = std::vector<std::string>;
  const std::map<std::string, Names> operations = {
      {"cas-register", {"read", "write", "write", "cas"}},
      {"kv", {"get", "get", "put", "append", "delete", "cas"}},
      {"counter", {"read", "add"}},
      {"stack", {"push", "push", "pop", "peek"}}};
  const auto listed = operations.find(drawn.model);
  DrawnCall call{pick(listed != operations.end()
                          ? listed->second
                          : Names{"enqueue", "enqueue", "enqueue", "dequeue", "peek"})};
  const std::string& f = call.f;
  const bool finds = f == "read" || f == "get" || f == "pop" || f == "dequeue" || f == "peek";
  const auto argument = [&] { return drawn.values[1 + random() % 3]; };
  if (!finds && f != "delete") call.input = argument();
  if (f == "cas") call.input = Value::array({pick(drawn.values), argument()});
  call.output = finds || (drawn.answers == AnswerKind::previous && f != "cas") ? pick(drawn.values)
                : drawn.answers == AnswerKind::total                           ? argument()
                                                                               : call.input;
  const unsigned roll = random() % 10;
  if (roll < 2) call.end = "info";
  if (roll == 0 && f != "add") call.input = nullptr;
  if (roll == 2 && (f == "cas" || f == "get" || f == "delete")) call.end = "key-does-not-exist";
  if (roll > 6 && f == "cas") call.end = "precondition-failed";
  return call;
}

/// Ends a queue's history with drains that share out most of what is left.
void add_drains(Drawn& drawn, std::mt19937& random) {
  std::vector<Value> left;
  for (const DrawnCall& call : drawn.calls) {
    const auto taken = std::find(left.begin(), left.end(), call.output);
    if (call.f == "enqueue" && !call.input.is_null() && random() % 8 != 0)
      left.push_back(call.input);
    if (call.f == "dequeue" && taken != left.end()) left.erase(taken);
  }
  if (random() % 3 == 0) std::shuffle(left.begin(), left.end(), random);
  const std::size_t first = drawn.calls.size();
  drawn.calls.resize(first + 2 + random() % 2, {"drain", nullptr, Value::array()});
  for (const Value& value : left) {
    drawn.calls[first + random() % (drawn.calls.size() - first)].output.push(value);
  }
}

Drawn draw_history(const std::string& model, unsigned seed) {
  std::mt19937 random(seed);
  Drawn drawn{model, AnswerKind::acknowledgement, {nullptr, 1, 2, 3}};
  if (model == "kv") drawn.values = {nullptr, "a", seed % 3 == 0 ? "ab" : "", "b", "", "ab"};
  if (model == "counter") drawn.values = {nullptr, 1, -1, 0};
  const bool container = model.ends_with("queue") || model == "stack";
  if (!container && seed % 2 == 0) drawn.answers = AnswerKind::previous;
  if (model == "counter" && seed % 4 == 0) drawn.answers = AnswerKind::total;
  const bool drains = (model == "fifo-queue" || model == "unordered-queue") && seed % 2 == 0;
  for (unsigned count = 2 + random() % 4; count > 0; --count) {
    DrawnCall& call = drawn.calls.emplace_back(draw_call(drawn, random));
    if (drains && seed % 4 == 0 && call.input != Value()) call.input = call.output = count;
  }
  const std::size_t before_drains = drawn.calls.size();
  if (drains) add_drains(drawn, random);

  std::vector<std::size_t> running;
  int now = 0;
  for (std::size_t next = 0; next < drawn.calls.size() || !running.empty(); ++now) {
    const bool waits = next == drawn.calls.size() || (next == before_drains && seed % 10 != 0);
    const bool invokes =
        running.empty() || (!waits && random() % (next > before_drains ? 8 : 2) != 0);
    if (invokes) running.push_back(next++);
    const auto at = invokes ? running.end() - 1 : running.begin() + random() % running.size();
    DrawnCall& call = drawn.calls[*at];
    (invokes ? call.invoked : call.returned) = now;
    const bool error = !invokes && call.end != "ok" && call.end != "info";
    drawn.text +=
        fmt::format("{{:process {} :type :{} :f :{} :key nil :value {} :error :{}}}\n", *at,
                    invokes ? "invoke"
                    : error ? "fail"
                            : call.end,
                    call.f, to_edn(!invokes && call.end == "ok" ? call.output : call.input),
                    error ? call.end : "none");
    if (!invokes) running.erase(at);
  }
  return drawn;
}

/// Tries every order of every step. A drain takes one step for each element, and one more.
class Definition {
 public:
  explicit Definition(const Drawn& drawn) : drawn_(drawn), done_(drawn.calls.size()) {}

  bool passes() {
    return passes_from(drawn_.model.ends_with("queue") || drawn_.model == "stack" ? Value::array()
                                                                                  : Value());
  }

 private:
  using States = std::vector<Value>;

  [[nodiscard]] bool unfinished(std::size_t i) const {
    const DrawnCall& call = drawn_.calls[i];
    return done_[i] <= (call.f == "drain" ? call.output.items().size() : 0);
  }

  bool passes_from(const Value& state) {
    int deadline = 1000;
    for (std::size_t i = 0; i < done_.size(); ++i) {
      if (unfinished(i) && drawn_.calls[i].end != "info") {
        deadline = std::min(deadline, drawn_.calls[i].returned);
      }
    }
    if (deadline == 1000) return true;
    if (!seen_.emplace(done_, to_edn(state)).second) return false;
    for (std::size_t i = 0; i < done_.size(); ++i) {
      DrawnCall call = drawn_.calls[i];
      if (!unfinished(i) || call.invoked > deadline) continue;
      if (call.f == "drain") {
        const auto items = call.output.items();
        call = {"dequeue", nullptr, done_[i] < items.size() ? items[done_[i]] : Value()};
      }
      ++done_[i];
      for (const Value& next : step(state, call)) {
        if (passes_from(next)) return true;
      }
      --done_[i];
    }
    return false;
  }

  [[nodiscard]] States step(const Value& state, DrawnCall call) const {
    const std::set<std::string> updates = {"write", "put", "append", "cas", "enqueue", "push"};
    const auto apply = [&] {
      return state.is(Value::Type::array) ? step_container(state, call) : step_cell(state, call);
    };
    if (!call.input.is_null() || !updates.contains(call.f)) return apply();
    States all;
    States arguments = {1, 2, 3, 4, 5, 9};
    if (drawn_.model == "kv") arguments = {"", "a", "b", "ab", "z"};
    if (!state.is(Value::Type::array) && call.f != "append") arguments.emplace_back();
    for (const Value& argument : arguments) {
      call.input = call.f == "cas" ? Value::array({state, argument}) : argument;
      for (const Value& next : apply()) all.push_back(next);
    }
    return all;
  }

  [[nodiscard]] States step_cell(const Value& state, const DrawnCall& call) const {
    const auto shows = [&](const Value& value) {
      return value == state || (state.is_null() && drawn_.model != "cas-register" &&
                                (value == Value("") || value == Value(0)));
    };
    if (call.end == "key-does-not-exist") return state.is_null() ? States{state} : States{};
    if (call.f == "cas") {
      const Value& expected = call.input.items()[0];
      if (call.end == "precondition-failed") return expected != state ? States{state} : States{};
      return shows(expected) ? States{call.input.items()[1]} : States{};
    }
    const bool reads = call.f == "read" || call.f == "get";
    const Value next = reads                ? state
                       : call.f == "append" ? Value(state.text() + call.input.text())
                       : call.f == "add"    ? Value(state.integer() + call.input.integer())
                                            : call.input;
    const bool right = reads || drawn_.answers == AnswerKind::previous
                           ? shows(call.output)
                           : drawn_.answers != AnswerKind::total || call.output == next;
    return right || call.end == "info" ? States{next} : States{};
  }

  [[nodiscard]] States step_container(Value state, const DrawnCall& call) const {
    if (call.f == "enqueue" || call.f == "push") {
      state.push(call.input);
      return {state};
    }
    const States items(state.items().begin(), state.items().end());
    if (items.empty()) return call.output.is_null() ? States{state} : States{};
    const auto least = std::ranges::min_element(items, {}, &Value::integer) - items.begin();
    const std::map<std::string, long> exits = {
        {"fifo-queue", 0}, {"stack", std::ssize(items) - 1}, {"priority-queue", least}};
    States next;
    for (long at = 0; at < std::ssize(items); ++at) {
      if (exits.contains(drawn_.model) && exits.at(drawn_.model) != at) continue;
      if (call.end != "info" && items[at] != call.output) continue;
      States rest = items;
      if (call.f != "peek") rest.erase(rest.begin() + at);
      next.push_back(Value::array(rest));
    }
    return next;
  }

  const Drawn& drawn_;
  std::vector<std::size_t> done_;
  std::set<std::pair<std::vector<std::size_t>, std::string>> seen_;
};

}  // namespace

TEST_CASE("answers, errors, unknown arguments, peeks and drains mean what their definition says") {
  for (const std::string model : {"cas-register", "kv", "counter", "fifo-queue", "unordered-queue",
                                  "stack", "priority-queue"}) {
    std::map<Verdict, unsigned> verdicts;
    const unsigned cases = scaled(2000);
    for (unsigned seed = 0; seed < cases; ++seed) {
      const Drawn drawn = draw_history(model, seed);
      INFO(model, ", seed ", seed, "\n", drawn.text);
      BuiltinOptions choices{.answers = drawn.answers, .allow_vacuous = true};
      if (model == "kv") choices.answers_of["append"] = drawn.answers;
      const History history = parse_history(drawn.text);
      Watch watch({});
      const Checked checked = builtin_checker(model, {}, choices)->run(history, {}, watch);
      const Result& result = checked.result;
      ++verdicts[result.verdict];
      if (result.verdict == Verdict::unknown) {
        REQUIRE(drawn.calls.back().f == "drain");
        continue;
      }
      REQUIRE(static_cast<bool>(result) == Definition(drawn).passes());
      const History& seen = checked.model->history();
      const auto verdict_of = [&](const std::string& text, const std::optional<Value>& initial) {
        return check(*builtin_checker(model, initial, choices), parse_history(text)).verdict;
      };
      REQUIRE(verdict_of(history_text(history), {}) == result.verdict);
      if (result) {
        REQUIRE(fault_in_witness(*checked.model, result.order) == "");
      } else if (const auto& shrunk = result.explanation->shrunk) {
        const std::vector<Entry> entries = entries_of(*shrunk);
        REQUIRE(verdict_of(history_text(seen, entries), shrunk->initial) == Verdict::violation);
      }
    }
    CAPTURE(model);
    CHECK(verdicts[Verdict::linearizable] > cases / 10);
    CHECK(verdicts[Verdict::violation] > cases / 10);
    CHECK(verdicts[Verdict::unknown] <= cases / 12);
  }
}

}  // namespace plumbline::testing
