// The built-in models on cells: their calls as users write them, and the names of anomalies.

#include <sstream>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/plumbline.hpp>

#include "support/paths.hpp"
#include "support/random_history.hpp"

namespace plumbline::testing {
namespace {

/// Calls are `:f input | output`, with `?` for no answer and `!` for a failure. A `;` puts one
/// after another, and a `&` makes two overlap. Each has a process of its own.
History scripted(std::string_view script) {
  std::string text;
  std::string completions;
  int process = 0;
  for (std::size_t at = 0; at < script.size(); ++process) {
    const std::size_t end = std::min(script.find_first_of(";&", at), script.size());
    const std::string_view call = script.substr(at, end - at);
    const std::size_t colon = call.find(':');
    const std::size_t space = call.find(' ', colon);
    const std::size_t bar = std::min(call.find('|'), call.size());
    const std::string_view input = call.substr(space, bar - space);
    const std::string_view output = bar < call.size() ? call.substr(bar + 1) : input;
    const auto event = [&](std::string_view type, std::string_view value) {
      return fmt::format("{{:process {} :type :{} :f {} :value {}}}\n", process, type,
                         call.substr(colon, space - colon), value);
    };
    text += event("invoke", input);
    completions += output.starts_with(" ?")   ? event("info", input)
                   : output.starts_with(" !") ? event("fail", input)
                                              : event("ok", output);
    if (end == script.size() || script[end] == ';') text += std::exchange(completions, {});
    at = end + 1;
  }
  return parse_history(text, {.independent = false});
}

/// The verdict, or the code of a refusal.
std::string outcome(const char* model, std::string_view script, const char* initial = nullptr) {
  try {
    const auto state = initial != nullptr ? std::optional(parse_json(initial)) : std::nullopt;
    return std::string(to_string(check(*builtin_checker(model, state), scripted(script)).verdict));
  } catch (const Refusal& refusal) {
    return refusal.code();
  }
}

constexpr const char* passes = "Linearizable";
constexpr const char* fails = "Violation";
constexpr const char* ill_shaped = "model.value";

}  // namespace

TEST_CASE("the stores take their calls as users write them") {
  struct Row {
    const char* model;
    const char* script;
    const char* outcome;
    const char* initial = nullptr;
  };
  const char* const two = R"({"0": 5, "1": 5})";
  const Row rows[] = {
      {"list-append", ":txn [[:r 1 nil]] | [[:r 1 []]]; :txn [[:r 1 nil]]", passes},
      {"list-append", ":txn [[:append 1 7]] | ?; :txn [[:r 1 nil]] | [[:r 1 [7]]]", passes},
      {"list-append", ":txn [[:append :x 7]]; :txn [[:r \"x\" nil]] | [[:r \"x\" [7]]]", passes},
      {"list-append", ":txn [[:append 1 7] [:append 1 8]]; :txn [[:r 1 nil]] | [[:r 1 [8 7]]]",
       fails},
      {"list-append", ":txn [[:w 1 7]]", ill_shaped},
      {"list-append", ":txn [[:r 1 nil]] | [[:r 1 7]]", ill_shaped},
      {"list-append", ":txn [[:append 1 7]]; :txn [[:append \"1\" 8]]", ill_shaped},

      {"bank", ":transfer {:from 0 :to 1 :amount 5}; :read nil | {0 0, 1 10}", passes, two},
      {"bank", ":transfer {:from 0 :to 1 :amount 5}; :read nil | {1 10}", passes, two},
      {"bank", ":read nil | [5 5]; :read nil | {\"0\" 5, \"1\" 5}", passes, two},
      {"bank", ":read nil | {0 5}", fails, two},
      {"bank", ":read nil | {0 5, 1 5, 2 1}", fails, two},
      {"bank", ":transfer {:from 0 :to 1 :amount 6}", fails, two},
      {"bank-overdraft", ":transfer {:from 0 :to 1 :amount 6}; :read nil | [-1 11]", passes, two},
      {"bank", ":transfer {:from 0 :to 1 :amount 60}; :read nil | {0 7, 1 61}", passes},
      {"bank", ":transfer {:from 0 :to 1 :amount 5}; :read nil | {0 0, 1 3}", fails},
      {"bank", ":read nil | {0 7, 1 1}; :read nil | {0 6, 1 2}", fails},
      {"bank",
       ":transfer {:from 0 :to 1 :amount 6}; :transfer {:from 1 :to 0 :amount 9}; "
       ":read nil | {0 8, 1 0}",
       fails},
      {"bank", ":transfer {:from 0 :to 1 :amount 1 :fee 1}", ill_shaped},
      {"bank", ":transfer {:from 0 :to 1 :amount -1}", ill_shaped},
      {"bank", ":read nil", "model.initial", "[5]"},

      {"log", ":append 7 | 0; :append 8 | ?; :read 1 | {:records [8] :length 2}", passes},
      {"log", ":append 7 | 0; :read 5 | {:records []}", passes},
      {"log", ":append 7 | 0; :read 0 | {:records [] :length 1}", fails},
      {"log", ":append 7 | 0; :append 8 | 0", fails},
      {"log", ":read 0 | {:records [] :head 0}", ill_shaped},

      {"revisioned-kv",
       ":put {:key \"b\" :value 1} | {:revision 2}; :put {:key :a :value 2} | ?; "
       ":range {:key \"a\" :end \"c\"} | {:rows [[\"a\" 2 3] [\"b\" 1 2]] :revision 3}",
       passes},
      {"revisioned-kv",
       ":put {:key \"b\" :value 1} | {:revision 2}; "
       ":range {:key \"a\" :end \"c\"} | {:rows [] :revision 2}",
       fails},
      {"revisioned-kv", ":delete {:key 1} | {:changed false :revision 9}", passes,
       R"({"revision": 9})"},
      {"revisioned-kv", ":cas {:key 1 :value 1 :expect 3} | {:changed true :revision 2}", fails},
      {"revisioned-kv",
       ":put {:key :b :value \"b\"} | {:revision 2}; "
       ":range {:key :a :end :c} | {:rows [] :revision 2}",
       fails},
      {"revisioned-kv", ":put {:key 1} | {:revision 2}", ill_shaped},

      {"versioned-register", ":put [0 :a]; :put [1 :b] | 2; :get nil | {:version 2 :value :b}",
       passes},
      {"versioned-register", ":write [nil :a] | [1 :a]; :delete nil; :read nil | nil", passes},
      {"versioned-register", ":put [0 :a]; :put [0 :b]", fails},
      {"versioned-register", ":write [nil :a] | [1 :b]", fails},
      {"versioned-register", ":cas [nil [3 4]] | [8 [3 4]]", passes, "[7, 3]"},
      {"versioned-register", ":write 5", ill_shaped},

      {"lock", ":acquire {:owner 1} | 8; :release {:owner 1}; :acquire nil | 9", passes},
      {"lock", ":acquire {:owner 1} | 8; :release {:owner 1}; :acquire nil | 8", fails},
      {"lock", ":acquire nil | 8; :release nil", fails},
      {"lock", ":acquire nil | 8; :acquire nil | 9", fails},
      {"lock", ":acquire nil | false", ill_shaped},
  };
  for (const Row& row : rows) {
    INFO(std::string(row.model), ": ", std::string(row.script));
    CHECK(outcome(row.model, row.script, row.initial) == row.outcome);
  }
}

TEST_CASE("a violation among transactions has the name that Elle gives it") {
  const std::array<const char*, 3> rows[] = {
      {"G1a,", "list-append", ":txn [[:append 1 7]] | !; :txn [[:r 1 nil]] | [[:r 1 [7]]]"},
      {"G1b,", "multi-register", ":txn [[:w 1 7] [:w 1 8]] & :txn [[:r 1 nil]] | [[:r 1 7]]"},
      {"internal,", "multi-register", ":txn [[:w 1 7] [:r 1 nil]] | [[:w 1 7] [:r 1 nil]]"},
      {"duplicate-elements:", "list-append",
       ":txn [[:append 1 7]]; :txn [[:r 1 nil]] | [[:r 1 [7 7]]]"},
      {"incompatible-order:", "list-append",
       ":txn [[:append 1 7]] & :txn [[:append 1 8]] & :txn [[:r 1 nil]] | [[:r 1 [7]]] &"
       ":txn [[:r 1 nil]] | [[:r 1 [8]]]"},
      {"lost-update:", "multi-register", ":txn [[:r 1 nil] [:w 1 7]] & :txn [[:r 1 nil] [:w 1 8]]"},
      {"G0,", "list-append",
       ":txn [[:append 1 7] [:append 2 7]] & :txn [[:append 1 8] [:append 2 8]] &"
       ":txn [[:r 1 nil] [:r 2 nil]] | [[:r 1 [7 8]] [:r 2 [8 7]]]"},
      {"G1c,", "multi-register",
       ":txn [[:w 1 7] [:r 2 nil]] | [[:w 1 7] [:r 2 8]] & :txn [[:w 2 8] [:r 1 nil]] | [[:w 2 8] "
       "[:r 1 7]]"},
      {"G-single,", "multi-register",
       ":txn [[:w 1 7] [:w 2 7]] & :txn [[:r 1 nil] [:r 2 nil]] | [[:r 1 7] [:r 2 nil]]"},
      {"G2,", "multi-register", ":txn [[:r 1 nil] [:w 2 7]] & :txn [[:r 2 nil] [:w 1 7]]"},
      {"G-single-realtime,", "multi-register",
       ":txn [[:w 1 7]]; :txn [[:w 1 8]]; :txn [[:r 1 nil]] | [[:r 1 7]]"},
      {"G-single-realtime,", "list-append", ":txn [[:append 1 7]]; :txn [[:r 1 nil]]"},
  };
  for (const auto& [name, model, script] : rows) {
    INFO(std::string(script));
    const Result result = check(model, scripted(script));
    REQUIRE(result.explanation);
    CHECK(result.explanation->reason.substr(0, std::string_view(name).size()) == name);
  }
}

TEST_CASE("long histories of the stores take a few steps a call, on any number of threads") {
  for (const char* model : {"multi-register", "list-append", "revisioned-kv", "log", "bank"}) {
    const RandomHistory made = random_history(
        {.model = model, .calls = 600, .clients = 12, .keys = 2, .values = 0, .unanswered = 0.03});
    INFO(std::string(model));
    const auto checker = builtin_checker(model, made.initial);
    const Result alone = check(*checker, made.history, {.threads = 1});
    CHECK(alone);
    CHECK(alone.steps < 20 * made.history.size());
    CHECK(check(*checker, made.history).order == alone.order);
  }
}

TEST_CASE("an anomaly is named from its own subject alone") {
  History history;
  const auto add = [&](const char* subject, const char* input, const char* output) {
    const auto now = static_cast<Instant>(2 * history.size());
    history.add({.operation = "txn",
                 .key = subject,
                 .input = parse_json(input),
                 .output = parse_json(output),
                 .invoked = now,
                 .returned = now + 1});
  };
  add("a", R"([["append", 1, 7], ["append", 1, 8]])", "null");
  add("b", R"([["r", 1, null]])", R"([["r", 1, [7]]])");
  CHECK(check("list-append", history).explanation.value().reason.starts_with("A read of garbage"));
}

TEST_CASE("under clock skew, each client's own order holds across keys") {
  History history;
  for (const int client : {0, 1}) {
    const Value write = parse_json(fmt::format(R"([["w", {}, 1]])", client));
    const Value read = parse_json(fmt::format(R"([["r", {}, null]])", 1 - client));
    history.add(
        {.client = client, .operation = "txn", .input = write, .invoked = 0, .returned = 1});
    history.add({.client = client,
                 .operation = "txn",
                 .input = read,
                 .output = read,
                 .invoked = 2,
                 .returned = 3});
  }
  history.allow_clock_skew(10);
  CHECK(check("multi-register", history).verdict == Verdict::violation);

  History longer =
      random_history({.model = "multi-register", .calls = 2000, .clients = 6, .values = 0}).history;
  longer.allow_clock_skew(20);
  CHECK(check("multi-register", longer, {.budget = 200'000}));
}

TEST_CASE("published transactions get their verdicts" * doctest::skip(no_published_files())) {
  std::istringstream rows(file_text(published_path("transactions/expected.tsv")));
  std::string row;
  std::getline(rows, row);
  int count = 0;
  for (std::string file, flag, model, verdict; rows >> file >> flag >> model >> verdict; ++count) {
    CAPTURE(file);
    const History history = read_history(published_path("transactions/" + file));
    CHECK(to_string(check(model, history).verdict) == verdict);
  }
  CHECK(count == 5);
}

}  // namespace plumbline::testing
