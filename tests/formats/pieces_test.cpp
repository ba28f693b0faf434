// A file that fits in one piece is paired event by event. In smaller pieces, most of its calls are
// paired within their piece, and most of its bytes are read by whichever thread parses them.

#include <algorithm>
#include <map>
#include <random>

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <plumbline/detail/partitions.hpp>
#include <plumbline/refusal.hpp>

#include "readers.hpp"
#include "reading.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

/// Writes the events of a few processes, with an oddity now and then. Some oddities are refused.
class OddEvents {
 public:
  explicit OddEvents(unsigned seed) : random_(seed), keys_(seed % 3), timed_(seed % 5 != 0) {}

  std::string text() {
    std::string text;
    for (int count = 0; count < 400; ++count) text += event() + "\n";
    return text;
  }

 private:
  using Fields = std::map<std::string, std::string>;

  unsigned below(std::size_t end) { return random_() % end; }
  std::string pick(std::initializer_list<const char*> all) {
    return all.begin()[below(all.size())];
  }

  std::string event() {
    const std::string process = pick({"0", "1", "1025", "\"a\"", "4000000000"});
    const auto [open, invokes] = open_.try_emplace(process);
    if (invokes) open->second = {pick({"\"read\"", "\"write\"", "\"cas\""}), pick({"1", "\"k\""})};
    const auto [operation, key] = open->second;
    if (!invokes) open_.erase(open);
    const std::string value = operation == "\"cas\""               ? pick({"[1,2]", "[2,1]"})
                              : operation == "\"read\"" && invokes ? "null"
                                                                   : pick({"7", "12345", "\"x\""});
    Fields fields = {
        {"process", process},
        {"type", invokes ? "\"invoke\"" : pick({"\"ok\"", "\"ok\"", "\"ok\"", "\"fail\""})},
        {"f", operation},
        {"value", keys_ == 1 ? fmt::format("[{},{}]", key, value) : value}};
    if (keys_ == 2) fields["key"] = key;
    if (timed_) fields["time"] = std::to_string(now_ += below(3));
    std::string before;
    if (below(25) == 0) add_harmless(fields, invokes, before);
    if (below(500) == 0) add_harmful(fields);
    return before + spelled(fields);
  }

  void add_harmless(Fields& fields, bool invokes, std::string& before) {
    Fields other = {{"process", fields["process"]}, {"type", "\"info\""}, {"f", "\"note\""}};
    switch (below(8)) {
      case 0:
        other = {
            {"process", "\"nemesis\""}, {"type", pick({"\"invoke\"", "\"ok\""})}, {"f", "\"cut\""}};
        [[fallthrough]];
      case 1:
        before = spelled(other) + "\n";
        break;
      case 2:
        fields["node"] = "\"n1\"";
        break;
      case 3:
        if (!invokes) fields["type"] = "\"info\"";
        break;
      case 4:
        fields["error"] = "\"key-does-not-exist\"";
        break;
      case 5:
        if (keys_ != 1) fields["value"] = "null";
        fields["nil-means"] = pick({"\"nil\"", "\"unknown\""});
        break;
      case 6:
        if (timed_) fields["time"] = std::to_string(now_ - below(12));
        break;
      default:
        fields.erase(invokes || keys_ != 2 ? "time" : "key");
    }
  }

  void add_harmful(Fields& fields) {
    const std::string name = pick({"process", "type", "f", "value", "key", "time", "time"});
    if (below(4) == 0) {
      fields["result"] = "1";
      fields.erase(name);
    } else if (name == "time") {
      fields[name] = pick({"5", "999999", "\"noon\""});
    } else {
      fields[name] =
          name == "type" ? pick({"\"invoke\"", "\"ok\""}) : pick({"1", "2", "null", "[3,null]"});
    }
  }

  std::string spelled(const Fields& fields) {
    std::vector<std::string> members;
    for (const auto& [name, value] : fields)
      members.push_back(fmt::format("\"{}\"{}{}", name, below(50) == 0 ? " : " : ":", value));
    if (below(20) == 0) std::swap(members.front(), members.back());
    return fmt::format("{{{}}}", fmt::join(members, ","));
  }

  std::mt19937 random_;
  unsigned keys_;  ///< none, in pairs, or in a field
  bool timed_;
  unsigned now_ = 100;
  std::map<std::string, std::pair<std::string, std::string>> open_;  ///< an operation and a key
};

std::string all_that_is_read(const std::string& path, const ReadOptions& options,
                             std::size_t piece_bytes) {
  try {
    Watch watch{Options()};
    InputFile file(path);
    Source source(file, watch, Source::Pace::whole_pieces, piece_bytes);
    const History history = read_source(source, options);
    std::string text = listing(history);
    const auto spelled = [&](ValueId id) {
      return id == absent ? "absent" : to_edn(history.values.value(id));
    };
    for (const auto* column : {&history.key, &history.output, &history.node}) {
      for (const ValueId id : *column) text += spelled(id) + " ";
    }
    for (const NemesisEvent& event : history.nemesis)
      text += fmt::format("{} {}\n", event.at, spelled(event.operation));
    return text + fmt::format("{} {} {}", fmt::join(history.invoked_line, " "),
                              fmt::join(history.returned_line, " "), fmt::join(history.notes, " "));
  } catch (const Refusal& refusal) {
    return "refused: " + refusal.code() + ": " + refusal.what();
  }
}

TEST_CASE("a Jepsen file gives the same history, or the same refusal, however it is cut") {
  ScratchDirectory scratch;
  std::map<bool, unsigned> refused;
  for (unsigned seed = 0; seed < scaled(400); ++seed) {
    CAPTURE(seed);
    // The first bytes of a file are read ahead, and so never left for another thread.
    const std::string text = OddEvents(seed).text();
    const std::size_t first_line = text.find('\n');
    const std::string path =
        scratch.write("history", text.substr(0, first_line) + std::string(seed % 2 * 66'000, ' ') +
                                     text.substr(first_line));
    ReadOptions options;
    if (seed % 7 == 0) options.order = Order::file;
    if (seed % 11 == 0) options.independent = seed % 3 == 1;
    if (seed % 13 == 0) options.rename = {{"write", "put"}};
    const std::string whole = all_that_is_read(path, options, Source::usual_piece_bytes);
    for (const std::size_t bytes : {1500, 5000})
      REQUIRE(all_that_is_read(path, options, bytes) == whole);
    ++refused[whole.starts_with("refused")];
  }
  CHECK(refused[true] > scaled(400) / 8);
  CHECK(refused[false] > scaled(400) / 8);
}

TEST_CASE("every byte of a JSON string is looked at, wherever it lies") {
  for (std::size_t before = 0; before < 35; ++before) {
    const std::string start(before, 'a');
    const auto text_of = [&](const std::string& middle) {
      return parse_json("\"" + start + middle + "z\"").text();
    };
    CHECK(text_of("\xc3\xa9\x7f") == start + "\xc3\xa9\x7fz");
    CHECK(text_of(R"(\\\"\u00e9\\)") == start + "\\\"\xc3\xa9\\z");
    for (const char* fault : {"\x1f", "\n", "\xc3", "\xed\xa0\x80", "\"", "\\", "\xc3\xa9\t"})
      CHECK_THROWS_AS(text_of(fault), Refusal);
  }
}

TEST_CASE("a key is not mistaken for the one that came in its place before") {
  const std::string first = R"({"process":0,"type":"invoke","f":"write","value":1})";
  const auto with_second = [&](const std::string& rest) {
    return outcome(first + "\n" + R"({"process":0,"type":"ok",)" + rest + "}");
  };
  CHECK(with_second(R"("ff":3,"\u0066":"write","value" :2)") == "0 write 1 -> 2 0..1\n");
  CHECK(mentions(with_second(R"("f":"write","value":2,"f":"write")"), "`f`|repeated"));
  CHECK(mentions(with_second(R"("f":"write"{"value":2)"), "a comma"));
}

TEST_CASE("the partitions of a long history are those of a plain grouping") {
  std::mt19937 random(1);
  for (const unsigned key_count : {1, 300, 100'000}) {
    History history;
    std::vector<ValueId> first_seen;
    std::map<ValueId, std::vector<CallId>> groups;
    for (CallId call = 0; call < 40'000; ++call) {
      const auto number = static_cast<std::int64_t>(random() % key_count);
      const ValueId key =
          random() % 9 == 0 ? left_out : history.values.intern_integer(number * 40'000);
      history.key.push_back(key);
      history.status.push_back(random() % 5 == 0 ? Status::failed : Status::ok);
      if (key == left_out || history.status.back() == Status::failed) continue;
      if (groups[key].empty()) first_seen.push_back(key);
      groups[key].push_back(call);
    }
    const Partitions parts = partition_by(history, history.key);
    REQUIRE(parts.keys == first_seen);
    for (std::size_t p = 0; p < parts.size(); ++p)
      REQUIRE(std::ranges::equal(parts[p], groups[parts.keys[p]]));
  }
}

TEST_CASE("a number is read only if its token ends with it") {
  const auto input_of = [](const std::string& number) {
    return outcome(R"({"process":0,"type":"invoke","f":"write","value":)" + number + "}");
  };
  for (const std::string number :
       {"0", "9", "10", "99", "100", "909", "1000", "9999", "10000", "-1", "1.5"})
    CHECK(input_of(number) == "0 write " + number + " -> ? 0..\n");
  for (const char* number : {"00", "01", "099", "0999", "1/", "1a", "12;", "+1", "1\xc3\xa9"})
    CHECK(mentions(input_of(number), "history.malformed"));
}

}  // namespace
}  // namespace plumbline::testing
