#include <cstdlib>

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <unistd.h>

#include <plumbline/page.hpp>
#include <plumbline/refusal.hpp>
#include <plumbline/report.hpp>

#include "scene.hpp"
#include "support/paths.hpp"
#include "support/random_history.hpp"

namespace plumbline::testing {
namespace {

std::string page_of(const Scene& scene, const PageOptions& options = {}) {
  return lanes_page(*scene.model, scene.result, options);
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

constexpr const char* faulty_run = R"(
  {:process 0 :type :invoke :f :write :value "<img src=x>"}
  {:process 0 :type :ok :f :write :value "<img src=x>"}
  {:process :nemesis :type :info :f :start}
  {:process :nemesis :type :info :f :start :value "<script>cut</script>"}
  {:process 1 :type :invoke :f :write :value "\" onload=\"x"}
  {:process 0 :type :invoke :f :write :value "日本語のとても長い値をここに書きます、まだ続きます"}
  {:process 1 :type :info :f :write}
  {:process 0 :type :ok :f :write :value "日本語のとても長い値をここに書きます、まだ続きます"}
  {:process 3 :type :invoke :f :write :value 9}
  {:process 3 :type :fail :f :write :value 9}
  {:process :nemesis :type :info :f :stop}
  {:process :nemesis :type :info :f :stop}
  {:process 3 :type :invoke :f :read}
  {:process 3 :type :ok :f :read :value "<img src=x>"})";

TEST_CASE("the page marks the calls, and draws the shrunk history first") {
  const Scene scene = scene_of("register", faulty_run);
  const std::string page = page_of(scene);
  CHECK(is_lanes_page(page));
  CHECK(page.starts_with("<!DOCTYPE html>"));
  CHECK(page == page_of(scene_of("register", faulty_run)));
  CHECK(page.find("<h2>Shrunk history") < page.find("<h2>History"));
  for (const auto& [part, count] : std::vector<std::pair<std::string, std::size_t>>{
           {R"(<section class="history">)", 2},
           {R"(<rect class="op)", 5 + 3},
           {R"(<rect class="op failing" data-operation="4")", 2},
           {R"(<rect class="op conflict" data-operation="2")", 2},
           {R"(<rect class="op open")", 1},
           {R"(<rect class="op failed")", 1},
           {R"(<circle class="point")", 2 + 2},
           {R"(<rect class="nemesis")", 2},
           {R"(<g class="lane")", 2 + 2},
           {R"(data-client="3")", 0},
           {"state after it: &quot;&lt;img src=x&gt;&quot;", 2},
           {"<img", 0},
           {"<script", 0},
           {"http", 1},
       }) {
    INFO(part);
    CHECK(occurrences(page, part) == count);
  }
}

TEST_CASE("an ESS page keeps ESS's marks" * doctest::skip(no_published_files())) {
  const std::string page = page_of(double_payment());
  CHECK(occurrences(page, R"(" data-required="Issued" data-supplied="Paid">)") == 2);
  CHECK(occurrences(page, R"(<g class="idle" data-clients="14">)") == 1);
  CHECK(occurrences(page, R"(failing" data-operation="00000000-0000-4000-8000-000000000007")") ==
        2);
}

TEST_CASE("any subject can be drawn, and an unknown one is refused") {
  const Scene scene = scene_of("cas-register", random_history({.calls = 2000, .keys = 5}).history,
                               {.witness = false});
  const std::string last = scene.model->subject(scene.model->partitions().keys.back());
  const std::string page = page_of(scene, {.subject = last});
  CHECK(occurrences(page, "<h2>Subject " + last + "</h2>") == 1);
  CHECK(occurrences(page, R"(<circle class="point")") > 20);
  CHECK_THROWS_AS(page_of(scene, {.subject = "none such"}), Refusal);
}

/// A write under a fault, 3,000 reads of it, and then a read of what it replaced. Instants are in
/// nanoseconds since 1970.
Scene stale_read_under_a_long_fault() {
  History history;
  Instant now = 1'800'000'000'000'000'000;
  const auto add = [&](const char* operation, const Value& input, const Value& output) {
    now += 2'000'000;
    history.add({history.size() % 3, operation, std::nullopt, input, output, now, now + 1'000'000});
  };
  add("write", 1, 1);
  history.nemesis.push_back({now, history.values.intern_string("split-brain")});
  add("write", 2, 2);
  for (int i = 0; i < 3000; ++i) add("read", nullptr, 2);
  add("read", nullptr, 1);
  return scene_of("register", std::move(history));
}

TEST_CASE("a conflict and a fault from long before the failure are named, with short times") {
  const std::string page = page_of(stale_read_under_a_long_fault());
  CHECK(occurrences(page, ">CONFLICT: write 2 (call 1)<") >= 2);
  CHECK(occurrences(page, "during the fault <code>split-brain</code>") == 1);
  CHECK(occurrences(page, ">split-brain</text>") >= 3);
  CHECK(occurrences(page, R"x(rotate(-90)">+6G<)x") > 0);
  CHECK(occurrences(page, R"x(rotate(-90)">18000)x") == 0);
}

TEST_CASE("the window can be moved and widened") {
  const Scene scene = stale_read_under_a_long_fault();
  const std::string bar = R"(<rect class="op" data-operation="1500")";
  CHECK(occurrences(page_of(scene), bar) == 0);
  const std::string moved = page_of(scene, {.around = "1500"});
  CHECK(occurrences(moved, bar) == 1);
  CHECK(occurrences(moved, R"(<rect class="op failing")") == 2);
  CHECK(occurrences(page_of(scene, {.window = 500}), R"(<rect class="op")") > 450);
  CHECK_THROWS_AS(page_of(scene, {.around = "3003"}), Refusal);
}

TEST_CASE("a call's node is shown where either of its events has one") {
  for (
      const char* events : {
          R"({:process 0 :type :invoke :f :write :value 1 :node :n2} {:process 0 :type :ok :f :write :value 1}
              {:process 1 :type :invoke :f :read :value nil} {:process 1 :type :ok :f :read :value nil :node "n4"})",
          R"([{"process":0,"type":"invoke","f":"write","value":1,"node":"n2"}, {"process":0,"type":"ok","f":"write","value":1},
               {"process":1,"type":"invoke","f":"read","value":null,"node":null}, {"process":1,"type":"ok","f":"read","value":null,"node":"n4"}])"}) {
    const Scene scene = scene_of("register", events);
    const std::string text = text_report(scene.result, scene.model.get());
    CHECK(occurrences(text, "failing call: client 1 on n4, ") == 1);
    CHECK(occurrences(text, "conflicts with: client 0 on n2, ") == 1);
    CHECK(occurrences(page_of(scene), ">client 1 on n4</text>") == 1);
  }
}

TEST_CASE("no report lets a value turn its text around") {
  const std::string turned = std::string("\xe2\x80") + "\xae";
  const Scene scene =
      scene_of("register", "0 :invoke :read nil\n0 :ok :read \"a" + turned + "b\"\n");
  const Value report = json_report(scene.result, scene.model.get());
  for (const std::string& text : {page_of(scene), text_report(report), json_text(report, 2)}) {
    CHECK(occurrences(text, turned) == 0);
    CHECK(occurrences(text, "a\\u202eb") > 0);
  }
  CHECK(parse_json(json_text(report, 2)) == parse_json(to_json(report)));
}

TEST_CASE("a history with no calls, or no verdict, has a page") {
  CHECK(occurrences(page_of(scene_of("register", History{})), "0 calls") == 1);
  const Scene scene =
      scene_of("cas-register", random_history({.calls = 900}).history, {.budget = 50});
  CHECK(occurrences(page_of(scene), "This is not a pass") == 1);
}

TEST_CASE("a page stays under 2 MB") {
  History history = random_history({.calls = 50'000, .clients = 4}).history;
  append_call(history, "read", nullptr, -1);
  CHECK(page_of(scene_of("cas-register", std::move(history))).size() < 500'000);

  History quotes;
  for (int i = 0; i < 400; ++i) {
    const Value value = std::string(2000, '"') + std::to_string(i);
    quotes.add({.client = value,
                .operation = "write",
                .key = value,
                .input = value,
                .output = value,
                .invoked = i,
                .returned = 1000});
  }
  CHECK(page_of(scene_of("register", std::move(quotes))).size() < 2'000'000);
}

bool no_chromium() { return std::system("command -v chromium > /dev/null") != 0; }

// Each page is loaded whole into a frame, and measured from outside it.
constexpr const char* measuring_script = R"(<script>
onload = () => {
  const found = {labels: 0, overlaps: 0, spills: 0, foreign: 0, sideways: 0, quoted: 0};
  for (const frame of document.querySelectorAll('iframe')) {
    const page = frame.contentDocument;
    found.foreign += page.querySelectorAll('img, script, [onload]').length;
    found.sideways += page.documentElement.scrollWidth > page.documentElement.clientWidth;
    for (const svg of page.querySelectorAll('svg')) {
      const labels = [...svg.querySelectorAll('text')];
      const boxes = labels.map(label => label.getBoundingClientRect());
      found.labels += labels.length;
      found.quoted ||= +labels.some(label => label.textContent.includes('<img src=x>'));
      boxes.forEach((a, i) => {
        found.overlaps += boxes.slice(0, i).some(b =>
            a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom);
        const bar = labels[i].matches('.label') ? labels[i].previousElementSibling : svg;
        found.spills += a.right > bar.getBoundingClientRect().right;
      });
    }
  }
  found.labels = found.labels > 500;
  document.body.textContent = JSON.stringify(found);
};
</script>)";

TEST_CASE("in a browser, no labels overlap and markup stays text" * doctest::skip(no_chromium())) {
  History crowd =
      random_history({.model = "register", .calls = 3000, .clients = 200, .values = 0}).history;
  crowd.add({.client = -1,
             .operation = "read",
             .output = std::string(500, 'W'),
             .invoked = 3000,
             .returned = 3001});
  const std::string pages[] = {
      page_of(scene_of("register", faulty_run)),
      page_of(scene_of("register", std::move(crowd))),
      page_of(scene_of(
          "cas-register",
          random_history({.calls = 60, .keys = 3, .unanswered = 0.1, .clock = 2}).history)),
  };
  ScratchDirectory scratch;
  std::string frames;
  for (const std::string& page : pages) {
    const std::string name = fmt::format("{}.html", &page - pages);
    scratch.write(name, page);
    frames += fmt::format(R"(<iframe width="375" src="{}"></iframe>)", name);
  }
  const std::string command = fmt::format(
      "timeout 60 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
      "--disable-background-networking --disable-component-update --allow-file-access-from-files "
      "{} --user-data-dir='{}' --dump-dom 'file://{}' > '{}' 2> /dev/null",
      geteuid() == 0 ? "--no-sandbox" : "", scratch.path("profile"),
      scratch.write("frames.html", measuring_script + frames), scratch.path("measured"));
  REQUIRE(std::system(command.c_str()) == 0);
  const std::string measured = file_text(scratch.path("measured"));
  const std::size_t begin = measured.rfind('{');
  CHECK(measured.substr(begin, measured.find('}', begin) + 1 - begin) ==
        R"({"labels":true,"overlaps":0,"spills":0,"foreign":0,"sideways":0,"quoted":1})");
}

}  // namespace
}  // namespace plumbline::testing
