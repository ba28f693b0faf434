// The examples of docs/embedding.md, and a test that the documents show only code that is compiled.

#include <atomic>
#include <filesystem>
#include <sstream>
#include <thread>

#include <doctest/doctest.h>

#include <plumbline/live.hpp>
#include <plumbline/plumbline.hpp>

#include "support/paths.hpp"

namespace {

// clang-format off
struct Logs {
  static constexpr auto name = "logs";
  enum Kind { get, put, append };
  struct Input { Kind kind; int key; std::string text; };
  using State = std::string;
  using Output = std::string;

  State initial() const { return ""; }
  plumbline::Next<State> step(const State& log, const Input& in, const Output* seen) const {
    if (in.kind == put) return in.text;
    if (in.kind == append) return log + in.text;
    return plumbline::legal_if(!seen || *seen == log, log, "returns another text");
  }

  int key(const Input& in) const { return in.key; }
  bool read_only(const Input& in) const { return in.kind == get; }
  bool overwrites(const Input& in) const { return in.kind == put; }
  bool always_legal(const Input& in) const { return in.kind != get; }
  bool may_explain(const State& log, const Input& in, const Output& seen) const {
    return in.kind != get || seen.starts_with(log);
  }
};
// clang-format on

TEST_CASE("example: events") {
  const plumbline::testing::ScratchDirectory scratch;
  const std::string page_path = scratch.path("page.html");

  plumbline::HistoryOf<Logs> history;
  const auto lost = history.invoke(0, {Logs::append, 1, "a"});
  const auto read = history.invoke(1, {Logs::get, 1});
  history.indeterminate(lost);
  history.ok(read, "a");

  const plumbline::Result result = plumbline::check(Logs{}, history, {.timeout = 60});
  plumbline::write_file(page_path, plumbline::lanes_page(Logs{}, history, result));

  CHECK(result.order == std::vector{lost, read});
  CHECK(plumbline::is_lanes_page(plumbline::testing::file_text(page_path)));
}

TEST_CASE("example: recording") {
  const plumbline::testing::ScratchDirectory scratch;
  const std::string history_path = scratch.path("history.jsonl");
  std::atomic<int> store = 0;

  plumbline::Recorder recorder;
  const auto work = [&](int value) {
    auto client = recorder.client();
    auto write = client.invoke("write", value, "x");  // operation, input, key
    store = value;
    write.ok();
    auto read = client.invoke("read", nullptr, "x");
    read.ok(store.load());
  };
  std::thread other(work, 1);
  work(2);
  other.join();

  const plumbline::History history = recorder.history();
  plumbline::save_history(history_path, history);
  const plumbline::Result result = plumbline::check("register", history);

  CHECK(result);
  CHECK(plumbline::read_history(history_path).counts().ok == 4);
}

TEST_CASE("checking live") {
  constexpr int rounds = 100;
  std::atomic<int> store = 0;
  plumbline::Recorder recorder;
  plumbline::LiveCheck live(recorder, "register");
  auto client = recorder.client();
  for (int value = 1; value <= rounds && !live.violated(); ++value) {
    auto write = client.invoke("write", value);
    store = value;
    write.ok();
    auto read = client.invoke("read");
    read.ok(store.load());
  }
  const plumbline::Result& result = live.finish();

  CHECK(result);
  CHECK(result.counts.ok == 2 * rounds);
}

std::string without_indentation(const std::string& text) {
  std::istringstream lines(text);
  std::string joined;
  for (std::string line; std::getline(lines >> std::ws, line);) joined += line + '\n';
  return joined;
}

std::string source_text(const std::string& path) {
  return without_indentation(plumbline::testing::file_text(plumbline::testing::source_path(path)));
}

/// The number of blocks in `language`, each of which must be part of `compiled`.
int require_blocks(const std::string& document, const std::string& language,
                   const std::string& compiled) {
  const std::string text = source_text(document);
  const std::string fence = "```" + language + "\n";
  int blocks = 0;
  for (std::size_t at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
    at += fence.size();
    const std::string block = text.substr(at, text.find("```", at) - at);
    CHECK_MESSAGE(compiled.find(block) != std::string::npos, document, " shows:\n", block);
    ++blocks;
  }
  return blocks;
}

TEST_CASE("the documents show code that the tests compile") {
  const std::string example = source_text("tools/example/main.cpp");
  CHECK(require_blocks("docs/embedding.md", "cpp",
                       example + source_text("tools/example/stock.cpp") +
                           source_text("tests/api/examples_test.cpp")) > 0);
  CHECK(require_blocks("docs/live.md", "cpp", source_text("tests/api/examples_test.cpp")) > 0);
  CHECK(require_blocks("docs/embedding.md", "c", source_text("tests/c/api_test.c")) > 0);
  for (const auto& [language, tested] : {std::pair("go", "frontends/go/example_test.go"),
                                         std::pair("python", "tests/python/package_test.py")}) {
    CHECK(require_blocks("docs/embedding.md", language, source_text(tested)) > 0);
    require_blocks("docs/bindings.md", language, source_text(tested));
  }
  if (std::filesystem::exists(plumbline::testing::source_path("README.md"))) {
    require_blocks("README.md", "cpp", example);
  }
}

}  // namespace
