#include <doctest/doctest.h>

#include "terminal.hpp"

namespace plumbline::testing {
namespace {

const std::string web = "plumbline web --model register --history ";

TEST_CASE("web writes the same page to stdout and to a directory, whatever the verdict") {
  Terminal terminal;
  CHECK(terminal.run(web + "good.edn --out site/page").out == "1 artifact, written to site/page\n");
  terminal.write("site/page/notes.txt", "mine");
  CHECK(terminal.run(web + "bad.edn --out site/page").status == 0);
  const std::string page = file_text(terminal.path("site/page/index.html"));
  CHECK(has(page, "op failing"));
  CHECK(terminal.run(web + "- --threads 1 < bad.edn").out == page);
  CHECK(file_text(terminal.path("site/page/notes.txt")) == "mine");
}

TEST_CASE("web replaces no file but its own page, and not that on a refusal") {
  Terminal terminal;
  terminal.write("site/index.html", "<!DOCTYPE html>\nmine");
  const Ran ran = terminal.run(web + "bad.edn --out site");
  CHECK(ran.status == 2);
  CHECK(has(ran.err, "site/index.html is not a page that plumbline wrote"));
  CHECK(file_text(terminal.path("site/index.html")) == "<!DOCTYPE html>\nmine");

  const std::string page = terminal.run(web + "bad.edn").out;
  terminal.write("ours/index.html", page);
  for (const char* rest :
       {"missing.edn --out ours", "good.edn --subject x --out ours", "good.edn --out good.edn"}) {
    INFO(rest);
    CHECK(terminal.run(web + rest).status == 2);
  }
  CHECK(file_text(terminal.path("ours/index.html")) == page);
}

TEST_CASE("web draws an ESS history") {
  const Ran ran =
      Terminal().run("plumbline web --path corpus/library --history corpus/library-bad.json");
  CHECK(ran.status == 0);
  CHECK(has(ran.out, "op failing"));
  CHECK(has(ran.out, "<h2>Shrunk history</h2>"));
}

}  // namespace
TEST_CASE_FIXTURE(Terminal, "a failed call is drawn where a store splits into several subjects") {
  write("split.edn", R"([0 :invoke :txn [[:w 1 1]]] [0 :ok :txn [[:w 1 1]]]
      [0 :invoke :txn [[:w 2 1]]] [0 :ok :txn [[:w 2 1]]]
      [0 :invoke :txn [[:w 1 7]]] [0 :fail :txn [[:w 1 7]]]
      [0 :invoke :txn [[:r 1 nil]]] [0 :ok :txn [[:r 1 7]]])");
  CHECK(run("plumbline check --model multi-register --out pages split.edn").status == 1);
  CHECK(has(file_text(path("pages/split.edn.html")), "Violation"));
}

}  // namespace plumbline::testing
